package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
)

func paged(command *cobra.Command, page *rowseal.Page) *cobra.Command {
	command.Flags().IntVar(&page.Limit, "limit", 50, "how many to show")
	command.Flags().Int64Var(&page.Before, "before", 0, "where to go on from, as the page before says")
	return command
}

func (a *app) printNext(next int64) {
	if next > 0 {
		fmt.Fprintln(a.log, "For earlier ones, add --before", next)
	}
}

func when(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format(time.DateTime)
}

func (a *app) list(short string, reports bool) *cobra.Command {
	request := rowseal.ListRequest{Reports: reports}
	command := paged(&cobra.Command{
		Use: "list [WORDS]", Short: short + ", or search them by words",
		RunE: a.with(func(cmd *cobra.Command, s *session, words []string) (err error) {
			var list *rowseal.ArtifactList
			if len(words) > 0 {
				list, err = s.SearchArtifacts(cmd.Context(), rowseal.SearchRequest{Search: strings.Join(words, " "), Reports: reports, Limit: request.Limit})
			} else {
				list, err = s.ListArtifacts(cmd.Context(), request)
			}
			return answer(a, list, err, func(list *rowseal.ArtifactList) {
				a.printArtifacts(list)
				printWarnings(a.log, list.Warnings)
			})
		}),
	}, &request.Page)
	if !reports {
		command.Flags().StringVar(&request.Run, "run", "", "only those of one run: the middle of a ref")
	}
	return command
}

func kindOf(artifact rowseal.ArtifactSummary) string {
	if artifact.Version > 0 {
		return strings.TrimSpace(fmt.Sprint(artifact.Kind, " v", artifact.Version, " ", artifact.AsOf))
	}
	return artifact.Kind
}

// markOf words what has become of an artifact, and why.
func markOf(status rowseal.Status) string {
	if status.State == "" && status.Caution != "" {
		return "same work retracted: " + status.Caution
	}
	return strings.TrimSuffix(status.State+": "+status.Reason, ": ")
}

func (a *app) printArtifacts(list *rowseal.ArtifactList) {
	var rows [][]any
	add := func(margin string, artifact rowseal.ArtifactSummary) {
		rows = append(rows, []any{margin + artifact.Ref, kindOf(artifact), when(artifact.Created), artifact.Principal, markOf(artifact.Status), artifact.About})
	}
	for _, folded := range list.Folded() {
		add("", folded.ArtifactSummary)
		for _, other := range folded.Others {
			add("└ ", other)
		}
	}
	printList(a.out, "ref,kind,created,principal,status,about", rows)
	a.printNext(list.Next)
}

func (a *app) lineage() *cobra.Command {
	return &cobra.Command{
		Use: "lineage REF", Short: "Show what an artifact came from, and what came from it", Args: cobra.ExactArgs(1),
		RunE: onRef(a, (*rowseal.Run).Lineage, func(tree *rowseal.Lineage) {
			a.printNode("", tree)
			a.printBranches("Made from:", "", tree.From)
			a.printBranches("Went into:", "", tree.Into)
		}),
	}
}

func (a *app) printNode(margin string, node *rowseal.Lineage) {
	line := fmt.Sprintf("%s%s  %s  %s", margin, node.Ref, kindOf(node.ArtifactSummary), runewidth.Truncate(printable(node.About), widestCell, "…"))
	if mark := markOf(node.Status); mark != "" {
		line += "  [" + printable(mark) + "]"
	}
	if node.Truncated {
		line += "  [truncated]"
	}
	if node.Elided {
		line += "  [not expanded]"
	}
	fmt.Fprintln(a.out, line)
}

func (a *app) printBranches(heading, margin string, nodes []*rowseal.Lineage) {
	if heading != "" && len(nodes) > 0 {
		fmt.Fprintf(a.out, "\n%s\n", heading)
	}
	for i, node := range nodes {
		fork, beneath := "├─ ", "│  "
		if i == len(nodes)-1 {
			fork, beneath = "└─ ", "   "
		}
		a.printNode(margin+fork, node)
		a.printBranches("", margin+beneath, append(node.From, node.Into...))
	}
}

func (a *app) auditLog() *cobra.Command {
	var page rowseal.Page
	return paged(&cobra.Command{
		Use: "log", Short: "Show the audit log, latest first", Args: cobra.NoArgs,
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			log, err := s.ReadLog(cmd.Context(), rowseal.LogRequest{Page: page})
			return answer(a, log, err, func(log *rowseal.AuditLog) {
				var rows [][]any
				for _, e := range log.Entries {
					outcome := cmp.Or(string(e.Code), "ok")
					arguments := strings.TrimSuffix(string(e.Arguments), "null")
					rows = append(rows, []any{e.Seq, when(e.Time), e.Run, e.Principal, e.Tool, outcome, arguments})
				}
				printList(a.out, "entry,time,run,principal,tool,outcome,arguments", rows)
				a.printNext(log.Next)
			})
		}),
	}, &page)
}
