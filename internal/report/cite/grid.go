package cite

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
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

// EmbeddedRows is how many rows of a table a report shows.
const EmbeddedRows = 50

// GridColumn is one that a citation chooses.
type GridColumn struct {
	Key, Heading string
	Format       format.Format
}

// keysOf returns the columns of a list of rows. Anything else is shown as names and values.
func (n *Node) keysOf() (keys []string, hasRows bool) {
	switch {
	case n.Columns != nil:
		return n.Columns, true
	case n.Keys == nil && n.Size > 0 && n.At(0).Keys != nil:
		return n.At(0).Keys, true
	default:
		return []string{"name", "value"}, false
	}
}

// ChosenColumns returns those that the citation of a table names, or nil if it takes them all.
func (c *Citation) ChosenColumns() []GridColumn {
	keys, hasRows := c.Node.keysOf()
	columns, forAll, _ := chooseColumns(c.Format, keys) // it has been filled in with them
	if forAll || !hasRows {
		return nil
	}
	return columns
}

// chooseColumns reads "column=Heading:format; …", or else one format for all the measures.
func chooseColumns(spec string, keys []string) (columns []GridColumn, forAll bool, _ *fault.Error) {
	whole, refusal := format.Parse(spec)
	if refusal == nil && !slices.Contains(keys, spec) && (whole.Date == "" || !strings.ContainsAny(spec[:strings.IndexByte(spec, '%')], ":=;")) {
		return lists.Map(keys, func(key string) GridColumn { return GridColumn{key, key, whole} }), true, nil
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
		columns = append(columns, GridColumn{key, cmp.Or(heading, key), f})
	}
	return columns, false, nil
}

// GridOf lays out the first rows of a list or a dict, with the columns and formats of a citation.
func (n *Node) GridOf(spec string, mostRows int) (*Grid, *fault.Error) {
	keys, hasRows := n.keysOf()
	columns, forAll, refusal := chooseColumns(spec, keys)
	if refusal != nil {
		return nil, refusal
	}
	if !hasRows {
		n = n.flattened(mostRows)
	}
	shown := min(n.Size, mostRows)
	g := &Grid{RowCount: n.Size, Rows: make([][]string, shown), Values: make([][]string, shown)}
	for _, column := range columns {
		cells := make([]*Node, shown)
		for i := range cells {
			switch {
			case hasRows:
				cells[i] = cmp.Or(n.At(i).Member(column.Key), &Node{Text: Null})
			case column.Key == "name":
				cells[i] = &Node{Text: n.key(i)}
			default:
				cells[i] = n.At(i)
			}
		}
		g.add(column, cells, forAll, hasRows)
	}
	return g, nil
}

// flattened returns a dict of the single values within n, at any depth, by their paths.
func (n *Node) flattened(most int) *Node {
	var values []*Node
	flat := &Node{Keys: []string{}, child: func(i int) *Node { return values[i] }}
	n.Walk("", func(path string, value *Node) bool {
		flat.Size++
		if flat.Size <= most {
			flat.Keys, values = append(flat.Keys, path), append(values, &Node{Text: value.Text, IsNumber: value.IsNumber})
		}
		return true
	})
	return flat
}

// add writes a column. Unless isAlike, its cells are values of different things, and each has its own decimals.
func (g *Grid) add(column GridColumn, cells []*Node, forAll, isAlike bool) {
	var measures []float64
	isWhole := true
	for _, cell := range cells {
		if cell.IsMeasure() {
			measures, isWhole = append(measures, math.Abs(cell.Float())), isWhole && !strings.ContainsAny(format.Exact(cell.Text), "/")
		}
	}
	f, largest := column.Format, slices.Max(append(measures, 0))
	if forAll && !suits(f, measures, isWhole) {
		f = format.Format{}
	}
	if (!f.Given || f.Date != "") && measures != nil && isAlike {
		f = format.Format{Given: true, Grouped: largest >= format.GroupedFrom, Decimals: decimalsFor(measures, isWhole)}
	}
	for i, cell := range cells {
		text := cell.plain()
		if f.Given && (cell.IsMeasure() || !forAll || f.Date != "") {
			text, _ = cell.Formatted(f)
		}
		if cell.Text == Null && cell.child == nil {
			text = "–"
		}
		g.Rows[i], g.Values[i] = append(g.Rows[i], text), append(g.Values[i], cell.Text)
	}
	g.Columns, g.Keys, g.Numeric = append(g.Columns, column.Heading), append(g.Keys, column.Key), append(g.Numeric, measures != nil)
	spreadsheet := ""
	if f.Given {
		spreadsheet = f.Spreadsheet()
	} else if !slices.ContainsFunc(cells, func(cell *Node) bool { return !isDay.MatchString(cell.plain()) }) {
		spreadsheet = "yyyy-mm-dd"
	}
	g.Formats = append(g.Formats, spreadsheet)
}

// suits reports whether a format for a whole table can be meant for a column that has some measures.
func suits(f format.Format, measures []float64, isWhole bool) bool {
	switch {
	case f.Date != "":
		return true
	case measures == nil:
		return false
	case f.Unit == "%" && isWhole:
		return slices.Max(measures) <= 1
	case f.Unit == "%":
		return slices.Max(measures) <= format.LargestFraction
	default:
		roundsAway := f.Decimals == 0 && slices.Max(measures) < 1
		return !roundsAway
	}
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

// Caption says how much of a table is shown.
func (r *Report) Caption(g *Grid) string {
	if len(g.Rows) < g.RowCount {
		return r.Say("The first %d of %d rows.", len(g.Rows), g.RowCount)
	}
	return ""
}

// CellKey names a cell in [Grid.Was].
func CellKey(row, column int) string { return strconv.Itoa(row) + "." + strconv.Itoa(column) }

// WasAt returns what a cell was before a refresh, or nothing if it has not moved.
func (g *Grid) WasAt(row, column int) string { return g.Was[CellKey(row, column)] }
