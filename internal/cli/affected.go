package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

func (a *app) affected() *cobra.Command {
	var request rowseal.AffectedRequest
	command := &cobra.Command{
		Use: "affected", Short: "Find the results and reports that a convention, a table or a metric bears on", Args: cobra.NoArgs,
		Example: "  rowseal artifact affected --convention no_test_accounts --since 2026-10-01",
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			if cmd.Flags().Changed("retract") && request.Retract == "" {
				return errors.New("--retract must say what is wrong")
			}
			found, err := a.findAffected(cmd.Context(), s, request)
			return answer(a, found, err, a.printAffected)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&request.Convention, "convention", "", "compare each query with the same on the rows that meet this convention")
	flags.StringVar(&request.Table, "table", "", "list the queries that read this table")
	flags.StringVar(&request.Metric, "metric", "", "compare the definition that each query used with this metric's present one")
	flags.StringVar(&request.Proposal, "proposal", "", "do so for the convention or the file of this proposal")
	flags.StringVar(&request.Since, "since", "", "only results from this day on, as in 2026-10-01")
	flags.StringVar(&request.Retract, "retract", "", "retract all that differ, with this reason")
	command.MarkFlagsOneRequired("convention", "table", "metric", "proposal")
	command.MarkFlagsMutuallyExclusive("convention", "table", "metric", "proposal")
	return command
}

// findAffected shows its progress. If it is stopped, it prints what it has, and fails.
func (a *app) findAffected(ctx context.Context, s *session, request rowseal.AffectedRequest) (*rowseal.Affected, error) {
	var shown time.Time
	request.Progress = func(done, total int) {
		if done == total || time.Since(shown) > time.Second {
			shown = time.Now()
			a.progress(fmt.Sprintf("Checked %d of %d results", done, total))
		}
	}
	found, err := s.Affected(ctx, request)
	if err != nil || !found.Stopped {
		return found, err
	}
	stopped := fault.New(fault.Cancelled, "the search was stopped, and has changed nothing")
	if !a.json {
		a.printAffected(found)
		return nil, stopped
	}
	fmt.Fprintf(a.out, "%s\n", reply.Partial(found, stopped))
	return nil, errReported
}

// printChanges prints those of one report, or of none.
func (a *app) printChanges(result rowseal.AffectedResult, report string) {
	const none = "(no row)"
	var rows [][]any
	for _, c := range result.Changes {
		if c.Report == report {
			rows = append(rows, []any{c.Value, cmp.Or(c.Published, none), cmp.Or(c.Today, none), cmp.Or(c.Corrected, none)})
		}
	}
	if rows != nil {
		printList(a.out, "value,as published,today,today when corrected", rows)
	}
}

func (a *app) printAffected(found *rowseal.Affected) {
	for _, result := range found.Affected {
		fmt.Fprintf(a.out, "%s  %s\n", result.Ref, printable(strings.TrimPrefix(result.Principal+": "+result.About, ": ")))
		if result.Truncated {
			fmt.Fprintln(a.out, "It was cut at a cap, so these figures are from its first rows.")
		}
		a.printChanges(result, "")
		for _, report := range result.Reports {
			fmt.Fprintln(a.out, "In the report", report)
			a.printChanges(result, report)
		}
		fmt.Fprintln(a.out)
	}
	for _, unchecked := range found.Unchecked {
		fmt.Fprintf(a.out, "Not checked: %s: %s\n", unchecked.Ref, printable(unchecked.Reason))
	}
	if found.OnlyListed {
		fmt.Fprintf(a.out, "Results that read it: %d. Nothing was compared.\n", len(found.Affected))
	} else {
		fmt.Fprintf(a.out, "Affected: %d. Unaffected: %d. Not checked: %d.\n", len(found.Affected), found.Unaffected, len(found.Unchecked))
	}
	if found.Retracted != nil {
		fmt.Fprintf(a.out, "Retracted, with what was made from them: %d.\n", len(found.Retracted))
	}
	if found.Kept != nil {
		fmt.Fprintln(a.out, "Only their makers, or a curator, may retract these:", strings.Join(found.Kept, " "))
	}
	if found.Note != "" {
		fmt.Fprintln(a.log, printable(found.Note))
	}
}
