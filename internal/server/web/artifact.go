package web

import (
	"encoding/base64"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
)

type artifactView struct {
	*rowseal.Artifact
	Image   template.URL
	Lineage *rowseal.Lineage
	IsOwn   bool
	// End is the number of the page's last row, and HasLater says that more follow.
	End      int
	HasLater bool
	// MarkedRow, counted from the page's first, and MarkedColumn are those of the cell that a report cites.
	MarkedRow    int
	MarkedColumn string
}

const pageRows = 100

func artifact(r *http.Request) (page, error) {
	run := auth.From(r).Run()
	a, err := readPage(r, run)
	if err != nil && fault.From(err).Code == fault.Expired {
		a, err = run.ReadArtifact(r.Context(), rowseal.ReadRequest{Ref: auth.Ref(r), RecordOnly: true})
	}
	if err != nil {
		return page{}, err
	}
	if a.Kind == rowseal.KindReport && !a.Gone {
		return oneReport(r, run, a)
	}
	view := artifactView{
		Artifact: a, IsOwn: a.Principal == auth.From(r).Options.Principal, End: a.Offset + len(a.Rows),
		MarkedRow: number(r, "row") - a.Offset, MarkedColumn: r.FormValue("column"),
	}
	if len(a.Rows) == 0 { // a row that is too long to show is passed over
		view.End++
	}
	view.HasLater = a.RowCount != nil && view.End < *a.RowCount
	if strings.HasPrefix(a.MediaType, "image/") && a.Content != nil { // within img, even SVG runs nothing
		view.Image = template.URL("data:" + a.MediaType + ";base64," + base64.StdEncoding.EncodeToString(a.Content))
	}
	view.Lineage, err = run.Lineage(r.Context(), a.Ref)
	return page{name: "artifact", Title: kinds[a.Kind], Section: "runs", Data: view}, err
}

// readPage reads the rows from an offset, up to one, or around one. Long cells make a page
// shorter than was asked, so it reads on until the page has the row that must be on it.
func readPage(r *http.Request, run *rowseal.Run) (*rowseal.Artifact, error) {
	request, needed := rowseal.ReadRequest{Ref: auth.Ref(r), Offset: number(r, "offset"), Limit: pageRows}, 0
	until := number(r, "until")
	if until > 0 {
		request.Offset, needed = max(until-pageRows, 0), until-1
	} else if r.URL.Query().Has("row") {
		needed = number(r, "row")
		request.Offset = needed - needed%pageRows
	}
	for {
		if until > 0 {
			request.Limit = until - request.Offset
		}
		a, err := run.ReadArtifact(r.Context(), request)
		if err != nil {
			return nil, err
		}
		end := request.Offset + max(len(a.Rows), 1)
		if end > needed || a.RowCount == nil || end >= *a.RowCount {
			return a, nil
		}
		request.Offset = end
	}
}

func chart(r *http.Request) (page, error) {
	request := rowseal.ChartRequest{Ref: auth.Ref(r), Mark: r.FormValue("mark"), X: r.FormValue("x"), Y: r.FormValue("y"), Title: r.FormValue("title")}
	made, err := auth.From(r).Run().MakeChart(r.Context(), request)
	if err != nil {
		return page{}, err
	}
	picture := slices.IndexFunc(made.Outputs, func(output rowseal.Output) bool { return strings.HasPrefix(output.MediaType, "image/") })
	return page{next: link(made.Outputs[picture].Ref)}, nil
}

type replayView struct {
	*rowseal.Replay
	Ref string
}

func replay(r *http.Request) (page, error) {
	result, err := auth.From(r).Run().Replay(r.Context(), auth.Ref(r))
	return page{name: "replay", Title: "Replay", Data: replayView{result, auth.Ref(r)}}, err
}
