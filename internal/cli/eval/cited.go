package eval

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
)

// stated is what an answer says, without its other readings.
type stated struct {
	citations []cite.Citation
	// words are its own, in lower case.
	words string
}

func statedIn(ctx context.Context, run *rowseal.Run, report string) (s stated, _ error) {
	var stored bytes.Buffer
	if _, err := run.ExportArtifact(ctx, report, "json", &stored); err != nil {
		return s, err
	}
	text, err := cite.Decode(stored.Bytes())
	if err != nil {
		return s, err
	}
	s.citations = lists.Filter(text.Citations, func(c cite.Citation) bool { return !c.Given && text.Answer().Has(c.Span()) })
	s.words = strings.ToLower(text.WithoutValues(text.Answer()))
	return s, nil
}

// of keeps the citations of what a result holds, and so none of how many rows it has.
func (s stated) of(ref string) stated {
	s.citations = lists.Filter(s.citations, func(c cite.Citation) bool { return c.Ref == ref && c.Path != "row_count" })
	return s
}

// names reports whether the author has typed a label.
func (s stated) names(label string) bool {
	named, err := regexp.MatchString(`(^|[^\p{Latin}\d])`+regexp.QuoteMeta(strings.ToLower(label))+`($|[^\p{Latin}\d])`, s.words)
	return err == nil && named && label != ""
}

// columnsOf returns those of a result that the answer shows. A right value that only stands beside the cited one is no answer.
func (s stated) columnsOf(r result) (shown result) {
	shown.cells = make([][]string, len(r.cells))
	for i, name := range r.names {
		isCited := func(c cite.Citation) bool {
			return c.Picture || c.Table != nil && slices.Contains(c.Table.Keys, name) || strings.HasSuffix("."+c.Path, "."+name)
		}
		isTyped := lists.Every(r.cells, func(row []string) bool { return s.names(row[i]) })
		if r.width > 1 && !isTyped && !slices.ContainsFunc(s.citations, isCited) {
			continue
		}
		shown.width++
		for n, row := range r.cells {
			shown.cells[n] = append(shown.cells[n], row[i])
		}
	}
	return shown
}

// firstRow has the values of the row that the answer leads with, as that of a ranking does.
func (s stated) firstRow() result {
	rowOf := func(c cite.Citation) string { return c.Ref + c.Path[:max(strings.LastIndexByte(c.Path, '.'), 0)] }
	var row []string
	for _, c := range s.citations {
		if c.Value != "" && rowOf(c) == rowOf(s.citations[0]) {
			row = append(lists.Union(row, lists.Filter(c.Labels, s.names)...), c.Value)
		}
	}
	return result{width: len(row), cells: [][]string{row}}
}

// allValues has each cited value once, from whichever result.
func (s stated) allValues() result {
	row := lists.Without(lists.Union(nil, lists.Map(s.citations, func(c cite.Citation) string { return c.Value })...), "")
	return result{width: len(row), cells: [][]string{row}, isAllCited: true}
}
