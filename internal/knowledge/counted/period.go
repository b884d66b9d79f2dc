package counted

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// days are the first and the last that a literal stands for: one for a date, and a year's for year(paid) = 2025.
type days struct {
	first, last time.Time
	// isMidnight says that it stands only for the first moment, as a date does that is compared with a timestamp.
	isMidnight bool
	// isLocal says that SQLite has converted the column to the query's zone.
	isLocal bool
}

// addPeriod reports whether a condition bounds the days of a column. comparisons are those of its block.
func (s *selection) addPeriod(e *shape.Expr, comparisons []shape.Comparison) bool {
	own := lists.Filter(comparisons, func(c shape.Comparison) bool { return c.Condition == e })
	if e.Is(shape.Operator, "like") && e.Args[1].Is(shape.Text) && strings.HasSuffix(e.Args[1].Name, "%") {
		d, isPeriod := daysOf(strings.TrimRight(e.Args[1].Name, "-%"), "")
		isDated := strings.Contains(e.Args[1].Name, "-") && s.nameOf(e.Args[0]) != ""
		if isPeriod && isDated {
			s.bound(e.Args[0], "=", d)
		}
		return isPeriod && isDated
	}
	var columns []*shape.Expr
	var bounds []days
	for _, c := range own {
		column, d, isPeriod := datesIn(s.evaluated(c))
		if !isPeriod || s.nameOf(column) == "" || c.Operator == "<>" {
			return false
		}
		columns, bounds = append(columns, column), append(bounds, d)
	}
	for i, c := range own {
		if bounds[i].isMidnight && c.Operator != ">=" && c.Operator != "<" { // it takes, or leaves, a part of that day
			s.Conditions = append(s.Conditions, api.Condition{Column: s.nameOf(columns[i]), Operator: c.Operator, Values: []string{bounds[i].first.Format("2006-01-02 15:04")}})
			continue
		}
		s.bound(columns[i], c.Operator, bounds[i])
	}
	return own != nil
}

// evaluated puts a text in the place of a bound that is worked out from no column.
func (s *selection) evaluated(c shape.Comparison) shape.Comparison {
	if s.Evaluate == nil || c.Bound.Literal() != nil || c.Bound.Columns() != nil || c.Bound.Has(shape.Of(shape.Subquery)) {
		return c
	}
	if value := s.Evaluate(c.Bound); value != "" {
		c.Bound = &shape.Expr{Kind: shape.Text, Name: value}
	}
	return c
}

// IsDate reports whether a column has dates, or dates with times.
func IsDate(column *shape.Expr) bool {
	return strings.HasPrefix(column.Type(), "DATE") || strings.HasPrefix(column.Type(), "TIMESTAMP")
}

// noteDated takes the columns of the periods, and any other stored date that a block compares.
func (s *selection) noteDated(blocks []*shape.Block) {
	note := func(column *shape.Expr, end string) {
		home := column.Home()
		if home.Source.Table == nil {
			return
		}
		found := api.DatedColumn{Table: home.Source.Table.Name, Column: home.Name, End: end}
		i := slices.IndexFunc(s.dated, func(other api.DatedColumn) bool { return other.Table == found.Table && other.Column == found.Column })
		if i < 0 {
			s.dated = append(s.dated, found)
		} else {
			s.dated[i].End = max(s.dated[i].End, end)
		}
	}
	for i, column := range s.bounded {
		note(column, s.Periods[i].To)
	}
	for _, b := range blocks {
		for _, c := range b.Comparisons() {
			for _, column := range c.Condition.Columns() {
				if IsDate(column) {
					note(column, "")
				}
			}
		}
	}
}

