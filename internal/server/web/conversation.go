package web

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent/script"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/server/conversation"
)

type homeView struct {
	Question, Search string
	// IsScripted says that the model only plays a script.
	IsScripted    bool
	Conversations []*conversation.Conversation
	// Older is the offset of the next page of them, or zero.
	Older   int
	Reports *rowseal.ArtifactList
	// Retracted has the latest of the caller's own.
	Retracted *rowseal.ArtifactList
}

func home(r *http.Request) (page, error) {
	store, err := conversation.Of(r.Context(), auth.From(r))
	if err != nil {
		return page{}, err
	}
	view := homeView{Question: r.FormValue("question"), Search: r.FormValue("search")}
	if scripted, isScripted := auth.From(r).Model.(*script.Model); isScripted {
		view.IsScripted, view.Question = true, cmp.Or(view.Question, scripted.Question())
	}
	view.Conversations, err = store.Find(r.Context(), view.Search, number(r, "offset"))
	if err != nil {
		return page{}, err
	}
	if len(view.Conversations) == conversation.PageSize {
		view.Older = number(r, "offset") + conversation.PageSize
	}
	view.Retracted, err = auth.From(r).Run().ListArtifacts(r.Context(), rowseal.ListRequest{OwnRetracted: true, Page: rowseal.Page{Limit: 3}})
	if err != nil {
		return page{}, err
	}
	view.Reports, err = auth.From(r).Run().ListArtifacts(r.Context(), rowseal.ListRequest{Reports: true, Page: rowseal.Page{Limit: 5}})
	return page{name: "home", Title: "Ask", Section: "ask", Data: view}, err
}

// within gives build the caller's conversation that a request names, or else the one that its question begins.
func within(build func(*http.Request, *conversation.Store, *conversation.Conversation) (page, error)) builder {
	return func(r *http.Request) (page, error) {
		store, err := conversation.Of(r.Context(), auth.From(r))
		if err != nil {
			return page{}, err
		}
		if r.FormValue("form") == "" {
			r.Form.Set("form", rand.Text())
		}
		if r.PathValue("id") == "" {
			return build(r, store, conversation.New(questionOf(r)))
		}
		c, err := store.Get(r.Context(), r.PathValue("id"))
		if err != nil {
			return page{}, err
		}
		return build(r, store, c)
	}
}

// once is the address for a form that sends a question, so that sending it twice asks it once.
func once(path string) string { return path + "?form=" + rand.Text() }

func questionOf(r *http.Request) conversation.Question {
	return conversation.Question{Text: typed(r, "question"), Form: r.FormValue("form")}
}

func ask(r *http.Request, store *conversation.Store, c *conversation.Conversation) (page, error) {
	question := questionOf(r)
	err := store.Ask(r.Context(), c, question)
	if err != nil && fault.From(err).Code == fault.Busy { // another tab has asked first
		return page{next: fmt.Sprintf("/c/%s?question=%s#q%d", c.ID, url.QueryEscape(question.Text), len(c.Exchanges)-1)}, nil
	}
	return page{next: fmt.Sprintf("/c/%s#q%d", c.ID, c.Place(question))}, err
}

func stop(r *http.Request, store *conversation.Store, c *conversation.Conversation) (page, error) {
	return page{next: fmt.Sprintf("/c/%s#q%d", c.ID, len(c.Exchanges)-1)}, store.Stop(r.Context(), c)
}

func forget(r *http.Request, store *conversation.Store, c *conversation.Conversation) (page, error) {
	return page{next: "/"}, store.Delete(r.Context(), c)
}

type conversationView struct {
	ID        string
	Exchanges []exchangeView
	Running   bool
	// Draft is the question that the form starts with. While another is Running, it waits.
	Draft string
	// Again is where a browser without the script looks for progress. It would not fetch the page's own address anew.
	Again string
}

type exchangeView struct {
	conversation.Exchange
	Seconds int
	// Answer is the report, unless the caller may no longer read it, and Withheld then says why.
	Answer   template.HTML
	Withheld *fault.Error
	// AskedBack is the model's question, in the place of an answer.
	AskedBack string
	// ChosenReading is the one of FirstQuestion that this question has asked for, if it has.
	ChosenReading, FirstQuestion string
}

func showConversation(r *http.Request, _ *conversation.Store, c *conversation.Conversation) (page, error) {
	run, view := auth.From(r).Run(), conversationView{ID: c.ID, Running: c.Last().Running(), Draft: r.FormValue("question")}
	for i, e := range c.Exchanges {
		shown := exchangeView{Exchange: e, Seconds: int(cmp.Or(e.Ended, time.Now()).Sub(e.Asked).Seconds())}
		if e.Report != "" && !r.URL.Query().Has("progress") { // the script asks only for the steps
			answer, err := run.RenderReport(r.Context(), e.Report, rendering(r, fmt.Sprint("q", i), once("/c/"+c.ID)))
			shown.Answer, shown.Withheld = answer, fault.From(err)
		}
		if i > 0 {
			shown.ChosenReading, shown.FirstQuestion = cite.ChosenReading(e.Question), c.Exchanges[i-1].Question
		}
		shown.AskedBack = e.QuestionBack(run.Fingerprint())
		// The steps may quote values. They go as far as the answer does or, with none, as far as the grant.
		if shown.Withheld != nil || e.Report == "" && !e.Running() && !e.WasUnder(run.Fingerprint()) {
			shown.Steps, shown.Doings = nil, nil
		}
		view.Exchanges = append(view.Exchanges, shown)
	}
	view.Again = fmt.Sprintf("/c/%s?at=%d&question=%s#q%d", c.ID, time.Now().Unix(), url.QueryEscape(view.Draft), len(c.Exchanges)-1)
	if c.Last().Error != nil {
		view.Draft = cmp.Or(view.Draft, c.Last().Question)
	}
	return page{name: "conversation", Title: c.Exchanges[0].Question, Section: "ask", Data: view}, nil
}
