// Package rowseal stands between a language model and data. It reviews the model's SQL and runs it
// read-only, runs its Python in a sandbox on those results alone, and keeps evidence of each result.
//
// Call [Open], then [Service.NewRun], whose methods are the tools. Every error that they return is
// a [*github.com/rowseal/rowseal/fault.Error].
//
// rowseal runs the current binary again for its worker processes. They take over during package
// initialisation, so a program needs to add nothing to its main function.
package rowseal

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/evidence/upkeep"
	"github.com/rowseal/rowseal/internal/plumbing/refcount"
	"github.com/rowseal/rowseal/internal/sandbox"
)

// Service holds the sources, the sandbox and the store. It is safe for concurrent use.
type Service struct {
	config Config
	host   *caller.Host
	makers rerun.Makers
	chores upkeep.Chores
	// sandbox and store may also be those of the services before and after this one.
	sandbox *refcount.Part[*sandbox.Sandbox]
	store   *refcount.Part[*evidence.Opener]

	// maintained is set by Maintain.
	maintained atomic.Bool
	// background is work that no call waits for. It ends with life.
	background sync.WaitGroup
	life       context.Context
	end        context.CancelFunc
	closing    sync.Once
}

// Open checks config. Sources, Python and the store each start when a tool first needs them.
func Open(config Config) (*Service, error) { return open(config, nil) }

// Reopen returns a service with another configuration, to take the place of s. The two share their
// limits on work, and whatever has not changed of the sources, the sandbox and the store. Close each in its time.
func (s *Service) Reopen(config Config) (*Service, error) { return open(config, s) }

// Config returns the configuration in force, with its defaults filled in.
func (s *Service) Config() Config { return s.config }

// Warm starts Python in the background and keeps it ready, for a program that will run many steps.
// While the environment is being built, [Run.RunPython] waits 20 s and then returns the code busy.
func (s *Service) Warm() { s.sandbox.Value.Warm() }

// Maintain is for a program that will go on for long. Until Close, the service keeps its schemas fresh,
// collects what has expired and tidies the cache. It tells [Config.Progress] what a role has newly come
// to see, and when the store is full. A call gets the code busy rather than outlast its timeout while files load.
func (s *Service) Maintain() {
	if !s.maintained.Swap(true) {
		s.chores.Start()
	}
}

// Ready returns an error unless the store answers, and has room. Without it no tool can work.
func (s *Service) Ready(ctx context.Context) (err error) {
	defer caller.Settle(&err)
	return s.host.Store.Ready(ctx)
}

// Close ends every worker process. Call it when no tool is running.
func (s *Service) Close() (err error) {
	s.closing.Do(func() {
		s.end()
		if s.sandbox.Leave() {
			s.sandbox.Value.Close()
		}
		s.background.Wait()
		err = s.host.Catalog.Close()
		if s.store.Leave() {
			err = errors.Join(err, s.store.Value.Close())
		}
	})
	return err
}

// Run is one command, connection or question. The refs of its artifacts share its name.
// It is safe for concurrent use, and needs no closing.
type Run struct {
	service *Service
	run     *caller.Run
}

// RunOptions says who a run is for. The zero value is the operator, who may read the whole store.
type RunOptions struct {
	// Principal names one of [Config.Principals]. The caller has established that it is them.
	Principal string
	// Visitor, if it is set, has the role and attributes of a Principal that the configuration does not list.
	Visitor *Principal
	// Source, if it is set, is the only source that the run sees.
	Source string
	// OwnSourcesOnly keeps the operator's run to artifacts that were made from tables which it may
	// query itself, as a principal's always is. Set it for a model: a store may hold other data's results.
	OwnSourcesOnly bool
	// MaxWait, if it is set, is how long a query or a script waits for its turn before it gets the code busy.
	MaxWait time.Duration
	// ServerURL, if it is set, is where rowseal's pages are served. A report's page is then an address there, and not a file.
	ServerURL string
	// AsOf, if it is set, is the date that as_of() gives in the place of today's, as in 2026-10-05.
	AsOf string
}

// NewRun begins a run.
func (s *Service) NewRun(options RunOptions) *Run {
	own := caller.Options{
		Principal: options.Principal, Source: options.Source, OwnSourcesOnly: options.OwnSourcesOnly, MaxWait: options.MaxWait, ServerURL: options.ServerURL,
		AsOf: options.AsOf,
	}
	if options.Visitor != nil {
		own.Enrolled = s.host.Catalog.Enrol(options.Principal, *options.Visitor)
	}
	return &Run{service: s, run: s.host.NewRun(own)}
}

// Dialects gives the dialect of each of the run's sources, by name. It opens none of them.
func (r *Run) Dialects() map[string]string {
	dialects := map[string]string{}
	for _, source := range r.run.Sources() {
		dialects[source.Name] = source.Driver.Name()
	}
	return dialects
}

// SourceIDs gives the ID by which records and the log know each of the run's sources, by name.
func (r *Run) SourceIDs() map[string]string {
	ids := map[string]string{}
	for _, source := range r.run.Sources() {
		ids[source.Name] = source.ID
	}
	return ids
}

// Fingerprint stays the same for as long as the run's principal keeps its grant. Keep it beside anything that may quote
// a value, and show that again only under the same one. It is empty for a grant that can narrow by itself.
func (r *Run) Fingerprint() string { return r.run.Catalog.Fingerprint(r.run.Grantee()) }
