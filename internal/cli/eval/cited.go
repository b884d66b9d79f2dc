package eval

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/table"
)

// citationsOf returns those of an answer itself, and none of its other readings.
func citationsOf(ctx context.Context, run *rowseal.Run, report string) ([]cite.Citation, error) {
	var stored bytes.Buffer
	if _, err := run.ExportArtifact(ctx, report, "json", &stored); err != nil {
		return nil, err
	}
	text, err := cite.Decode(stored.Bytes())
	if err != nil {
		return nil, err
	}
	return lists.Filter(text.Citations, func(c cite.Citation) bool { return !c.Given && text.Answer().Has(c.Span()) }), nil
}

// asShown returns what an answer shows of a result: its labels and the numbers that are cited. A right number that
// only stands beside the cited one is no answer. If the citations are all of one row, that row alone follows.
func (r result) asShown(citations []cite.Citation) []result {
	var columns []int
	for i, name := range r.names {
		isLabel := slices.ContainsFunc(r.cells, func(row []string) bool { _, isNumber := table.DecimalOf(row[i]); return !isNumber && row[i] != null })
		isCited := func(c cite.Citation) bool {
			return c.Picture || c.Table != nil && slices.Contains(c.Table.Keys, name) || strings.HasSuffix("."+c.Path, "."+name) || slices.Contains(c.Labels, r.firstOf(i))
		}
		if isLabel || r.width == 1 || slices.ContainsFunc(citations, isCited) {
			columns = append(columns, i)
		}
	}
	whole := result{width: len(columns)}
	for _, row := range r.cells {
		whole.cells = append(whole.cells, lists.Map(columns, func(c int) string { return row[c] }))
	}
	var row []string
	for _, c := range citations {
		if c.Value == "" || rowOf(c) != rowOf(citations[0]) {
			return []result{whole}
		}
		row = lists.Union(lists.Union(row, c.Labels...), c.Value)
	}
	return []result{whole, {width: len(row), cells: [][]string{row}}}
}

func (r result) firstOf(column int) string {
	if r.cells == nil {
		return null
	}
	return r.cells[0][column]
}

// rowOf is a citation's path, less its column.
func rowOf(c cite.Citation) string { return c.Path[:max(strings.LastIndexByte(c.Path, '.'), 0)] }
