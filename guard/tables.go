package guard

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// tableKey is a folded name. A table that needs no schema is also listed with none.
type tableKey struct{ schema, name string }

type granted struct {
	Table
	// has holds the columns in lower case. It is built only for tables that a join uses.
	has func() map[string]bool
}

func (g *Guard) indexTables() {
	fold := g.grammar.Fold
	g.tables = make(map[tableKey]*granted, 2*len(g.policy.Tables))
	for _, table := range g.policy.Tables {
		entry := &granted{Table: table, has: sync.OnceValue(func() map[string]bool {
			has := make(map[string]bool, len(table.Columns))
			for _, column := range table.Columns {
				has[strings.ToLower(column)] = true
			}
			return has
		})}
		if schema := cmp.Or(table.Schema, g.grammar.DefaultSchema); schema != "" {
			g.tables[tableKey{fold(schema), fold(table.Name)}] = entry
		}
		if !table.NeedsSchema {
			g.tables[tableKey{"", fold(table.Name)}] = entry
		}
	}
}

func (g *Guard) lookup(name []string) *granted {
	fold := g.grammar.Fold
	inDatabase := g.policy.Database != "" && fold(name[0]) == fold(g.policy.Database)
	switch {
	case len(name) == 1:
		return g.tables[tableKey{"", fold(name[0])}]
	case len(name) == 3 && inDatabase && name[1] != "":
		return g.tables[tableKey{fold(name[1]), fold(name[2])}]
	case len(name) == 2 && inDatabase && g.grammar.SkipsSchema:
		// Where a schema has the database's name too, the engine refuses the name as ambiguous.
		return g.tables[tableKey{g.grammar.DefaultSchema, fold(name[1])}]
	case len(name) == 2 && name[0] != "":
		return g.tables[tableKey{fold(name[0]), fold(name[1])}]
	default:
		return nil
	}
}

func (r *review) grantedTables() *fault.Error {
	r.resolved = make(map[*facts.TableRef]*granted, len(r.facts.Tables))
	var refused *facts.TableRef
	var read []*granted
	for _, ref := range r.facts.Tables {
		table := r.lookup(ref.Path)
		if table == nil && (refused == nil || ref.Span.Start < refused.Span.Start) {
			refused = ref
		}
		r.resolved[ref] = table
		if !slices.Contains(read, table) {
			read = append(read, table)
		}
	}
	if refused != nil {
		// The answer depends on the grant alone, so it does not reveal whether the table exists.
		name := refused.Path[len(refused.Path)-1]
		refusal := fault.New(fault.TableNotAllowed, "%s is not a table that you may query", strings.Join(refused.Path, "."))
		return r.at(refusal.WithHint("%s", r.tableHint(name)), refused.Span, name)
	}
	for _, table := range read {
		r.query.tables = append(r.query.tables, table.Table)
	}
	slices.SortFunc(r.query.tables, func(a, b Table) int { return cmp.Compare(a.String(), b.String()) })
	return nil
}

func (r *review) knownTypes() *fault.Error {
	for _, ref := range r.facts.Types {
		// The row type of a table that is replaced would show the columns that it hides.
		name, table := strings.Join(ref.Path, "."), r.lookup(ref.Path)
		isUnknown := r.policy.Types != nil && !r.types[name] && (table == nil || table.Definition != nil)
		if isUnknown || r.isHiddenType(name) {
			offered := slices.DeleteFunc(slices.Clone(r.policy.Types), r.isHiddenType)
			refusal := fault.New(fault.UnsupportedSyntax, "%s is not a type that you may use", name).
				WithHint("%sUse a type such as integer, numeric, text, date or timestamp.", suggest.Question(suggest.Nearest(name, offered)))
			return r.at(refusal, ref.Span, name)
		}
	}
	for _, call := range r.facts.Calls {
		if len(r.policy.HiddenTypes) > 0 && slices.Contains(r.grammar.TakeTypes, call.Name) {
			refusal := fault.New(fault.FunctionNotAllowed, "%s takes a type from a text, and this database has types that you may not use", call.Name).
				WithHint("Use CAST instead.")
			return r.at(refusal, call.Span, call.Name)
		}
	}
	return nil
}

func (g *Guard) isHiddenType(name string) bool {
	return slices.ContainsFunc(g.policy.HiddenTypes, func(hidden string) bool {
		return strings.HasSuffix(strings.ToLower("."+name), strings.ToLower("."+hidden))
	})
}

// tablesInHint is how many tables a hint lists in full.
const tablesInHint = 12

func (r *review) tableHint(name string) string {
	var hint string
	if strings.ContainsAny(name, "./") {
		hint = "Files cannot be read by path; each is a table named after it. "
		name, _, _ = strings.Cut(path.Base(name), ".")
	}
	var names, all, near []string
	for _, table := range r.policy.Tables {
		names = append(names, table.Name)
		all = append(all, r.Spell(table))
	}
	for _, candidate := range suggest.Nearest(name, names) {
		near = append(near, all[slices.Index(names, candidate)])
	}
	hint += suggest.Question(append(near,
		suggest.Nearest(name, slices.DeleteFunc(r.facts.CTENames, func(cte string) bool { return cte == name || cte < " " }))...))
	switch {
	case len(all) == 0:
		return hint + "No table is granted."
	case len(all) > tablesInHint:
		return hint + "Search the tables with " + suggest.ListTables + "."
	default:
		return hint + "The tables are: " + strings.Join(all, ", ") + "."
	}
}

// Spell returns a table's name as a query should write it, quoted where that is needed.
func (g *Guard) Spell(table Table) string {
	if table.NeedsSchema {
		return g.grammar.Spell(table.Schema) + "." + g.grammar.Spell(table.Name)
	}
	return g.grammar.Spell(table.Name)
}
