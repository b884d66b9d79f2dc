package rowseal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/sandbox/confine"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
)

// Diagnosis is the protection that is in force.
type Diagnosis struct {
	// Tier is the sandbox's tier, or "none", in which case Python is refused.
	Tier   string    `json:"tier"`
	Checks []Finding `json:"checks"`
}

// Finding is the outcome of one check.
type Finding struct {
	Name string `json:"name"`
	// Status is "ok", "warning" or "failed".
	Status string `json:"status"`
	Detail string `json:"detail"`
	// Hint says how to do better.
	Hint string `json:"hint,omitempty"`
}

func (d *Diagnosis) note(name, status, detail, hint string) {
	d.Checks = append(d.Checks, Finding{Name: name, Status: status, Detail: detail, Hint: hint})
}

func (d *Diagnosis) failed(name string, err error) {
	d.note(name, "failed", fault.From(err).Message, fault.From(err).Hint)
}

// Doctor tries the sandbox, the store and each source. With setup, it first builds the Python
// environment if that is still to do.
func (s *Service) Doctor(ctx context.Context, setup bool) *Diagnosis {
	d := &Diagnosis{Tier: "none"}
	const better = "On Ubuntu 24.04, give rowseal an AppArmor profile that allows userns; elsewhere, check that the sysctl " +
		"user.max_user_namespaces is above 0. See docs/security.md."
	tier, err := s.sandbox.part.Tier()
	switch {
	case err != nil:
		d.note("sandbox", "warning", fmt.Sprintf("none, so Python is refused and SQL still works: %v", err), "Python needs Linux with Landlock, or Podman or Docker with python.tier: container. "+better)
	case tier == confine.Container:
		d.note("sandbox", "ok", "container: one for each step, with no network, a read-only root, a system call allowlist, cgroup limits", "")
	case tier == confine.Landlock:
		d.note("sandbox", "warning", "landlock: no network, files or processes, and hard limits; but a script can tell which of the host's "+
			"paths exist, runs as rowseal's own user, and has its disk use watched rather than capped", "User namespaces add the rest. "+better)
	default:
		d.note("sandbox", "ok", "namespaces: no network, a minimal read-only root, Landlock, a system call allowlist, hard limits", "")
	}
	if err == nil {
		d.Tier = tier
		s.checkPython(ctx, d, setup)
	}
	if duckdb.ReadsInPlace() {
		d.note("duckdb", "ok", fmt.Sprintf("a worker that cannot write but to its own spill folder, with %d MB, %d MB of spill and %s a query",
			s.config.SQL.MaxMemoryMB, *s.config.SQL.MaxSpillMB, s.config.SQL.Timeout), "")
	} else {
		d.note("duckdb", "warning", "without Landlock only DuckDB's own locks hold its worker, so Parquet files are copied to the cache, and no query can spill",
			"Linux 5.13 or later with Landlock adds the kernel's.")
	}
	if err := s.Ready(ctx); err != nil {
		d.failed("store", err)
	} else {
		d.note("store", "ok", fmt.Sprintf("%s, format %d", engine.Redact(s.config.Store), evidence.Format), "")
	}
	for _, name := range slices.Sorted(maps.Keys(s.catalog.Sources)) {
		s.checkSource(ctx, d, s.catalog.Sources[name])
	}
	return d
}

