package catalog

import (
	"fmt"
	"path"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// ListFiles says why each of the principal's files is no table, or not wholly one. told has the tables whose failures it gives.
func (v *View) ListFiles() (listed []api.ListedFile, told map[string]bool) {
	told = map[string]bool{}
	for _, e := range v.access.granted {
		switch failure := v.access.outlined[e].Failure; {
		case !v.isStored(e):
		case e.Failure != nil && !passing(e.Failure) && len(e.origin.Files) == 1 && v.access.hasFile(e.origin.Files[0]):
			listed = append(listed, api.ListedFile{Path: e.origin.Files[0].Name, Code: failure.Code, Reason: failure.Message, Hint: failure.Hint})
			told[e.String()] = true
		case failure == nil && v.isFamily(e):
			listed = append(listed, api.ListedFile{Path: e.origin.Family.Glob, Reason: v.restOfFamily(e), IsPartly: true})
		}
	}
	var documents []*File
	for _, f := range v.Files() {
		if f.Tables() == nil {
			documents = append(documents, f)
		} else {
			listed = append(listed, api.ListedFile{Path: f.Name, Reason: v.restOf(f), IsPartly: true})
		}
	}
	listed = lists.Filter(append(listed, listDocuments(documents)...), func(f api.ListedFile) bool { return f.Reason != "" })
	for i := range listed {
		listed[i].Source = v.source.NameInCalls()
	}
	return listed, told
}

// restOf says what a file has beside one table for each sheet, or nothing.
func (v *View) restOf(f *File) string {
	var reasons []string
	for _, s := range f.Sheets {
		lost := lists.Filter(s.Tables, func(name string) bool {
			e := v.find(name)
			return e == nil || e.origin == nil || !slices.ContainsFunc(e.origin.Files, f.Is)
		})
		switch main := v.find(s.Tables[0]); {
		case lost != nil:
			reasons = append(reasons, "one of its tables would be "+lost[0]+", which is another file's; read it with read_file")
		case v.access.outlined[main] == nil || len(main.origin.Files) > 1 || v.access.hasWholeOf(main):
		case len(s.Tables) > 1:
			reasons = append(reasons, "it has the tables "+ingest.Some(s.Tables))
		case main.origin.LeftOut != nil:
			reasons = append(reasons, "some of it is not in the table "+main.String())
		}
	}
	return ingest.Some(reasons)
}

func (v *View) restOfFamily(e *entry) string {
	if strays := v.access.straysOf(e.origin); strays != nil {
		return fmt.Sprintf("the table %s lacks %s", e, ingest.Some(strays))
	}
	if e.origin.LeftOut != nil && v.access.mayReadFilesOf(e) {
		return "some of each file is not in the table " + e.String()
	}
	return ""
}

// listDocuments has one entry for many namesakes.
func listDocuments(files []*File) (listed []api.ListedFile) {
	patterns, names := ingest.Patterns(lists.Map(files, func(f *File) *ingest.File { return f.File })), map[string][]string{}
	for _, f := range files {
		names[patterns[f.File]+f.Reason] = append(names[patterns[f.File]+f.Reason], path.Base(f.Name))
	}
	for _, f := range files {
		pattern, alike := patterns[f.File], names[patterns[f.File]+f.Reason]
		switch {
		case pattern == "":
			listed = append(listed, api.ListedFile{Path: f.Name, Reason: f.Reason, Hint: f.hint()})
		case alike[0] == path.Base(f.Name):
			reason := fmt.Sprintf("%d files (%s), each %s", len(alike), ingest.Some(alike), f.Reason)
			listed = append(listed, api.ListedFile{Path: pattern, Reason: reason, Hint: f.hint(), Names: alike})
		}
	}
	return listed
}

// hint shows the call that reads a file which is no table.
func (f *File) hint() string {
	source := f.view.source.NameInCalls()
	if code := f.Script(); code != "" {
		request := api.PythonRequest{Code: "result = " + code, Files: []string{f.Name}, Source: source}
		return "run_python " + string(jsontext.Of(request))
	}
	if f.Use == ingest.HasLines {
		return ingest.Place{Source: source, Path: f.Name}.Show()
	}
	return ""
}
