package web

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/gate"
)

func home(r *http.Request) (page, error) {
	list, err := gate.From(r).Run().ListArtifacts(r.Context(), rowseal.ListRequest{Reports: true, Page: rowseal.Page{Limit: 5}})
	return page{name: "home", Title: "Ask", Section: "ask", Data: list}, err
}

// ask sends its page a step at a time, and ends by sending the browser on to the answer.
func ask(w http.ResponseWriter, r *http.Request) {
	question := r.PostFormValue("question")
	p := page{Title: question, Section: "ask", Caller: gate.From(r), Data: question}
	send := func(name string, data any) {
		_ = templates().ExecuteTemplate(w, name, data) // if the client has gone, the context ends
		_ = http.NewResponseController(w).Flush()
	}
	gate.WriteHeader(w, html, nil)
	send("top", p)
	send("asking", p)
	answer, err := p.Caller.Ask(r.Context(), question, func(doing string) { send("doing", doing) })
	p.Data, p.Error = askedView{Question: question, Answer: answer}, fault.From(err)
	send("asked", p)
	send("bottom", p)
}

func trySQL(r *http.Request) (page, error) {
	run := gate.From(r).Run()
	request := rowseal.SQLRequest{SQL: strings.ReplaceAll(r.PostFormValue("sql"), "\r\n", "\n"), Source: r.PostFormValue("source")}
	data := sqlView{Request: request, Sources: slices.Sorted(maps.Keys(run.Dialects()))}
	var err error
	if r.PostForm.Has("run") {
		data.Result, err = run.ExecuteSQL(r.Context(), request)
	} else if r.Method == http.MethodPost {
		data.Verdict, err = run.ValidateSQL(r.Context(), request)
	}
	data.Tables, _ = run.ListTables(r.Context(), rowseal.TablesRequest{Limit: 50}) // a query says what is wrong with a source
	return page{name: "sql", Title: "Try SQL", Section: "sql", Data: data, Error: fault.From(err)}, nil
}
