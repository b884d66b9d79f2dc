package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/cli/eval"
	"github.com/rowseal/rowseal/internal/plumbing/atomicfile"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

// grading is the state of the command eval.
type grading struct {
	*app
	eval.Evaluation
	predictions, file, against string
	resume, withExamples       bool
	least                      float64
	saved                      time.Time
	// shown is the last twentieth that the progress bar showed.
	shown int
}

func (a *app) eval() *cobra.Command {
	g := &grading{app: a}
	command := &cobra.Command{
		Use: "eval [CASES.jsonl]", Short: "Measure how often a model, or a file of predictions, gives the rows of the gold SQL", Args: cobra.MaximumNArgs(1),
		Example: "  rowseal eval examples/golden.jsonl --data examples/shop --model anthropic:NAME --out score.json --min-accuracy 0.8",
		RunE:    a.with(g.run),
	}
	flags := command.Flags()
	a.declareModel(flags)
	flags.StringVar(&g.predictions, "predictions", "", "grade this JSON Lines file of id or question, and sql, in place of a model")
	flags.StringVar(&g.file, "out", "", "a JSON file to keep the score in, as it grows")
	flags.BoolVar(&g.resume, "resume", false, "keep the verdicts that --out already has")
	flags.StringVar(&g.against, "against", "", "an earlier score, to show which cases have got better and worse")
	flags.BoolVar(&g.withExamples, "examples", false, "also take each approved example as a case")
	command.MarkFlagsMutuallyExclusive("model", "predictions")
	command.MarkFlagsMutuallyExclusive("examples", "predictions")
	flags.IntVar(&g.Parallel, "parallel", 4, "how many cases to grade at once")
	flags.Float64Var(&g.least, "min-accuracy", 0, "exit 1 below this accuracy, from 0 to 1")
	return command
}

func (g *grading) run(cmd *cobra.Command, s *session, args []string) error {
	inRange := g.Parallel >= 1 && g.Parallel <= 64 && g.least >= 0 && g.least <= 1
	if !inRange || g.resume && g.file == "" {
		return errors.New("--parallel must lie between 1 and 64, --min-accuracy between 0 and 1, and --resume needs --out")
	}
	tasks, unmatched, err := g.tasks(cmd.Context(), s, args)
	if err == nil && g.predictions == "" {
		g.Model, err = g.model(s.service.Config().Ask)
	}
	if err == nil && (g.Model != nil || len(s.Dialects()) == 0) {
		err = g.forModel(s.service.Config())
	}
	if err != nil {
		return err
	}
	if err := g.readEarlier(); err != nil {
		return err
	}
	baseline, err := g.readBaseline()
	if err != nil {
		return err
	}
	g.Knowledge, err = s.KnowledgeHash(cmd.Context())
	if err != nil {
		return err
	}
	g.Service, g.Run, g.Progress = s.service, g.runOptions(), g.advance
	if err := g.save(&eval.Score{Cases: g.Earlier}); err != nil {
		return err
	}
	score, stopped := g.Grade(cmd.Context(), tasks)
	score.Unmatched = unmatched
	if baseline != nil {
		score.Comparison = score.Against(baseline)
	}
	if err := g.save(score); err != nil {
		return err
	} else if cmd.Context().Err() != nil {
		return fault.New(fault.Cancelled, "stopped after %d of %d cases", len(score.Cases), score.Total).WithHint("With --out, --resume goes on from there.")
	} else if stopped != nil {
		return stopped
	}
	if score.Accuracy < g.least {
		err = fault.New(fault.CheckFailed, "the accuracy is %.4g, and the minimum is %g", score.Accuracy, g.least)
	}
	if !g.json {
		g.printScore(score)
		return err
	}
	fmt.Fprintf(g.out, "%s\n", reply.Partial(score, err))
	if err != nil {
		return errReported
	}
	return nil
}

