package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/knowledge/proposal"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

func (a *app) proposal() *cobra.Command {
	return group("proposal", "Propose knowledge, and decide on what people and models have proposed",
		a.addProposal(), a.listProposals(), a.showProposal(), a.approve(),
		a.endProposal("reject", "Turn a proposal down", rowseal.ProposalRejected),
		a.endProposal("withdraw", "Take an approved proposal out of force", rowseal.ProposalWithdrawn),
		&cobra.Command{
			Use: "export", Short: "Print what is approved, as the YAML of a configuration", Args: cobra.NoArgs,
			RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
				text, err := s.ExportProposals(cmd.Context())
				return answer(a, map[string]string{"yaml": text}, err, func(map[string]string) { fmt.Fprint(a.out, text) })
			}),
		})
}

func (a *app) addProposal() *cobra.Command {
	var request rowseal.ProposalRequest
	command := &cobra.Command{
		Use: "add KIND NAME VALUE --reason TEXT", Short: "Propose a term, a convention, an example, or how to read a file", Args: cobra.ExactArgs(3),
		Example: `  rowseal proposal add convention no_test_accounts '{table: payments, require: NOT is_test}' --reason "Test accounts are not revenue"`,
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			request.Kind, request.Name, request.Value = args[0], args[1], jsontext.Of(args[2])
			p, err := s.Propose(cmd.Context(), request)
			return answer(a, p, err, a.printProposal)
		}),
	}
	command.Flags().StringVar(&request.Reason, "reason", "", "why it is right")
	return command
}

func (a *app) listProposals() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the proposals that you may see, latest first", Args: cobra.NoArgs,
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			list, err := s.ListProposals(cmd.Context())
			return answer(a, list, err, func(list *rowseal.ProposalList) {
				printList(a.out, "proposal,status,kind,name,author,reason", lists.Map(list.Proposals, func(p rowseal.Proposal) []any {
					return []any{p.ID, p.Status, p.Kind, p.Name, cmp.Or(p.Author, "operator"), p.Reason}
				}))
			})
		}),
	}
}

// reviewed is a proposal with the earlier results that it would change.
type reviewed struct {
	*rowseal.Proposal
	Changes *rowseal.Affected `json:"would_change,omitempty"`
}

func (a *app) review(ctx context.Context, s *session, id string, value json.RawMessage) (r reviewed, err error) {
	r.Proposal, err = s.ReadProposal(ctx, id)
	if err != nil || r.Kind != rowseal.ProposedConvention && r.Kind != rowseal.ProposedFile {
		return r, err
	}
	r.Changes, err = a.findAffected(ctx, s, rowseal.AffectedRequest{Proposal: id, Value: value})
	return r, err
}

func (a *app) printReviewed(r reviewed) {
	a.printProposal(r.Proposal)
	if r.Changes != nil {
		fmt.Fprintln(a.out, "\nEarlier results that it bears on:")
		a.printAffected(r.Changes)
	}
}

func (a *app) showProposal() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a proposal, its history, and which earlier answers it would change", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			r, err := a.review(cmd.Context(), s, args[0], nil)
			if err != nil && r.Proposal != nil && !a.json { // it may no longer fit the data
				a.printProposal(r.Proposal)
			}
			return answer(a, r, err, a.printReviewed)
		}),
	}
}

func (a *app) approve() *cobra.Command {
	decision, value, isSure := rowseal.Decision{Status: rowseal.ProposalApproved}, "", false
	command := &cobra.Command{
		Use: "approve ID", Short: "Show which earlier answers a proposal would change, and put it in force", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) (err error) {
			decision.Proposal = args[0]
			if value != "" {
				decision.Value = jsontext.Of(value)
			}
			var r reviewed
			if s.IsCurator() { // anyone else is refused below
				r, err = a.review(cmd.Context(), s, args[0], decision.Value)
			}
			if err != nil {
				return err
			}
			if r.Proposal != nil && !a.json {
				r.Audience.Roles, r.Audience.Everyone = decision.Roles, decision.ForAll || len(s.service.Config().Roles) == 0
				a.printReviewed(r)
				if !isSure && !a.confirms("Approve it?") {
					return fault.New(fault.Cancelled, "nothing was approved")
				}
			}
			r.Proposal, err = s.Decide(cmd.Context(), decision)
			return answer(a, r, err, a.printApproved)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&value, "value", "", "approve this in the place of the proposed value")
	flags.StringVar(&decision.Reason, "reason", "", "a note for its history")
	flags.StringArrayVar(&decision.Roles, "for", nil, "a role that gets it too, beside those with the proposer's grant; repeatable")
	flags.BoolVar(&decision.ForAll, "for-all", false, "let everyone get it")
	flags.BoolVar(&isSure, "yes", false, "do not ask first")
	return command
}

// confirms asks only where a person can answer.
func (a *app) confirms(question string) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return true
	}
	fmt.Fprint(a.log, question, " [y/N] ")
	line, _ := bufio.NewReader(a.in).ReadString('\n') // no answer is no
	return strings.HasPrefix(strings.ToLower(line), "y")
}

func (a *app) printApproved(r reviewed) {
	fmt.Fprintf(a.out, "\nApproved. It reaches %s.\n", printable(proposal.Who(r.Audience, fmt.Sprintf)))
	if r.Kind == rowseal.ProposedConvention && !r.Audience.Everyone {
		fmt.Fprintln(a.out, "Whoever may read a result that is held to it sees its name, its reason and its condition.")
	}
	if r.Kind == rowseal.ProposedFile {
		fmt.Fprintln(a.out, "A role that has only the table, and not the whole file, keeps the old reading.")
	}
	if r.Note != "" {
		fmt.Fprintln(a.out, r.Note)
	}
	if r.Changes != nil && !r.Changes.OnlyListed && len(r.Changes.Affected) > 0 {
		fmt.Fprintf(a.out, "To retract those that differ: rowseal artifact affected --proposal %s --retract REASON\n", r.ID)
	}
}

func (a *app) endProposal(verb, short, status string) *cobra.Command {
	decision := rowseal.Decision{Status: status}
	command := &cobra.Command{
		Use: verb + " ID", Short: short, Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			decision.Proposal = args[0]
			p, err := s.Decide(cmd.Context(), decision)
			return answer(a, p, err, a.printProposal)
		}),
	}
	command.Flags().StringVar(&decision.Reason, "reason", "", "why; its proposer sees this")
	return command
}

func (a *app) printProposal(p *rowseal.Proposal) {
	pairs := [][]string{
		{"proposal", p.ID}, {"status", p.Status}, {p.Kind, p.Name}, {"value", string(p.Value)}, {"tried", p.Trial}, {"from", p.From},
		{"for", proposal.Who(p.Audience, fmt.Sprintf)}, {"note", p.Note},
	}
	for _, e := range p.History {
		what := strings.Replace(e.Status, rowseal.ProposalPending, "proposed", 1)
		pairs = append(pairs, []string{what, strings.TrimSuffix(when(e.Time)+" by "+cmp.Or(e.By, "the operator")+": "+e.Reason, ": ")})
	}
	printPairs(a.out, "", slices.DeleteFunc(pairs, func(pair []string) bool { return pair[1] == "" }))
}
