package rowseal

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/derive/script"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/evidence/upkeep"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/knowledge/guide"
	"github.com/rowseal/rowseal/internal/playbook/library"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/queue"
	"github.com/rowseal/rowseal/internal/plumbing/refcount"
	"github.com/rowseal/rowseal/internal/report/schedule"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
	"github.com/rowseal/rowseal/internal/sandbox/skills"
)

// open puts a service together. earlier is the one that it takes the place of, or nil.
func open(config Config, earlier *Service) (*Service, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	functions, err := skills.Load(config.Python.Skills)
	if err != nil {
		return nil, err
	}
	if _, err := guide.Read(config.guides()...); err != nil {
		return nil, err
	}
	if err := schedule.Check(config.Schedules, config.Mail, config.rules()); err != nil {
		return nil, err
	}
	s := &Service{config: config}
	scripts, before := s.share(earlier)
	sources, err := catalog.New(s.catalogOptions(), before)
	if err != nil {
		return nil, err
	}
	s.sandbox.Join()
	s.store.Join()
	scripts.Resize(config.Python.MaxConcurrent)
	s.life, s.end = context.WithCancel(context.Background())

	s.host = &caller.Host{
		Pages:   config.pages(),
		Catalog: sources, Store: s.store.Value, Observe: s.observe, Unlogged: s.tellUnlogged,
		Timeout: config.SQL.Timeout, Retention: config.Retention.Interactive, MaxInputMB: 2 * config.SQL.MaxResultMB,
	}
	s.makers.Queries = &query.Maker{
		Timeout: config.SQL.Timeout, MaxResultMB: config.SQL.MaxResultMB,
		Doubts: *config.SQL.Doubts, DoubtBudget: config.SQL.DoubtBudget,
	}
	s.makers.Scripts = &script.Maker{
		Queries: s.makers.Queries, Sandbox: s.sandbox.Value, Queue: scripts, Background: s.inBackground,
		Limits: config.Python.limits(), Timeout: config.Python.Timeout, MaxRetries: *config.Python.MaxRetries,
		AllowedImports: config.Python.AllowedImports, Skills: functions,
	}
	s.makers.Library = &library.Library{Folder: config.Playbooks, Scripts: s.makers.Scripts}
	s.chores = upkeep.Chores{Host: s.host, Cache: config.Cache, Background: s.inBackground, Tell: config.Progress}
	return s, nil
}

// slowScript is the time from which a principal's scripts give way to quicker ones.
const slowScript = 2 * time.Second

// share gives the service a sandbox and a store: those of earlier, where their settings are the same.
// It returns the queue for scripts, and the catalog of earlier.
func (s *Service) share(earlier *Service) (*queue.Queue, *catalog.Catalog) {
	c := s.config
	box := sandbox.New(c.sandbox())
	s.sandbox = &refcount.Part[*sandbox.Sandbox]{Value: box}
	s.store = &refcount.Part[*evidence.Opener]{Value: &evidence.Opener{Place: c.Store, Blobs: c.Blobs}}
	if earlier == nil {
		return queue.New("scripts", c.Python.MaxConcurrent, slowScript), nil
	}
	before := earlier.config
	if before.environment() == c.environment() && before.Python.Tier == c.Python.Tier && before.Python.limits() == c.Python.limits() {
		s.sandbox = earlier.sandbox
	}
	if before.Store == c.Store && before.Blobs == c.Blobs {
		s.store = earlier.store
	}
	return earlier.makers.Scripts.Queue, earlier.host.Catalog
}

func (s *Service) inBackground(work func(context.Context)) {
	s.background.Go(func() { work(s.life) })
}

func (s *Service) observe(entry evidence.Entry, stored []*evidence.Artifact) {
	if s.config.Observe != nil {
		s.config.Observe(entry.LogEntry, lists.Map(stored, (*evidence.Artifact).Public))
	}
}

func (s *Service) tellUnlogged(action caller.Action, err error) {
	if s.maintained.Load() { // a command shows its own error
		s.config.Progress("A call of " + action.Name + " could not be logged: " + fault.From(err).Message + ".")
	}
}

