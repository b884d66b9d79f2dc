package query

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// relevance tells which of the things that are said of a query's tables bear on its result.
type relevance struct {
	*Reviewed
	// uses is nil where any column may be used. names are those of the result's columns.
	uses  *shape.Uses
	names []string
}

func relevanceOf(q *Reviewed, columns []table.Column) relevance {
	return relevance{q, q.Shape.Uses(), lists.Map(columns, func(c table.Column) string { return c.Name })}
}

// probeTime bounds the probes of one query's notices. One that is not settled by then is told.
const probeTime = time.Second

// notices returns what reading the files left open, as far as it is about columns and rows that the query used.
// The caller holds a place in the source's queue.
func (m *Maker) notices(ctx context.Context, q *Reviewed, columns []table.Column) (warnings []fault.Warning) {
	var told []ingest.Notice
	var b relevance
	shownIn := map[string][]string{}
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	for _, t := range q.View.Reads(q.Query) {
		for _, n := range q.View.Notices(t) {
			if b.Reviewed == nil {
				b = relevanceOf(q, columns)
			}
			used, shown := b.narrow(t.String(), n.Columns)
			if n.Columns != nil && used == nil || !b.mayTake(ctx, t.String(), n, m.Doubts) {
				continue
			}
			n.Columns = used
			told, shownIn[n.Name+n.Sentence()] = append(told, n), shown
		}
	}
	for _, n := range ingest.MergeFiles(told) {
		warning := n.Warning()
		if n.Others == 0 {
			warning.Columns = shownIn[n.Name+n.Sentence()]
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// narrow returns those of a table's columns that the query uses. If they bear on only some of the result's columns, shown names those.
func (b relevance) narrow(tableName string, columns []string) (used, shown []string) {
	if b.uses == nil || len(b.uses.Shown) != len(b.names) || b.sourcesOf(tableName) == nil {
		return columns, nil
	}
	decides := false
	for _, column := range columns {
		key := [2]string{tableName, column}
		isUsed := b.uses.Deciding[key]
		decides = decides || isUsed
		for i, behind := range b.uses.Shown {
			if behind[key] {
				isUsed, shown = true, lists.Union(shown, b.names[i])
			}
		}
		if isUsed {
			used = append(used, column)
		}
	}
	if decides || len(shown) == len(b.names) {
		return used, nil
	}
	return used, shown
}

// sourcesOf returns the places where the query reads a table.
func (b relevance) sourcesOf(tableName string) (sources []*shape.Source) {
	for _, block := range b.Shape.Blocks {
		sources = append(sources, lists.Filter(block.From, func(s *shape.Source) bool { return s.Table != nil && s.Table.Name == tableName })...)
	}
	return sources
}

// mayTake is false if the query's filters are known to pass over the rows that a notice is about.
func (b relevance) mayTake(ctx context.Context, tableName string, n ingest.Notice, mayProbe bool) bool {
	sources := b.sourcesOf(tableName)
	if b.uses == nil || sources == nil {
		return true
	}
	return slices.ContainsFunc(sources, func(s *shape.Source) bool {
		switch {
		case n.LeftOut != nil:
			return !picksOthers(s, n.LeftOut)
		case n.Kept != nil && mayProbe:
			return b.mayHaveRow(ctx, s, n.Kept)
		default:
			return true
		}
	})
}

// picksOthers reports whether a source's rows are chosen by texts that are in none of some cells.
func picksOthers(s *shape.Source, cells []string) bool {
	all := strings.ToLower(strings.Join(cells, "\n"))
	isOther := func(e *shape.Expr) bool { return e.Is(shape.Text) && !strings.Contains(all, strings.ToLower(e.Name)) }
	return slices.ContainsFunc(s.Block.Conditions(), func(e *shape.Expr) bool {
		if !e.Is(shape.Operator, "=", "in") || len(e.Args) < 2 {
			return false
		}
		column := e.Args[0]
		isOwnText := column.Is(shape.Column) && column.Source == s && column.Type() == "VARCHAR" && column.Name != ingest.FileName
		return isOwnText && lists.Every(e.Args[1:], isOther)
	})
}

func (b relevance) mayHaveRow(ctx context.Context, s *shape.Source, labels *ingest.Labels) bool {
	column := s.Column(labels.Column)
	if column == nil || s.Block.Where == nil || !s.Block.RunsAlone() || b.Shape.Shadowed != nil {
		return true
	}
	isLabelled := "CAST(" + column.SQL() + " AS VARCHAR) IN (" + strings.Join(lists.Map(labels.Values, sqltext.QuoteString), ", ") + ")"
	rows, err := b.View.Probe(ctx, s.Block.Query.With()+probe.OverRows(s.Block, "1", append(probe.Filters(s.Block), isLabelled)...)+probe.Limit(1))
	return err != nil || rows.Len() > 0
}
