package catalog

import (
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
)

// ListFiles says why each of the principal's files is no table, or not wholly one. told has the tables whose failures it gives.
func (v *View) ListFiles() (listed []api.ListedFile, told map[string]bool) {
	told = map[string]bool{}
	add := func(f api.ListedFile) {
		f.Source = v.source.NameInCalls()
		listed = append(listed, f)
	}
	for _, e := range v.access.granted {
		switch failure := v.access.outlined[e].Failure; {
		case !v.isStored(e):
		case e.Failure != nil && !passing(e.Failure) && len(e.origin.Files) == 1 && v.access.hasFile(e.origin.Files[0]):
			add(api.ListedFile{Path: e.origin.Files[0].Name, Code: failure.Code, Reason: failure.Message, Hint: failure.Hint})
			told[e.String()] = true
		case failure == nil && v.isFamily(e):
			if reason := v.restOfFamily(e); reason != "" {
				add(api.ListedFile{Path: e.origin.Family.Glob, Reason: reason, IsPartly: true})
			}
		}
	}
	for _, f := range v.Files() {
		if f.Tables() == nil {
			add(api.ListedFile{Path: f.Name, Reason: f.Reason, Hint: f.hint()})
			continue
		}
		var reasons []string
		for _, s := range f.Sheets {
			switch main := v.find(s.Tables[0]); {
			case main == nil || main.origin == nil || !slices.ContainsFunc(main.origin.Files, f.Is):
				reasons = append(reasons, "another file's table has the name "+s.Tables[0])
			case v.access.outlined[main] == nil || len(main.origin.Files) > 1 || v.access.hasWholeOf(main):
			case len(s.Tables) > 1:
				reasons = append(reasons, "it has the tables "+ingest.Some(s.Tables))
			case main.origin.LeftOut != nil:
				reasons = append(reasons, "some of it is not in the table "+main.String())
			}
		}
		if reasons != nil {
			add(api.ListedFile{Path: f.Name, Reason: ingest.Some(reasons), IsPartly: true})
		}
	}
	return listed, told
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

// hint shows the call that reads a file which is no table.
func (f *File) hint() string {
	source := f.view.source.NameInCalls()
	if code := f.Script(); code != "" {
		request := api.PythonRequest{Code: "result = " + code, Files: []string{ingest.Escape(f.Name)}, Source: source}
		return "run_python " + string(jsontext.Of(request))
	}
	if f.Use == ingest.HasLines {
		return ingest.Place{Source: source, Path: f.Name}.Show()
	}
	return ""
}
