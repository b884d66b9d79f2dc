// Package counted reads from a query which rows it has counted. Start with [Of]. Package cite puts that into words.
//
// It reads only the caller's own text, and so never a role's filter or the definition of a view.
// It names a column as its table does, whatever alias the author gave it.
package counted

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// These bound a record. Beyond them it says that it is partial.
const mostSelections, mostConditions = 20, 30

// Query is what must be known of one.
type Query struct {
	*shape.Statement
	// OverResults says that its tables are stored results. Zone is the one that it ran in.
	OverResults bool
	Zone        string
	// IsInstant reports whether a column's type has a time zone.
	IsInstant func(declared string) bool
	// Evaluate, if it is set, gives the value of a bound that has no column, or nothing.
	Evaluate func(*shape.Expr) string
}

type reader struct {
	Query
	counted *api.Counted
	seen    map[*shape.Query]bool
	dated   []api.DatedColumn
}

// Of returns the selections of a query, those within others first, and the stored columns that it takes a period of.
func Of(q Query) (*api.Counted, []api.DatedColumn) {
	r := &reader{Query: q, counted: &api.Counted{IsPartial: q.Unread() != nil}, seen: map[*shape.Query]bool{}}
	r.query(q.Query)
	if len(r.counted.Selections) > mostSelections {
		r.counted.Selections, r.counted.IsPartial = r.counted.Selections[:mostSelections], true
	}
	if slices.ContainsFunc(r.counted.Selections, func(s api.Selection) bool { return s.Periods != nil }) {
		r.counted.Timezone = q.Zone
	}
	return r.counted, r.dated
}

func (r *reader) query(q *shape.Query) {
	if q == nil || r.seen[q] {
		return
	}
	r.seen[q] = true
	r.counted.IsPartial = r.counted.IsPartial || lists.Without(q.Operators, "union") != nil
	for _, b := range q.Blocks {
		r.block(b)
	}
	if len(q.Blocks) > 1 && q.Limit != 0 {
		r.add(api.Selection{OfResults: true, Limit: q.Limit})
	}
}

// block makes one selection of a SELECT and the subqueries that only pass rows on to it.
func (r *reader) block(b *shape.Block) {
	blocks := []*shape.Block{b}
	s := selection{reader: r}
	for i := 0; i < min(len(blocks), mostSelections); i++ {
		for _, source := range blocks[i].From {
			switch inner := source.Plain(); {
			case source.Path != nil && !r.OverResults:
				s.readsTwice = s.readsTwice || slices.Contains(s.Tables, tableName(source))
				s.Tables = lists.Union(s.Tables, tableName(source))
			case source.Path != nil:
			case inner != nil && source.IsRequired() && !isOneOfSeveral(source):
				blocks = lists.Union(blocks, inner)
			default:
				r.query(source.Query)
			}
		}
		for _, subquery := range (&shape.Expr{Args: outputsOf(blocks[i])}).Find(shape.Of(shape.Subquery)) {
			r.query(subquery.Query)
		}
	}
	s.OfResults = s.Tables == nil
	for _, each := range slices.Backward(blocks) {
		s.addFilters(each)
	}
	s.addChoices(b)
	s.noteDated(blocks)
	if len(b.Query.Blocks) == 1 && !b.IsOneGroup() {
		s.Limit = b.Query.Limit
	}
	r.add(s.Selection)
}

// isOneOfSeveral is true of a subquery that is joined to another. They may read one table, each under its own conditions.
func isOneOfSeveral(s *shape.Source) bool {
	return slices.ContainsFunc(s.Block.From, func(other *shape.Source) bool { return other != s && other.Path == nil })
}

func tableName(s *shape.Source) string {
	if s.Table != nil {
		return s.Table.Name
	}
	return strings.Join(s.Path, ".")
}

func outputsOf(b *shape.Block) []*shape.Expr {
	return lists.Without(lists.Map(b.Outputs, func(o shape.Output) *shape.Expr { return o.Expr }), nil)
}

