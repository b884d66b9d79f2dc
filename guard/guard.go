// Package guard decides whether a piece of SQL is a bounded, read-only query over granted tables.
//
// Make a [Guard] with [New], from a [Policy] and the Dialect of one of the packages below this one,
// and call [Guard.Check]. The guard does not run anything, and it cannot see inside views or
// user-defined functions: run what it approves in a read-only transaction, with a time limit.
package guard

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Dialect is one engine's SQL. Only the packages below this one provide it.
type Dialect interface{ Grammar() *facts.Grammar }

// Guard reviews SQL of one dialect under one policy. It is safe for concurrent use.
type Guard struct {
	grammar *facts.Grammar
	policy  Policy
	tables  map[tableKey]*granted
	// added, own and types are the policy's lists of names.
	added, own, types map[string]bool
	// edits says that tables and calls may have to be replaced, and so need their places.
	edits bool
}

// New returns a guard, or [fault.InvalidConfig] if the policy makes no sense.
func New(dialect Dialect, policy Policy) (*Guard, error) {
	policy = policy.Effective()
	if policy.MaxRows < 0 || policy.MaxRows >= math.MaxInt32 {
		return nil, fault.New(fault.InvalidConfig, "the row cap must lie between 1 and %d", math.MaxInt32-1)
	}
	if policy.MaxJoins < 0 || !(policy.MaxCost > 0) {
		return nil, fault.New(fault.InvalidConfig, "the caps on joins and cost must be positive")
	}
	g := &Guard{grammar: dialect.Grammar(), policy: policy, added: map[string]bool{}}
	g.own, g.types = set(policy.OwnFunctions), set(policy.Types)
	g.edits = len(policy.Metrics) > 0 || slices.ContainsFunc(policy.Tables, func(t Table) bool { return t.Definition != nil })
	g.indexTables()
	for _, name := range policy.AllowFunctions {
		bare := name[strings.LastIndexByte(name, '.')+1:]
		if decision := g.grammar.Functions.Decide(strings.ToLower(bare), false); decision.Class == facts.Dangerous {
			return nil, fault.New(fault.InvalidConfig, "the function %s cannot be allowed: it %s", name, decision.Reason)
		}
		g.added[name], g.added[strings.ToLower(name)] = true, true
	}
	return g, nil
}

func set(names []string) map[string]bool {
	has := make(map[string]bool, len(names))
	for _, name := range names {
		has[name] = true
	}
	return has
}

// Check approves sql or returns a [*fault.Error] that says why not.
func (g *Guard) Check(sql string) (*Query, error) {
	query, err := g.check(sql)
	if refusal := fault.From(err); refusal != nil && refusal.Code == fault.NotSelect {
		return nil, welcomeRetry(refusal, sqltext.Scan(sql, g.grammar.Lexis))
	}
	return query, err
}

func (g *Guard) check(sql string) (*Query, error) {
	asked, err := g.scan(sql)
	if err != nil {
		return nil, err
	}
	statement := asked.Statements()[0]
	approved, err := g.approve(asked.Bare(statement[0], statement[1]).Limit(g.grammar.Limits, g.policy.MaxRows+1))
	if err == nil {
		return approved.expand()
	}
	// The caller's own text gives the refusal a place that the caller can find.
	if _, own := g.review(asked); own != nil {
		return nil, own
	}
	return nil, fault.New(fault.UnsupportedSyntax, "the row limit could not be set on this query: %s", fault.From(err).Message).
		WithHint("End the query with a plain LIMIT n, and leave out comments.")
}

// approve reviews the final text from the start, trusting nothing about the edits that made it.
func (g *Guard) approve(sql string) (*review, error) {
	text := sqltext.Scan(sql, g.grammar.Lexis)
	if len(text.Comments) > 0 {
		return nil, fault.New(fault.UnsupportedSyntax, "dropping a comment left another")
	}
	r, err := g.review(text)
	if err != nil {
		return nil, err
	}
	if root := r.facts.Blocks[0]; text.TakesLimit(g.grammar.Limits) && (!root.Limited || root.Limit > g.policy.MaxRows+1) {
		return nil, fault.New(fault.UnsupportedSyntax, "the limit is not at the root")
	}
	return r, nil
}

// longText is in tokens. Such texts are parsed one at a time, which bounds the memory of all reviews together.
const longText = 10_000

var parsingLongText sync.Mutex

func (g *Guard) walk(text *sqltext.Text) (*facts.Facts, error) {
	if len(text.Tokens) > longText {
		parsingLongText.Lock()
		defer parsingLongText.Unlock()
	}
	found := facts.New(g.grammar)
	err := g.grammar.Walk(text, found)
	if syntax, ok := errors.AsType[*facts.SyntaxError](err); ok {
		return nil, g.diagnose(text, syntax)
	}
	return found, err
}

func (g *Guard) review(text *sqltext.Text) (*review, error) {
	found, err := g.walk(text)
	if err != nil {
		return nil, err
	}
	if g.edits && g.grammar.Place != nil {
		g.grammar.Place(text, found)
	}
	r := &review{Guard: g, text: text, facts: found, aggregated: map[*facts.Block]bool{}}
	r.query = Query{sql: text.SQL, logical: text.SQL, dialect: g.grammar.Name, grammar: g.grammar, maxRows: g.policy.MaxRows}
	for _, rule := range []func() *fault.Error{
		r.oneQuery, r.noDangerousCall, r.grantedTables, r.knownMetrics, r.allowedCalls, r.noHiddenCall, r.knownTypes,
		r.stablePages, r.joinShape, r.cost, r.sampling,
	} {
		if refusal := rule(); refusal != nil {
			return nil, refusal
		}
	}
	return r, nil
}

// review is the state of the rules over one text.
type review struct {
	*Guard
	text  *sqltext.Text
	facts *facts.Facts
	query Query

	resolved   map[*facts.TableRef]*granted
	aggregated map[*facts.Block]bool
	metrics    []metricUse
}

// at places a refusal. Where the parser kept no place, the first token that spells word stands in.
func (r *review) at(refusal *fault.Error, span facts.Span, word string) *fault.Error {
	for i, token := range r.text.Tokens {
		named := span == facts.Span{} && word != "" && strings.EqualFold(strings.Trim(r.text.Word(i), "\"'`[]"), word)
		if named || span != (facts.Span{}) && token.Start == span.Start {
			return refusal.At(r.text.SQL, token.Start, max(token.End, span.End))
		}
	}
	return refusal
}
