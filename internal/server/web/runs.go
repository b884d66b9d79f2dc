package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
)

type runsView struct {
	Runs     []*runView
	Next     int64
	Refusals bool
	// Person, From and To are the filters as they were typed.
	Person, From, To string
}

// request takes the dates in UTC, as the page shows its times.
func (v runsView) request(before int) (rowseal.LogRequest, error) {
	request := rowseal.LogRequest{Refusals: v.Refusals, SkipReads: true, Principal: v.Person, Page: rowseal.Page{Before: int64(before)}}
	for _, date := range []string{v.From, v.To} {
		if _, err := time.Parse(time.DateOnly, date); err != nil && date != "" {
			return request, fault.New(fault.InvalidArgument, "%.40q is not a date", date).WithHint("Write it as 2026-03-31.")
		}
	}
	request.Since, _ = time.Parse(time.DateOnly, v.From) // none gives the zero time
	if last, err := time.Parse(time.DateOnly, v.To); err == nil {
		request.Until = last.Add(day)
	}
	return request, nil
}

// Address is that of the page with the same person and dates.
func (v runsView) Address(onlyRefusals bool) string {
	query := url.Values{"person": {v.Person}, "from": {v.From}, "to": {v.To}}
	if onlyRefusals {
		query.Set("refusals", "")
	}
	return "/runs?" + query.Encode()
}

type runView struct {
	// Entries has the oldest first.
	Entries []rowseal.LogEntry
	// Readable has the refs that the caller may open. An auditor sees calls whose results are not theirs to read.
	Readable map[string]bool
}

func runs(r *http.Request) (page, error) {
	run := auth.From(r).Run()
	view := runsView{Refusals: r.URL.Query().Has("refusals"), Person: strings.TrimSpace(r.FormValue("person")), From: r.FormValue("from"), To: r.FormValue("to")}
	request, err := view.request(number(r, "before"))
	if err != nil {
		return page{}, err
	}
	log, err := run.ReadLog(r.Context(), request)
	if err != nil {
		return page{}, err
	}
	view.Next = log.Next
	byName := map[string]*runView{}
	for _, entry := range log.Entries {
		if byName[entry.Run] == nil {
			byName[entry.Run] = &runView{}
			view.Runs = append(view.Runs, byName[entry.Run])
		}
		own := byName[entry.Run]
		own.Entries = slices.Insert(own.Entries, 0, entry)
		if own.Readable != nil || len(entry.Records) == 0 {
			continue
		}
		list, err := run.ListArtifacts(r.Context(), rowseal.ListRequest{Run: entry.Run, Page: rowseal.Page{Limit: 200}})
		if err != nil {
			return page{}, err
		}
		own.Readable = map[string]bool{}
		for _, a := range list.Artifacts {
			own.Readable[a.Ref] = true
		}
	}
	return page{name: "runs", Title: "Runs", Section: "runs", Data: view}, nil
}

func oneRun(r *http.Request) (page, error) {
	list, err := auth.From(r).Run().ListArtifacts(r.Context(),
		rowseal.ListRequest{Run: r.PathValue("run"), Page: rowseal.Page{Before: int64(number(r, "before"))}})
	return page{name: "run", Title: "What this run stored", Section: "runs", Data: list}, err
}

// sent is the heart of a call's arguments.
func sent(arguments json.RawMessage) string {
	var text string
	var fields struct{ SQL, Code, Markdown, Question, Name, Ref, Reason string }
	_, _ = json.Unmarshal(arguments, &text), json.Unmarshal(arguments, &fields) // at most one fits
	if fields.Reason != "" {
		return fields.Reason + "\n" + fields.Ref
	}
	return cmp.Or(text, fields.SQL, fields.Code, fields.Markdown, fields.Question, fields.Name, fields.Ref, string(arguments))
}
