// Package catalog opens sources, and says what each principal sees of them. Start with [New] and
// [Catalog.Review].
//
// One mechanism serves datasets, hidden columns, masks and row filters: the guard replaces the
// table by a query. So every route to the data obeys the same grant.
//
// A connection reads a source's schema in the background. Each reading gives a snapshot, which has
// a [View] for each principal, and a view defines a table when a query first names it. Nothing
// here holds a lock while it waits for a database.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/catalog/dbt"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/queue"
)

// Options says where the data is, what it means, and who may do what with it.
type Options struct {
	Sources map[string]Spec
	Rules
	// Policy lacks only the tables and metrics, which each view fills in.
	Policy guard.Policy
	// Zone is the time zone of the sources that have none in their [Spec]. It may be empty.
	Zone string
	// ScriptRows is the row cap for the queries of a script.
	ScriptRows int64
	// Timeout bounds a query, with all that it waits for.
	Timeout             time.Duration
	MaxMemory, MaxSpill int64
	// Concurrent is how many queries one source runs at once.
	Concurrent int
	Cache      string
	Progress   func(string)
	AsWorkbook ingest.AsWorkbook
	// MaskKey gives the key of the hash mask.
	MaskKey func(context.Context) (string, error)
	// Pin keeps value under name for good, unless there is one already, and returns the one that is kept.
	Pin func(ctx context.Context, name, value string) (string, error)
	// Pinned returns the value that is kept under a name, or nothing.
	Pinned func(ctx context.Context, name string) (string, error)
}

// Catalog is all the sources. It is safe for concurrent use.
type Catalog struct {
	// visitors holds each enrolled Principal by its key.
	visitors sync.Map
	Sources  map[string]*Source
	options  Options
	results  *results
	// rereadings has a func() *connection for each set of settings that a source's files have learnt.
	rereadings sync.Map
	// serving says that this process will go on, so that loading files need not hold a call up.
	serving atomic.Bool
}

// Source is a database that is opened when it is first needed.
type Source struct {
	Name   string
	Driver *engine.Driver
	// ID is the same for the same data and account, whatever the source is called. It holds no secret.
	ID string
	// Queue has a place for each query that may run.
	Queue *queue.Queue

	spec       Spec
	catalog    *Catalog
	options    *Options
	connection *connection
	manifest   func() ([]*dbt.Table, error)
	// forList is what a list of its tables needs of its files.
	forList func() ingest.Want
	latest  atomic.Pointer[snapshot]
	// learntFiles are among its spec's.
	learntFiles []LearntFile
}

// IsServer reports whether the source is reached by a URL, and so has other users.
func (s *Source) IsServer() bool { return s.spec.URL != "" }

// HasFiles reports whether the source is data files, and folders of them.
func (s *Source) HasFiles() bool { return s.spec.isDataFiles() }

// Zone returns the time zone that the configuration gives the source, or nothing.
func (s *Source) Zone() string { return cmp.Or(s.spec.Zone, s.options.Zone) }

// slowQuery is the time from which a principal's queries give way to quicker ones.
const slowQuery = time.Second

// New checks options, and opens nothing. If the catalog is to take the place of an earlier one, the
// two share their queues, and the connections to the sources that have not changed.
func New(options Options, earlier *Catalog) (*Catalog, error) {
	c := &Catalog{Sources: map[string]*Source{}, options: options}
	if err := checkZone(options.Zone); err != nil {
		return nil, err
	}
	for name, spec := range options.Sources {
		c.Sources[name] = &Source{Name: name, spec: spec, catalog: c, options: &c.options}
		if err := c.Sources[name].locate(); err != nil {
			return nil, err
		}
	}
	if err := options.check(sorted(c.Sources)); err != nil {
		return nil, err
	}
	if err := options.checkUndated(); err != nil {
		return nil, err
	}
	for _, source := range c.Sources {
		source.manifest = sync.OnceValues(source.readManifest)
		source.forList = sync.OnceValue(source.wantedForList)
		source.connect(earlier)
	}
	c.results = newResults(options, earlier)
	return c, nil
}

func (s *Source) connect(earlier *Catalog) {
	how := opening{Spec: s.spec, driver: s.Driver, limits: engine.Options{
		MaxMemory: s.options.MaxMemory, MaxSpill: s.options.MaxSpill, Cache: s.options.Cache,
		MaxCost: s.options.Policy.MaxCost, Tables: s.spec.mainTables(), Zone: s.Zone(),
	}}
	if before := earlier.predecessorOf(s); before != nil {
		s.Queue = before.Queue
		s.Queue.Resize(s.options.Concurrent)
		if reflect.DeepEqual(before.connection.opening, how) && before.connection.share() {
			s.connection = before.connection
			return
		}
	} else {
		s.Queue = queue.New("queries", s.options.Concurrent, slowQuery)
	}
	s.connection = newConnection(how, s.options.Progress, s.options.AsWorkbook)
}

// predecessorOf finds the source with the same data, under the same name if there are several.
func (c *Catalog) predecessorOf(s *Source) (found *Source) {
	if c == nil {
		return nil
	}
	for name, other := range c.Sources {
		if other.ID == s.ID && (found == nil || name == s.Name) {
			found = other
		}
	}
	return found
}

// Rules returns what the operator has said of meaning and of access.
func (c *Catalog) Rules() Rules { return c.options.Rules }

// Serve says that the process will go on. From then on, a call gets the code busy rather than outlast
// its timeout while files are being loaded.
func (c *Catalog) Serve() { c.serving.Store(true) }

// Refresh reads again, in the background, each schema that is in use and has grown old.
func (c *Catalog) Refresh() {
	for _, source := range c.Sources {
		source.connection.refreshIfInUse()
	}
}

