package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
)

func (a *app) playbook() *cobra.Command {
	var version string
	command := group("playbook", "Run and keep reviewed, versioned analyses", a.runPlaybook(&version), a.promote(&version),
		&cobra.Command{
			Use: "list", Short: "List the playbooks, what they take, and how they have fared", Args: cobra.NoArgs,
			RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
				list, err := s.ListPlaybooks(cmd.Context())
				return answer(a, list, err, a.printPlaybooks)
			}),
		},
		&cobra.Command{
			Use: "test NAME", Short: "Run a playbook's tests", Args: cobra.ExactArgs(1),
			RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
				tests, err := s.TestPlaybook(cmd.Context(), args[0], version)
				return answer(a, tests, err, func(tests *rowseal.PlaybookTests) {
					fmt.Fprintf(a.out, "Version %s of %s passed:\n%s\n", tests.Version, tests.Name, indent(strings.Join(tests.Passed, "\n")))
				})
			}),
		},
		&cobra.Command{
			Use: "retire NAME", Short: "End a version of a playbook for good", Args: cobra.ExactArgs(1),
			RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
				p, err := s.RetirePlaybook(cmd.Context(), args[0], version)
				return answer(a, p, err, func(p *rowseal.Playbook) { fmt.Fprintln(a.out, printable("Retired version "+p.Version+" of "+p.Name)) })
			}),
		})
	command.PersistentFlags().StringVar(&version, "version", "", "the playbook's version (default: the highest in use, or 1 for a draft)")
	return command
}

func (a *app) printPlaybooks(list *rowseal.PlaybookList) {
	for _, p := range list.Playbooks {
		fmt.Fprintln(a.out, printable(fmt.Sprintf("%s %s  [%s]  uses: %d, failed: %.0f%%, last used: %s",
			p.Name, p.Version, p.Status, p.Uses, 100*p.FailureRate, when(p.LastUsed))))
		for _, line := range []string{p.Description, p.Usage, p.Reason} {
			if line != "" {
				fmt.Fprintln(a.out, indent(line))
			}
		}
		for _, stale := range p.Stale {
			fmt.Fprintln(a.out, indent("stale: "+stale))
		}
	}
}

func (a *app) runPlaybook(version *string) *cobra.Command {
	var inputs, parameters []string
	var out string
	command := &cobra.Command{
		Use: "run NAME", Short: "Run a playbook", Args: cobra.ExactArgs(1),
		Example: "  rowseal playbook run contribution --input data=artifact://RUN/q1 --param top=5",
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) (err error) {
			request := rowseal.PlaybookRequest{Name: args[0], Version: *version, Parameters: map[string]json.RawMessage{}, Source: a.source}
			request.Inputs, err = namedRefs(inputs)
			if err != nil {
				return err
			}
			for _, parameter := range parameters {
				name, value, ok := strings.Cut(parameter, "=")
				request.Parameters[name], _ = json.Marshal(value)
				if !ok {
					return errors.New("--param takes NAME=VALUE")
				}
			}
			step, err := s.RunPlaybook(cmd.Context(), request)
			return a.answerStep(cmd.Context(), s, step, err, out)
		}),
	}
	command.Flags().StringArrayVar(&inputs, "input", nil, "NAME=REF: a stored table; repeatable")
	command.Flags().StringArrayVar(&parameters, "param", nil, "NAME=VALUE; repeatable")
	command.Flags().StringVar(&out, "out", "", "a folder to copy its charts and files to")
	return command
}

func (a *app) promote(version *string) *cobra.Command {
	var name string
	command := &cobra.Command{
		Use: "promote REF", Short: "Draft a playbook from a Python step that succeeded", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			p, err := s.PromotePlaybook(cmd.Context(), args[0], cmp.Or(name, path.Base(path.Dir(args[0]))+"-"+path.Base(args[0])), cmp.Or(*version, "1"))
			return answer(a, p, err, func(p *rowseal.Playbook) {
				fmt.Fprintf(a.out, "Drafted %s. Its test holds a copy of the step's data.\nReview it, put your name in reviewed_by, and run: rowseal playbook test %s\n", printable(p.Folder), p.Name)
			})
		}),
	}
	command.Flags().StringVar(&name, "name", "", "the playbook's name (default: made from the ref)")
	return command
}