func (g *grading) tasks(ctx context.Context, s *session, files []string) (tasks []eval.Task, unmatched int, err error) {
	if len(files) == 0 && !g.withExamples {
		return nil, 0, errors.New("give a file of cases, or --examples")
	}
	if len(files) > 0 {
		tasks, unmatched, err = eval.Load(files[0], g.predictions)
	}
	if err != nil || !g.withExamples {
		return tasks, unmatched, err
	}
	examples, err := s.ApprovedExamples(ctx)
	if err == nil && examples == nil {
		err = fault.New(fault.NotFound, "no example has been approved for you").WithHint("`rowseal proposal list` shows the proposals.")
	}
	return append(tasks, eval.TasksOf(examples)...), unmatched, err
}

// readBaseline returns nil without --against.
func (g *grading) readBaseline() (baseline *eval.Score, _ error) {
	if g.against == "" {
		return nil, nil
	}
	text, err := os.ReadFile(g.against)
	if err != nil || json.Unmarshal(text, &baseline) != nil || baseline == nil || len(baseline.Cases) == 0 {
		return nil, fault.New(fault.UnreadableFile, "%s has no earlier score", g.against).WithHint("Name a file that --out has written.")
	}
	return baseline, nil
}

func (g *grading) readEarlier() error {
	var earlier eval.Score
	text, err := os.ReadFile(g.file)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return nil
	}
	if err != nil || json.Unmarshal(text, &earlier) != nil || !bytes.Contains(text, []byte(`"accuracy"`)) {
		return fault.New(fault.UnreadableFile, "%s is not an earlier score, so it is left alone", g.file).WithHint("Name another file with --out.")
	}
	if g.resume {
		g.Earlier = earlier.Cases
	}
	return nil
}

func (g *grading) advance(score *eval.Score) {
	if part := 20 * len(score.Cases) / score.Total; part >= g.shown {
		g.progress(fmt.Sprintf("Grading %d of %d [%-20s] %3d%%", len(score.Cases), score.Total, strings.Repeat("#", part), 5*part))
		g.shown = part + 1
	}
	if time.Since(g.saved) > time.Second {
		_ = g.save(score) // the last save reports what is wrong
	}
}

func (g *grading) save(score *eval.Score) error {
	g.saved = time.Now()
	if g.file == "" {
		return nil
	}
	if err := atomicfile.Write(g.file, append(reply.JSON(score, nil), '\n'), 0o666); err != nil {
		return unwritable(g.file, err)
	}
	return nil
}

func (g *grading) printScore(score *eval.Score) {
	var rows [][]any
	for _, v := range score.Cases {
		if !v.Correct {
			rows = append(rows, []any{cmp.Or(v.Prediction, v.ID), v.Code, v.Question, v.Message})
		}
	}
	if rows != nil {
		printList(g.out, "case,failure,question,about", rows)
		fmt.Fprintln(g.out)
	}
	fmt.Fprintf(g.out, "Accuracy: %.1f%% (%d of %d)\n", 100*score.Accuracy, score.Correct, score.Total)
	for _, code := range slices.Sorted(maps.Keys(score.Failures)) {
		fmt.Fprintf(g.out, "  %s: %d\n", code, score.Failures[code])
	}
	fmt.Fprintf(g.out, "Doubts: on %d of %d wrong answers, and %d of %d right ones\n",
		score.DoubtedWrong, len(score.Cases)-score.Correct, score.DoubtedRight, score.Correct)
	if c := score.Comparison; c != nil {
		fmt.Fprintf(g.out, "Against %s, over %d cases: %d better, %d worse. Luck alone gives so uneven a split %.0f%% of the time.\n",
			printable(g.against), c.Compared, len(c.Better), len(c.Worse), 100*c.Chance)
		for _, id := range c.Better {
			fmt.Fprintln(g.out, "  better:", printable(id))
		}
		for _, id := range c.Worse {
			fmt.Fprintln(g.out, "  worse:", printable(id))
		}
	}
	if score.Unmatched > 0 {
		fmt.Fprintln(g.log, "Predictions that match no case, and were left out:", score.Unmatched)
	}
}
