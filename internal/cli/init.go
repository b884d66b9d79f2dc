package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/cli/starter"
	"github.com/rowseal/rowseal/internal/plumbing/atomicfile"
)

type initialized struct {
	Path  string `json:"path"`
	Guide string `json:"guide"`
	starter.Advice
}

func (a *app) initialize() *cobra.Command {
	return &cobra.Command{
		Use: "init --data SOURCE", Short: "Write a starter configuration, with masks for columns that look personal", Args: cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if _, err := os.Lstat(a.configFile); !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s exists already; move it, or name another file with --config", a.configFile)
			}
			if len(a.data) == 0 {
				return errors.New("--data must name the data to configure")
			}
			a.flags.Lookup("config").Changed = false // it is to be written, not read
			return nil
		},
		RunE: a.with(func(cmd *cobra.Command, s *session, _ []string) error {
			list, err := s.ListTables(cmd.Context(), rowseal.TablesRequest{Members: true})
			if err != nil {
				return fault.From(err)
			}
			folder := filepath.Dir(a.configFile)
			text, advice := starter.Config(s.service.Config().Sources, list.Tables, folder)
			schemaFile := filepath.Join(folder, starter.SchemaFile)
			if err := atomicfile.Write(schemaFile, []byte(rowseal.ConfigSchema()), 0o666); err != nil {
				return unwritable(schemaFile, err)
			}
			guideFile := filepath.Join(folder, starter.GuideFile)
			if _, err := os.Lstat(guideFile); errors.Is(err, fs.ErrNotExist) { // one that is there has been written by someone
				if err := atomicfile.Write(guideFile, []byte(starter.Guide(list.Tables)), 0o666); err != nil {
					return unwritable(guideFile, err)
				}
			}
			if err := atomicfile.Write(a.configFile, []byte(text), 0o666); err != nil {
				return unwritable(a.configFile, err)
			}
			return answer(a, initialized{a.configFile, guideFile, advice}, nil, func(initialized) {
				fmt.Fprintf(a.out, "Wrote %s. Tables: %d. Columns that look personal: %d.\n", printable(a.configFile), list.Total, len(advice.Masks))
				for _, name := range advice.Variables {
					fmt.Fprintf(a.out, "Set %s to the database's URL; its password was kept out of the file.\n", name)
				}
				fmt.Fprintf(a.out, "Write in %s what a new analyst would need to be told. Every model gets it.\n", printable(guideFile))
				fmt.Fprintln(a.out, "No mask holds until you switch on the role in the file.")
				printWarnings(a.log, warningsIn(list))
			})
		}),
	}
}

func (a *app) schema() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of the configuration", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprint(a.out, rowseal.ConfigSchema()) },
	}
}
