package doubt

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// period is a unit of the calendar.
type period struct {
	name   string
	months int
}

var (
	year, quarter, month = period{"year", 12}, period{"quarter", 3}, period{"month", 1}
	// periodWords are the functions, units and formats that give one, in lower case.
	periodWords = map[string]period{
		"year": year, "%y": year, "yyyy": year, "4": year, "quarter": quarter,
		"month": month, "%y-%m": month, "%y%m": month, "%y/%m": month, "%y-%m-01": month, "yyyy-mm": month, "yyyymm": month, "7": month,
	}
	cutsDates = shape.Of(shape.Call, "year", "quarter", "month", "extract", "date_part",
		"date_trunc", "strftime", "date_format", "to_char", "substr", "substring", "left")
)

// periods warns where the data ends within the last of the periods that a query reports.
func (c *check) periods(b *shape.Block) {
	for _, e := range b.Find(cutsDates) {
		words := []string{e.Name}
		for _, arg := range e.Args {
			if literalIn(arg) != nil {
				words = append(words, strings.ToLower(literalIn(arg).Name))
			}
		}
		at := slices.IndexFunc(words, func(word string) bool { return periodWords[word] != period{} })
		if columns := e.Columns(); at >= 0 && len(columns) == 1 && metricOf(b, e) == nil {
			c.partialPeriod(e, columns[0], periodWords[words[at]], c.namesPeriod)
		}
	}
	all := comparisonsOf(b)
	for _, low := range all {
		first, isDay := dayIn(low.bound)
		if !isDay || low.operator != ">=" || first.Day() != 1 || !b.Grouped {
			continue
		}
		for _, high := range all {
			end, isDay := dayIn(high.bound)
			for _, p := range []period{year, quarter, month} {
				if over := first.AddDate(0, p.months, 0).Sub(end); isDay && high.subject.Same(low.subject) && over >= 0 && over <= 24*time.Hour {
					c.partialPeriod(low.condition, low.subject, p, func(_ period, start time.Time) bool { return start.Equal(first) })
				}
			}
		}
	}
}

// partialPeriod looks at the last period of a column, if isReported holds for its start.
func (c *check) partialPeriod(at, column *shape.Expr, p period, isReported func(period, time.Time) bool) {
	h := c.homeOf(column)
	if h == nil || h.Source.Table == nil || !typeHas(column, "DATE", "TIMESTAMP") && !isText(column) ||
		!slices.ContainsFunc(c.Blocks, func(b *shape.Block) bool { return b.Grouped }) {
		return
	}
	a := c.ask(h.query("min(" + h.column + "), max(" + h.column + "), count(" + h.column + ")"))
	if !a.hasRow() {
		return
	}
	first, isDate := dayOf(a.Row(0)[0])
	last, isAlsoDate := dayOf(a.Row(0)[1])
	if !isDate || !isAlsoDate {
		return
	}
	start := time.Date(last.Year(), last.Month()-time.Month((int(last.Month())-1)%p.months), 1, 0, 0, 0, 0, time.UTC)
	end := start.AddDate(0, p.months, 0)
	covered := last.AddDate(0, 0, 1)
	if first.Day() == 1 && last.Day() == 1 { // each row may stand for its month, or its year
		covered = last.AddDate(0, 1, 0)
	}
	usualGap := last.Sub(first) / time.Duration(max(a.count(2)-1, 1))
	missing := end.Sub(covered)
	if missing < end.Sub(start)/10 || missing < 3*usualGap || first.YearDay() == 1 && last.YearDay() == 1 || !first.Before(start) || !isReported(p, start) {
		return
	}
	c.warn(finding{
		"partial_period", at.Span, a, fmt.Sprintf("%s ends on %s, so its last %s is not whole", h, last.Format(time.DateOnly), p.name),
		fmt.Sprintf("Compare it with the same days of another %s, or leave it out.", p.name),
	})
}

func dayOf(cell any) (time.Time, bool) {
	text := table.Text(cell)
	day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	return day, err == nil
}

// namesPeriod reports whether the result, or else the query, has the period that starts on a day.
func (c *check) namesPeriod(p period, start time.Time) bool {
	label := strconv.Itoa(start.Year())
	pattern := regexp.MustCompile(`(^|[^\d.])` + label + `(\D|$)`)
	if p != year {
		pattern = regexp.MustCompile(`(^|[^\d.])` + label + `[-/ ]?0?` + strconv.Itoa(int(start.Month())) + `(\D|$)`)
	}
	const mostRead = 2000
	for i := range min(c.Rows.Len(), mostRead) {
		var cells []string
		for _, cell := range c.Rows.Row(i) {
			cells = append(cells, table.Text(cell))
		}
		if pattern.MatchString(strings.Join(cells, " ")) {
			return true
		}
	}
	return slices.ContainsFunc(c.Blocks, func(b *shape.Block) bool {
		return b.Find(func(e *shape.Expr) bool {
			return e.Is(shape.Operator, "=", "in") &&
				slices.ContainsFunc(e.Args, func(arg *shape.Expr) bool { return literalIn(arg) != nil && pattern.MatchString(arg.Name) })
		}) != nil
	})
}
