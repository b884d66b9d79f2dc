package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
)

// request is one to a route about evidence, whose parameters have been checked.
type request struct {
	*http.Request
	run *rowseal.Run
}

func (r request) number(name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name)) // one that is left out is zero
	return n
}

func (r request) page() rowseal.Page {
	return rowseal.Page{Before: int64(r.number("before")), Limit: r.number("limit")}
}

var counts = []string{"before", "limit", "offset"}

func checkParameters(r *http.Request, known []string) error {
	for name, values := range r.URL.Query() {
		_, notCount := strconv.ParseUint(values[0], 10, 63)
		switch {
		case !slices.Contains(known, name) || len(values) > 1:
			return fault.New(fault.InvalidArgument, "the parameter %.50q is repeated, or is not one of %v", name, known)
		case slices.Contains(counts, name) && notCount != nil:
			return fault.New(fault.InvalidArgument, "%s must be a whole number, from 0", name)
		case name == "refusals" && values[0] != "true" && values[0] != "false":
			return fault.New(fault.InvalidArgument, "%s must be true or false", name)
		}
	}
	return nil
}

func define[Result any](method, path, id, about string, work func(request) (*Result, error), parameters ...string) route {
	serve := func(w http.ResponseWriter, r *http.Request) {
		var result *Result
		err := checkParameters(r, parameters)
		if err == nil {
			result, err = work(request{r, auth.From(r).Run()})
		}
		Answer(w, result, err)
	}
	return route{method: method, path: path, id: id, about: about, parameters: parameters, result: reflect.TypeFor[Result](), serve: serve}
}

func onRef[Result any](method func(*rowseal.Run, context.Context, string) (*Result, error)) func(request) (*Result, error) {
	return func(r request) (*Result, error) { return method(r.run, r.Context(), auth.Ref(r.Request)) }
}

func evidenceRoutes() []route {
	const get, post, artifact, report = http.MethodGet, http.MethodPost, "/v1/artifacts/{run}/{name}", "/v1/reports/{run}/{name}"
	retract := define(post, artifact+"/retract", "retract_artifact",
		"Mark an artifact of yours as wrong, with all that came from it.", func(r request) (*rowseal.ArtifactList, error) {
			reason, err := textOf(r.Request, "reason")
			if err != nil {
				return nil, err
			}
			return r.run.Retract(r.Context(), auth.Ref(r.Request), reason)
		})
	retract.body = oneText("reason")
	edition := define(post, report+"/edition", "publish_edition", "Publish a report for another date, as in 2026-10-05.", func(r request) (*rowseal.Report, error) {
		date, err := textOf(r.Request, "as_of")
		if err != nil {
			return nil, err
		}
		return r.run.PublishEdition(r.Context(), auth.Ref(r.Request), date)
	})
	edition.body = oneText("as_of")
	return []route{
		define(get, "/v1/artifacts", "list_artifacts", "List what you may read, latest first.", func(r request) (*rowseal.ArtifactList, error) {
			return r.run.ListArtifacts(r.Context(), rowseal.ListRequest{Run: r.URL.Query().Get("run"), Page: r.page()})
		}, "run", "before", "limit"),
		define(get, artifact, "get_artifact", "Read artifact://{run}/{name}, with a page of its rows.", func(r request) (*rowseal.Artifact, error) {
			return r.run.ReadArtifact(r.Context(), rowseal.ReadRequest{Ref: auth.Ref(r.Request), Offset: r.number("offset"), Limit: r.number("limit")})
		}, "offset", "limit"),
		{method: get, path: artifact + "/content", id: "export_artifact", parameters: []string{"format"},
			about: "Download it whole. format is a file's extension, such as parquet, csv, xlsx, png or html.",
			serve: func(w http.ResponseWriter, r *http.Request) {
				if err := auth.Download(w, r, auth.ForProgram); err != nil {
					Answer(w, nil, err)
				}
			}},
		define(get, artifact+"/lineage", "read_lineage", "Show what it was made from, and what it went into.", onRef((*rowseal.Run).Lineage)),
		define(post, artifact+"/replay", "replay_artifact", "Make it again, and compare.", onRef((*rowseal.Run).Replay)),
		retract,
		define(get, "/v1/reports", "list_reports", "List the reports that you may read, latest first.", func(r request) (*rowseal.ArtifactList, error) {
			return r.run.ListArtifacts(r.Context(), rowseal.ListRequest{Reports: true, Page: r.page()})
		}, "before", "limit"),
		define(get, report, "read_report", "Read a report.", onRef((*rowseal.Run).ReadReport)),
		define(post, report+"/refresh", "refresh_report", "Publish a new version of a report of yours, on today's data.", onRef((*rowseal.Run).RefreshReport)),
		edition,
		define(post, report+"/retire", "retire_report", "Let the evidence of a report of yours expire.", onRef((*rowseal.Run).RetireReport)),
		define(get, "/v1/log", "read_log", "Read your own calls in the audit log or, as an auditor, everyone's.", func(r request) (*rowseal.AuditLog, error) {
			return r.run.ReadLog(r.Context(), rowseal.LogRequest{Refusals: r.URL.Query().Get("refusals") == "true", Page: r.page()})
		}, "refusals", "before", "limit"),
	}
}