func (r *reader) add(s api.Selection) {
	if len(s.Conditions) > mostConditions {
		s.Conditions, r.counted.IsPartial = s.Conditions[:mostConditions], true
	}
	choosesNothing := s.OfResults && s.Periods == nil && s.Conditions == nil && s.Limit == 0
	if !choosesNothing && !slices.ContainsFunc(r.counted.Selections, func(other api.Selection) bool { return reflect.DeepEqual(s, other) }) {
		r.counted.Selections = append(r.counted.Selections, s)
	}
}

// selection is one in the making.
type selection struct {
	*reader
	api.Selection
	// bounded has the column of each of the Periods.
	bounded []*shape.Expr
	// readsTwice says that a table is joined to itself, so that a column's name does not tell which is meant.
	readsTwice bool
}

func (s *selection) addFilters(b *shape.Block) {
	comparisons := b.Comparisons()
	for _, e := range slices.Concat(b.Conditions(), b.Having.Split("and"), b.Qualify.Split("and")) {
		if !isJoin(e) && !s.addPeriod(e, comparisons) {
			s.Conditions = append(s.Conditions, s.condition(e))
		}
	}
	for _, source := range b.From {
		for _, e := range source.On {
			if source.Join != "inner" && !e.IsLink() {
				c := s.condition(e)
				c.For = source.Label()
				s.Conditions = append(s.Conditions, c)
			}
		}
	}
}

// isJoin is false of a match with a value that a subquery has worked out, such as the latest day. That chooses rows as a filter does.
func isJoin(e *shape.Expr) bool {
	return e.IsLink() && !slices.ContainsFunc(e.Args, func(column *shape.Expr) bool {
		value := written(column)
		return value.Columns() == nil || value.Has((*shape.Expr).IsAggregate)
	})
}

// written follows a column into the caller's own subqueries.
func written(e *shape.Expr) *shape.Expr {
	for e.Is(shape.Column) && e.Source.Path == nil && e.Definition() != nil {
		e = e.Definition()
	}
	return e
}

// addChoices adds the conditions of each FILTER and CASE within an aggregate. Those of a metric are part of its meaning.
func (s *selection) addChoices(b *shape.Block) {
	for _, output := range b.Outputs {
		for _, e := range output.Expr.Find(func(e *shape.Expr) bool { return e.IsAggregate() && b.MetricOf(e) == nil }) {
			for _, c := range s.choicesOf(e) {
				c.For, c.IsPart = cmp.Or(output.Name, e.Name), len(output.Expr.Find((*shape.Expr).IsAggregate)) > 1
				s.Conditions = append(s.Conditions, c)
			}
		}
	}
}

func (s *selection) choicesOf(aggregate *shape.Expr) (all []api.Condition) {
	if aggregate.Filter != nil {
		all = append(all, s.condition(aggregate.Filter))
	}
	isChoice := func(e *shape.Expr) bool {
		return e.Is(shape.Case) || e.Is(shape.Call, "if", "iif", "nullif") || isTest(e)
	}
	for _, value := range lists.Map(aggregate.Args, written) {
		switch condition, _ := value.Choice(); {
		case aggregate.Is(shape.Call, "count_if", "countif"), aggregate.Does(facts.Sums) && isTest(value.Unwrapped()):
			all = append(all, s.condition(value.Unwrapped()))
		case condition != nil && (aggregate.Does(facts.Sums) || len(value.Args) == 2):
			all = append(all, s.condition(condition))
		case value.Has((*shape.Expr).IsAggregate): // whose own block says what it chooses
		case value.Has(func(e *shape.Expr) bool {
			return written(e).Has(isChoice) && !written(e).Has((*shape.Expr).IsAggregate)
		}):
			all = append(all, unworded(aggregate))
		}
	}
	return all
}

// isTest is true of a condition, which some engines let a query add up as 0 or 1.
func isTest(e *shape.Expr) bool {
	return e.Is(shape.Operator) && !e.Is(shape.Operator, "+", "-", "*", "/", "//", "%", "div", "mod", "sign", "||", ",")
}
