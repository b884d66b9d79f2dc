package rowfilter

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Term is something beside the row that a filter goes by: what a subquery gives, or whether a time has come.
type Term struct {
	// SQL is a query of it. It is empty where none could be written.
	SQL string
	// MayGrow says that more rows in it only let more rows through.
	MayGrow bool
	// Names are the words that it is made of. If SQL cannot be run, the tables among them take its place.
	Names []string
}

// Terms returns all that the filter goes by. While they give the same rows, it lets the same rows through,
// but for those that a window over the table's own dates has passed.
func (f *Filter) Terms() []Term {
	t := &terms{Filter: f}
	t.condition(f.root.Where, true)
	for i, token := range f.text.Tokens {
		has := func(s shape.Span) bool { return s.Start <= token.Start && token.End <= s.End }
		if startsSubquery(f.text, i) && !slices.ContainsFunc(t.covered, has) { // package shape did not get as far as this
			return append(t.found, Term{Names: f.wordsIn(f.whole, t.covered...)})
		}
	}
	return t.found
}

type terms struct {
	*Filter
	found []Term
	// covered are the parts of the filter that have been accounted for.
	covered []shape.Span
}

func (t *terms) add(e *shape.Expr, sql string, mayGrow bool) {
	t.covered = append(t.covered, e.Span)
	term := Term{SQL: unmarked(sql), MayGrow: mayGrow}
	if HasSubquery(t.scan(e.Span)) {
		term.Names = t.wordsIn(e.Span)
	}
	t.found = append(t.found, term)
}

func (t *terms) scan(span shape.Span) *sqltext.Text {
	return sqltext.Scan(t.written(span), t.grammar.Lexis)
}

// condition takes one that is plain if only AND and OR stand above it.
func (t *terms) condition(e *shape.Expr, isPlain bool) {
	switch {
	case e.Is(shape.Operator, "and", "or"):
		for _, part := range e.Args {
			t.condition(part, isPlain)
		}
	case !t.readsRow(e):
		t.sameForAllRows(e, isPlain)
	case e.Is(shape.Subquery, "exists"):
		t.subquery(e, nil, isPlain)
	case e.Is(shape.Operator, "in") && len(e.Args) == 2 && e.Args[1].Is(shape.Subquery):
		t.member(e.Args[0], e.Args[1], isPlain)
	case e.Is(shape.Operator, "=") && e.Args[1].Is(shape.Call, "any", "some") && e.Args[1].Args[0].Is(shape.Subquery):
		t.member(e.Args[0], e.Args[1].Args[0], isPlain)
	default:
		t.parts(e)
	}
}

// member takes a test that a subquery has a value. Of one that is the same for all rows, only the rows that have it count.
func (t *terms) member(value, subquery *shape.Expr, isPlain bool) {
	t.parts(value)
	if text := t.scan(value.Span); t.readsRow(value) || facts.ReadsClock(text) || HasSubquery(text) {
		value = nil
	}
	t.subquery(subquery, value, isPlain)
}

// parts looks through an expression whose every change could take a row away.
func (t *terms) parts(e *shape.Expr) {
	if e.Is(shape.Subquery) {
		t.subquery(e, nil, false)
		return
	}
	for _, part := range slices.Concat(e.Args, e.Extras) {
		switch {
		case t.isWindow(e, part):
			t.covered = append(t.covered, part.Span)
		case isComparison(part) && !isImplied(part) && !t.readsRow(part):
			t.sameForAllRows(part, false)
		default:
			t.parts(part)
		}
	}
}

func (t *terms) readsRow(e *shape.Expr) bool {
	return e.Has(func(part *shape.Expr) bool {
		return part.Is(shape.Column) || part.Is(shape.Subquery) && part.Query.Correlated()
	})
}

// sameForAllRows takes a condition such as current_date <= :until, or :login IN (SELECT login FROM admins).
func (t *terms) sameForAllRows(e *shape.Expr, isPlain bool) {
	switch text := t.scan(e.Span); {
	case !facts.ReadsClock(text) && !HasSubquery(text):
	case isPlain:
		t.add(e, "SELECT one FROM (SELECT 1 AS one) AS one WHERE "+text.SQL, true)
	default:
		t.add(e, "SELECT "+truthOf(text.SQL)+" AS truth", false)
	}
}

func truthOf(condition string) string {
	return "CASE WHEN " + condition + " THEN 1 WHEN NOT (" + condition + ") THEN 0 END"
}

// isWindow reports whether a bound on one of the table's dates comes from the clock and that column alone,
// as in day > (SELECT max(day) - 30 FROM orders).
func (t *terms) isWindow(comparison, bound *shape.Expr) bool {
	if !comparison.Is(shape.Operator, orderings...) {
		return false
	}
	var dates []*shape.Expr
	for _, column := range comparison.Columns() {
		if k := kindOf(column.Type()); k == date || k == timestamp || k == text && t.grammar.Name == "sqlite" { // which has no type for dates
			dates = append(dates, column)
		}
	}
	subqueries := bound.Find(shape.Of(shape.Subquery))
	isOther := func(e *shape.Expr) bool { return len(e.Query.Blocks) != 1 || !t.readsOnly(e.Query.Blocks[0], dates[0]) }
	return len(dates) == 1 && subqueries != nil && !slices.ContainsFunc(subqueries, isOther)
}