// CheckConfig opens every source, and returns the first way in which the configuration does not fit
// one. A source that cannot be reached just now is no mistake.
func (s *Service) CheckConfig(ctx context.Context) error {
	mistakes := make(chan error, len(s.catalog.Sources))
	for _, source := range s.catalog.Sources {
		go func() { mistakes <- s.firstMistake(ctx, source) }()
	}
	for range s.catalog.Sources {
		if err := <-mistakes; err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) firstMistake(ctx context.Context, source *catalog.Source) (err error) {
	defer settle(&err)
	for _, principal := range append([]string{""}, slices.Sorted(maps.Values(s.oneOfEachRole()))...) {
		view, err := s.catalog.View(ctx, source, principal)
		if err != nil && (fault.From(err).Code == fault.InvalidConfig || fault.From(err).Code == fault.UnreadableFile) {
			return err
		}
		if err != nil {
			return nil
		}
		mistakes, _ := view.Mistakes(ctx) // a database that is slow just now is no mistake
		for _, mistake := range mistakes {
			if mistake.Code == fault.InvalidConfig {
				return mistake
			}
		}
	}
	return nil
}

// oneOfEachRole gives the first principal of each role that has one.
func (s *Service) oneOfEachRole() map[string]string {
	first := map[string]string{}
	for name, p := range s.config.Principals {
		if p.Role != "" && (first[p.Role] == "" || name < first[p.Role]) {
			first[p.Role] = name
		}
	}
	return first
}

func (s *Service) checkPython(ctx context.Context, d *Diagnosis, setup bool) {
	if !setup && d.Tier == confine.Container {
		d.note("python", "warning", "the image has not been tried; it is built on first use", "`rowseal doctor --setup` builds and tries it now.")
		return
	} else if !setup && s.config.Python.Interpreter == "" && pyenv.Find(s.config.environment()) == nil {
		if base, err := pyenv.Base(ctx); err != nil {
			d.failed("python", err)
		} else {
			d.note("python", "warning", "the environment will be built from "+base+" on first use", "`rowseal doctor --setup` builds it now.")
		}
		return
	}
	outcome, err := s.sandbox.part.Run(ctx, sandbox.Job{Code: "result = int(pd.Series([1, 2]).sum())"})
	if err != nil {
		d.failed("python", err)
		return
	}
	env := outcome.Environment
	d.note("python", "ok", fmt.Sprintf("a test step ran on Python %s with pandas %s (environment %s)", env.Python, env.Packages["pandas"], env.ID), "")
}

func (s *Service) checkSource(ctx context.Context, d *Diagnosis, source *catalog.Source) {
	check := "source " + source.Name
	s.catalog.Loaded(ctx, source)
	first, cancel := context.WithTimeout(ctx, s.config.SQL.Timeout)
	defer cancel()
	view, err := s.catalog.View(first, source, "")
	if err != nil {
		d.failed(check, err)
		return
	}
	d.note(check, "ok", fmt.Sprintf("%s; tables granted: %d", view.Version, len(view.Tables(ctx))), "")
	if schemas := view.LeftOut(); schemas != nil {
		d.note(check, "ok", "left out, as a platform's own: "+strings.Join(schemas, ", "), "To use one of their tables, name it in a role or a dataset, or under the source's tables.")
	}
	d.noteMistakes(ctx, check, view)
	for _, principal := range slices.Sorted(maps.Keys(s.config.Principals)) {
		bounded, cancel := context.WithTimeout(ctx, s.config.SQL.Timeout)
		theirs, err := s.catalog.View(bounded, source, principal)
		if err != nil {
			d.failed(check+", principal "+principal, err)
		} else if theirs != view {
			d.noteMistakes(bounded, check+", principal "+principal, theirs)
		}
		cancel()
	}
	s.checkExposure(ctx, d, source)
	server, ok := view.Engine.(engine.Server)
	if !ok {
		return
	}
	ctx, cancel = context.WithTimeout(ctx, s.config.SQL.Timeout)
	defer cancel()
	switch privileges, remedy, err := server.Excess(ctx); {
	case err != nil:
		d.failed(check, err)
	case len(privileges) == 0:
		d.note(check, "ok", "the account can only read", "")
	default:
		d.note(check, "warning", "the account can write, or do more than read: "+strings.Join(privileges[:min(len(privileges), 8)], ", "),
			"Queries run read-only all the same. To have the server refuse too, connect as an account made like this:\n"+remedy)
	}
}

func (d *Diagnosis) noteMistakes(ctx context.Context, check string, view *catalog.View) {
	mistakes, err := view.Mistakes(ctx)
	for _, mistake := range mistakes {
		if mistake.Code == fault.InvalidConfig {
			d.failed(check, mistake)
		} else {
			d.note(check, "warning", mistake.Message, mistake.Hint)
		}
	}
	if err != nil {
		d.failed(check, err)
	}
}

// newsFor is how long Doctor goes on reporting what a role has come to see.
const newsFor = 7 * 24 * time.Hour

func (s *Service) checkExposure(ctx context.Context, d *Diagnosis, source *catalog.Source) {
	principals := s.oneOfEachRole()
	for _, role := range slices.Sorted(maps.Keys(principals)) {
		bounded, cancel := context.WithTimeout(ctx, s.config.SQL.Timeout)
		view, err := s.catalog.Peek(bounded, source, principals[role])
		cancel()
		if err != nil || view == nil { // that has been reported
			continue
		}
		check := "source " + source.Name + ", role " + role
		history, err := s.recordSight(ctx, view, role)
		if err != nil {
			d.failed(check, err)
		}
		for _, news := range history.News(time.Now().Add(-newsFor)) {
			d.note(check, "warning", "since "+news.Time.Format("2006-01-02 15:04 MST")+" it also sees "+news.What, exposureHint)
		}
	}
}
