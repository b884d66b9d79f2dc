package web

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/knowledge/proposal"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/table"
)

// draft is one form, with what it starts with or what was typed into it.
type draft struct {
	Kind, Name, Reason, Source string
	// Value is a term's meaning, or a file's settings. The rest are the fields of a convention and of an example.
	Value, Table, Require, SQL, Pinned string
	// Offered is the value that an example could pin.
	Offered string
	IsOpen  bool
}

type proposeView struct {
	// From is the answer that it is about, if there is one. Verdict is right or wrong.
	From    *rowseal.Artifact
	Verdict string
	Tables  []string
	Drafts  []draft
}

// draftProposal offers the forms that fit what a person has said of an answer.
func draftProposal(r *http.Request) (page, error) {
	view := proposeView{Verdict: r.FormValue("verdict")}
	view.Drafts = []draft{{Kind: rowseal.ProposedConvention, IsOpen: true}, {Kind: rowseal.ProposedTerm}, {Kind: rowseal.ProposedExample}}
	var err error
	if ref := r.FormValue("from"); ref != "" {
		err = view.startFrom(r, ref)
	}
	if reading := r.FormValue("reading"); reading != "" {
		view.Drafts = []draft{{Kind: rowseal.ProposedTerm, Name: r.FormValue("name"), Value: reading, IsOpen: true}}
	}
	return page{name: "propose", Title: "Propose", Section: "knowledge", Data: view}, err
}

func (v *proposeView) startFrom(r *http.Request, ref string) (err error) {
	run := auth.From(r).Run()
	v.From, err = run.ReadArtifact(r.Context(), rowseal.ReadRequest{Ref: ref, RecordOnly: true})
	if err != nil {
		return err
	}
	for _, read := range v.From.Reads {
		v.Tables = lists.Without(lists.Union(v.Tables, read.Table), "")
	}
	if reading := v.From.Reading; reading != nil {
		settings := proposal.Typed(rowseal.ProposedFile, jsontext.Of(reading.AsTable))
		v.Drafts = []draft{{Kind: rowseal.ProposedFile, Name: reading.Path, Value: settings, Source: v.From.Source, IsOpen: true}}
		return nil
	}
	example, err := exampleIn(r, run, v.From)
	if err != nil {
		return err
	}
	v.Drafts[0].Table, v.Drafts[2] = cmp.Or(v.Tables...), example
	if v.Verdict != "right" {
		v.Drafts[2].Offered = ""
		return nil
	}
	example.IsOpen = true
	v.Drafts = []draft{example}
	if v.From.Kind != rowseal.KindReport || v.From.Gone {
		return nil
	}
	report, err := run.ReadReport(r.Context(), ref)
	if err != nil {
		return err
	}
	for _, reading := range report.Readings {
		v.Drafts = append(v.Drafts, draft{Kind: rowseal.ProposedTerm, Name: example.Name, Value: reading.Taken})
	}
	return nil
}

// exampleIn drafts one from the first query that an answer cites, of those that read a source.
func exampleIn(r *http.Request, run *rowseal.Run, from *rowseal.Artifact) (draft, error) {
	example := draft{Kind: rowseal.ProposedExample, Name: from.Question[strings.LastIndexByte(from.Question, '\n')+1:]}
	for _, ref := range append([]string{from.Ref}, from.Cites...) {
		a, err := run.ReadArtifact(r.Context(), rowseal.ReadRequest{Ref: ref, Limit: 1, RecordOnly: from.Gone})
		if err != nil {
			return example, err
		}
		if a.SQL == "" || a.Sealed {
			continue
		}
		example.SQL, example.Source = a.SQL, a.Source
		if len(a.Rows) == 1 && *a.RowCount == 1 && len(a.Columns) == 1 {
			example.Offered = table.Text(a.Rows[0][0])
		}
		break
	}
	return example, nil
}

// propose gives the form back, as it was typed, if the proposal is refused.
func propose(r *http.Request) (page, error) {
	d := draft{
		Kind: r.FormValue("kind"), Name: r.FormValue("name"), Reason: typed(r, "reason"), Source: r.FormValue("source"), IsOpen: true,
		Value: typed(r, "value"), Table: r.FormValue("table"), Require: strings.TrimSpace(typed(r, "require")), SQL: typed(r, "sql"),
		Pinned: r.FormValue("pinned"), Offered: r.FormValue("pinned"),
	}
	request := rowseal.ProposalRequest{Kind: d.Kind, Name: d.Name, Reason: d.Reason, Source: d.Source, From: r.FormValue("from"), Value: jsontext.Of(d.Value)}
	switch d.Kind {
	case rowseal.ProposedConvention:
		request.Name = strings.Join(strings.Fields(d.Name), "_")
		request.Value = jsontext.Of(rowseal.Convention{Table: d.Table, Require: d.Require, Avoid: r.PostForm.Has("avoid")})
	case rowseal.ProposedExample:
		request.Value = jsontext.Of(rowseal.Example{SQL: d.SQL, Value: d.Pinned})
	}
	made, err := auth.From(r).Run().Propose(r.Context(), request)
	if err == nil {
		return page{next: "/knowledge/" + made.ID}, nil
	}
	view := proposeView{Drafts: []draft{d}}
	if request.From != "" {
		view.From = &rowseal.Artifact{Record: rowseal.Record{Ref: request.From}}
	}
	return page{name: "propose", Title: "Propose", Section: "knowledge", Data: view, Error: fault.From(err)}, nil
}
