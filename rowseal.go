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

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/queue"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/skills"
)

// Service holds the sources, the sandbox and the store. It is safe for concurrent use.
type Service struct {
	config  Config
	catalog *catalog.Catalog
	sandbox *shared[*sandbox.Sandbox]
	store   *shared[*evidence.Opener]
	steps   *queue.Queue
	skills  skills.Set
	// primed is set once a source has been opened ahead of a script.
	primed atomic.Bool
	// maintained is set by Maintain.
	maintained atomic.Bool
	// background is work that no call waits for. It ends with life.
	background sync.WaitGroup
	life       context.Context
	end        context.CancelFunc
	closing    sync.Once
}

// shared is a part that several services may use. The last one to leave closes it.
type shared[T any] struct {
	part  T
	users atomic.Int64
}

func (s *shared[T]) join() { s.users.Add(1) }

func (s *shared[T]) leave() (last bool) { return s.users.Add(-1) == 0 }

// slowStep is the time from which a principal's scripts give way to quicker ones.
const slowStep = 2 * time.Second

// Open checks config. Sources, Python and the store each start when a tool first needs them.
func Open(config Config) (*Service, error) { return open(config, &Service{}) }

// Reopen returns a service with another configuration, to take the place of s. The two share their
// limits on work, and whatever has not changed of the sources, the sandbox and the store. Close each in its time.
func (s *Service) Reopen(config Config) (*Service, error) { return open(config, s) }

func open(config Config, earlier *Service) (*Service, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	s := &Service{config: config, sandbox: earlier.sandbox, store: earlier.store, steps: earlier.steps}
	s.skills, err = skills.Load(config.Python.Skills)
	if err != nil {
		return nil, err
	}
	options := config.catalog()
	options.MaskKey, options.Pin = s.maskKey, s.pin
	s.catalog, err = catalog.New(options, earlier.catalog)
	if err != nil {
		return nil, err
	}
	before := earlier.config
	if s.sandbox == nil || before.environment() != config.environment() || before.Python.Tier != config.Python.Tier || before.Python.limits() != config.Python.limits() {
		options := sandbox.Options{Python: config.environment(), Tier: config.Python.Tier, Limits: config.Python.limits(), Progress: config.Progress}
		s.sandbox = &shared[*sandbox.Sandbox]{part: sandbox.New(options)}
	}
	if s.store == nil || before.Store != config.Store || before.Blobs != config.Blobs {
		s.store = &shared[*evidence.Opener]{part: &evidence.Opener{Place: config.Store, Blobs: config.Blobs}}
	}
	if s.steps == nil {
		s.steps = queue.New("scripts", config.Python.MaxConcurrent, slowStep)
	}
	s.steps.Resize(config.Python.MaxConcurrent)
	s.sandbox.join()
	s.store.join()
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Config returns the configuration in force, with its defaults filled in.
func (s *Service) Config() Config { return s.config }

// Warm starts Python in the background and keeps it ready, for a program that will run many steps.
// While the environment is being built, [Run.RunPython] waits 20 s and then returns the code busy.
func (s *Service) Warm() { s.sandbox.part.Warm() }

// Ready returns an error unless the store answers, and has room. Without it no tool can work.
func (s *Service) Ready(ctx context.Context) (err error) {
	defer settle(&err)
	store, err := s.evidence(ctx)
	if err != nil {
		return err
	}
	return store.Ready(ctx)
}

// Close ends every worker process. Call it when no tool is running.
func (s *Service) Close() (err error) {
	s.closing.Do(func() {
		s.end()
		if s.sandbox.leave() {
			s.sandbox.part.Close()
		}
		s.background.Wait()
		err = s.catalog.Close()
		if s.store.leave() {
			err = errors.Join(err, s.store.part.Close())
		}
	})
	return err
}

func (s *Service) evidence(ctx context.Context) (*evidence.Store, error) {
	return s.store.part.Get(ctx)
}

func (s *Service) pin(ctx context.Context, name, value string) (string, error) {
	store, err := s.evidence(ctx)
	if err != nil {
		return "", err
	}
	return store.Pin(ctx, name, value)
}

func (s *Service) maskKey(ctx context.Context) (string, error) {
	if s.config.MaskKey != "" {
		return s.config.MaskKey, nil
	}
	store, err := s.evidence(ctx)
	if err != nil {
		return "", err
	}
	return store.MaskKey(ctx)
}
