package rowseal

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
)

// Run is one command, connection or question. The refs of its artifacts share its name.
// It is safe for concurrent use, and needs no closing.
type Run struct {
	service *Service
	options RunOptions
	name    string
	// caller is who the log names. It differs from the principal only after [Run.onBehalfOf].
	caller string
	made   *counts
}

// counts number the refs of a run.
type counts struct{ queries, steps, reports atomic.Int64 }

// RunOptions says who a run is for. The zero value is the operator, who may read the whole store.
type RunOptions struct {
	// Principal names one of [Config.Principals]. The caller has established that it is them.
	Principal string
	// Source, if it is set, is the only source that the run sees.
	Source string
	// OwnSourcesOnly keeps the operator's run to artifacts that were made from tables which it may
	// query itself, as a principal's always is. Set it for a model: a store may hold other data's results.
	OwnSourcesOnly bool
	// MaxWait, if it is set, is how long a query or a script waits for its turn before it gets the code busy.
	MaxWait time.Duration
}

// NewRun begins a run.
func (s *Service) NewRun(options RunOptions) *Run {
	return &Run{service: s, options: options, name: evidence.NewRun(), caller: options.Principal, made: &counts{}}
}

// onBehalfOf puts the operator's run under a principal's grant. A principal's run keeps its own.
func (r *Run) onBehalfOf(principal string) *Run {
	same := *r
	same.options.Principal = cmp.Or(r.options.Principal, principal)
	return &same
}

// Dialects gives the dialect of each of the run's sources, by name. It opens none of them.
func (r *Run) Dialects() map[string]string {
	dialects := map[string]string{}
	for name, source := range r.service.catalog.Sources {
		if r.options.Source == "" || r.options.Source == name {
			dialects[name] = source.Dialect
		}
	}
	return dialects
}

func (r *Run) sourceNames() []string { return slices.Sorted(maps.Keys(r.Dialects())) }

func (r *Run) sourceIDs() (ids []string) {
	for _, name := range r.sourceNames() {
		ids = append(ids, r.service.catalog.Sources[name].ID)
	}
	return ids
}

// source finds the named source, or the only one.
func (r *Run) source(name string) (*catalog.Source, error) {
	names := r.sourceNames()
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	switch {
	case slices.Contains(names, name):
		return r.service.catalog.Sources[name], nil
	case len(r.service.catalog.Sources) == 0:
		return nil, fault.New(fault.InvalidConfig, "there is no data to query").
			WithHint("Pass --data with a file, a folder or a database's URL, or list sources in rowseal.yaml.")
	case len(names) == 0:
		name, names = r.options.Source, slices.Sorted(maps.Keys(r.service.catalog.Sources))
	case name == "":
		return nil, fault.New(fault.InvalidArgument, "there are several sources, and none was chosen").
			WithHint("Set source to one of: %s.", strings.Join(names, ", "))
	}
	return nil, fault.New(fault.InvalidArgument, "there is no source called %.100q", name).WithHint("The sources are: %s.", strings.Join(names, ", "))
}
