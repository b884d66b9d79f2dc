package report

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/report/format"
)

// Grid is the first rows of a table, as text.
type Grid struct {
	Columns  []string   `json:"columns"`
	Numeric  []bool     `json:"numeric"`
	Rows     [][]string `json:"rows"`
	RowCount int        `json:"row_count"`
	// Keys are the columns' own names, Formats their formats in a workbook, and Values the exact cells. An older report has none.
	Keys    []string   `json:"keys,omitempty"`
	Formats []string   `json:"formats,omitempty"`
	Values  [][]string `json:"values,omitempty"`
	// Was has the old text of each cell that a refresh has moved, by its row and column, as in 3.1.
	Was map[string]string `json:"was,omitempty"`
}

// embeddedRows is how many rows of a table a report shows.
const embeddedRows = 50

// gridColumn is one that a citation chooses.
type gridColumn struct {
	key, heading string
	format       format.Format
}

// keysOf returns the columns of a list of rows. Anything else is shown as names and values.
func (n *node) keysOf() (keys []string, hasRows bool) {
	switch {
	case n.columns != nil:
		return n.columns, true
	case n.keys == nil && n.size > 0 && n.at(0).keys != nil:
		return n.at(0).keys, true
	default:
		return []string{"name", "value"}, false
	}
}

// chooseColumns reads "column=Heading:format; …", or else one format for all the measures.
func chooseColumns(spec string, keys []string) (columns []gridColumn, forAll bool, _ *fault.Error) {
	whole, refusal := format.Parse(spec)
	if refusal == nil && !slices.Contains(keys, spec) && (whole.Date == "" || !strings.ContainsAny(spec[:strings.IndexByte(spec, '%')], ":=;")) {
		return lists.Map(keys, func(key string) gridColumn { return gridColumn{key, key, whole} }), true, nil
	}
	for item := range strings.SplitSeq(strings.Trim(spec, "; "), ";") {
		named, written, _ := strings.Cut(item, ":")
		key, heading, _ := strings.Cut(named, "=")
		key, heading = strings.Trim(key, ` "`), strings.Trim(heading, ` "`)
		if !slices.Contains(keys, key) {
			return nil, false, fault.New(fault.InvalidArgument, "%.60q is neither a format nor a column of the table", key).
				WithHint("%sChoose columns as in {{REF|country; total=Revenue:$,.0f; share:.1%%}}. It has: %s.",
					suggest.Question(suggest.Nearest(key, keys)), strings.Join(keys, ", "))
		}
		f, refusal := format.Parse(strings.TrimSpace(written))
		if refusal != nil {
			return nil, false, refusal
		}
		columns = append(columns, gridColumn{key, cmp.Or(heading, key), f})
	}
	return columns, false, nil
}

func (n *node) grid(spec string) (*Grid, *fault.Error) { return n.gridOf(spec, embeddedRows) }

func (n *node) gridOf(spec string, mostRows int) (*Grid, *fault.Error) {
	keys, hasRows := n.keysOf()
	columns, forAll, refusal := chooseColumns(spec, keys)
	if refusal != nil {
		return nil, refusal
	}
	if !hasRows {
		n = n.flattened(mostRows)
	}
	shown := min(n.size, mostRows)
	g := &Grid{RowCount: n.size, Rows: make([][]string, shown), Values: make([][]string, shown)}
	for _, column := range columns {
		cells := make([]*node, shown)
		for i := range cells {
			switch {
			case hasRows:
				cells[i] = cmp.Or(n.at(i).member(column.key), &node{text: null})
			case column.key == "name":
				cells[i] = &node{text: n.key(i)}
			default:
				cells[i] = n.at(i)
			}
		}
		g.add(column, cells, forAll, hasRows)
	}
	return g, nil
}

// flattened returns a dict of the single values within n, at any depth, by their paths.
func (n *node) flattened(most int) *node {
	var values []*node
	flat := &node{keys: []string{}, child: func(i int) *node { return values[i] }}
	n.walk("", func(path string, value *node) bool {
		flat.size++
		if flat.size <= most {
			flat.keys, values = append(flat.keys, path), append(values, &node{text: value.text, number: value.number})
		}
		return true
	})
	return flat
}

// add writes a column. Unless isAlike, its cells are values of different things, and each has its own decimals.
func (g *Grid) add(column gridColumn, cells []*node, forAll, isAlike bool) {
	var measures []float64
	isWhole := true
	for _, cell := range cells {
		if cell.isMeasure() {
			measures, isWhole = append(measures, math.Abs(cell.value())), isWhole && !strings.ContainsAny(format.Exact(cell.text), "/")
		}
	}
	f, largest := column.format, slices.Max(append(measures, 0))
	roundsAway := f.Given && f.Unit != "%" && f.Decimals == 0 && largest < 1
	// A format for the whole table passes over the columns that it cannot be meant for.
	if forAll && (f.Date == "" && measures == nil || f.Unit == "%" && (largest > 10 || isWhole && largest > 1) || roundsAway) {
		f = format.Format{}
	}
	if (!f.Given || f.Date != "") && measures != nil && isAlike {
		f = format.Format{Given: true, Grouped: largest >= 10_000, Decimals: decimalsFor(measures, isWhole)}
	}
	for i, cell := range cells {
		text := cell.plain()
		if f.Given && (cell.isMeasure() || !forAll || f.Date != "") {
			text, _ = cell.formatted(f)
		}
		if cell.text == null && cell.child == nil {
			text = "–"
		}
		g.Rows[i], g.Values[i] = append(g.Rows[i], text), append(g.Values[i], cell.text)
	}
	g.Columns, g.Keys, g.Numeric = append(g.Columns, column.heading), append(g.Keys, column.key), append(g.Numeric, measures != nil)
	spreadsheet := ""
	if f.Given {
		spreadsheet = f.Spreadsheet()
	} else if !slices.ContainsFunc(cells, func(cell *node) bool { return !isDay.MatchString(cell.plain()) }) {
		spreadsheet = "yyyy-mm-dd"
	}
	g.Formats = append(g.Formats, spreadsheet)
}

var isDay = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|NULL)$`)

// decimalsFor is how many a column needs, so that its middling value can be read.
func decimalsFor(measures []float64, isWhole bool) int {
	if isWhole {
		return 0
	}
	measures = slices.DeleteFunc(slices.Sorted(slices.Values(measures)), func(value float64) bool { return value == 0 })
	return min(format.Decimals(measures[len(measures)/2]), 6)
}

// caption says how much of a table is shown.
func (r *Report) caption(g *Grid) string {
	if len(g.Rows) < g.RowCount {
		return r.Say("The first %d of %d rows.", len(g.Rows), g.RowCount)
	}
	return ""
}

// isSameValue allows for floats that were summed in another order.
func isSameValue(a, b string) bool {
	x, isNumber := valueOf(a)
	y, isAlsoNumber := valueOf(b)
	return a == b || isNumber && isAlsoNumber && math.Abs(x-y) <= 1e-11*math.Abs(x)
}
