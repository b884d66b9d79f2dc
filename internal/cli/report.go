package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

func (a *app) report() *cobra.Command {
	return group("report", "Publish texts whose every number is filled in from evidence",
		a.publish(), a.list("List the reports, latest first", true), a.refresh(), a.edition(), a.share(),
		a.export("Write a report as one .html page in which each number opens its evidence, as .md, .xlsx or .json, or as a signed .zip with all its evidence"),
		&cobra.Command{
			Use: "show REF", Short: "Show a report as it was published", Args: cobra.ExactArgs(1),
			RunE: onRef(a, (*rowseal.Run).ReadReport, a.printReport),
		},
		&cobra.Command{
			Use: "retire REF", Short: "Let what one version of a report cites expire", Args: cobra.ExactArgs(1),
			RunE: onRef(a, (*rowseal.Run).RetireReport, func(report *rowseal.ArtifactSummary) { fmt.Fprintln(a.out, "Retired", report.Ref) }),
		})
}

func (a *app) publish() *cobra.Command {
	var request rowseal.ReportRequest
	var explanations, taken, otherwise []string
	command := &cobra.Command{
		Use: "publish FILE.md", Short: "Fill in each {{REF#PATH}}, refuse any number that was typed, and store the text", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) (err error) {
			request.Markdown, err = a.read(args[0])
			if err != nil {
				return err
			}
			for _, given := range explanations {
				doubt, reason, _ := strings.Cut(given, "=")
				ref, code, _ := strings.Cut(doubt, "#")
				request.Explanations = append(request.Explanations, rowseal.Explanation{Ref: ref, Code: code, Reason: reason})
			}
			if len(taken) != len(otherwise) {
				return fault.New(fault.InvalidArgument, "each --taken needs one --otherwise")
			}
			for i := range taken {
				request.Readings = append(request.Readings, rowseal.Reading{Taken: taken[i], Otherwise: otherwise[i]})
			}
			report, err := s.PublishReport(cmd.Context(), request)
			return answer(a, report, err, a.printReport)
		}),
	}
	command.Flags().StringArrayVar(&explanations, "explain", nil, "REF#CODE=REASON: why a cited result is right despite a doubt; repeatable")
	command.Flags().StringArrayVar(&taken, "taken", nil, "how the question was read, where it could be read in another way; repeatable")
	command.Flags().StringArrayVar(&otherwise, "otherwise", nil, "the other reading, with its number cited; one for each --taken")
	command.Flags().StringVar(&request.Question, "question", "", "the question that it answers, whose numbers it may repeat")
	return command
}

func (a *app) printReport(report *rowseal.Report) {
	if report.State != "" {
		fmt.Fprintf(a.out, "%s\n\n", printable(strings.TrimSuffix("This report is "+report.State+": "+report.Reason, ": ")))
	}
	isNoted := slices.ContainsFunc(report.Warnings, func(w fault.Warning) bool {
		return w.Code == string(fault.Retracted) && strings.Contains(report.Text, strings.TrimSuffix(w.Message, report.Caution)) // the text has that escaped
	})
	if report.State != rowseal.StateRetracted && report.Caution != "" && !isNoted {
		fmt.Fprintf(a.out, "The same SQL or code was retracted elsewhere: %s\n\n", printable(report.Caution))
	}
	fmt.Fprintf(a.out, "%s\n\nReport: %s, version %d\n", printableLines(report.Text), report.Ref, report.Version)
	if report.Page != "" {
		fmt.Fprintln(a.out, "Page:", printable(report.Page))
	}
	if report.Latest != "" {
		fmt.Fprintln(a.out, "There is a newer version:", report.Latest)
	}
	var rows [][]any
	for _, move := range report.Moved {
		rows = append(rows, []any{int64(move.Line), strings.Join(append(move.Labels, move.Path), " "), move.Before, move.After})
	}
	if rows != nil {
		fmt.Fprintln(a.out, "\nCompared with", report.Previous+":")
		printList(a.out, "line,what moved,before,after", rows)
	}
}

func (a *app) refresh() *cobra.Command {
	return &cobra.Command{
		Use: "refresh REF", Short: "Run all that a report came from on today's data, for its own date, and publish a new version", Args: cobra.ExactArgs(1),
		RunE: onRef(a, (*rowseal.Run).RefreshReport, func(refresh *rowseal.Refresh) {
			a.printReport(refresh.Report)
			if len(refresh.Moved) == 0 && refresh.Previous != "" {
				fmt.Fprintln(a.out, "\nNothing has moved since", refresh.Previous+".")
			}
		}),
	}
}

func (a *app) edition() *cobra.Command {
	return &cobra.Command{
		Use: "edition REF --as-of DATE", Short: "Publish a report for another date", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			if a.asOf == "" {
				return errors.New("--as-of must give the edition's date")
			}
			edition, err := s.PublishEdition(cmd.Context(), args[0], a.asOf)
			return answer(a, edition, err, a.printReport)
		}),
	}
}

func (a *app) share() *cobra.Command {
	var request rowseal.ShareRequest
	command := &cobra.Command{
		Use: "share REF [--with ROLE]", Short: "Let a role read a report as it was published, and list those that may", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			if request.Role == "" && (request.Revoke || request.Editions) {
				return errors.New("--with must name the role")
			}
			request.Ref = args[0]
			shares, err := s.ShareReport(cmd.Context(), request)
			return answer(a, shares, err, func(shares *rowseal.Shares) {
				printList(a.out, "shared with,later editions,by,since", lists.Map(shares.Shares, func(s rowseal.Share) []any {
					return []any{s.Role, s.Editions, cmp.Or(s.By, "operator"), when(s.Time)}
				}))
			})
		}),
	}
	command.Flags().StringVar(&request.Role, "with", "", "the role")
	command.Flags().BoolVar(&request.Editions, "editions", false, "share its later editions too")
	command.Flags().BoolVar(&request.Revoke, "revoke", false, "end the sharing")
	command.MarkFlagsMutuallyExclusive("editions", "revoke")
	return command
}
