package cite

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Counted returns that of each query behind the source, in the order of their making, and each once.
func (s *Source) Counted() (all []api.Counted) {
	queries := slices.Clone(s.Lineage)
	slices.Reverse(queries)
	slices.SortStableFunc(queries, func(a, b *evidence.Artifact) int { return a.Created.Compare(b.Created) })
	for _, a := range queries {
		if a.Counted != nil {
			all = withCounted(all, *a.Counted)
		}
	}
	return all
}

func withCounted(all []api.Counted, more api.Counted) []api.Counted {
	more.Metrics = lists.Map(more.Metrics, func(m api.CountedMetric) api.CountedMetric {
		m.Columns = nil // which are the author's names
		return m
	})
	isSame := func(other api.Counted) bool { return reflect.DeepEqual(other, more) }
	if isSame(api.Counted{}) || slices.ContainsFunc(all, isSame) {
		return all
	}
	return append(all, more)
}

// IsScripted reports whether Python has worked on the rows behind the source, other than to draw them as they are.
func (s *Source) IsScripted() bool {
	return slices.ContainsFunc(s.Lineage, func(a *evidence.Artifact) bool { return a.Kind == api.KindPython && a.Chart == nil })
}

// noteCounted keeps what a source has counted, and marks its cited values that are agreed metrics.
func (r *Report) noteCounted(source *Source) {
	for _, counted := range source.Counted() {
		r.Counted = withCounted(r.Counted, counted)
	}
	r.IsScripted = r.IsScripted || source.IsScripted() && source.Counted() != nil
	for i, c := range r.Citations {
		if c.Ref == source.Ref && c.Node != nil {
			r.Citations[i].Metrics = source.metricsIn(c)
		}
	}
}

func (s *Source) metricsIn(c Citation) map[string]string {
	if s.Outline == nil || s.Table == nil || len(s.Outline.Columns) != len(s.Root().Columns) {
		return nil
	}
	metrics := map[string]string{}
	for i, name := range s.Root().Columns {
		switch id := s.Outline.Columns[i].Metric; {
		case id == "":
		case c.Table != nil && slices.Contains(c.Table.Keys, name):
			metrics[name] = id
		case c.Node.Row() != nil && c.Node.Index == i:
			metrics[""] = id
		}
	}
	return metrics
}

// ValuesOf returns the texts of the cited values, and the headings of the cited columns, that are a metric.
func (r *Report) ValuesOf(metric string, say func(string, ...any) string) (values []string) {
	for _, c := range r.Citations {
		if c.Metrics[""] == metric {
			values = lists.Union(values, c.Text)
		}
		for i := 0; c.Table != nil && i < len(c.Table.Keys); i++ {
			if c.Metrics[c.Table.Keys[i]] == metric {
				values = lists.Union(values, say("the column %s", strconv.Quote(c.Table.Columns[i])))
			}
		}
	}
	return values
}
