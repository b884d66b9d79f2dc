package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

func (a *app) ask() *cobra.Command {
	var showCode bool
	command := &cobra.Command{
		Use:     "ask [QUESTION]",
		Short:   "Have a model answer a question, with every number proven; with none, hold a conversation",
		Example: `  rowseal ask "why did East China's revenue fall?" --data examples/shop --model script:examples/decline.jsonl`,
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			model, err := a.model(s.service.Config().Ask)
			if err == nil {
				err = a.forModel(s.service.Config())
			}
			if err != nil {
				return err
			}
			s.service.Warm()
			talk := agent.New(s.service, model,
				agent.Options{Run: a.runOptions(), Progress: func(doing string) { fmt.Fprintf(a.log, "… %s\n", printable(doing)) }})
			if len(args) == 0 {
				return a.converse(cmd.Context(), talk, showCode)
			}
			result, err := talk.Ask(cmd.Context(), strings.Join(args, " "))
			a.printAnswer(result, err, showCode)
			if err != nil {
				return errReported
			}
			return nil
		}),
	}
	a.declareModel(command.Flags())
	command.Flags().BoolVar(&showCode, "show-code", false, "print the SQL and Python after the answer")
	return command
}

func (a *app) printAnswer(answer *agent.Answer, err error, showCode bool) {
	if a.json {
		fmt.Fprintf(a.out, "%s\n", reply.Partial(answer, err))
		return
	}
	fmt.Fprintln(a.log)
	switch {
	case err != nil:
		fmt.Fprintln(a.out, "The question could not be answered.")
		printError(a.log, fault.From(err))
	case answer.AsksBack:
		fmt.Fprintln(a.out, printableLines(answer.Text))
	default:
		a.printReport(answer.Report)
		printWarnings(a.log, answer.Warnings)
	}
	if showCode || err != nil || len(answer.Cites) == 0 && !answer.AsksBack {
		a.printSteps(answer.Steps, showCode)
	}
}

func (a *app) printSteps(steps []agent.Step, showCode bool) {
	if len(steps) > 0 {
		fmt.Fprintln(a.out, "\nWhat was done:")
	}
	for i, step := range steps {
		outcome := step.Ref
		if step.Error != nil {
			outcome = "failed: " + string(step.Error.Code)
		}
		fmt.Fprintln(a.out, strings.TrimSpace(fmt.Sprintf("%d. %s  %s", i+1, printable(step.Doing), outcome)))
		if showCode && step.Code != "" {
			fmt.Fprintln(a.out, indent(step.Code))
		}
	}
}

// converse answers a question on each line. Ctrl-C ends the question or, between them, the conversation.
func (a *app) converse(ctx context.Context, talk *agent.Conversation, showCode bool) error {
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM)
	defer stop()
	lines, input := make(chan string), bufio.NewScanner(a.in)
	go func() {
		defer close(lines)
		input.Buffer(nil, mostInput)
		for input.Scan() {
			lines <- strings.TrimSpace(input.Text())
		}
	}()
	const help = "Ask a question. /code shows the SQL and Python that were last run, and /quit ends."
	fmt.Fprintln(a.log, help)
	last := &agent.Answer{}
	for more := true; more; {
		fmt.Fprint(a.log, "\n> ")
		turn, done := signal.NotifyContext(ctx, os.Interrupt)
		line := "/quit"
		select {
		case line, more = <-lines:
		case <-turn.Done():
		}
		switch line {
		case "":
		case "/help", "/?":
			fmt.Fprintln(a.log, help)
		case "/quit", "/exit":
			more = false
		case "/code", "/sql":
			a.printSteps(last.Steps, true)
		default:
			answer, err := talk.Ask(turn, line)
			a.printAnswer(answer, err, showCode)
			if len(answer.Steps) > 0 {
				last = answer
			}
		}
		done()
	}
	fmt.Fprintln(a.log)
	return nil
}