// bound narrows the period of a column.
func (s *selection) bound(column *shape.Expr, operator string, d days) {
	i := slices.IndexFunc(s.bounded, column.Home().Same)
	if i < 0 {
		i, s.bounded = len(s.bounded), append(s.bounded, column.Home())
		s.Periods = append(s.Periods, api.Period{Column: s.nameOf(column), InZone: d.isLocal || s.IsInstant(column.Type()), IsDate: column.Type() == "DATE"})
	}
	var from, to string
	switch operator {
	case "=":
		from, to = d.first.Format(time.DateOnly), d.last.Format(time.DateOnly)
	case ">=":
		from = d.first.Format(time.DateOnly)
	case ">":
		from = d.last.AddDate(0, 0, 1).Format(time.DateOnly)
	case "<=":
		to = d.last.Format(time.DateOnly)
	case "<":
		to = d.first.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	p := &s.Periods[i]
	p.From = max(p.From, from)
	if to != "" && (p.To == "" || to < p.To) {
		p.To = to
	}
}

// layouts are the formats by which a query cuts a date down to its year, its month or its day.
var layouts = []string{"%Y", "%Y-%m", "%Y-%m-%d", "YYYY", "YYYY-MM", "YYYY-MM-DD"}

// datesIn reads a comparison of a column, or of its day, month or year, with a literal.
func datesIn(c shape.Comparison) (column *shape.Expr, d days, isPeriod bool) {
	subject, bound := c.Subject, c.Bound.Literal()
	if subject.Is(shape.Cast) && subject.Args[0].Is(shape.Call) { // as in CAST(strftime('%Y', paid) AS INTEGER)
		subject = subject.Args[0]
	}
	args := lists.Filter(subject.Args, func(e *shape.Expr) bool { return !e.Is(shape.Text, "localtime", "unixepoch") })
	columns, texts := lists.Filter(args, shape.Of(shape.Column)), lists.Filter(args, shape.Of(shape.Text))
	if subject.Is(shape.Column) {
		columns = []*shape.Expr{subject}
	}
	if bound == nil || len(columns) != 1 || len(args) > len(columns)+len(texts) || len(texts) > 1 {
		return nil, d, false
	}
	column, word := columns[0], ""
	if texts != nil {
		word = texts[0].Name
	}
	value := strings.TrimSuffix(strings.TrimSuffix(strings.Replace(bound.Name, "T", " ", 1), " 00:00:00"), " 00:00")
	isDay := len(value) == len(time.DateOnly)
	switch {
	case (subject.Is(shape.Column) || subject.Is(shape.Call, "datetime") && word == "") && isDay:
		d, isPeriod = daysOf(value, "")
		d.isMidnight = strings.Contains(column.Type(), "TIME") || value != bound.Name || subject.Is(shape.Call)
	case (subject.Is(shape.Cast, "date") || subject.Is(shape.Call, "date")) && word == "" && isDay:
		d, isPeriod = daysOf(value, "")
	case subject.Is(shape.Call, "year"), subject.Is(shape.Call, "extract", "date_part") && strings.EqualFold(word, "year"):
		d, isPeriod = daysOf(value+"-01-01", "year")
	case subject.Is(shape.Call, "date_trunc") && isDay:
		d, isPeriod = daysOf(value, strings.ToLower(word))
	case subject.Is(shape.Call, "strftime", "date_format", "to_char") && slices.Contains(layouts, word):
		d, isPeriod = daysOf(value, "")
		isPeriod = isPeriod && strings.Count(value, "-") == strings.Count(word, "-")
	}
	d.isLocal = slices.ContainsFunc(subject.Args, shape.Of(shape.Text, "localtime"))
	return column, d, isPeriod
}

var monthsIn = map[string]int{"year": 12, "quarter": 3, "month": 1}

// daysOf reads a year, a month or a day. With a unit, it is the day on which such a period starts.
func daysOf(text, unit string) (d days, isPeriod bool) {
	for layout, own := range map[string]string{"2006": "year", "2006-01": "month", time.DateOnly: "day"} {
		first, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		unit = cmp.Or(unit, own)
		if unit == "day" {
			return days{first: first, last: first}, true
		}
		months := monthsIn[unit]
		return days{first: first, last: first.AddDate(0, months, -1)}, months > 0 && first.Day() == 1 && (int(first.Month())-1)%months == 0
	}
	return d, false
}
