package facts

import (
	"iter"
	"strings"
	"sync"
)

// Class is the decision on a function.
type Class uint8

// The decisions. Undecided is refused like Withheld, but fails the test of the engine's catalog.
const (
	Undecided Class = iota
	Scalar
	Aggregate
	Table
	Withheld
	Dangerous
)

// Decision is a function's class and, for one that is refused, the reason.
type Decision struct {
	Class Class
	// Reason completes the sentence "the function …".
	Reason string
}

// Functions is a dialect's function list.
type Functions struct{ load func() *functionIndex }

type functionIndex struct {
	values, tables map[string]Decision
	families       []family
}

type family struct {
	prefix   string
	decision Decision
}

// ParseFunctions reads a function list when it is first used. The list is names separated by
// spaces, under the headings [scalar], [aggregate], [table], [withheld: REASON] and
// [dangerous: REASON]. A refused name that ends in * stands for all the unlisted names that start
// so. A line that starts with # and a space is a comment.
func ParseFunctions(list string) *Functions {
	return &Functions{load: sync.OnceValue(func() *functionIndex { return index(list) })}
}

func index(list string) *functionIndex {
	classes := map[string]Class{
		"scalar": Scalar, "aggregate": Aggregate, "table": Table, "withheld": Withheld, "dangerous": Dangerous,
	}
	x := &functionIndex{values: map[string]Decision{}, tables: map[string]Decision{}}
	for heading, name := range listed(list) {
		class, reason, _ := strings.Cut(heading, ": ")
		decision := Decision{Class: classes[class], Reason: reason}
		prefix, isFamily := strings.CutSuffix(name, "*")
		switch {
		case isFamily && decision.Class >= Withheld:
			x.families = append(x.families, family{prefix, decision})
		case decision.Class == Table:
			x.tables[name] = decision
		default:
			x.values[name] = decision
		}
	}
	return x
}

// listed yields each name of a list, after the heading that it is under.
func listed(list string) iter.Seq2[string, string] {
	return func(yield func(heading, name string) bool) {
		heading := ""
		for line := range strings.Lines(list) {
			if strings.HasPrefix(line, "# ") {
				continue
			}
			if next, ok := strings.CutPrefix(line, "["); ok {
				heading = strings.TrimRight(next, "]\r\n")
				continue
			}
			for name := range strings.FieldsSeq(line) {
				if !yield(heading, name) {
					return
				}
			}
		}
	}
}

// IsAggregate reports whether a function gathers a group's rows.
func (f *Functions) IsAggregate(name string) bool { return f.Decide(name, false).Class == Aggregate }

// IsMeasure reports whether a function is an aggregate that each repeated or lost row may change.
func (f *Functions) IsMeasure(name string) bool {
	return f.IsAggregate(name) && ChangesWithRepeats(name)
}

// Decide looks a function up. table is for dialects in which functions in FROM have names of their own.
func (f *Functions) Decide(name string, table bool) Decision {
	x := f.load()
	asValue, isValue := x.values[name]
	asTable, isTable := x.tables[name]
	switch {
	case table && isTable:
		return asTable
	case isValue && (!table || asValue.Class >= Withheld):
		return asValue
	case isValue:
		return Decision{Withheld, "is not allowed in FROM"}
	case isTable:
		return Decision{Withheld, "is allowed only in FROM"}
	}
	for _, family := range x.families {
		if strings.HasPrefix(name, family.prefix) {
			return family.decision
		}
	}
	return Decision{}
}

// Allowed lists the names that a query may call.
func (f *Functions) Allowed() []string {
	var names []string
	for _, listed := range []map[string]Decision{f.load().values, f.load().tables} {
		for name, decision := range listed {
			if decision.Class < Withheld {
				names = append(names, name)
			}
		}
	}
	return names
}
