package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/tools"
)

// loop is the work on one question.
type loop struct {
	*Conversation
	run     *rowseal.Run
	tools   []tools.Tool
	budget  rowseal.AskConfig
	repairs int
	prompt  Prompt
	answer  *Answer
	asking  tools.Asking
	// held is the answer that was sent back for a doubt, which happens once.
	held *Call
	// mistakes counts, for each tool, the turns in which it has failed since it last worked.
	mistakes map[string]int
	// final holds the calls that got a final error.
	final map[string]bool
	// shown holds the results that the model has been given.
	shown map[string]bool
}

// ending are the codes after which nothing more is tried: refusals by policy, and what no call can mend.
var ending = []fault.Code{
	fault.NotSelect, fault.WriteInQuery, fault.SelectInto, fault.LockingClause, fault.DangerousFunction,
	fault.ImportNotAllowed, fault.CallNotAllowed, fault.SandboxViolation, fault.Forbidden, fault.Unauthenticated,
	fault.InvalidConfig, fault.Cancelled,
}

func (l *loop) work(ctx context.Context) error {
	if len(l.earlier.Turns) == 0 { // a provider may refuse its earlier reasoning under other instructions or tools
		l.prompt.System = l.system(l.budget)
		for _, tool := range l.tools {
			l.prompt.Tools = append(l.prompt.Tools, Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
		}
	}
	for l.answer.Report == nil {
		said, err := l.listen(ctx)
		if err != nil && l.held != nil && ctx.Err() == nil { // an answer with its doubt is better than none
			got, err := l.call(ctx, *l.held)
			l.answer.Report = got.Report
			return err
		}
		if err != nil {
			return err
		}
		calls := said.Calls
		if len(calls) == 0 {
			arguments, _ := json.Marshal(rowseal.ReportRequest{Markdown: said.Text}) // a string cannot fail
			calls = []Call{{Tool: tools.Publish, Arguments: arguments}}
		}
		results, err := l.act(ctx, calls)
		if err != nil {
			return err
		}
		l.prompt.Turns = append(l.prompt.Turns, Turn{Reply: said})
		switch {
		case len(said.Calls) == 0 && l.answer.Report == nil:
			l.prompt.Turns = append(l.prompt.Turns, Turn{Text: "That answer was refused. Correct it, using the tools if you need to.\n" + results[0].Text})
		case len(said.Calls) > 0:
			l.prompt.Turns = append(l.prompt.Turns, Turn{Results: results})
		}
	}
	if len(l.answer.Cites) == 0 {
		l.answer.Warnings = append(l.answer.Warnings, fault.Warning{Code: "no_evidence", Message: "this answer cites no result, so nothing in it has been checked against the data"})
	}
	return nil
}

// listen gets a reply that is whole and not empty.
func (l *loop) listen(ctx context.Context) (*Reply, error) {
	for attempt := 0; ; attempt++ {
		steps := l.answer.Steps
		if len(steps) >= l.budget.MaxSteps {
			return nil, exhausted("steps", l.budget.MaxSteps, "max_steps")
		} else if l.answer.Tokens >= l.budget.MaxTokens {
			return nil, exhausted("tokens", l.budget.MaxTokens, "max_tokens")
		}
		said, err := l.model.Reply(ctx, &l.prompt)
		switch _, coded := errors.AsType[*fault.Error](err); {
		case errors.Is(err, io.EOF) && !coded && len(steps) > 0 && steps[len(steps)-1].Error != nil:
			return nil, steps[len(steps)-1].Error
		case err != nil && !coded && ctx.Err() == nil:
			return nil, fault.New(fault.ModelFailed, "%s gave no answer: %v", l.model.Name(), err)
		case err != nil:
			return nil, err
		}
		l.answer.Tokens += said.Tokens
		if said.Tokens <= 0 {
			sent, _ := json.Marshal([]any{l.prompt, said.Text}) // it is only an estimate
			l.answer.Tokens += int64(len(sent)/4) - said.Tokens
		}
		problem, hint := flawOf(said)
		if problem == "" {
			return said, nil
		}
		if attempt >= l.repairs {
			return nil, fault.New(fault.ModelFailed, "the reply of %s %s, %d times", l.model.Name(), problem, attempt+1).WithHint("%s, or use a stronger model.", hint)
		}
		l.prompt.Turns = append(l.prompt.Turns, Turn{Reply: &Reply{Text: unused}}, Turn{Text: "Your reply " + problem + ", and nothing of it was used. Call a tool, or answer, in fewer words."})
	}
}

// unused stands in the conversation for a reply that was not used. A small model may say it back.
const unused = "…"

var callAsText = regexp.MustCompile(`<tool_call>|\[TOOL_CALLS]|<function=|\{\s*"name":\s*"\w+",\s*"(arguments|parameters)"`)

func flawOf(said *Reply) (problem, hint string) {
	switch {
	case said.CutOff:
		return "was cut off", "Raise ask.max_reply_tokens or the server's context size"
	case len(said.Calls) > 0:
		return "", ""
	case strings.Trim(said.Text, " \t\r\n."+unused) == "":
		return "was empty", "Try again"
	case strings.Contains(said.Text, "<data>\n{"):
		return "was a copy of a result", "Try again"
	case callAsText.MatchString(said.Text):
		return "had a call of a tool as plain text", "Switch on the server's parsing of tool calls"
	default:
		return "", ""
	}
}
