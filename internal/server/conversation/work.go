package conversation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

const (
	mostExchanges   = 100
	longestQuestion = 16 << 10
)

// Ask adds a question, unless it has been taken already, and returns once it is stored. The work goes on without the request.
func (d *Store) Ask(ctx context.Context, c *Conversation, q Question) error {
	busy := fault.New(fault.Busy, "the question before is still being worked on").WithHint("Wait for it, or stop it.")
	switch {
	case c.Place(q) >= 0:
		return nil
	case strings.TrimSpace(q.Text) == "" || len(q.Text) > longestQuestion:
		return fault.New(fault.InvalidArgument, "a question must have words, and at most %d bytes", longestQuestion)
	case len(c.Exchanges) >= mostExchanges:
		return fault.New(fault.InputTooLarge, "a conversation may have %d questions", mostExchanges).WithHint("Begin a new one.")
	case len(c.Exchanges) > 0 && c.Last().Running():
		return busy
	}
	// At a second click, a browser hangs up on the first. A question that was stored must still be worked on.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lostAfter/2)
	defer cancel()
	earlier := lists.Map(c.Exchanges, func(e Exchange) agent.Exchange { return d.retold(ctx, e) })
	c.Exchanges = append(c.Exchanges, Exchange{
		Question: strings.ToValidUTF8(q.Text, "\uFFFD"), Submission: q.id(), Asked: time.Now().UTC(), Alive: time.Now().UTC(),
		Blind: d.hidesValues(), Grant: d.caller.Run().Fingerprint(),
	})
	isSaved, err := d.save(ctx, c)
	if err != nil {
		return err
	}
	if isSaved {
		own := &Conversation{ID: c.ID, Exchanges: slices.Clone(c.Exchanges), stored: c.stored}
		d.caller.Detach(func(ctx context.Context) { (&work{Store: d, Conversation: own}).do(ctx, earlier) })
		return nil
	}
	latest, err := d.Get(ctx, c.ID)
	if err != nil {
		return err
	}
	*c = *latest
	if c.Place(q) < 0 {
		return busy
	}
	return nil
}

func (d *Store) hidesValues() bool { return d.caller.Generation.Config().Ask.HideValues }

// retold is what a model may now be told of an exchange. Its answer and its code may quote values, so
// they go only as far as its report does, and never to a model that is to see none.
func (d *Store) retold(ctx context.Context, e Exchange) agent.Exchange {
	if asked := e.QuestionBack(d.caller.Run().Fingerprint()); asked != "" && (e.Blind || !d.hidesValues()) {
		return agent.Exchange{Question: e.Question, Written: asked, Steps: e.Steps}
	}
	if e.Report == "" {
		return agent.Exchange{Question: e.Question}
	}
	report, err := d.caller.Run().ReadArtifact(ctx, rowseal.ReadRequest{Ref: e.Report, RecordOnly: true})
	switch {
	case err != nil || d.hidesValues() && !e.Blind:
		return agent.Exchange{Question: e.Question, Written: "(My answer is no longer available. I must work it out anew.)"}
	case report.State == rowseal.StateRetracted && d.hidesValues():
		return agent.Exchange{Question: e.Question, Written: "(My answer was retracted as wrong.)"}
	case report.State == rowseal.StateRetracted:
		return agent.Exchange{Question: e.Question, Written: "(My answer was retracted as wrong: " + report.Reason + ")"}
	case report.Caution != "" && d.hidesValues():
		return agent.Exchange{Question: e.Question, Written: "(The work behind my answer was retracted as wrong.)"}
	case report.Caution != "":
		return agent.Exchange{Question: e.Question, Written: "(The work behind my answer was retracted as wrong: " + report.Caution + ")"}
	default:
		return agent.Exchange{Question: e.Question, Written: e.Written, Steps: e.Steps}
	}
}