// Loaded returns once a source's files have been loaded, where that may take longer than a timeout:
// a command that gave up would have to begin again. Call it before the time of a call starts to count.
func (c *Catalog) Loaded(ctx context.Context, source *Source) {
	if c.serving.Load() || source.IsServer() {
		return
	}
	if last := source.connection.peek(); last == nil || last.lacks(source.forList()) {
		_, _ = c.View(ctx, source, "") // the call meets any error again
	}
}

// LoadedFor is [Catalog.Loaded] for the files that a principal's query needs.
func (c *Catalog) LoadedFor(ctx context.Context, source *Source, principal, sql string) {
	isOpen := !source.spec.isDataFiles() && source.connection.peek() != nil
	if !c.serving.Load() && !source.IsServer() && !isOpen {
		_, _ = source.readingFor(ctx, principal, sql) // likewise
	}
}

// Peek is like View, but returns nil for a source that has not been read whole, and does not count as a use of it.
func (c *Catalog) Peek(ctx context.Context, source *Source, principal string) (*View, error) {
	last := source.connection.peek()
	if last == nil || last.lacks(source.forList()) {
		return nil, nil
	}
	return c.view(ctx, source, principal, func(context.Context) (*reading, error) { return last, nil })
}

// View returns what a principal sees of a source. It looks whether files have changed.
// The table of one that is not ready soon enough has a failure with the code busy.
func (c *Catalog) View(ctx context.Context, source *Source, principal string) (*View, error) {
	if source.spec.isDataFiles() {
		return c.view(ctx, source, principal, func(ctx context.Context) (*reading, error) { return source.connection.loadAll(ctx, source.forList()) })
	}
	return c.view(ctx, source, principal, source.connection.lastGood)
}

// ViewOf is like View, for a caller that asks about some tables. It looks only at the files behind those.
func (c *Catalog) ViewOf(ctx context.Context, source *Source, principal string, tables ...string) (*View, error) {
	if !source.spec.isDataFiles() {
		return c.View(ctx, source, principal)
	}
	return c.view(ctx, source, principal, func(ctx context.Context) (*reading, error) {
		return source.connection.loadOnly(ctx, source.needs(principal, tables))
	})
}

func (c *Catalog) view(ctx context.Context, source *Source, principal string, read func(context.Context) (*reading, error)) (*View, error) {
	if err := c.Admit(principal); err != nil {
		return nil, err
	}
	if _, err := source.manifest(); err != nil {
		return nil, new(*fault.From(err))
	}
	governed := principal != "" && len(c.options.Roles) > 0
	r, err := read(ctx)
	if err != nil {
		if governed && fault.From(err).Code == fault.UnreadableFile { // it names a file, and may quote it
			return nil, fault.New(fault.UnreadableFile, "the source %s cannot be used", source.Name).WithHint(askTheOperator)
		}
		return nil, err
	}
	snap := source.snapshotOf(r)
	if !governed {
		return snap.operator, nil
	}
	p, _ := c.Principal(principal)
	return snap.viewFor(ctx, principal, p)
}

const askTheOperator = "The operator sees why with `rowseal doctor`."

// mayBeOutdated are the refusals that a newer schema could take back.
var mayBeOutdated = []fault.Code{fault.TableNotAllowed, fault.UnreadableFile, fault.InvalidConfig, fault.DiskLimit}

// Review checks a principal's query. A script's query has its own row cap.
// Of a source's files, it looks only at those that the query reads, unless the query is refused.
func (c *Catalog) Review(ctx context.Context, source *Source, principal, sql string, forScript bool) (*View, *guard.Query, error) {
	review := func(read func(context.Context) (*reading, error)) (*View, *guard.Query, error) {
		view, err := c.view(ctx, source, principal, read)
		if err != nil {
			return nil, nil, err
		}
		query, err := view.check(ctx, sql, forScript)
		return view, query, err
	}
	view, query, err := review(func(ctx context.Context) (*reading, error) { return source.readingFor(ctx, principal, sql) })
	mayBeOld := err != nil && slices.Contains(mayBeOutdated, fault.From(err).Code)
	switch {
	case !source.spec.isDataFiles():
		if mayBeOld {
			source.connection.suspect()
		}
	case mayBeOld, err == nil && view.files.Outdated(append(engine.StoredTables(query), view.storedFor(source.tablesOfKnowledge(sql))...)):
		want := source.needs(principal, append(source.tablesIn(ctx, principal, sql), source.tablesOfKnowledge(sql)...))
		return review(func(ctx context.Context) (*reading, error) { return source.connection.loadOnly(ctx, want) })
	}
	return view, query, err
}

// Reviews take turns, so that few are in memory at once. The guard parses long texts one at a time,
// so those wait in a queue of their own, where they keep no ordinary one waiting.
var (
	reviews     = queue.New("reviews", min(2*runtime.GOMAXPROCS(0), 8), slowQuery)
	longReviews = queue.New("reviews of long queries", 1, time.Hour)
)

// longSQL is in bytes.
const longSQL = 16 << 10

func checkInTurn(ctx context.Context, g *guard.Guard, principal, sql string) (query *guard.Query, _ error) {
	turns := reviews
	if len(sql) > longSQL {
		turns = longReviews
	}
	err := turns.Do(ctx, principal, 0, func(context.Context) (err error) {
		query, err = g.Check(sql)
		return err
	})
	return query, err
}

// Close closes every source. Call it when nothing else uses them.
func (c *Catalog) Close() error {
	errs := []error{c.results.close()}
	for _, source := range c.Sources {
		errs = append(errs, source.connection.close())
	}
	for _, connect := range c.rereadings.Range {
		errs = append(errs, connect.(func() *connection)().close())
	}
	return errors.Join(errs...)
}
