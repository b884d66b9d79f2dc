// Package conversation keeps conversations in the store, and works on their questions apart from any request. Start with [Of].
package conversation

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/server/auth"
)

// Conversation is a question and its follow-ups. Its JSON is the stored form.
type Conversation struct {
	ID        string     `json:"id"`
	Exchanges []Exchange `json:"exchanges"`

	// stored is the form in which it was last read or written.
	stored string
}

// Exchange is one question, and what has come of it. It holds no result, though its code and its answer may quote a value.
type Exchange struct {
	Question string    `json:"question"`
	Asked    time.Time `json:"asked"`
	// Submission is the ID of the [Question] that it came from.
	Submission string `json:"submission,omitempty"`
	// Alive is when a server last said that it is working on it. Ended is zero until it is not.
	Alive time.Time `json:"alive"`
	Ended time.Time `json:"ended,omitzero"`
	// Blind says that the model was shown no values.
	Blind bool `json:"blind,omitempty"`
	// Grant is the fingerprint of the asker's grant.
	Grant string `json:"grant,omitempty"`
	// Doings are the steps so far, in plain words. Steps is set at the end.
	Doings []string     `json:"doings,omitempty"`
	Steps  []agent.Step `json:"steps,omitempty"`
	// Report is the answer's ref, and Written its Markdown as the model wrote it.
	Report  string `json:"report,omitempty"`
	Written string `json:"written,omitempty"`
	Cites   int    `json:"cites,omitempty"`
	// AsksBack says that Written is a question to the asker. There is no Report then.
	AsksBack bool         `json:"asks_back,omitempty"`
	Error    *fault.Error `json:"error,omitempty"`
}

// Running reports whether a server is working on it.
func (e Exchange) Running() bool { return e.Ended.IsZero() }

// WasUnder reports whether it was worked on under the grant with a fingerprint.
func (e Exchange) WasUnder(grant string) bool { return grant != "" && grant == e.Grant }

// shownFor is how long a question back is shown under a grant that can narrow by itself.
const shownFor = 10 * time.Minute

// QuestionBack returns the model's question, if it has asked one and that may still be shown. It may quote a value, and no report guards it.
func (e Exchange) QuestionBack(grant string) string {
	if e.AsksBack && (e.WasUnder(grant) || grant+e.Grant == "" && time.Since(e.Ended) < shownFor) {
		return e.Written
	}
	return ""
}

// CitesResults reports whether the answer rests on any.
func (e Exchange) CitesResults() bool { return e.Cites > 0 }

// Last is the latest exchange.
func (c *Conversation) Last() *Exchange { return &c.Exchanges[len(c.Exchanges)-1] }

const (
	// keptFor is how long a conversation stays after its last question.
	keptFor = 365 * 24 * time.Hour
	// lostAfter is the silence after which a question's server is taken to have died.
	lostAfter = 20 * time.Second
	// PageSize is how many conversations a list has.
	PageSize = 30
)

// Store has the conversations of one principal.
type Store struct {
	caller *auth.Caller
	store  *evidence.Store
}

// Of returns a caller's own.
func Of(ctx context.Context, caller *auth.Caller) (*Store, error) {
	store, err := caller.Generation.Store.Value.Get(ctx)
	return &Store{caller, store}, err
}

// group and key have the principal's name, so that nobody else's lookup can find a conversation.
func (d *Store) group() string        { return "conversations of " + d.caller.Options.Principal }
func (d *Store) key(id string) string { return auth.Hash(d.group()) + " " + id }

func (d *Store) state(c *Conversation) evidence.State {
	value, _ := json.Marshal(c) // plain values cannot fail
	p := evidence.State{Key: d.key(c.ID), Group: d.group(), Value: string(value), Expires: c.Last().Asked.Add(keptFor)}
	for _, e := range c.Exchanges {
		p.Words += e.Question + "\n"
	}
	return p
}

func decode(stored string) (*Conversation, error) {
	c := &Conversation{stored: stored}
	if json.Unmarshal([]byte(stored), c) != nil || len(c.Exchanges) == 0 {
		return nil, fault.New(fault.NotFound, "you have no conversation at this address")
	}
	if last := c.Last(); last.Running() && time.Since(last.Alive) > lostAfter {
		last.Ended, last.Error = last.Alive, interrupted()
	}
	return c, nil
}

// Interrupted is the cause of a question's end when it was not its asker who stopped it.
const Interrupted = "interrupted"

func interrupted() *fault.Error {
	return fault.New(fault.Cancelled, "the server was restarted, or your access changed, while it worked on the question").WithCause(Interrupted)
}

// Get returns one by its ID.
func (d *Store) Get(ctx context.Context, id string) (*Conversation, error) {
	stored, err := d.store.State(ctx, d.key(strings.ToValidUTF8(strings.ReplaceAll(id, "\x00", ""), "")))
	if err != nil {
		return nil, err
	}
	return decode(stored)
}

// Find lists those that have all the words of a search, the latest first.
func (d *Store) Find(ctx context.Context, search string, offset int) (found []*Conversation, _ error) {
	const mostWords = 16
	words := strings.Fields(strings.ToValidUTF8(strings.ReplaceAll(search, "\x00", " "), " "))
	all, err := d.store.ListStates(ctx, d.group(), words[:min(len(words), mostWords)], offset, PageSize)
	for _, stored := range all {
		if c, err := decode(stored); err == nil {
			found = append(found, c)
		}
	}
	return found, err
}

// Delete removes one. Its reports stay.
func (d *Store) Delete(ctx context.Context, c *Conversation) error {
	return d.store.DeleteState(ctx, d.key(c.ID))
}

// Question is one as a form has sent it.
type Question struct {
	Text string
	// Form is random, and new each time that a form is shown. A double click sends it twice.
	Form string
}

func (q Question) id() string { return auth.Hash(q.Form + " " + q.Text)[:16] }

// New returns the empty conversation that a question begins. It is stored when that is asked.
func New(q Question) *Conversation { return &Conversation{ID: q.id()} }

// Place is the number of the exchange that a question became, from 0, or -1.
func (c *Conversation) Place(q Question) int {
	return slices.IndexFunc(c.Exchanges, func(e Exchange) bool { return e.Submission == q.id() })
}
