package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

func (a *app) doctor() *cobra.Command {
	var setup bool
	command := &cobra.Command{
		Use: "doctor", Short: "Show the protection in force, and how to raise it", Args: cobra.NoArgs,
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			diagnosis := s.service.Doctor(cmd.Context(), setup)
			healthy := !slices.ContainsFunc(diagnosis.Checks, func(f rowseal.Finding) bool { return f.Status == rowseal.FindingFailed })
			if a.json {
				fmt.Fprintf(a.out, "%s\n", reply.Verdict(healthy, diagnosis))
			} else {
				a.printDiagnosis(diagnosis)
			}
			if !healthy {
				return errReported
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&setup, "setup", false, "build the Python environment now")
	return command
}

func (a *app) printDiagnosis(diagnosis *rowseal.Diagnosis) {
	for _, finding := range diagnosis.Checks {
		fmt.Fprintf(a.out, "%-8s %s: %s\n", finding.Status, printable(finding.Name), printable(finding.Detail))
		if finding.Hint != "" {
			fmt.Fprintln(a.out, indent(indent(" "+finding.Hint)))
		}
	}
}
