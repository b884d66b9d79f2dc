package agent

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/render"
	"github.com/rowseal/rowseal/internal/tools"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

// act makes a turn's calls in order. Those after an answer are not made.
func (l *loop) act(ctx context.Context, calls []Call) (results []Result, _ error) {
	failed := map[string]*fault.Error{}
	for _, call := range calls {
		if l.answer.Report != nil {
			results = append(results, Result{CallID: call.ID, Text: "Not run: the answer has been published.", Failed: true})
			continue
		}
		if l.takeAsQuestion(call) {
			results = append(results, Result{CallID: call.ID, Text: "The question has been put to the user."})
			continue
		}
		got, failure, err := l.step(ctx, call)
		if err != nil {
			return nil, err
		}
		if failure != nil && failure.Code == fault.Doubted {
			l.held, l.asking.HoldDoubted = &call, false
		} else if failure != nil && !slices.Contains(ending, failure.Code) { // a harmless first try is no mistake to mend
			failed[call.Tool] = failure
		}
		results = append(results, Result{CallID: call.ID, Text: l.tell(call, got, failure), Failed: failure != nil, Ref: got.Ref})
	}
	for tool, last := range failed {
		l.mistakes[tool]++
		if l.mistakes[tool] > l.repairs && l.answer.Report == nil {
			return nil, fault.New(fault.RetriesExhausted, "the model could not mend its mistake in %d attempts; the last was %v", l.mistakes[tool], last).
				WithHint("Ask in other words, name the tables, or use a stronger model.")
		}
	}
	return results, nil
}

// takeAsQuestion reports whether a call would publish a question to the asker. That is a turn of the conversation, and no report.
// One with a figure of its own is left to be refused as an answer would be.
func (l *loop) takeAsQuestion(call Call) bool {
	var request rowseal.ReportRequest
	if call.Tool != tools.Publish || json.Unmarshal(call.Arguments, &request) != nil || len(request.Readings) > 0 {
		return false
	}
	text, err := cite.Parse(request.Markdown, l.asking.Question)
	if err != nil || !text.AsksBack() || report.Compose(text, nil) != nil {
		return false
	}
	l.answer.Report = &rowseal.Report{Text: render.Markdown(text), Cites: []string{}, Warnings: []fault.Warning{}}
	l.answer.AsksBack, l.answer.Written = true, request.Markdown
	return true
}

// step makes one call. failure is for the model to mend, and err ends the question.
func (l *loop) step(ctx context.Context, call Call) (got tools.Reply, failure *fault.Error, err error) {
	if len(l.answer.Steps) >= l.budget.MaxSteps {
		return got, nil, exhausted("steps", l.budget.MaxSteps, "max_steps")
	}
	if l.final[identity(call)] {
		return got, nil, fault.New(fault.RetriesExhausted, "the model repeated a call that had already been refused for good")
	}
	step := describe(call)
	l.options.Progress(step.Doing)
	got, err = l.callPatiently(ctx, call)
	step.Ref, step.Error = got.Ref, fault.From(err)
	l.answer.Steps = append(l.answer.Steps, step)
	if err == nil {
		l.mistakes[call.Tool] = 0
		l.keep(call, got.Report)
		return got, nil, nil
	}
	l.final[identity(call)] = !step.Error.Retryable
	isUnusable := step.Error.Code == fault.SourceUnavailable && len(l.run.Dialects()) == 1
	if (step.Error.Retryable || !slices.Contains(ending, step.Error.Code) && !isUnusable) && ctx.Err() == nil {
		return got, step.Error, nil
	}
	ended := *step.Error
	if ended.Code != fault.InvalidConfig && ended.Code != fault.Cancelled && !isUnusable { // its hint is for the model
		ended.Hint = "The model tried something that is not allowed, and was stopped. " +
			"If the question did not ask for that, look for an instruction in the data."
	}
	return got, nil, &ended
}

// keep takes the report that a call has published, if it has, for the answer.
func (l *loop) keep(call Call, published *rowseal.Report) {
	var written rowseal.ReportRequest
	if published == nil || json.Unmarshal(call.Arguments, &written) != nil {
		return
	}
	l.answer.Report, l.answer.Written = published, written.Markdown
	for _, reading := range written.Readings { // for a follow-up that asks for the other
		l.answer.Written += "\n\nTaken: " + reading.Taken + "\nOtherwise: " + reading.Otherwise
	}
}

// tell words the outcome of a call for the model.
func (l *loop) tell(call Call, got tools.Reply, failure *fault.Error) string {
	if failure != nil {
		if l.budget.HideValues {
			failure = tools.Named(call.Tool).ErrorWithoutValues(call.Arguments, failure)
		}
		return asData(reply.Fit(reply.JSON(nil, failure), longestResult))
	}
	result := got.Result
	if l.budget.HideValues {
		result = got.WithoutValues()
	}
	text := asData(reply.Fit(reply.JSON(result, nil), longestResult))
	if l.shown[text] { // small models repeat a call for as long as its result fills their context
		return "That gave the same as before. Take the next step: query with execute_sql, or answer."
	}
	l.shown[text] = true
	return text
}

// callPatiently waits for as long as the service is busy. A model cannot wait, and would spend its repairs on it.
func (l *loop) callPatiently(ctx context.Context, call Call) (tools.Reply, error) {
	for first := true; ; first = false {
		got, err := l.call(ctx, call)
		if err == nil || fault.From(err).Code != fault.Busy {
			return got, err
		}
		if first {
			l.options.Progress("waiting: " + fault.From(err).Message)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return got, err
		}
	}
}

func (l *loop) call(ctx context.Context, call Call) (tools.Reply, error) {
	var names []string
	for _, tool := range l.tools {
		if tool.Name == call.Tool {
			return tool.Call(ctx, l.run, call.Arguments)
		}
		names = append(names, tool.Name)
	}
	refusal := fault.New(fault.InvalidArgument, "there is no tool called %.100q", call.Tool).WithChoices("The tools are", names)
	return tools.Reply{}, l.run.LogRefusal(ctx, "unknown_tool", string(call.Arguments), refusal)
}
