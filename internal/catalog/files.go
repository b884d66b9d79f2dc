package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// leastToConvert is the memory that a file's conversion may take, however little a query may.
const leastToConvert = 2 << 30

var everything = ingest.Want{All: true}

// openFiles gives a connection to data files its engine and its loader. Neither starts anything yet.
func (c *connection) openFiles(asWorkbook ingest.AsWorkbook) {
	workers := duckdb.NewFiles(c.limits)
	c.engine = workers
	// A file outside the grant is never given to the engine, which so could not read it if the guard let it.
	c.loader = ingest.NewLoader(c.life, ingest.Options{
		Paths: c.Paths, TopOnly: c.TopOnly, Own: c.Own, Extensions: c.Extensions,
		Tables: c.mainTables(), Format: c.Format, Files: c.Files,
		AsWorkbook: asWorkbook, Describe: workers.Describe,
		Cache: c.limits.Cache, MaxMemory: max(c.limits.MaxMemory, leastToConvert), Progress: c.progress,
	})
}

// load looks at the files again, and waits for the wanted ones until ctx ends. Its reading may lack any that are not ready by then.
func (c *connection) load(ctx context.Context, want ingest.Want) (*reading, error) {
	files, err := c.loader.Load(ctx, want)
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, fault.From(ctx.Err())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil:
		c.last = nil // the files themselves have gone, and their copies must not be served
	case c.last == nil || c.last.files != files:
		c.last, err = describe(c.life, &reading{engine: c.engine.(*duckdb.Files).With(files.Files), files: files}, nil)
	}
	if err != nil {
		return nil, new(*fault.From(err)) // each caller may add to its own
	}
	return c.last, nil
}

