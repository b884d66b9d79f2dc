package web

import (
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/gate"
)

// number reads a place in a list from a link of our own. Anything else is the start.
func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return max(n, 0)
}

func reports(r *http.Request) (page, error) {
	list, err := gate.From(r).Run().ListArtifacts(r.Context(), rowseal.ListRequest{Reports: true, Page: rowseal.Page{Before: int64(number(r, "before"))}})
	return page{name: "reports", Title: "Reports", Section: "reports", Data: list}, err
}

func oneRun(r *http.Request) (page, error) {
	list, err := gate.From(r).Run().ListArtifacts(r.Context(), rowseal.ListRequest{Run: r.PathValue("run"), Page: rowseal.Page{Before: int64(number(r, "before"))}})
	return page{name: "run", Title: "Run " + r.PathValue("run"), Section: "runs", Data: list}, err
}

func runs(r *http.Request) (page, error) {
	request := rowseal.LogRequest{Refusals: r.URL.Query().Has("refusals"), SkipReads: true, Page: rowseal.Page{Before: int64(number(r, "before"))}}
	log, err := gate.From(r).Run().ReadLog(r.Context(), request)
	if err != nil {
		return page{}, err
	}
	var all [][]rowseal.LogEntry
	for _, entry := range log.Entries {
		if i := slices.IndexFunc(all, func(run []rowseal.LogEntry) bool { return run[0].Run == entry.Run }); i >= 0 {
			all[i] = slices.Insert(all[i], 0, entry)
		} else {
			all = append(all, []rowseal.LogEntry{entry})
		}
	}
	return page{name: "runs", Title: "Runs", Section: "runs", Data: runsView{Runs: all, Next: log.Next, Refusals: request.Refusals}}, nil
}

const pageRows = 100

func artifact(r *http.Request) (page, error) {
	run, ctx, request := gate.From(r).Run(), r.Context(), rowseal.ReadRequest{Ref: gate.Ref(r), Offset: number(r, "offset"), Limit: pageRows}
	a, err := run.ReadArtifact(ctx, request)
	if err != nil && fault.From(err).Code == fault.Expired {
		request.RecordOnly = true
		a, err = run.ReadArtifact(ctx, request)
	}
	if err != nil {
		return page{}, err
	}
	data := artifactView{Artifact: a, Earlier: max(a.Offset-pageRows, 0)}
	if later := a.Offset + max(len(a.Rows), 1); a.RowCount != nil && later < *a.RowCount {
		data.Later = later
	}
	if a.Text != "" {
		body, err := run.RenderReport(ctx, a.Ref, link)
		return page{name: "answer", Title: a.Name, Section: "reports", Data: answerView{Artifact: a, Body: body}}, err
	}
	if strings.HasPrefix(a.MediaType, "image/") && a.Content != nil { // within img, even SVG runs nothing
		data.Image = template.URL("data:" + a.MediaType + ";base64," + base64.StdEncoding.EncodeToString(a.Content))
	}
	data.Lineage, err = run.Lineage(ctx, a.Ref)
	return page{name: "artifact", Title: kinds[a.Kind], Section: "runs", Data: data}, err
}

func replay(r *http.Request) (page, error) {
	result, err := gate.From(r).Run().Replay(r.Context(), gate.Ref(r))
	return page{name: "replay", Title: "Replay", Data: replayView{Ref: gate.Ref(r), Replay: result}}, err
}
