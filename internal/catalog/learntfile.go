package catalog

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// readWith gives a variant the settings of some files, and a connection that reads by them. A later one of a file wins.
func (s *Source) readWith(files []LearntFile) {
	configured := s.catalog.Sources[s.Name]
	s.spec.Files, s.learntFiles = over(s.spec.Files, nil), slices.Concat(s.learntFiles, files)
	for _, f := range files {
		format := ingest.Format(f.Settings.FileFormat)
		format.Range = f.Settings.Range
		s.spec.Files[f.Key] = format
	}
	how := configured.connection.opening
	how.Spec = s.spec
	connect := sync.OnceValue(func() *connection { return newConnection(how, s.options.Progress, s.options.AsWorkbook) })
	shared, _ := s.catalog.rereadings.LoadOrStore(s.Name+string(jsontext.Of(s.spec.Files)), connect)
	s.connection = shared.(func() *connection)()
}

// HasSettings reports whether the configuration says how to read a file.
func (s *Source) HasSettings(f LearntFile) bool {
	return slices.ContainsFunc(sorted(s.spec.Files), func(key string) bool {
		return key == f.Path || key == path.Base(f.Path) || slices.Contains(f.Tables, key)
	})
}

// IsUnderRule reports whether a role's rule, or a dataset, rests on one of some tables. Other settings could then move a value out from under it.
func (s *Source) IsUnderRule(tables []string) bool {
	roles := slices.Collect(maps.Values(s.options.Roles))
	var ruled []string
	for name, d := range s.datasets() {
		if d.SQL+d.Table != "" {
			ruled = append(ruled, s.bareName(name))
		}
	}
	for _, role := range roles {
		ruled = append(ruled, s.restrictedBy(role)...)
	}
	ruled = s.withNamesBehind(ruled, roles)
	return slices.ContainsFunc(tables, func(table string) bool { return slices.Contains(ruled, s.bareName(table)) })
}

// MayReread reports whether a principal's role has a file whole. Other settings can show lines that are in none of its tables.
func (s *Source) MayReread(principal, file string) bool {
	return lists.Every(s.catalog.rolesOf(principal), func(role api.Role) bool { return s.grantsFile(role, &ingest.File{Name: file, Use: ingest.HasLines}) })
}

// LearntFiles returns those whose settings a table is read by.
func (s *Source) LearntFiles(table string) []LearntFile {
	return lists.Filter(s.learntFiles, func(f LearntFile) bool { return slices.Contains(f.Tables, table) })
}

// TablesOf returns the table of one of a file's sheets, and then any others that were found there.
// It refuses a file that a role is kept from, and a member of a family, which settings of its own would part from that.
func (s *Source) TablesOf(ctx context.Context, f *File, sheet ingest.Sheet) ([]string, error) {
	if sheet.Tables == nil {
		return nil, fault.New(fault.InvalidArgument, "%s is no table of the source, and settings cannot make it one", f.Name).
			WithHint("Go on reading it with read_file, or ask the operator to add its extension.")
	}
	whole, err := s.catalog.View(ctx, s.catalog.Sources[s.Name], "")
	if err != nil {
		return nil, err
	}
	const toOperator = "Give the operator the settings, for the configuration."
	tables, isCopy := slices.Clone(sheet.Tables), false
	for _, e := range whole.outline {
		if e.origin == nil || !slices.ContainsFunc(e.origin.Files, func(own *ingest.File) bool { return own.Name == f.Name }) {
			continue
		}
		if whole.isFamily(e) {
			return nil, fault.New(fault.InvalidArgument, "%s is read together with other files, so only the operator may say how", f.Name).WithHint(toOperator)
		}
		if e.origin.Place.Sheet == sheet.Name || slices.Contains(tables, e.String()) {
			tables = lists.Union(tables, e.String())
			isCopy = isCopy || slices.ContainsFunc(sorted(s.options.Roles), func(role string) bool { return whole.accessOf(role).fileGrant.bypasses(e) })
		}
	}
	if isCopy || s.IsUnderRule(tables) {
		return nil, fault.New(fault.Forbidden, "a rule or a dataset rests on %s, so only the operator may say how it is read", f.Name).WithHint(toOperator)
	}
	return tables, nil
}

// OverLearnt lays settings over those that a table has learnt, just as a reading of the file does.
func (s *Source) OverLearnt(table string, settings api.TableSettings) api.TableSettings {
	learnt := s.LearntFiles(table)
	if learnt == nil {
		return settings
	}
	base := ingest.Format(learnt[len(learnt)-1].Settings.FileFormat)
	if settings.Range != "" || settings.HeaderRow != nil {
		base.HeaderRow, base.SkipFooter, base.Types = nil, nil, nil
	}
	settings.FileFormat = api.FileFormat(ingest.Overlay(ingest.Format(settings.FileFormat), base))
	return settings
}
