package doubt

import (
	"cmp"
	"slices"

	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// sampleRows is how many rows of a source a look takes.
const sampleRows = 10_000

// look runs a probe on the first rows of a source that can meet its conditions. If those are all, its answer is whole.
// It has no answer where nothing bounds the work.
func (p *prober) look(s Search) reply {
	if s.Sampled == nil || s.In != nil && !lists.Every(s.In.From, p.isBoundable) {
		return reply{}
	}
	statement := p.View.ShapeThroughViews(p.ctx, s.SQL)
	sources, around := p.toSample(statement, s.Sampled)
	if sources == nil {
		return reply{}
	}
	mayScan := s.In != nil && !p.neverScans() && p.timeFor(p.scanOf(sources[0])) <= p.left
	sql, samples := s.SQL, map[*shape.Source]string{}
	for _, source := range slices.SortedFunc(slices.Values(sources), func(a, b *shape.Source) int { return cmp.Compare(b.Start, a.Start) }) {
		samples[source] = sampleOf(source, narrowing{byIndexAlone: !mayScan, around: around[source]}.of(source)...)
		sql = sql[:source.Start] + "(" + samples[source] + ") " + source.Qualifier + sql[source.End:]
	}
	if !p.isBounded(sql, sources[0]) {
		return reply{}
	}
	r := p.send(sql, true)
	if r.answer == nil {
		return r
	}
	if lists.Every(sources, func(source *shape.Source) bool { return p.hasAllRows(source, samples[source]) }) {
		return reply{answer: &probe.Answer{Table: r.answer.Table, SQL: s.SQL}}
	}
	return reply{answer: &probe.Answer{Table: r.answer.Table, SQL: sql, Sample: sampleRows}}
}

// hasAllRows reports whether a sample has ended before its limit.
func (p *prober) hasAllRows(s *shape.Source, sample string) bool {
	if isUnfiltered := sample == sampleOf(s); isUnfiltered && s.Table != nil && s.Table.Rows > sampleRows {
		return false
	}
	return p.countUpToSample(s.Block.Query.With(), sample) < sampleRows
}

func sampleOf(s *shape.Source, conditions ...string) string {
	return "SELECT * FROM " + s.SQL + probe.Where(conditions...) + probe.Limit(sampleRows)
}

func (p *prober) isBoundable(s *shape.Source) bool { return Streams(s) || p.sizeOf(s) <= p.small }

// scanOf is the work of filtering a source.
func (p *prober) scanOf(s *shape.Source) float64 {
	if p.View.Source.Driver.Columnar {
		return p.sizeOf(s) / columnsPerRow
	}
	return p.sizeOf(s)
}

// toSample finds the first large source of a probe among those that may be sampled. Where no scan is allowed, it finds them all.
func (p *prober) toSample(statement *shape.Statement, written []string) (sources []*shape.Source, around map[*shape.Source][]*shape.Source) {
	around = map[*shape.Source][]*shape.Source{}
	all := sourcesIn(statement.Query, around)
	for _, text := range written {
		i := slices.IndexFunc(all, func(s *shape.Source) bool { return s.SQL == text })
		if i < 0 {
			continue
		}
		s := all[i]
		if !canBeReadAlone(s) || !Streams(s) || p.sizeOf(s) <= sampleRows {
			continue
		}
		overlaps := func(other *shape.Source) bool { return other.Has(s.Span) || s.Has(other.Span) }
		if sources == nil || p.neverScans() && !slices.ContainsFunc(sources, overlaps) {
			sources = append(sources, s)
		}
	}
	return sources, around
}

// sourcesIn lists those of a probe's FROM clauses, the outer ones first. It does not enter a CTE, which others may read too.
// It fills around with the subqueries that each is within, as far out as their conditions hold for it.
func sourcesIn(q *shape.Query, around map[*shape.Source][]*shape.Source) (all []*shape.Source) {
	if q == nil {
		return nil
	}
	for _, b := range q.Blocks {
		all = append(all, b.From...)
	}
	for i := 0; i < len(all); i++ {
		outer := all[i]
		if !outer.IsSubquery || outer.Inner() == nil {
			continue
		}
		for _, s := range outer.Inner().From {
			all = append(all, s)
			if outer.IsRequired() && outer.Query.Limit == 0 {
				around[s] = append(slices.Clip(around[outer]), outer)
			}
		}
	}
	return all
}

// isBounded puts a look to the test where its text does not show that it stops early.
func (p *prober) isBounded(look string, sampled *shape.Source) bool {
	isUnseenView := sampled.Query == nil && sampled.Table.IsDerived
	switch {
	case p.neverScans():
		const mostSamples = 10
		return !isUnseenView && p.workOf(p.View.ShapeThroughViews(p.ctx, look)) <= mostSamples*sampleRows
	case isUnseenView:
		work := p.View.Work(p.ctx, look)
		return work <= smallTable || p.timeFor(work) <= p.left
	default:
		return true
	}
}
