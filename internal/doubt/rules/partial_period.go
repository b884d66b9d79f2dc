package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   "partial_period",
		Doc:    "the data ends within the last period, so that one is not whole",
		IsNote: true,
		Order:  160,
		Check:  doubt.EachBlock(partialPeriods),
	})
}

// period is a unit of the calendar.
type period struct {
	name         rule.Name
	months, days int
}

var (
	year, quarter, month = period{"year", 12, 0}, period{"quarter", 3, 0}, period{"month", 1, 0}
	week                 = period{"week", 0, 7}
	// periodWords are the functions, units and formats that give one, in lower case.
	periodWords = map[string]period{
		"year": year, "%y": year, "yyyy": year, "quarter": quarter,
		"month": month, "%y-%m": month, "%y%m": month, "%y/%m": month, "%y-%m-01": month, "yyyy-mm": month, "yyyymm": month,
		"week": week, "yearweek": week, "%x-%v": week, "%x%v": week, "%y-%w": week, "iyyy-iw": week,
		// These are the lengths to which substr cuts a date.
		strconv.Itoa(len("2025")): year, strconv.Itoa(len("2025-01")): month,
	}
)

// reported is a place where a query reports the periods of a column. It has one if shows holds for its start.
type reported struct {
	at, column *shape.Expr
	period
	shows func(start time.Time) bool
}

func partialPeriods(p *doubt.Pass, b *shape.Block) rule.Verdict {
	if !slices.ContainsFunc(p.Blocks, func(each *shape.Block) bool { return each.Grouped }) {
		return rule.Clear
	}
	return rule.Each(append(cutIntoPeriods(p, b), filteredToPeriod(b)...), func(r reported) rule.Verdict { return partialPeriod(p, r) })
}

func cutIntoPeriods(p *doubt.Pass, b *shape.Block) (all []reported) {
	for _, e := range b.Find(func(e *shape.Expr) bool {
		return e.Does(facts.ReadsCalendar) || e.Is(shape.Call, "substr", "substring", "left")
	}) {
		unit := periodWords[e.Name]
		for _, arg := range e.Args {
			if literal := arg.Literal(); literal != nil {
				unit = cmp.Or(unit, periodWords[strings.ToLower(literal.Name)])
			}
		}
		if columns := e.Columns(); unit != (period{}) && len(columns) == 1 {
			all = append(all, reported{b.Written(e), columns[0], unit, func(start time.Time) bool { return namesPeriod(p, unit, start) }})
		}
	}
	return all
}

// filteredToPeriod finds a pair of bounds that are those of one year, quarter, month or week.
func filteredToPeriod(b *shape.Block) (all []reported) {
	comparisons := b.Comparisons()
	for _, low := range comparisons {
		first, isDay := low.Bound.Day()
		if !isDay || low.Operator != ">=" || !b.Grouped {
			continue
		}
		for _, high := range lists.Filter(comparisons, func(c shape.Comparison) bool { return c.Subject.Same(low.Subject) }) {
			end, _ := high.Bound.Day()
			for _, unit := range []period{year, quarter, month, week} {
				if next := unit.after(first); end.Equal(next) || end.AddDate(0, 0, 1).Equal(next) {
					all = append(all, reported{low.Condition, low.Subject, unit, first.Equal})
				}
			}
		}
	}
	return all
}

// partialPeriod warns where the data ends within the last period of a column, and the query reports that one.
func partialPeriod(p *doubt.Pass, r reported) rule.Verdict {
	if !doubt.TypeHas(r.column, "DATE", "TIMESTAMP") && !doubt.IsText(r.column) {
		return rule.Clear
	}
	h := p.HomeOf(r.column)
	if h == nil {
		return rule.Clear
	}
	a, rows := rangeOf(p, r.column)
	if !a.HasRow() {
		return rule.Clear
	}
	first, last := dayOf(a.Row(0)[0]), dayOf(a.Row(0)[1])
	start := r.startOf(last)
	standsForWeek := r.period == week && first.Weekday() == last.Weekday() && isMidnight(a.Row(0)[1])
	if first.IsZero() || standsForWeek || !first.Before(start) || !r.endsEarly(first, last, rows) || !r.shows(start) {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: r.at.Span, Probe: a.SQL, Mild: true,
		Message: rule.Say("%s ends on %s, so its last %s is not whole", h.Label(), last.Format(time.DateOnly), r.name),
		Hint:    rule.Say("Compare it with the same days of another %s, or leave it out.", r.name),
	})
}

