package convention

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// rowsProbe counts the rows of a table that get into a block, and works the block's aggregates out on those alone.
type rowsProbe struct {
	*place
	// passing is the route from the block to the table.
	passing shape.Route
	block   *shape.Block
	// isAlone says that the block's joins cannot be repeated, so that only the route's own source is read.
	isAlone bool
	// filters are the block's conditions that a probe can repeat. isExact says that those are all.
	filters []*shape.Expr
	isExact bool
	// present is a column that is NULL where an outer join has found no row of the table. key is the table's, if the block has that.
	present, key *shape.Expr
	// countsJoined says that a row is counted as often as the joins repeat it.
	countsJoined bool
	aggregates   []*shape.Expr
}

func newRowsProbe(p *place) *rowsProbe {
	r := &rowsProbe{place: p, passing: p.route.Passing()}
	r.block, r.key = r.passing[0].Block, keyOn(r.passing)
	b, own := r.block, r.passing[0]
	r.isAlone = b.Unsupported != "" && (len(b.From) > 1 || b.Unsupported == "a sample") || b.Correlated && !hasLocalJoins(b)
	conditions, sources := b.Where.Split("and"), b.From
	if r.isAlone {
		conditions, sources = b.Conditions(), []*shape.Source{own}
	}
	r.filters = lists.Filter(conditions, func(e *shape.Expr) bool {
		return !r.seeksMissing(e) && (!r.isAlone && !b.Correlated || isLocal(e, sources))
	})
	if !own.IsRequired() {
		r.present = cmp.Or(r.key, linkedColumn(own))
	}
	r.isExact = !r.isAlone && len(r.filters) == len(conditions) && (own.IsRequired() || r.present != nil)
	r.countsJoined = r.key == nil && !r.isAlone && b.HasJoin()
	if all := b.Find((*shape.Expr).IsAggregate); r.isExact && lists.Every(all, isOneValue) {
		r.aggregates = all
	}
	return r
}

func isOneValue(e *shape.Expr) bool {
	return e.Does(facts.Sums) || e.Does(facts.Counts) || e.Does(facts.Averages) || e.Is(shape.Call, "min", "max", "bool_or")
}

// keyOn returns the column of a route's first source that has the key of its table, or nil.
func keyOn(route shape.Route) *shape.Expr {
	for _, output := range route[0].Columns {
		column := route[0].Column(output.Name)
		stored := shape.Within(route[:len(route)-1], column)
		if stored.Source == route.End() && slices.Equal(route.End().Table.Key, []string{stored.Name}) {
			return column
		}
	}
	return nil
}

// linkedColumn returns one of a source's that its join matches, or nil.
func linkedColumn(s *shape.Source) *shape.Expr {
	for _, l := range doubt.LinksBothWays(s.Block) {
		if l.From.Source == s && slices.Contains(s.On, l.Condition) {
			return l.From
		}
	}
	return nil
}

// seeksMissing is true of the condition of an anti-join. The rows that it drops are the very ones that decide the result.
func (r *rowsProbe) seeksMissing(e *shape.Expr) bool {
	own := r.passing[0]
	if own.IsRequired() || !e.Is(shape.Operator, "is null") || !e.Args[0].Is(shape.Column) || e.Args[0].Source != own {
		return false
	}
	column := e.Args[0]
	isMatched := slices.ContainsFunc(own.On, func(on *shape.Expr) bool { return on.IsLink() && slices.ContainsFunc(on.Args, column.Same) })
	return isMatched || doubt.IsIdentity(column)
}

// isLocal reports whether a condition reads only some sources.
func isLocal(e *shape.Expr, sources []*shape.Source) bool {
	return !e.Has(func(part *shape.Expr) bool {
		return part.Is(shape.Column) && !slices.Contains(sources, part.Source) || part.Is(shape.Subquery) && part.Query.Correlated()
	})
}

// hasLocalJoins reports whether a correlated block's FROM clause can run by itself.
func hasLocalJoins(b *shape.Block) bool {
	return lists.Every(b.From, func(s *shape.Source) bool {
		return s.Call == nil && (s.Query == nil || !s.Query.Correlated()) && isLocal(&shape.Expr{Args: s.On}, b.From)
	})
}

// seek returns the count, and then the value of each aggregate. rowsOf chooses among the table's rows.
func (r *rowsProbe) seek(rowsOf func(table string) string, shows func(*probe.Answer) bool) *probe.Answer {
	count := "count(*)"
	if r.key != nil && r.block.HasJoin() {
		count = "count(DISTINCT " + r.key.SQL() + ")"
	}
	items := strings.Join(append([]string{count}, probe.SQLOf(r.aggregates)...), ", ")
	return r.send(rowsOf, items, r.filters, "", shows)
}

// send selects some items from those of the block's rows that meet some filters.
func (r *rowsProbe) send(rowsOf func(table string) string, items string, filters []*shape.Expr, ending string, shows func(*probe.Answer) bool) *probe.Answer {
	rows := rowsOf(r.passing.End().Table.SQLName)
	from := r.passing.FromReplacing
	if r.isAlone {
		from = r.passing.SourceReplacing
	}
	conditions := probe.SQLOf(filters)
	if r.present != nil {
		conditions = append(conditions, r.present.SQL()+" IS NOT NULL")
	}
	search := doubt.Search{
		SQL:     r.block.Query.With() + "SELECT " + items + " FROM " + from(func(*shape.Source) string { return rows }) + probe.Where(conditions...) + ending,
		Sampled: r.sampled(), Shows: shows,
	}
	if r.isExact && !r.looksUpInLarge() {
		search.In = r.block
	}
	return r.Seek(search)
}

// sampled names the sources that a look may take only some rows of. That is the table itself, unless it is joined to a larger one.
func (r *rowsProbe) sampled() []string {
	sources := r.Required(r.block)
	own := r.convention.From(r.passing.End().Table.SQLName)
	if i := slices.Index(sources, r.passing[0].SQL); i >= 0 && !r.isAlone {
		return slices.Replace(sources, i, i+1, own)
	}
	return append([]string{own}, sources...)
}

// looksUpInLarge is true of a convention that may scan another table, however few rows the query reads.
func (r *rowsProbe) looksUpInLarge() bool {
	statement := r.convention.Shape
	return slices.ContainsFunc(statement.Blocks, func(b *shape.Block) bool {
		return b.Query != statement.Query && slices.ContainsFunc(b.From, r.IsLarge)
	})
}

// valueOf returns that of one of the aggregates, in an answer of [rowsProbe.seek].
func (r *rowsProbe) valueOf(a *probe.Answer, aggregate *shape.Expr) any {
	return a.Row(0)[1+slices.Index(r.aggregates, aggregate)]
}
