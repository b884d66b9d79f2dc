package caller

import (
	"maps"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Sources returns those that the run has, in the order of their names, with the knowledge that has been approved for it.
func (r *Run) Sources() []*catalog.Source { return lists.Map(r.configured(), r.informed) }

func (r *Run) configured() (sources []*catalog.Source) {
	for _, name := range slices.Sorted(maps.Keys(r.Catalog.Sources)) {
		if r.Source == "" || r.Source == name {
			sources = append(sources, r.Catalog.Sources[name])
		}
	}
	return sources
}

// FindSource returns the source with a name or, for no name, the only one.
func (r *Run) FindSource(name string) (*catalog.Source, error) {
	var names []string
	sources := r.Sources()
	for _, source := range sources {
		if source.Name == name || name == "" && len(sources) == 1 {
			return source, nil
		}
		names = append(names, source.Name)
	}
	switch {
	case len(r.Catalog.Sources) == 0:
		return nil, fault.New(fault.InvalidConfig, "there is no data to query").
			WithHint("Pass --data with a file, a folder or a database's URL, or list sources in rowseal.yaml.")
	case len(sources) == 0: // the run is kept to a source that does not exist
		name, names = r.Source, slices.Sorted(maps.Keys(r.Catalog.Sources))
	case name == "":
		return nil, fault.New(fault.InvalidArgument, "there are several sources, and none was chosen").WithChoices("Set source to one of", names)
	}
	return nil, fault.New(fault.InvalidArgument, "there is no source called %.100q", name).WithChoices("The sources are", names)
}

// SourceOf finds where a stored query ran, or a file came from: at the same place, or else under the same name.
func (r *Run) SourceOf(query *evidence.Artifact) (string, error) {
	sources := r.Sources()
	i := slices.IndexFunc(sources, func(s *catalog.Source) bool { return s.ID == query.Reads[0].SourceID })
	if i < 0 {
		i = slices.IndexFunc(sources, func(s *catalog.Source) bool { return s.Name == query.Source })
	}
	if i < 0 {
		return "", fault.New(fault.InvalidConfig, "%s ran on the source %s, which is not open now", query.Ref, query.Source).
			WithHint("Pass the --data or --config that it was made with.")
	}
	return sources[i].Name, nil
}
