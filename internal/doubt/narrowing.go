package doubt

import (
	"slices"

	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// narrowing works out conditions on one source alone, which all of its rows that a query uses must meet.
// A probe that samples or numbers a source's rows repeats them there, since the engine cannot move them in.
type narrowing struct {
	// byIndexAlone keeps to those that need no scan.
	byIndexAlone bool
	// around are the sources through which the block was entered. Their blocks' conditions hold too.
	around []*shape.Source
	// passed are the sources that the way here has led through.
	passed []*shape.Source
}

func (n narrowing) of(s *shape.Source) (conditions []string) {
	all := n.conditionsOn(s)
	for _, condition := range all {
		if n.isOnlyOf(s, condition) && (!n.byIndexAlone || usesIndex(condition)) {
			conditions = lists.Union(conditions, condition.Rewrite(func(column *shape.Expr) string { return shape.Within(n.around, column).SQL() }))
		}
	}
	n.passed = append(slices.Clip(n.passed), s)
	for _, l := range LinksBothWays(s.Block) {
		partner := l.To.Source
		leadsOn := l.From.Source == s && partner.Block == s.Block && !slices.Contains(n.passed, partner) && slices.Contains(all, l.Condition)
		if !leadsOn || !canBeReadAlone(partner) || n.byIndexAlone && !l.From.IsIndexed() {
			continue
		}
		if theirs := n.of(partner); theirs != nil {
			conditions = append(conditions, l.From.SQL()+" IN (SELECT "+l.To.SQL()+" FROM "+partner.SQL+probe.Where(theirs...)+")")
		}
	}
	return conditions
}

// conditionsOn returns those that a row of a source must meet to count at all.
func (n narrowing) conditionsOn(s *shape.Source) (all []*shape.Expr) {
	switch {
	case s.Qualifier == "", !lists.Every(n.around, (*shape.Source).IsRequired):
		return nil
	case s.IsRequired():
		for _, each := range append([]*shape.Source{s}, n.around...) {
			all = append(all, each.Block.Conditions()...)
		}
		return all
	case s.Join == "left" && n.passed == nil && s.Block.From[0].IsRequired():
		return s.On
	default:
		return nil
	}
}

func (n narrowing) isOnlyOf(s *shape.Source, condition *shape.Expr) bool {
	columns := condition.Columns()
	isOwn := func(column *shape.Expr) bool { return shape.Within(n.around, column).Source == s }
	isSteady := !condition.Has(func(e *shape.Expr) bool { return IsBeyondRow(e) || e.Unread || e.Does(facts.IsRandom) })
	return columns != nil && isSteady && lists.Every(columns, isOwn)
}
