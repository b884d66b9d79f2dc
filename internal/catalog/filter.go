package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/catalog/rowfilter"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// filtering is the work on the row filters of one table.
type filtering struct {
	*View
	// scope has the table, and then those that its filters may read.
	scope  []*Table
	values map[string]any
}

func (f *filtering) read(condition string) *rowfilter.Filter {
	return rowfilter.Read(f.Grammar(), f.quoted(f.scope[0]), condition, f.shapeOf)
}

// shapeOf finds the table that a dotted name means in the scope. It is nil unless there is just one.
func (f *filtering) shapeOf(path []string) *shape.Table {
	name := path[len(path)-1]
	meant := lists.Filter(f.scope, func(t *Table) bool {
		if len(path) > 1 && t.Schema != "" {
			return strings.EqualFold(name, t.Name) && strings.EqualFold(path[len(path)-2], t.Schema)
		}
		return !t.NeedsSchema && strings.EqualFold(f.Grammar().Fold(name), t.Name)
	})
	if len(meant) != 1 {
		return nil
	}
	return &shape.Table{Name: meant[0].String(), Columns: meant[0].Columns}
}

// exact returns the condition to send in the place of the one that was written. Its attributes match only their very values.
func (f *filtering) exact(ctx context.Context, written string) (rowfilter.Exact, error) {
	if f.source.Driver.AsBytes == "" { // the engine compares texts exactly, and converts none
		return rowfilter.Exact{Condition: written, Values: f.values}, nil
	}
	return f.read(written).Exact(f.source.Driver.Spelling, f.values, func(sql string) (string, error) {
		probe, err := f.defineQuery(sql)
		if err != nil {
			return "", err
		}
		columns, err := f.prove(ctx, probe)
		if err != nil {
			return "", err
		}
		return columns[0].Type, nil
	})
}

// defineQuery takes a query over the scope, which may use the attributes.
func (f *filtering) defineQuery(sql string) (*guard.Definition, error) {
	return f.defineOver(f.scope, sql, f.values)
}

// track gives t the terms of its filter, and notes whether its rows can change while the data does not.
func (f *filtering) track(ctx context.Context, t *Table, written string, sent rowfilter.Exact) error {
	f.values = sent.Values
	var own []*term
	for _, found := range f.read(sent.Condition).Terms() {
		terms, err := f.termsFor(ctx, found)
		if err != nil {
			return err
		}
		own = append(own, terms...)
	}
	t.terms = slices.Concat(t.terms, own)
	// A view or a dataset that the filter reads may read the clock.
	readsView := slices.ContainsFunc(f.scope[1:], func(read *Table) bool { return read.Indirect || read.moves })
	t.moves = t.moves || f.mayMove(written) || own != nil && (readsView || !f.source.Driver.Immutable)
	if !sent.IsStricter {
		return nil
	}
	excess, err := f.defineQuery("SELECT 1 AS one FROM " + f.quoted(f.scope[0]) + " WHERE " + written + " AND CASE WHEN " + sent.Condition + " THEN 0 ELSE 1 END = 1 LIMIT 1")
	t.excess = append(slices.Clip(t.excess), excess)
	return err
}

// mayMove reports whether some SQL reads the clock, or calls a function of the operator's, which may read anything.
func (snap *snapshot) mayMove(sql string) bool {
	text := snap.scan(sql)
	for i := range text.Tokens {
		isOwn := func(name string) bool {
			return strings.EqualFold(name[strings.LastIndexByte(name, '.')+1:], text.Name(i))
		}
		if text.Is(i+1, "(") && slices.ContainsFunc(snap.source.options.Policy.AllowFunctions, isOwn) {
			return true
		}
	}
	return facts.ReadsClock(text)
}

// termsFor proves a term. One that cannot be run by itself gives way to all that its tables hold.
func (f *filtering) termsFor(ctx context.Context, found rowfilter.Term) (terms []*term, _ error) {
	if found.SQL != "" {
		rows, err := f.defineQuery(found.SQL)
		if err == nil {
			_, err = f.prove(ctx, rows)
		}
		if err == nil {
			return []*term{{rows: rows, mayGrow: found.MayGrow}}, nil
		}
		if passing(err) {
			return nil, err
		}
	}
	for _, read := range f.scope {
		if read.Failure != nil || !slices.Contains(found.Names, strings.ToLower(read.Name)) {
			continue
		}
		rows, err := f.defineQuery("SELECT * FROM " + f.quoted(read))
		if err != nil {
			return nil, err
		}
		terms = append(terms, &term{rows: rows})
	}
	return terms, nil
}
