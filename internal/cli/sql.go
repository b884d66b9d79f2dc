package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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

// overInputs holds the flags of a query over stored results.
type overInputs struct {
	inputs         []string
	allowTruncated bool
}

func (o *overInputs) declare(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.inputs, "input", nil, "NAME=REF: a stored result to use as a table, in DuckDB's SQL; repeatable")
	flags.BoolVar(&o.allowTruncated, "allow-truncated", false, "accept inputs that were cut at a cap, and mark the result")
}

func (o *overInputs) request(sql, source string) (rowseal.SQLRequest, error) {
	inputs, err := namedRefs(o.inputs)
	return rowseal.SQLRequest{SQL: sql, Source: source, Inputs: inputs, AllowTruncated: o.allowTruncated}, err
}

func (a *app) query() *cobra.Command {
	var batch bool
	var over overInputs
	command := &cobra.Command{
		Use:     "query SQL",
		Short:   "Review a query, run it read-only, and store its result",
		Example: `  rowseal query --data examples/shop "SELECT region, count(*) FROM customers GROUP BY ALL"`,
		Args:    cobra.MaximumNArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			request, err := over.request("", a.source)
			if err != nil {
				return err
			}
			if batch {
				return a.batch(cmd.Context(), args, false, func(line batchLine) (any, error) {
					request.SQL, request.Source = *line.SQL, cmp.Or(line.Source, a.source)
					return s.ExecuteSQL(cmd.Context(), request)
				})
			}
			request.SQL, err = a.sqlOf(args)
			if err != nil {
				return err
			}
			result, err := s.ExecuteSQL(cmd.Context(), request)
			return answer(a, result, err, a.printQuery)
		}),
	}
	command.Flags().BoolVar(&batch, "batch", false, batchHelp)
	over.declare(command.Flags())
	return command
}

func (a *app) printQuery(result *rowseal.QueryResult) {
	printPreview(a.out, result.Preview)
	fmt.Fprintln(a.out, "Evidence:", result.Ref)
	printWarnings(a.log, result.Warnings)
}

func (a *app) check() *cobra.Command {
	var batch bool
	var given offline
	var over overInputs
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
				if over.inputs != nil {
					request, err := over.request(*line.SQL, "")
					if err != nil {
						return nil, err
					}
					return s.ValidateSQL(cmd.Context(), request)
				}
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
	over.declare(command.Flags())
	command.Flags().StringVar(&given.dialect, "dialect", "", "review without a source, as "+strings.Join(drivers.Names(), ", "))
	command.Flags().StringSliceVar(&given.tables, "tables", nil, "the tables that may be read, separated by commas")
	return command
}