// readsOnly reports whether a block reads no table, or else only the filtered one, and takes its value from one column.
func (t *terms) readsOnly(b *shape.Block, column *shape.Expr) bool {
	isOtherTable := func(s *shape.Source) bool { return s.Table == nil || s.Table.Name != column.Source.Table.Name }
	isOtherColumn := func(e *shape.Expr) bool { return e.Name != column.Name }
	if len(b.Outputs) != 1 || slices.ContainsFunc(b.From, isOtherTable) || b.Find(shape.Of(shape.Subquery)) != nil {
		return false
	}
	return !slices.ContainsFunc(b.Outputs[0].Expr.Columns(), isOtherColumn)
}

func (t *terms) subquery(e, sought *shape.Expr, isPlain bool) {
	q := e.Query
	if !q.Correlated() {
		t.add(e, q.SQL, isPlain)
		return
	}
	isOdd := func(b *shape.Block) bool { return b.Unsupported != "" || b.From == nil }
	if slices.ContainsFunc(q.Operators, func(name string) bool { return name != "union" }) || slices.ContainsFunc(q.Blocks, isOdd) {
		t.add(e, "", false)
		return
	}
	for _, b := range q.Blocks {
		keepsEachRow := !b.Grouped && b.Having == nil && b.Qualify == nil && q.Limit == 0 && b.Find(func(e *shape.Expr) bool { return e.Window }) == nil
		sql := t.decorrelated(e, b)
		if sql != "" && sought != nil && keepsEachRow && isPlain && isOwnOutput(b) {
			sql += " AND (" + t.written(b.Outputs[0].Expr.Span) + ") = (" + t.written(sought.Span) + ")"
		}
		t.add(e, sql, isPlain && keepsEachRow)
	}
}

// isOwnOutput reports whether what a block gives is written out, and is made of its own columns alone.
func isOwnOutput(b *shape.Block) bool {
	output := b.Outputs[0].Expr
	isOuter := func(column *shape.Expr) bool { return column.Source.Block != b }
	return output != nil && output.End > 0 && !slices.ContainsFunc(output.Columns(), isOuter)
}

// decorrelated returns a query of all that a correlated block could find for any row: those of its rows that meet its
// own conditions, with what the rest of it goes by. It is empty if that rest has a subquery.
// A subquery within an own condition may name the outer row too, and then the query fails.
func (t *terms) decorrelated(e *shape.Expr, b *shape.Block) string {
	readsOuter := func(e *shape.Expr) bool {
		return slices.ContainsFunc(e.Columns(), func(column *shape.Expr) bool { return column.Source.Block != b })
	}
	conditions := []string{"1 = 1"}
	own := lists.Map(b.From, func(s *shape.Source) shape.Span { return s.Span })
	rest := b.Items()
	from, all := b.FromSQL(nil), b.Where.Split("and")
	if on := innerJoinConditions(b); slices.ContainsFunc(on, readsOuter) {
		from, all = strings.Join(lists.Map(b.From, func(s *shape.Source) string { return s.SQL }), ", "), slices.Concat(on, all)
	}
	for _, condition := range all {
		if readsOuter(condition) {
			rest = append(rest, condition)
		} else {
			conditions, own = append(conditions, "("+t.written(condition.Span)+")"), append(own, condition.Span)
		}
	}
	isUnknown := func(s *shape.Source) bool { return s.Columns == nil }
	others := &shape.Expr{Args: rest}
	if others.Has(shape.Of(shape.Subquery)) || slices.ContainsFunc(b.From, isUnknown) {
		return ""
	}
	items := t.columnsNamed(e, b, own)
	for _, test := range others.Find(isComparison) {
		if !readsOuter(test) && !isImplied(test) && facts.ReadsClock(t.scan(test.Span)) {
			items = append(items, truthOf(t.written(test.Span)))
		}
	}
	sql := b.Query.With() + "SELECT 1 AS one"
	for i, item := range items {
		sql += ", " + item + " AS item" + strconv.Itoa(i)
	}
	return sql + " FROM " + from + " WHERE " + strings.Join(conditions, " AND ")
}

// innerJoinConditions returns those of a block's joins, if they could all stand in WHERE as they are written.
func innerJoinConditions(b *shape.Block) (conditions []*shape.Expr) {
	for _, s := range b.From {
		if s.Join != "inner" && s.On != nil || slices.ContainsFunc(s.On, func(e *shape.Expr) bool { return e.End == 0 }) {
			return nil
		}
		conditions = append(conditions, s.On...)
	}
	return conditions
}

// columnsNamed returns the columns of a subquery's block that it gives, or names outside some spans. It goes by words, so it misses none.
func (t *terms) columnsNamed(subquery *shape.Expr, b *shape.Block, but []shape.Span) (columns []string) {
	named := t.wordsIn(subquery.Span, but...)
	for _, output := range b.Outputs {
		if subquery.Name != "exists" { // which gives nothing, whatever * stands for
			named = append(named, strings.ToLower(output.Name))
		}
	}
	for _, s := range b.From {
		for _, column := range s.Columns {
			if slices.Contains(named, strings.ToLower(column.Name)) {
				columns = append(columns, s.Column(column.Name).SQL())
			}
		}
	}
	return columns
}
