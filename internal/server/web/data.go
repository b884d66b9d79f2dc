package web

import (
	"maps"
	"net/http"
	"slices"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
)

type tablesView struct {
	*rowseal.TableList
	Search            string
	HasSeveralSources bool
	// First and Last number the page's tables, from 1.
	First, Last int
}

func tables(r *http.Request) (page, error) {
	run, request := auth.From(r).Run(), rowseal.TablesRequest{Search: r.FormValue("search"), Offset: number(r, "offset"), Limit: 25}
	list, err := run.ListTables(r.Context(), request)
	if err != nil {
		return page{}, err
	}
	view := tablesView{TableList: list, Search: request.Search, HasSeveralSources: len(run.Dialects()) > 1}
	view.First, view.Last = request.Offset+1, request.Offset+len(list.Tables)
	return page{name: "data", Title: "Data", Section: "data", Data: view}, nil
}

type sqlView struct {
	Request rowseal.SQLRequest
	Sources []string
	Verdict *rowseal.Validation
}

func sqlPage(run *rowseal.Run, view sqlView, err error) page {
	view.Sources = slices.Sorted(maps.Keys(run.Dialects()))
	return page{name: "sql", Title: "SQL", Section: "sql", Data: view, Error: fault.From(err)}
}

// editSQL starts from the SQL in the address, or from that of a stored result.
func editSQL(r *http.Request) (page, error) {
	run, view := auth.From(r).Run(), sqlView{Request: rowseal.SQLRequest{SQL: typed(r, "sql"), Source: r.FormValue("source")}}
	if from := r.FormValue("from"); from != "" {
		a, err := run.ReadArtifact(r.Context(), rowseal.ReadRequest{Ref: from, RecordOnly: true})
		if err != nil {
			return page{}, err
		}
		view.Request.SQL = a.SQL
		for name, id := range run.SourceIDs() {
			if len(a.Reads) > 0 && a.Reads[0].SourceID == id {
				view.Request.Source = name
			}
		}
	}
	return sqlPage(run, view, nil), nil
}

func runSQL(r *http.Request) (_ page, err error) {
	run, view := auth.From(r).Run(), sqlView{Request: rowseal.SQLRequest{SQL: typed(r, "sql"), Source: r.FormValue("source")}}
	if !r.PostForm.Has("run") {
		view.Verdict, err = run.RehearseSQL(r.Context(), view.Request)
		return sqlPage(run, view, err), nil
	}
	result, err := run.ExecuteSQL(r.Context(), view.Request)
	if err != nil {
		return sqlPage(run, view, err), nil
	}
	return page{next: link(result.Ref)}, nil
}
