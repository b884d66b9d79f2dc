package web

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
)

type sqlView struct {
	Request rowseal.SQLRequest
	Sources []string
	// Tables is nil if they could not be listed in time.
	Tables  *rowseal.TableList
	Verdict *rowseal.Validation
	// Warnings are those of the result whose query is being edited.
	Warnings []fault.Warning
}

// The list of tables beside the editor is a help, which the page does not wait long for.
const tablesBeside, tablesTime = 200, 3 * time.Second

func sqlPage(r *http.Request, view sqlView, err error) page {
	ctx, cancel := context.WithTimeout(r.Context(), tablesTime)
	defer cancel()
	run := auth.From(r).Run()
	view.Sources = slices.Sorted(maps.Keys(run.Dialects()))
	view.Tables, _ = run.ListTables(ctx, rowseal.TablesRequest{Limit: 1, Outline: tablesBeside})
	if view.Tables != nil && len(view.Tables.Tables) > 0 {
		view.Request.Source = cmp.Or(view.Request.Source, view.Tables.Tables[0].Source)
	}
	return page{name: "sql", Title: "SQL", Section: "sql", IsWide: true, Data: view, Error: fault.From(err)}
}

// editSQL starts from the SQL in the address, or from that of a stored result.
func editSQL(r *http.Request) (page, error) {
	run, view := auth.From(r).Run(), sqlView{Request: rowseal.SQLRequest{SQL: typed(r, "sql"), Source: r.FormValue("source")}}
	if from := r.FormValue("from"); from != "" {
		a, err := run.ReadArtifact(r.Context(), rowseal.ReadRequest{Ref: from, RecordOnly: true})
		if err != nil {
			return page{}, err
		}
		view.Request.SQL, view.Warnings = a.SQL, a.Warnings
		for name, id := range run.SourceIDs() {
			if len(a.Reads) > 0 && a.Reads[0].SourceID == id {
				view.Request.Source = name
			}
		}
	}
	return sqlPage(r, view, nil), nil
}

func runSQL(r *http.Request) (_ page, err error) {
	run, view := auth.From(r).Run(), sqlView{Request: rowseal.SQLRequest{SQL: typed(r, "sql"), Source: r.FormValue("source")}}
	if !r.PostForm.Has("run") {
		view.Verdict, err = run.RehearseSQL(r.Context(), view.Request)
		return sqlPage(r, view, err), nil
	}
	result, err := run.ExecuteSQL(r.Context(), view.Request)
	if err != nil {
		return sqlPage(r, view, err), nil
	}
	return page{next: link(result.Ref)}, nil
}
