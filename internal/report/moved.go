package report

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
)

// mostMovedCells is how many cells of one table are listed by themselves.
const mostMovedCells = 20

// compareTables says how a cited table has moved in any of its rows, whatever their order, and marks the cells that are shown.
// before is the old result, which has no content if that has expired.
func compareTables(r *cite.Report, old cite.Citation, now *cite.Citation, before, after *cite.Source) (moves []api.Move) {
	was, is := old.Table, now.Table
	var cited *cite.Node
	if before.Content != nil && before.Root() != nil {
		cited = before.Root().Find(old.Path)
	}
	if cited != nil {
		was, _ = cited.GridOf(old.Format, cited.Size+mostValues) // it has been cited so
		is, _ = now.Node.GridOf(now.Format, now.Node.Size+mostValues)
	}
	whole := api.Move{Line: r.Line(now.Start), Ref: now.Ref, Path: now.Path, Before: r.Say("a table of %d rows", was.RowCount)}
	changed := 0
	now.Table.Was = map[string]string{}
	for i, partner := range pairRows(was, is) {
		cells := movedCells(was, is, partner, i)
		if partner < 0 || cells != nil {
			changed++
		}
		for _, c := range cells {
			if i < len(now.Table.Rows) {
				now.Table.Was[cite.CellKey(i, c)] = was.Rows[partner][c]
			}
			move := api.Move{Line: whole.Line, Ref: now.Ref, Path: strings.TrimPrefix(now.Path+"."+strconv.Itoa(i)+"."+is.Keys[c], "."), Labels: labelsOf(is, i), Before: was.Rows[partner][c], After: is.Rows[i][c]}
			if move.Before == move.After && was.Values != nil { // its format hides the change
				move.Before, move.After = was.Values[partner][c], is.Values[i][c]
			}
			moves = append(moves, move)
		}
	}
	switch {
	case changed > 0 || was.RowCount != is.RowCount:
		whole.After = r.Say("%d rows, with %d new or changed", is.RowCount, changed)
	case len(was.Rows) < was.RowCount && before.ContentHash != after.ContentHash:
		whole.After = r.Say("the rows shown are the same, and the others can no longer be compared")
	default:
		return nil
	}
	return append([]api.Move{whole}, moves[:min(len(moves), mostMovedCells)]...)
}

// mostValues bounds those of a dict that are compared.
const mostValues = 100_000

// labelsOf returns the cells that name a row.
func labelsOf(g *cite.Grid, row int) (labels []string) {
	for c, text := range g.Rows[row] {
		if !g.Numeric[c] {
			labels = append(labels, text)
		}
	}
	return labels
}

// exact returns a row's values. A table of an older release has them only as they were shown.
func exact(g *cite.Grid, row int) []string {
	if g.Values == nil {
		return g.Rows[row]
	}
	return g.Values[row]
}

// pairRows gives, for each row of a table, the place of the old row that is just the same, or else that has the same labels, or -1.
func pairRows(was, is *cite.Grid) []int {
	partners, taken := slices.Repeat([]int{-1}, len(is.Rows)), make([]bool, len(was.Rows))
	for _, keyOf := range []func(*cite.Grid, int) []string{exact, labelsOf} {
		waiting := map[string][]int{}
		for i := range was.Rows {
			if key := strings.Join(keyOf(was, i), "\x00"); !taken[i] {
				waiting[key] = append(waiting[key], i)
			}
		}
		for i := range partners {
			if key := strings.Join(keyOf(is, i), "\x00"); partners[i] < 0 && len(waiting[key]) > 0 {
				partners[i], waiting[key] = waiting[key][0], waiting[key][1:]
				taken[partners[i]] = true
			}
		}
	}
	return partners
}

// movedCells returns the columns in which a row differs from its partner.
func movedCells(was, is *cite.Grid, partner, row int) (columns []int) {
	for c := 0; partner >= 0 && c < min(len(is.Columns), len(was.Columns)); c++ {
		old := exact(was, partner)[c]
		if !isSameValue(old, is.Values[row][c]) && (was.Values != nil || old != is.Rows[row][c]) {
			columns = append(columns, c)
		}
	}
	return columns
}

// lastDigits is the share by which floats may differ that were summed in another order.
const lastDigits = 1e-11

func isSameValue(a, b string) bool {
	if !format.IsNumber(a) || !format.IsNumber(b) {
		return a == b
	}
	return a == b || math.Abs(floatOf(a)-floatOf(b)) <= lastDigits*math.Abs(floatOf(a))
}

// floatOf is zero for what is no number.
func floatOf(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}