// loadAll gives half of the caller's time to the files, and leaves the rest for those that are ready.
func (c *connection) loadAll(ctx context.Context, want ingest.Want) (*reading, error) {
	c.use()
	if deadline, has := ctx.Deadline(); has {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	return c.load(ctx, want)
}

// loadOnly is load, but fails unless the wanted tables are ready.
func (c *connection) loadOnly(ctx context.Context, want ingest.Want) (*reading, error) {
	c.use()
	r, err := c.load(ctx, want)
	if err == nil && r.lacks(want) {
		return nil, ingest.StillLoading()
	}
	return r, err
}

// lacks reports whether any of the wanted tables is in a file that has yet to be read.
func (r *reading) lacks(want ingest.Want) bool { return r.files != nil && r.files.Lacks(want) }

// readingFor returns the last reading, unless that lacks a table which a principal's query needs.
func (s *Source) readingFor(ctx context.Context, principal, sql string) (*reading, error) {
	if !s.spec.isDataFiles() {
		return s.connection.lastGood(ctx)
	}
	last, forChecks := s.connection.use(), s.tablesOfKnowledge(sql)
	if last != nil && (last.files.IsWhole() || !last.lacks(s.needs(principal, append(s.namesIn(sql), forChecks...)))) {
		return last, nil
	}
	return s.connection.loadOnly(ctx, s.needs(principal, append(s.tablesIn(ctx, principal, sql), forChecks...)))
}

// namesIn returns each word, name and string of a text once, in lower case.
func (s *Source) namesIn(sql string) []string {
	text, names := sqltext.Scan(sql, s.Driver.Dialect.Grammar().Lexis), map[string]bool{}
	for i, token := range text.Tokens {
		if token.Kind != sqltext.Symbol && text.Name(i) != "" {
			names[facts.FoldASCII(text.Name(i))] = true
		}
	}
	return slices.Collect(maps.Keys(names))
}

// tablesIn tells a query's tables from its columns and aliases, before the tables are known. If it cannot, it returns all the names.
func (s *Source) tablesIn(ctx context.Context, principal, sql string) []string {
	names := s.namesIn(sql)
	policy := guard.Policy{Database: "memory", MaxJoins: 255, MaxCost: 1e300}
	policy.Tables = lists.Map(names, func(name string) guard.Table { return guard.Table{Schema: "main", Name: name} })
	g, err := guard.New(s.Driver.Dialect, policy)
	if err != nil {
		return names
	}
	query, err := checkInTurn(ctx, g, principal, sql)
	if err != nil {
		return names
	}
	return lists.Map(query.Tables(), guard.Table.String)
}

// needs returns the files' tables that a principal's use of some names rests on: through metrics, datasets and row filters.
// It leaves out a file that the role lacks, since a wait would show that there is one.
func (s *Source) needs(principal string, names []string) ingest.Want {
	roles := s.catalog.rolesOf(principal)
	var asked []string
	for _, name := range names {
		for id, metric := range s.options.Metrics {
			if strings.EqualFold(id, name) {
				asked = append(asked, s.bareName(metric.Table))
			}
		}
		asked = append(asked, facts.FoldASCII(name))
	}
	sure := slices.Clone(asked)
	var admits []func(*ingest.File) bool
	for _, role := range roles {
		granted := s.namedBy(role)
		sure = slices.DeleteFunc(sure, func(name string) bool { return !granted[name] })
		admits = append(admits, s.mayGrant(role, granted))
	}
	for _, role := range roles {
		if s.hasWildcard(role) || role.Files != nil { // what those grant depends on the columns of the restricted tables
			sure = append(sure, s.restrictedBy(role)...)
		} else {
			sure = append(sure, lists.Filter(s.restrictedBy(role), ingest.MayBeFamily)...)
		}
	}
	return ingest.Want{Tables: s.withNamesBehind(sure, roles), Asked: asked, Admits: func(f *ingest.File) bool {
		return lists.Every(admits, func(admit func(*ingest.File) bool) bool { return admit(f) })
	}}
}

func (s *Source) hasWildcard(role api.Role) bool {
	return slices.ContainsFunc(role.Tables, func(written string) bool { return s.bareName(written) == "*" })
}

// namedBy has the tables that a role lists and, if it has a wildcard, the datasets.
func (s *Source) namedBy(role api.Role) map[string]bool {
	names := role.Tables
	if s.hasWildcard(role) {
		names = slices.Concat(names, sorted(s.options.Datasets))
	}
	named := map[string]bool{}
	for _, name := range names {
		named[s.bareName(name)] = true
	}
	return named
}

// mayGrant returns a test of whether a role may have a table of a file, by their names alone.
func (s *Source) mayGrant(role api.Role, named map[string]bool) func(*ingest.File) bool {
	return func(f *ingest.File) bool {
		isNamed := slices.ContainsFunc(f.Tables(), func(table string) bool { return named[facts.FoldASCII(table)] })
		return isNamed || named["*"] && !f.IsFound() || s.grantsFile(role, f)
	}
}

// wantedForList adds to a list's own needs all that the configuration rests on.
func (s *Source) wantedForList() ingest.Want {
	roles := slices.Collect(maps.Values(s.options.Roles))
	names := slices.Concat(s.spec.Tables, sorted(s.options.Datasets))
	for _, metric := range s.options.Metrics {
		names = append(names, metric.Table)
	}
	for _, c := range s.options.Conventions {
		names = append(names, c.Table)
	}
	names = append(names, s.tablesOfKnowledge("")...)
	for _, role := range roles {
		names = slices.Concat(names, role.Tables, s.restrictedBy(role))
	}
	names = slices.Compact(slices.Sorted(slices.Values(lists.Map(names, s.bareName))))
	return ingest.Want{All: true, Top: slices.ContainsFunc(roles, s.hasWildcard), Tables: s.withNamesBehind(names, roles)}
}

func (s *Source) withNamesBehind(names []string, roles []api.Role) []string {
	for i := 0; i < len(names); i++ {
		names = lists.Union(names, s.namesBehind(names[i], roles)...)
	}
	return names
}

// namesBehind returns the names in a table's dataset and in its filters.
func (s *Source) namesBehind(table string, roles []api.Role) (names []string) {
	for name, d := range s.options.Datasets {
		if s.bareName(name) == table {
			names = append(append(names, s.bareName(d.Table)), s.namesIn(d.SQL)...)
		}
	}
	for _, role := range roles {
		for name, filter := range role.Rows {
			if s.bareName(name) == table {
				names = append(names, s.namesIn(filter)...)
			}
		}
	}
	return names
}

// restrictedBy returns the tables that a role's rules may be for.
func (s *Source) restrictedBy(role api.Role) (tables []string) {
	for _, written := range slices.Concat(role.Hide, sorted(role.Mask), sorted(role.Rows), sorted(role.Columns)) {
		tables = append(tables, s.tablesMeantBy(written)...)
	}
	return tables
}

// tablesMeantBy takes a table or a column in a rule. Any dot in it may be the one before the column.
func (s *Source) tablesMeantBy(written string) []string {
	name := s.bareName(written)
	tables := []string{name}
	for i, letter := range name {
		if letter == '.' {
			tables = append(tables, name[:i])
		}
	}
	return tables
}

// bareName gives a file's table as the configuration names it, in lower case and without its source or schema.
func (s *Source) bareName(written string) string {
	name, here := s.local(written)
	if !here {
		return ""
	}
	return facts.FoldASCII(strings.TrimPrefix(name, "main."))
}
