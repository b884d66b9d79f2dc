package caller

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// FileSource returns the source of a call's files: the one with a name if that has files, or else the only one that has.
func (r *Run) FileSource(name string) (*catalog.Source, error) {
	if name != "" {
		if source, err := r.FindSource(name); err != nil || source.HasFiles() {
			return source, err
		}
	}
	switch sources := lists.Filter(r.Sources(), (*catalog.Source).HasFiles); len(sources) {
	case 0:
		return nil, fault.New(fault.InvalidArgument, "no source has files").WithHint("Query the tables that list_tables gives.")
	case 1:
		return sources[0], nil
	default:
		names := lists.Map(sources, func(s *catalog.Source) string { return s.Name })
		return nil, fault.New(fault.InvalidArgument, "several sources have files, and none of them was chosen").WithChoices("Set source to one of", names)
	}
}

type fileLookup struct {
	source          *catalog.Source
	principal, name string
}

// coversFile reports whether the caller may read a file, or the one sheet of it, that an artifact was made from.
// It looks up all of the artifact's files at once.
func (c *Call) coversFile(ctx context.Context, source *catalog.Source, a *evidence.Artifact, read evidence.Read, patience time.Duration) (bool, error) {
	key := func(name string) fileLookup { return fileLookup{source, c.Grantee(), name} }
	if _, known := c.files[key(read.File)]; !known && source.HasFiles() {
		names := lists.Map(slices.Concat(a.Reads, a.Consulted), func(read evidence.Read) string { return read.File })
		ctx, done := c.waitFor(ctx, patience)
		defer done()
		files, err := c.Catalog.FilesNamed(ctx, source, c.Grantee(), names)
		if err != nil {
			return false, err
		}
		for _, name := range names {
			c.files[key(name)] = nil
		}
		for _, f := range files {
			c.files[key(f.Name)] = f
		}
	}
	f := c.files[key(read.File)]
	return f != nil && (f.IsWhole && read.Sheet == "" || slices.Contains(f.SheetNames(), read.Sheet)), nil
}