// rangeOf finds a column's first and last values, and about how many it has. An index gives those without a scan.
func rangeOf(p *doubt.Pass, column *shape.Expr) (_ *probe.Answer, rows rule.Count) {
	h, base := p.HomeOf(column), p.BaseOf(column)
	if !column.IsIndexed() || base.Source.Table.Rows <= 0 || !p.IsLarge(base.Source) {
		a := p.Ask(h.Select("min(" + h.Column + "), max(" + h.Column + "), count(" + h.Column + ")"))
		return a, a.Count(2)
	}
	end := func(direction string) string {
		return "(" + h.Select(h.Column, h.Column+" IS NOT NULL") + " ORDER BY " + h.Column + direction + probe.Limit(1) + ")"
	}
	return p.Seek(doubt.Search{SQL: "SELECT " + end("") + ", " + end(" DESC"), IsByIndex: doubt.Streams(h.Source)}), rule.Count(base.Source.Table.Rows)
}

// dayOf is zero for a cell that does not start as a date.
func dayOf(cell any) time.Time {
	text := table.Text(cell)
	day, _ := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	return day
}

// isMidnight holds of a date without a time too.
func isMidnight(cell any) bool {
	text := table.Text(cell)
	return len(text) <= len(time.DateOnly) || strings.HasPrefix(text[len(time.DateOnly)+1:], "00:00:00")
}

func (u period) after(start time.Time) time.Time { return start.AddDate(0, u.months, u.days) }

// startOf takes a week to start on Monday.
func (u period) startOf(day time.Time) time.Time {
	if u == week {
		return day.AddDate(0, 0, -(int(day.Weekday())+6)%7)
	}
	monthsIn := (int(day.Month()) - 1) % u.months
	return time.Date(day.Year(), day.Month()-time.Month(monthsIn), 1, 0, 0, 0, 0, time.UTC)
}

// A period is partial if it lacks at least this share of its days, and this many of the usual gaps between rows. Less may be a quiet spell.
const leastMissing, leastGaps = 0.1, 3

// endsEarly takes the first and last days of some rows.
func (u period) endsEarly(first, last time.Time, rows rule.Count) bool {
	covered := last.AddDate(0, 0, 1)
	switch {
	case u == week && (last.Weekday() >= time.Friday || last.Weekday() == time.Sunday): // there may be no work at weekends
		return false
	case u == week:
	case first.YearDay() == 1 && last.YearDay() == 1: // each row may stand for its year
		return false
	case first.Day() == 1 && last.Day() == 1: // or for its month
		covered = last.AddDate(0, 1, 0)
	}
	start := u.startOf(last)
	end := u.after(start)
	missing, usualGap := end.Sub(covered), last.Sub(first)/time.Duration(max(rows-1, 1))
	return missing.Hours() >= leastMissing*end.Sub(start).Hours() && missing >= leastGaps*usualGap
}

// namesPeriod reports whether the result, or else a filter, has the period that starts on a day.
func namesPeriod(p *doubt.Pass, unit period, start time.Time) bool {
	label := strconv.Itoa(start.Year())
	if unit == week {
		isoYear, number := start.ISOWeek()
		label = fmt.Sprintf(`(%s|%d[-/ ]?W?0?%d)`, start.Format(time.DateOnly), isoYear, number)
	} else if unit != year {
		label += `[-/ ]?0?` + strconv.Itoa(int(start.Month()))
	}
	pattern := regexp.MustCompile(`(^|[^\d.])` + label + `(\D|$)`)
	for i := range min(p.Rows.Len(), doubt.RowsCompared) {
		if pattern.MatchString(strings.Join(lists.Map(p.Rows.Row(i), table.Text), " ")) {
			return true
		}
	}
	for _, b := range p.Blocks {
		for _, e := range b.Find(shape.Of(shape.Operator, "=", "in")) {
			if slices.ContainsFunc(e.Args, func(arg *shape.Expr) bool { return arg.Literal() != nil && pattern.MatchString(arg.Name) }) {
				return true
			}
		}
	}
	return false
}
