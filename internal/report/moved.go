package report

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/api"
)

// mostMovedCells is how many cells of one table are listed by themselves.
const mostMovedCells = 20

// compareTables says how a cited table has moved in any of its rows, whatever their order, and marks the cells that are shown.
// before is the old result, which has no content if that has expired.
func (r *Report) compareTables(old Citation, now *Citation, before, after *Source) (moves []api.Move) {
	was, is := old.Table, now.Table
	var cited *node
	if before.Content != nil && before.root() != nil {
		cited = before.root().find(old.Path)
	}
	if cited != nil {
		was, _ = cited.gridOf(old.Format, cited.size+mostValues) // it has been cited so
		is, _ = now.cell.gridOf(now.Format, now.cell.size+mostValues)
	}
	whole := api.Move{Line: r.line(now.Start), Ref: now.Ref, Path: now.Path, Before: r.Say("a table of %d rows", was.RowCount)}
	changed := 0
	now.Table.Was = map[string]string{}
	for i, partner := range pairRows(was, is) {
		cells := movedCells(was, is, partner, i)
		if partner < 0 || cells != nil {
			changed++
		}
		for _, c := range cells {
			if i < len(now.Table.Rows) {
				now.Table.Was[cellKey(i, c)] = was.Rows[partner][c]
			}
			move := api.Move{Line: whole.Line, Ref: now.Ref, Path: strings.TrimPrefix(now.Path+"."+strconv.Itoa(i)+"."+is.Keys[c], "."), Labels: is.labels(i), Before: was.Rows[partner][c], After: is.Rows[i][c]}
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

func cellKey(row, column int) string { return strconv.Itoa(row) + "." + strconv.Itoa(column) }

// WasAt returns what a cell was before a refresh, or nothing if it has not moved.
func (g *Grid) WasAt(row, column int) string { return g.Was[cellKey(row, column)] }

// labels returns the cells that name a row.
func (g *Grid) labels(row int) (labels []string) {
	for c, text := range g.Rows[row] {
		if !g.Numeric[c] {
			labels = append(labels, text)
		}
	}
	return labels
}

// exact returns a row's values. A table of an older release has them only as they were shown.
func (g *Grid) exact(row int) []string {
	if g.Values == nil {
		return g.Rows[row]
	}
	return g.Values[row]
}

// pairRows gives, for each row of a table, the place of the old row that is just the same, or else that has the same labels, or -1.
func pairRows(was, is *Grid) []int {
	partners, taken := slices.Repeat([]int{-1}, len(is.Rows)), make([]bool, len(was.Rows))
	for _, keyOf := range []func(*Grid, int) []string{(*Grid).exact, (*Grid).labels} {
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
func movedCells(was, is *Grid, partner, row int) (columns []int) {
	for c := 0; partner >= 0 && c < min(len(is.Columns), len(was.Columns)); c++ {
		old := was.exact(partner)[c]
		if !isSameValue(old, is.Values[row][c]) && (was.Values != nil || old != is.Rows[row][c]) {
			columns = append(columns, c)
		}
	}
	return columns
}
