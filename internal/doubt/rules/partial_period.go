package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  "partial_period",
		Doc:   "the data ends within the last period, so that one is not whole",
		Topic: "partial periods",
		Order: 160,
		Check: doubt.EachBlock(partialPeriods),
	})
}

// period is a unit of the calendar.
type period struct {
	name   rule.Name
	months int
}

var (
	year, quarter, month = period{"year", 12}, period{"quarter", 3}, period{"month", 1}
	// periodWords are the functions, units and formats that give one, in lower case.
	periodWords = map[string]period{
		"year": year, "%y": year, "yyyy": year, "quarter": quarter,
		"month": month, "%y-%m": month, "%y%m": month, "%y/%m": month, "%y-%m-01": month, "yyyy-mm": month, "yyyymm": month,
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
		if columns := e.Columns(); unit.months > 0 && len(columns) == 1 {
			all = append(all, reported{b.Written(e), columns[0], unit, func(start time.Time) bool { return namesPeriod(p, unit, start) }})
		}
	}
	return all
}

// filteredToPeriod finds a pair of bounds that are those of one year, quarter or month.
func filteredToPeriod(b *shape.Block) (all []reported) {
	comparisons := b.Comparisons()
	for _, low := range comparisons {
		first, isDay := low.Bound.Day()
		if !isDay || low.Operator != ">=" || !b.Grouped {
			continue
		}
		for _, high := range lists.Filter(comparisons, func(c shape.Comparison) bool { return c.Subject.Same(low.Subject) }) {
			end, _ := high.Bound.Day()
			for _, unit := range []period{year, quarter, month} {
				if next := first.AddDate(0, unit.months, 0); end.Equal(next) || end.AddDate(0, 0, 1).Equal(next) {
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
	a := p.Ask(h.Select("min(" + h.Column + "), max(" + h.Column + "), count(" + h.Column + ")"))
	if !a.HasRow() {
		return rule.Clear
	}
	first, last := dayOf(a.Row(0)[0]), dayOf(a.Row(0)[1])
	start := r.startOf(last)
	if first.IsZero() || !first.Before(start) || !r.endsEarly(first, last, a.Count(2)) || !r.shows(start) {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: r.at.Span, Probe: a.SQL, Mild: true,
		Message: rule.Say("%s ends on %s, so its last %s is not whole", h.Label(), last.Format(time.DateOnly), r.name),
		Hint:    rule.Say("Compare it with the same days of another %s, or leave it out.", r.name),
	})
}

// dayOf is zero for a cell that does not start as a date.
func dayOf(cell any) time.Time {
	text := table.Text(cell)
	day, _ := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	return day
}

func (u period) startOf(day time.Time) time.Time {
	monthsIn := (int(day.Month()) - 1) % u.months
	return time.Date(day.Year(), day.Month()-time.Month(monthsIn), 1, 0, 0, 0, 0, time.UTC)
}

// A period is partial if it lacks at least this share of its days, and this many of the usual gaps between rows. Less may be a quiet spell.
const leastMissing, leastGaps = 0.1, 3

// endsEarly takes the first and last days of some rows.
func (u period) endsEarly(first, last time.Time, rows rule.Count) bool {
	covered := last.AddDate(0, 0, 1)
	switch {
	case first.YearDay() == 1 && last.YearDay() == 1: // each row may stand for its year
		return false
	case first.Day() == 1 && last.Day() == 1: // or for its month
		covered = last.AddDate(0, 1, 0)
	}
	start := u.startOf(last)
	end := start.AddDate(0, u.months, 0)
	missing, usualGap := end.Sub(covered), last.Sub(first)/time.Duration(max(rows-1, 1))
	return missing.Hours() >= leastMissing*end.Sub(start).Hours() && missing >= leastGaps*usualGap
}

// namesPeriod reports whether the result, or else a filter, has the period that starts on a day.
func namesPeriod(p *doubt.Pass, unit period, start time.Time) bool {
	label := strconv.Itoa(start.Year())
	if unit != year {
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
