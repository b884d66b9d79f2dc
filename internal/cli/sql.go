package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/engine/drivers"
)

const batchHelp = "read JSON Lines with a sql field, from standard input or a file, and answer a line for each"

// sqlOf returns the SQL that a command's one argument gives.
func (a *app) sqlOf(args []string) (string, error) {
	switch {
	case len(args) == 0:
		return "", errors.New("give the SQL in quotes, or - to read it from standard input")
	case args[0] == "-":
		return a.read("-")
	default:
		return args[0], nil
	}
}

func (a *app) query() *cobra.Command {
	var batch bool
	command := &cobra.Command{
		Use:     "query SQL",
		Short:   "Review a query, run it read-only, and store its result",
		Example: `  rowseal query --data examples/shop "SELECT region, count(*) FROM customers GROUP BY ALL"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			if batch {
				return a.batch(cmd.Context(), args, false, func(line batchLine) (any, error) {
					return s.ExecuteSQL(cmd.Context(), rowseal.SQLRequest{SQL: *line.SQL, Source: cmp.Or(line.Source, a.source)})
				})
			}
			sql, err := a.sqlOf(args)
			if err != nil {
				return err
			}
			result, err := s.ExecuteSQL(cmd.Context(), rowseal.SQLRequest{SQL: sql, Source: a.source})
			return answer(a, result, err, func(result *rowseal.QueryResult) {
				printPreview(a.out, result.Preview)
				fmt.Fprintln(a.out, "Evidence:", result.Ref)
				printWarnings(a.log, result.Warnings)
			})
		}),
	}
	command.Flags().BoolVar(&batch, "batch", false, batchHelp)
	return command
}

func (a *app) check() *cobra.Command {
	var batch bool
	var given offline
	command := &cobra.Command{
		Use:   "check SQL",
		Short: "Review a query without running it",
		Example: `  rowseal check --data examples/shop "SELECT * FROM orders"
  rowseal check --dialect duckdb --tables orders,customers "SELECT * FROM orders"`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			if given.dialect != "" && drivers.Named(given.dialect) == nil {
				return fmt.Errorf("there is no dialect called %q; use %s", given.dialect, strings.Join(drivers.Names(), ", "))
			}
			review := func(line batchLine) (*rowseal.Validation, error) {
				line.Source = cmp.Or(line.Source, a.source)
				return given.review(cmd.Context(), s, line)
			}
			if batch {
				return a.batch(cmd.Context(), args, true, func(line batchLine) (any, error) { return review(line) })
			}
			sql, err := a.sqlOf(args)
			if err != nil {
				return err
			}
			result, err := review(batchLine{SQL: &sql})
			return answer(a, result, err, func(result *rowseal.Validation) {
				fmt.Fprintf(a.out, "Approved. Tables: %s. Cost: %.0f.\n\n%s\n",
					printable(cmp.Or(strings.Join(result.Tables, ", "), "none")), result.Cost, printableLines(result.SafeSQL))
				printWarnings(a.log, result.Warnings)
			})
		}),
	}
	command.Flags().BoolVar(&batch, "batch", false, batchHelp)
	command.Flags().StringVar(&given.dialect, "dialect", "", "review without a source, as "+strings.Join(drivers.Names(), ", "))
	command.Flags().StringSliceVar(&given.tables, "tables", nil, "the tables that may be read, separated by commas")
	return command
}