func (s *Service) catalogOptions() catalog.Options {
	c := s.config
	options := catalog.Options{
		Sources: lists.MapValues(c.Sources, c.specOf), Rules: c.rules(), Policy: c.policy(), Zone: c.Timezone,
		ScriptRows: c.Python.MaxRows, Timeout: c.SQL.Timeout, Concurrent: c.SQL.MaxConcurrent,
		MaxMemory: c.SQL.MaxMemoryMB << 20, MaxSpill: *c.SQL.MaxSpillMB << 20, Cache: c.Cache, Progress: c.Progress,
		AsWorkbook: func(ctx context.Context, content []byte) ([]byte, error) {
			return sandbox.AsWorkbook(ctx, c.sandbox(), content)
		},
		Pin: s.store.Value.Pin, Pinned: s.store.Value.Pinned, MaskKey: s.store.Value.MaskKey,
	}
	if c.MaskKey != "" {
		options.MaskKey = func(context.Context) (string, error) { return c.MaskKey, nil }
	}
	return options
}

func (c *Config) sandbox() sandbox.Options {
	return sandbox.Options{Python: c.environment(), Tier: c.Python.Tier, Limits: c.Python.limits(), Progress: c.Progress}
}

func (c Config) specOf(s Source) catalog.Spec {
	spec := catalog.Spec{URL: s.URL, Paths: s.Paths, Tables: s.Tables, DBT: s.DBT, Zone: s.Timezone, Format: ingest.Format(s.FileFormat)}
	spec.Files = lists.MapValues(s.Files, func(f FileFormat) ingest.Format { return ingest.Format(f) })
	if s.Path != "" {
		spec.Paths = append([]string{s.Path}, s.Paths...)
	}
	if spec.Paths != nil {
		spec.TopOnly, spec.Own, spec.Extensions = s.Subfolders != nil && !*s.Subfolders, c.ownPaths(), s.Extensions
	}
	return spec
}

// ownPaths are the files and folders that configure rowseal, or that it writes. They are no data, even among data.
func (c Config) ownPaths() []string {
	paths := []string{c.file, c.Store, c.Cache, c.Playbooks, c.Python.Skills, c.Serve.TLSCert, c.Serve.TLSKey}
	paths = append(paths, c.guides()...)
	if file, isScripted := strings.CutPrefix(c.Ask.Model, "script:"); isScripted {
		paths = append(paths, file)
	}
	for _, source := range c.Sources {
		paths = append(paths, source.DBT)
	}
	return slices.Sorted(slices.Values(lists.Without(paths, "")))
}

func (c Config) rules() catalog.Rules {
	return catalog.Rules{
		Guide: c.Guide, Terms: c.Terms, Examples: c.Examples, Conventions: c.Conventions,
		Datasets: c.Datasets, Metrics: c.Metrics, Roles: c.Roles, Principals: c.Principals,
	}
}

func (c Config) guides() []string { return c.rules().GuidesOf(slices.Sorted(maps.Keys(c.Roles))...) }

// pages is in the store, or in the cache if the store is shared.
func (c Config) pages() string {
	if strings.Contains(c.Store, "://") {
		return filepath.Join(c.Cache, "pages")
	}
	return filepath.Join(c.Store, "pages")
}

// policy has no table granted yet.
func (c Config) policy() guard.Policy {
	return guard.Policy{
		AllowFunctions: c.SQL.AllowFunctions, MaxRows: c.SQL.MaxRows, MaxJoins: c.SQL.MaxJoins, MaxCost: c.SQL.MaxCost,
		Strict: c.Profile == "strict",
	}.Effective()
}

func (c Config) environment() pyenv.Options {
	return pyenv.Options{Cache: c.Cache, Interpreter: c.Python.Interpreter, ContainerEngine: c.Python.ContainerEngine, BaseImage: c.Python.BaseImage}
}

func (p PythonConfig) limits() sandbox.Limits {
	return sandbox.Limits{
		MemoryMB: p.MaxMemoryMB, CPUSeconds: p.MaxCPUSeconds, WallTime: p.Timeout.Seconds(), DiskMB: p.MaxDiskMB, OutputMB: p.MaxOutputMB,
	}
}
