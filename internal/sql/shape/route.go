package shape

import (
	"slices"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Route is one way by which a statement reads a table. It has the subqueries, CTEs, views and datasets that it leads
// through, and last the table's own source. A CTE that is read twice lies on two routes.
type Route []*Source

// mostRoutes bounds those of CTEs that each read the one before twice.
const mostRoutes = 64

// Routes returns those to the sources that are wanted. areAll is false if there are too many.
func (s *Statement) Routes(isWanted func(*Source) bool) (routes []Route, areAll bool) {
	known := map[*Query][]Route{}
	var within func(q *Query) []Route
	within = func(q *Query) []Route {
		found, isKnown := known[q]
		if isKnown || q == nil {
			return found
		}
		for _, b := range q.Blocks {
			for _, source := range b.From {
				if isWanted(source) {
					found = append(found, Route{source})
				}
				for _, rest := range within(source.Query) {
					found = append(found, slices.Concat(Route{source}, rest))
				}
			}
			for _, subquery := range b.Find(Of(Subquery)) {
				found = append(found, within(subquery.Query)...)
			}
			found = append(found, within(b.bracketed)...)
		}
		known[q] = found[:min(len(found), mostRoutes+1)]
		return known[q]
	}
	routes = within(s.Query)
	return routes, len(routes) <= mostRoutes
}

// End is the table's own source.
func (r Route) End() *Source { return r[len(r)-1] }

// Written is the last of its sources that stands in the statement's own text, and not in a definition.
func (r Route) Written() *Source {
	return r[slices.IndexFunc(r, func(s *Source) bool { return s.Table != nil || s == r.End() })]
}

// Passing returns the end of the route along which the table's rows are passed on one by one.
// The block of its first source is the first to group, rank or limit them.
func (r Route) Passing() Route {
	first := len(r) - 1
	for first > 0 && r[first].IsRequired() && r[first-1].IsRequired() && r[first-1].passesRowsOf(r[first].Block) {
		first--
	}
	return r[first:]
}

func (s *Source) passesRowsOf(b *Block) bool {
	return s.Plain() == b && b.Find(func(e *Expr) bool { return e.Window }) == nil
}

// Conditions returns those that a row of the table must meet, up to the block of the route's first source.
// The route must be one that [Route.Passing] gives.
func (r Route) Conditions() (all []*Expr) {
	for _, s := range r {
		all = append(all, s.Block.Conditions()...)
	}
	if r.End().Join == "left" {
		all = append(all, r.End().On...)
	}
	return all
}

// Requires reports whether the route's conditions spell out each of some others, which are over the table's columns.
func (r Route) Requires(others []*Expr) bool {
	passing := r.Passing()
	isOwn := func(column *Expr) bool { return Within(passing[:len(passing)-1], column).Source == r.End() }
	var spelled []string
	for _, condition := range passing.Conditions() {
		if lists.Every(condition.Columns(), isOwn) {
			spelled = append(spelled, condition.NormalCondition())
		}
	}
	return lists.Without(lists.Map(others, (*Expr).NormalCondition), spelled...) == nil
}

// Obstacle names what keeps the table from being replaced on this route, or is empty.
func (r Route) Obstacle() string {
	for _, s := range r {
		switch {
		case s.cte != nil && s.cte.readsItself():
			return "a recursive CTE"
		case s.Table == nil && s.Query == nil:
			return "a table with a list of new names"
		case s.Columns == nil && s.Block.Unsupported != "":
			return s.Block.Unsupported
		}
	}
	return ""
}

func (c *cte) readsItself() bool {
	routes, _ := (&Statement{Query: c.query}).Routes(func(s *Source) bool { return s.cte == c })
	return routes != nil
}

// Within follows a column into some sources, for as long as they merely pass it on.
func Within(entered []*Source, column *Expr) *Expr {
	for slices.Contains(entered, column.Source) && column.Definition().Is(Column) {
		column = column.Definition()
	}
	return column
}
