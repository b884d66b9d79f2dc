package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// snapshot is one reading of a source under one configuration. Making it asks nothing of the database.
type snapshot struct {
	*reading
	source *Source
	// outline has the source's tables and datasets, before anything is defined or restricted.
	outline []*entry
	// bySpelling finds entries by any of their spellings, and byWord by their bare names in lower case.
	bySpelling, byWord map[string][]*entry
	// sketch is a guard that has the whole outline and no definition.
	sketch func() (*guard.Guard, error)
	// placeholder stands for the definition of a pending table.
	placeholder func() (*guard.Definition, error)

	// fromManifest counts the tables that dbt describes.
	fromManifest int

	operator *View
	// roles holds each role's *access, views each principal's *View, and metrics each *metric that has been defined.
	roles, views, metrics sync.Map
	// conventions holds each *Convention that works, as the operator has it, and firstViews the pin of the views beneath each metric.
	conventions, firstViews sync.Map
	// profiles holds a *Profile for each table and grant.
	profiles sync.Map
	memory   *memory
	// pinned holds the digests of the terms' rows that the store is known to have.
	pinned sync.Map
}

// entry is a table or dataset of the outline.
type entry struct {
	*Table
	// dataset defines or describes the table. beneath is the stored table whose name it takes.
	dataset *api.Dataset
	beneath *Table
	// reads gives the entries that a dataset reads. Its own entry stands for the table beneath.
	reads func() ([]*entry, error)
	// platform marks a table of a platform's own that is granted only by its name.
	platform bool
	// origin is that of a file's table. It stays when a dataset takes the name.
	origin *ingest.Origin
}

func (s *Source) snapshotOf(r *reading) *snapshot {
	latest := s.latest.Load()
	if latest != nil && latest.reading == r {
		return latest
	}
	snap := s.newSnapshot(r)
	if !s.latest.CompareAndSwap(latest, snap) {
		return s.snapshotOf(r)
	}
	return snap
}

func (s *Source) newSnapshot(r *reading) *snapshot {
	snap := &snapshot{reading: r, source: s, bySpelling: map[string][]*entry{}, byWord: map[string][]*entry{}, memory: newMemory()}
	snap.listTables()
	if s.manifest != nil {
		manifest, _ := s.manifest() // no view is given while it cannot be read
		snap.applyManifest(manifest)
	}
	snap.listDatasets()
	snap.sketch = sync.OnceValues(func() (*guard.Guard, error) {
		return snap.lenient(lists.Map(snap.outline, func(e *entry) *Table { return e.Table }))
	})
	snap.placeholder = sync.OnceValues(func() (*guard.Definition, error) {
		g, err := snap.lenient(nil)
		if err != nil {
			return nil, err
		}
		return g.Define("SELECT 1", nil)
	})
	snap.operator = snap.newView("", snap.operatorAccess())
	return snap
}

func (snap *snapshot) add(e *entry) {
	snap.outline = append(snap.outline, e)
	for _, name := range spellings(e.Table.Table) {
		snap.bySpelling[name] = append(snap.bySpelling[name], e)
	}
	word := strings.ToLower(e.Name)
	snap.byWord[word] = append(snap.byWord[word], e)
}

// find returns the entry that the configuration means by a name, or nil.
func (snap *snapshot) find(name string) *entry {
	if found := snap.bySpelling[name]; len(found) > 0 {
		return found[0]
	}
	return nil
}

