package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/knowledge/proposal"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/server/auth"
)

type knowledgeView struct {
	Waiting, InForce, Ended []rowseal.Proposal
	// Misfits is for a curator.
	Misfits *rowseal.Misfits
}

func knowledge(r *http.Request) (page, error) {
	run, view := auth.From(r).Run(), knowledgeView{}
	list, err := run.ListProposals(r.Context())
	if err != nil {
		return page{}, err
	}
	for _, p := range list.Proposals {
		switch p.Status {
		case rowseal.ProposalPending:
			view.Waiting = append(view.Waiting, p)
		case rowseal.ProposalApproved:
			view.InForce = append(view.InForce, p)
		default:
			view.Ended = append(view.Ended, p)
		}
	}
	if run.IsCurator() {
		view.Misfits, err = run.Misfits(r.Context())
	}
	return page{name: "knowledge", Title: "Knowledge", Section: "knowledge", Data: view}, err
}

type proposalView struct {
	*rowseal.Proposal
	IsCurator bool
	// Edited is the value in the curator's form.
	Edited string
}

func oneProposal(r *http.Request) (page, error) {
	run := auth.From(r).Run()
	p, err := run.ReadProposal(r.Context(), r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	view := proposalView{Proposal: p, IsCurator: run.IsCurator(), Edited: cmp.Or(typed(r, "value"), proposal.Typed(p.Kind, p.Value))}
	return page{name: "proposal", Title: proposalWords[p.Kind], Section: "knowledge", Data: view}, nil
}

func decide(r *http.Request) (page, error) {
	d := rowseal.Decision{Proposal: r.PathValue("id"), Status: r.FormValue("status"), Reason: typed(r, "reason"), Value: valueIn(r)}
	d.Roles, d.ForAll = r.PostForm["role"], r.PostForm.Has("all")
	if _, err := auth.From(r).Run().Decide(r.Context(), d); err != nil {
		return page{}, err
	}
	if search := r.FormValue("search"); search != "" {
		return page{next: "/affected/" + url.PathEscape(search)}, nil
	}
	return page{next: "/knowledge/" + url.PathEscape(d.Proposal)}, nil
}

// valueIn returns the one that a curator has typed, or nil.
func valueIn(r *http.Request) json.RawMessage {
	if r.FormValue("value") == "" {
		return nil
	}
	return jsontext.Of(typed(r, "value"))
}
