package doubt

import (
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// unknownSize is taken for a table that has more rows than a sample, and no estimate.
const unknownSize = 10_000_000

// workOf is a rough measure of a probe, from the sizes of its tables alone.
func (p *prober) workOf(s *shape.Statement) float64 {
	if s.Query == nil {
		return p.rowsRead(p.Query)
	}
	rows := p.rowsRead(s.Query)
	if p.View.Source.Driver.Columnar && isPlainScan(s) {
		return rows / columnsPerRow
	}
	return rows
}

// isPlainScan reports whether a probe joins nothing, and keeps no entry for each of its rows as a test of a key does.
func isPlainScan(s *shape.Statement) bool {
	return lists.Every(s.Blocks, func(b *shape.Block) bool {
		return !b.HasJoin() && b.Having == nil && b.Find(shape.Of(shape.Subquery)) == nil
	})
}

// rowsRead adds up the rows of the tables beneath a query.
func (p *prober) rowsRead(q *shape.Query) float64 {
	rows, isKnown := p.sizes[q]
	if isKnown {
		return rows
	}
	for _, b := range q.Blocks {
		for _, s := range b.From {
			rows += p.sizeOf(s)
		}
		for _, subquery := range b.Find(shape.Of(shape.Subquery)) {
			rows += p.rowsRead(subquery.Query)
		}
		if isFirstRows := q.Limit > 0 && q.Order == nil && b.Where == nil && len(b.From) == 1; isFirstRows && isRowByRow(b) && Streams(b.From[0]) {
			rows = min(rows, float64(q.Limit))
		}
	}
	p.sizes[q] = rows
	return rows
}

func (p *prober) sizeOf(s *shape.Source) float64 {
	switch {
	case s.Query != nil:
		return p.rowsRead(s.Query)
	case s.Table == nil:
		return 0
	}
	t := p.View.Granted(s.Table.Name)
	if size := p.View.Size(t); size > 0 || !p.View.Source.IsServer() {
		return size
	}
	if t.IsView && (p.neverScans() || p.View.Work(p.ctx, p.SQL) > 0) { // whose first rows may take a scan
		return unknownSize
	}
	if rows := p.countUpToSample("", "SELECT 1 AS one FROM "+s.Table.SQLName+probe.Limit(sampleRows)); rows < sampleRows {
		return rows
	}
	return unknownSize
}

// countUpToSample counts the rows of a query that is limited to a sample. One that gets no answer may have them all.
func (p *prober) countUpToSample(with, sql string) float64 {
	if a := p.send(with+probe.Around("count(*)", sql), true).answer; a != nil {
		return float64(a.Count(0))
	}
	return sampleRows
}

func isRowByRow(b *shape.Block) bool {
	return !b.Grouped && !b.Distinct && b.Find(func(e *shape.Expr) bool { return e.Window }) == nil
}

// Streams reports whether a source gives its first rows without reading all the others, as far as can be told.
func Streams(s *shape.Source) bool {
	if s.Query == nil {
		return true
	}
	return s.Query.Order == nil && lists.Every(s.Query.Blocks, func(b *shape.Block) bool { return isRowByRow(b) && lists.Every(b.From, Streams) })
}
