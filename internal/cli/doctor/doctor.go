// Package doctor tries the sandbox, the store and each source, and says which protection is in force. Start with [Doctor.Examine].
package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/sandbox/confine"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
)

// Doctor makes one examination.
type Doctor struct {
	*caller.Host
	Queries *query.Maker
	Sandbox *sandbox.Sandbox
	Python  pyenv.Options
	// MemoryMB and SpillMB are those of a DuckDB query.
	MemoryMB, SpillMB int64

	// Tier and Findings are the outcome. The tier is "none" if Python is refused.
	Tier     string
	Findings []api.Finding
}

func (d *Doctor) note(name, status, detail, hint string) {
	d.Findings = append(d.Findings, api.Finding{Name: name, Status: status, Detail: detail, Hint: hint})
}

func (d *Doctor) failed(name string, err error) {
	d.note(name, api.FindingFailed, fault.From(err).Message, fault.From(err).Hint)
}

// Examine makes every check. With setup, it first builds the Python environment if that is still to do.
func (d *Doctor) Examine(ctx context.Context, setup bool) {
	d.checkSandbox(ctx, setup)
	d.checkWorker()
	if err := d.Store.Ready(ctx); err != nil {
		d.failed("store", err)
	} else {
		d.note("store", api.FindingOK, fmt.Sprintf("%s, format %d", engine.Redact(d.Store.Place), evidence.Format), "")
	}
	for _, name := range slices.Sorted(maps.Keys(d.Catalog.Sources)) {
		d.checkSource(ctx, d.Catalog.Sources[name])
	}
	d.checkGuides()
	d.checkKnowledge(ctx)
}

const allowNamespaces = "On Ubuntu 24.04, give rowseal an AppArmor profile that allows userns; elsewhere, check that the sysctl " +
	"user.max_user_namespaces is above 0. See docs/security.md."

func (d *Doctor) checkSandbox(ctx context.Context, setup bool) {
	tier, err := d.Sandbox.Tier()
	if err != nil {
		d.Tier = "none"
		d.note("sandbox", api.FindingWarning, fmt.Sprintf("none, so Python is refused and SQL still works: %v", err),
			"Python needs Linux with Landlock, or Podman or Docker with python.tier: container. "+allowNamespaces)
		return
	}
	d.Tier = tier
	switch tier {
	case confine.Container:
		d.note("sandbox", api.FindingOK, "container: one for each step, with no network, a read-only root, a system call allowlist, cgroup limits", "")
	case confine.Landlock:
		d.note("sandbox", api.FindingWarning, "landlock: no network, files or processes, and hard limits; but a script can tell which of the host's "+
			"paths exist, runs as rowseal's own user, and has its disk use watched rather than capped", "User namespaces add the rest. "+allowNamespaces)
	default:
		d.note("sandbox", api.FindingOK, "namespaces: no network, a minimal read-only root, Landlock, a system call allowlist, hard limits", "")
	}
	switch {
	case !setup && tier == confine.Container:
		d.note("python", api.FindingWarning, "the image has not been tried; it is built on first use", "`rowseal doctor --setup` builds and tries it now.")
	case !setup && d.Python.Interpreter == "" && pyenv.Find(d.Python) == nil:
		d.checkBasePython(ctx)
	default:
		d.tryStep(ctx)
	}
}

func (d *Doctor) checkBasePython(ctx context.Context) {
	base, err := pyenv.Base(ctx)
	if err != nil {
		d.failed("python", err)
		return
	}
	d.note("python", api.FindingWarning, "the environment will be built from "+base+" on first use", "`rowseal doctor --setup` builds it now.")
}

func (d *Doctor) tryStep(ctx context.Context) {
	outcome, err := d.Sandbox.Run(ctx, sandbox.Job{Code: "result = int(pd.Series([1, 2]).sum())"})
	if err != nil {
		d.failed("python", err)
		return
	}
	env := outcome.Environment
	d.note("python", api.FindingOK, fmt.Sprintf("a test step ran on Python %s with pandas %s (environment %s)", env.Python, env.Packages["pandas"], env.ID), "")
}

func (d *Doctor) checkWorker() {
	if !duckdb.ReadsInPlace() {
		d.note("duckdb", api.FindingWarning, "without Landlock only DuckDB's own locks hold its worker, so Parquet files are copied to the cache, and no query can spill",
			"Linux 5.13 or later with Landlock adds the kernel's.")
		return
	}
	const confined = "a worker that cannot write but to its own spill folder, with %d MB, %d MB of spill and %s a query"
	d.note("duckdb", api.FindingOK, fmt.Sprintf(confined, d.MemoryMB, d.SpillMB, d.Timeout), "")
}
