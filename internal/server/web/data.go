package web

import (
	"net/http"

	"github.com/rowseal/rowseal"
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
