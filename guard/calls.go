package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// noDangerousCall goes by the bare name in any case, so that no qualifier or quoting earns such a
// call the milder code that invites another try.
func (r *review) noDangerousCall() *fault.Error {
	slices.SortFunc(r.facts.Calls, func(a, b facts.Call) int {
		return cmp.Or(a.Span.Start-b.Span.Start, cmp.Compare(a.Name, b.Name))
	})
	for _, call := range r.facts.Calls {
		if decision := r.grammar.Functions.Decide(strings.ToLower(call.Name), call.Table); decision.Class == facts.Dangerous {
			return r.at(dangerous(call.Name, decision), call.Span, call.Name)
		}
	}
	return nil
}

func dangerous(name string, decision facts.Decision) *fault.Error {
	return fault.New(fault.DangerousFunction, "%s %s", name, decision.Reason).
		WithHint("Compute the answer from the granted tables alone. " + suggest.ListTables + " shows them.")
}

// noHiddenCall refuses x.f where it could be a call of a function that is not allowed.
func (r *review) noHiddenCall() *fault.Error {
	for _, field := range r.facts.Fields {
		if field.OfRow && !r.own[field.Name] {
			continue
		}
		decision := r.grammar.Functions.Decide(field.Name, false)
		if decision.Class == facts.Dangerous && !field.OfRow {
			return r.at(dangerous(field.Name, decision), field.Span, field.Name)
		}
		isOwn := r.own[field.Name] && decision.Class == facts.Undecided
		isColumn := func(t Table) bool { return field.OfRow && slices.Contains(t.Columns, field.Name) }
		if (isOwn || decision.Class == facts.Withheld && !field.OfRow) && !r.added[field.Name] && !slices.ContainsFunc(r.query.tables, isColumn) {
			refusal := fault.New(fault.FunctionNotAllowed, "after a dot, %s can call the function of that name, which is not allowed", field.Name).
				WithHint("If it is a column, write it without a qualifier, or give it another name.")
			return r.at(refusal, field.Span, field.Name)
		}
	}
	return nil
}

func (r *review) allowedCalls() *fault.Error {
	for _, call := range r.facts.Calls {
		name, decision := call.Name, r.grammar.Functions.Decide(call.Name, call.Table)
		if call.Schema != "" {
			name, decision = call.Schema+"."+name, facts.Decision{}
		}
		if (decision.Class == facts.Undecided || decision.Class == facts.Withheld) && !r.added[name] {
			reason := cmp.Or(decision.Reason, "is not among the allowed functions of "+r.grammar.Name)
			near := slices.DeleteFunc(suggest.Nearest(call.Name, r.grammar.Functions.Allowed()), func(n string) bool { return n == name })
			refusal := fault.New(fault.FunctionNotAllowed, "%s %s", name, reason).
				WithHint("%sUse the engine's own pure functions; the operator can add others under sql.allow_functions.", suggest.Question(near))
			return r.at(refusal, call.Span, call.Name)
		}
		if decision.Class == facts.Aggregate && !call.PerRow {
			r.aggregated[call.Block] = true
		}
	}
	return nil
}
