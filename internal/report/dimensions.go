package report

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/report/format"
)

var labelling = regexp.MustCompile(`(?i:(^|[_ ])(id|no|number|code|key|year|yr|fy|quarter|qtr|wk|month|week|day|hour|rank|zip|period|cohort|cluster|p?class|tier))$|[a-z]Id$|[年月号]份?$`)

// isLabel tells a cell that names its row from one that measures it.
func (n *node) isLabel() bool {
	return n.child == nil && n.text != null && (!n.number || labelling.MatchString(n.name()))
}

func (n *node) isMeasure() bool { return n.child == nil && format.IsNumber(n.text) && !n.isLabel() }

// labels returns the cells of a row that name it, or nothing if n is no row.
func (n *node) labels() (labels []string) {
	for i := 0; n != nil && i < len(n.keys); i++ {
		if cell := n.at(i); cell.isLabel() && len(labels) < 8 && len(cell.text) <= 200 {
			labels = append(labels, cell.text)
		}
	}
	return labels
}

// A dimension is a column of labels, or the years or the months of one. These end the names of those.
const ofYears, ofMonths = " (year)", " (month)"

// namesOfCell gives a label by its dimensions.
func namesOfCell(cell *node) map[string]string {
	column := cell.name()
	if t, isTime := format.Time(cell.text); isTime {
		return map[string]string{column + ofYears: t.Format("2006"), column + ofMonths: t.Format("1")}
	}
	if yearLike.MatchString(cell.text) && !strings.HasSuffix(strings.ToLower(column), "id") {
		return map[string]string{column + ofYears: cell.text}
	}
	if strings.EqualFold(column, "month") && cell.number && cell.value() <= 12 {
		return map[string]string{column + ofMonths: cell.text}
	}
	return map[string]string{column: cell.text}
}

// names gives a row's labels by their dimensions.
func (n *node) names() map[string]string {
	names := map[string]string{}
	for i := range n.keys {
		if cell := n.at(i); cell.isLabel() && len(cell.text) <= 200 {
			maps.Copy(names, namesOfCell(cell))
		}
	}
	return names
}

// rowsRead is how many of a list's rows the words of a report are held against.
const rowsRead = 1000

// dimensions gives, for each of a list's, the places of the rows that have each value.
func (n *node) dimensions() map[string]map[string][]int {
	if n.byDimension != nil {
		return n.byDimension
	}
	n.byDimension = map[string]map[string][]int{}
	for i := range min(n.size, rowsRead) {
		for dimension, value := range n.at(i).names() {
			if n.byDimension[dimension] == nil {
				n.byDimension[dimension] = map[string][]int{}
			}
			n.byDimension[dimension][value] = append(n.byDimension[dimension][value], i)
		}
	}
	maps.DeleteFunc(n.byDimension, func(dimension string, values map[string][]int) bool { // years that are kept as their first days
		return strings.HasSuffix(dimension, ofMonths) && len(values) == 1 && values["1"] != nil
	})
	return n.byDimension
}

var namesTime = words(`{span}|period|date`)

func (n *node) isOverTime() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(n.dimensions())), func(dimension string) bool { return namesTime.in(spaced(dimension)) })
}

// column returns the measures of a cell's column, in the first rows of its list.
func (n *node) column() []float64 {
	row := n.row()
	if row == nil {
		return nil
	}
	list := row.parent
	if list.byColumn == nil {
		list.byColumn = map[string][]float64{}
	}
	values, known := list.byColumn[n.name()]
	for i := 0; !known && i < min(list.size, rowsRead); i++ {
		if cell := list.at(i).member(n.name()); cell != nil && cell.isMeasure() {
			values = append(values, cell.value())
		}
	}
	list.byColumn[n.name()] = values
	return values
}

// rank counts the values of a cell's column that are above it, and those below it.
func (n *node) rank() (above, below int) {
	for _, value := range n.column() {
		if value > n.value() {
			above++
		} else if value < n.value() {
			below++
		}
	}
	return above, below
}

var ofYearsSpan, ofMonthsSpan = words(`^[ -]?(years?\b|年)`), words(`^[ -]?(months?\b|个月)`)

// spansDates is for "over 5 years", where the first and last dates of a cited row are in so many.
func (r *Report) spansDates(c claim) bool {
	for _, cited := range r.citedIn(r.around(c.span, paragraphEnd)) {
		var times []time.Time
		for i := 0; cited.cell.parent != nil && i < len(cited.cell.parent.keys); i++ {
			if t, isTime := format.Time(cited.cell.parent.at(i).text); isTime {
				times = append(times, t)
			}
		}
		if len(times) < 2 || !overSpan.in(c.before) {
			continue
		}
		first, last := slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
		months := math.Round(last.Sub(first).Hours() / 24 / 30.44)
		if ofYearsSpan.in(c.after) && math.Round(months/12) == c.value || ofMonthsSpan.in(c.after) && months == c.value {
			return true
		}
	}
	return false
}