// listTables starts the outline with the stored tables that the source grants.
func (snap *snapshot) listTables() {
	listed := map[string]bool{}
	for _, name := range snap.source.spec.Tables {
		listed[name] = true
	}
	all := snap.source.spec.Tables == nil
	platforms := platformSchemas(snap.schema)
	add := func(t *Table) {
		if all || slices.ContainsFunc(spellings(t.Table), func(name string) bool { return listed[name] }) {
			e := &entry{Table: t, platform: all && t.NeedsSchema && platforms[t.Schema]}
			if snap.files != nil {
				e.comesFrom(snap.files.Origins[t.Name])
			}
			snap.add(e)
		}
	}
	for _, t := range snap.schema.Tables {
		stored := &Table{Table: t}
		if t.RowSecurity {
			stored.Warnings = []fault.Warning{{
				Code: RowSecurity, Message: "the database's row security is active on " +
					t.String() + ", so this account may see only some of its rows, or none",
				Hint: "The operator can give the account a policy that admits the rows it should see, or BYPASSRLS.",
			}}
		}
		add(stored)
	}
	for _, name := range sorted(snap.unreadable) {
		add(&Table{Table: engine.Table{Schema: "main", Name: name}, Failure: snap.unreadable[name]})
	}
	for _, name := range snap.source.spec.Tables {
		if snap.find(name) == nil {
			failure := invalid("the source %s lists the table %s, which it does not have", snap.source.Name, name).
				WithHint("Spell it as the database or the file does, in the same case.")
			snap.add(&entry{Table: &Table{Table: engine.Table{Name: name}, Failure: failure}})
		}
	}
}

func (s *Source) datasets() map[string]api.Dataset {
	own := maps.Clone(s.options.Datasets)
	maps.DeleteFunc(own, func(_ string, d api.Dataset) bool { return d.Source != "" && d.Source != s.Name })
	return own
}

// mentioned returns the entries whose names are among the words of sql. So it has all that sql reads, and maybe more.
func (snap *snapshot) mentioned(text *sqltext.Text) (found []*entry) {
	seen := map[string]bool{}
	for i, token := range text.Tokens {
		if token.Kind == sqltext.Symbol {
			continue
		}
		if word := strings.ToLower(text.Name(i)); snap.byWord[word] != nil && !seen[word] {
			seen[word] = true
			found = append(found, snap.byWord[word]...)
		}
	}
	return found
}

func (snap *snapshot) scan(sql string) *sqltext.Text {
	return sqltext.Scan(sql, snap.schema.Dialect.Grammar().Lexis)
}

// guardOver returns a guard that has policy, some tables, and what it must know of the database.
func (snap *snapshot) guardOver(tables []*Table, policy guard.Policy) (*guard.Guard, error) {
	policy.Database, policy.OwnFunctions, policy.Types = snap.schema.Database, snap.schema.OwnFunctions, snap.schema.Types
	policy.AllowFunctions = slices.Concat(policy.AllowFunctions, snap.schema.PureFunctions)
	for _, t := range tables {
		policy.Tables = append(policy.Tables, t.forGuard())
	}
	return guard.New(snap.schema.Dialect, policy)
}

// lenient is a guard for the operator's own SQL, which must only read, but may have any shape.
func (snap *snapshot) lenient(tables []*Table, metrics ...*guard.Metric) (*guard.Guard, error) {
	policy := snap.lenientPolicy()
	policy.Metrics = metrics
	return snap.guardOver(tables, policy)
}

func (snap *snapshot) lenientPolicy() guard.Policy {
	functions := slices.Concat(snap.source.Driver.Functions, snap.source.options.Policy.AllowFunctions)
	return guard.Policy{AllowFunctions: functions, MaxJoins: 255, MaxCost: 1e300}
}

// quoted writes a table's name so that it reaches the table in a guard that has it.
func (snap *snapshot) quoted(t *Table) string {
	return t.writtenWith(snap.schema.Dialect.Grammar().Quote)
}

func (snap *snapshot) viewFor(ctx context.Context, principal string, p api.Principal) (*View, error) {
	if view, known := snap.views.Load(principal); known {
		return view.(*View), nil
	}
	a := snap.accessOf(p.Role)
	if err := a.placeRules(ctx); err != nil {
		return nil, fault.From(err)
	}
	own := snap.newView(principal, a)
	own.attributes, own.grant = p.Attributes, fmt.Sprintf("%q %q", p.Role, lists.MapValues(p.Attributes, typed))
	view, _ := snap.views.LoadOrStore(principal, own)
	return view.(*View), nil
}