// save reports false if another request has begun, changed or deleted the conversation meanwhile.
func (d *Store) save(ctx context.Context, c *Conversation) (isSaved bool, err error) {
	p := d.state(c)
	if c.stored == "" {
		var first string
		first, err = d.store.StateOr(ctx, p)
		isSaved = first == p.Value
	} else {
		isSaved, err = d.store.SwapState(ctx, c.stored, p)
	}
	if isSaved && err == nil {
		c.stored = p.Value
	}
	return isSaved, err
}

func (d *Store) stopKey(c *Conversation) string {
	return fmt.Sprint(d.key(c.ID), " stop ", len(c.Exchanges))
}

// Stop asks whichever replica has the last question to end it.
func (d *Store) Stop(ctx context.Context, c *Conversation) error {
	return d.store.PutState(ctx, evidence.State{Key: d.stopKey(c), Group: "stops", Value: "stop", Expires: time.Now().Add(time.Hour)})
}

// work is that on a conversation's last question.
type work struct {
	*Store
	mu sync.Mutex
	*Conversation
}

// note changes the exchange and stores it. It reports false once the conversation is no longer this work's.
func (w *work) note(change func(*Exchange)) bool {
	ctx, cancel := context.WithTimeout(context.Background(), lostAfter/2)
	defer cancel()
	w.mu.Lock()
	defer w.mu.Unlock()
	change(w.Last())
	w.Last().Alive = time.Now().UTC()
	isSaved, err := w.save(ctx, w.Conversation)
	return isSaved || err != nil // the store may be back by the next time
}

func (w *work) do(life context.Context, earlier []agent.Exchange) {
	ctx, stop := context.WithCancel(life)
	var watching sync.WaitGroup
	watching.Go(func() { w.watch(ctx, stop) })
	answer, err := w.caller.Ask(ctx, w.Last().Question, earlier, func(doing string) {
		if doing != "" {
			w.note(func(e *Exchange) { e.Doings = append(e.Doings, doing) })
		}
	})
	stop()
	watching.Wait()
	w.note(func(e *Exchange) {
		e.Ended, e.Error, e.Written, e.Doings = time.Now().UTC(), withoutValues(fault.From(err)), answer.Written, nil
		for _, step := range answer.Steps {
			step.Error = withoutValues(step.Error)
			e.Steps = append(e.Steps, step)
		}
		if answer.Report != nil {
			e.Report, e.Cites, e.AsksBack = answer.Ref, len(answer.Cites), answer.AsksBack
		} else if life.Err() != nil {
			e.Error = interrupted()
		}
	})
}

// watch says that the work is alive, and stops it when it is asked to.
func (w *work) watch(ctx context.Context, stop func()) {
	for looks, beats := time.Tick(300*time.Millisecond), time.Tick(lostAfter/4); ; {
		select {
		case <-looks:
			if asked, _ := w.store.State(ctx, w.stopKey(w.Conversation)); asked != "" { // on an error, it looks again
				stop()
			}
		case <-beats:
			if !w.note(func(*Exchange) {}) {
				stop()
			}
		case <-ctx.Done():
			return
		}
	}
}

// ownWords are the codes whose messages quote nothing of the data.
var ownWords = []fault.Code{
	fault.ModelFailed, fault.BudgetExhausted, fault.InvalidConfig, fault.SourceUnavailable, fault.Busy, fault.Timeout, fault.Cancelled, fault.ParseError,
	fault.NotSelect, fault.WriteInQuery, fault.DangerousFunction, fault.FunctionNotAllowed, fault.TableNotAllowed, fault.UnsupportedNumber,
}

// withoutValues keeps of an error only what may outlast the grant that it was met under.
func withoutValues(failure *fault.Error) *fault.Error {
	if failure == nil {
		return nil
	}
	kept := &fault.Error{Code: failure.Code, Cause: failure.Cause, Retryable: failure.Retryable}
	if slices.Contains(ownWords, failure.Code) {
		kept.Message = failure.Message
	}
	if failure.Code == fault.ModelFailed || failure.Code == fault.BudgetExhausted || failure.Code == fault.InvalidConfig {
		kept.Hint = failure.Hint
	}
	return kept
}
