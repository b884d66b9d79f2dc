package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
)

func (a *app) readFile() *cobra.Command {
	var request rowseal.FileRequest
	var asTable string
	command := &cobra.Command{
		Use:   "read PATH",
		Short: "Show a file of a source as it is, or read a part of it as a table",
		Example: `  rowseal read --data examples/shop orders.csv --limit 5
  rowseal read --data examples/shop orders.csv --as-table '{"range": "A1:C20"}'`,
		Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			request.Path, request.Source, request.Encoding = args[0], a.source, a.format.Encoding
			if cmd.Flags().Changed("as-table") {
				request.AsTable = &rowseal.TableSettings{}
				decoder := json.NewDecoder(strings.NewReader(asTable))
				decoder.DisallowUnknownFields()
				if err := decoder.Decode(request.AsTable); err != nil {
					return fmt.Errorf("--as-table takes a JSON object of settings, such as {}: %w", err)
				}
			}
			result, err := s.ReadFile(cmd.Context(), request)
			return answer(a, result, err, a.printFile)
		}),
	}
	flags := command.Flags()
	flags.StringVar(&request.Sheet, "sheet", "", "the sheet of a workbook (default the first)")
	flags.IntVar(&request.Offset, "offset", 0, "how many lines to pass over")
	flags.IntVar(&request.Limit, "limit", 0, "how many lines or rows to show")
	flags.StringVar(&asTable, "as-table", "", "settings as JSON; the table is stored as a query's result is")
	return command
}

func (a *app) printFile(result *rowseal.FileResult) {
	if result.QueryResult != nil {
		a.printQuery(result.QueryResult)
		return
	}
	for _, line := range result.Lines {
		text := strings.Join(line.Cells, " | ")
		if line.Text != nil {
			text = *line.Text
		}
		if line.Cut {
			text += "…"
		}
		fmt.Fprintf(a.out, "%5d  %s\n", line.Line, printable(text))
	}
	if len(result.Sheets) > 1 {
		fmt.Fprintln(a.log, "Sheets:", printable(strings.Join(result.Sheets, ", ")))
	}
	if result.NextOffset > 0 {
		fmt.Fprintln(a.log, "For more, add --offset", result.NextOffset)
	}
}

// withCommand rewrites a hint that ends in a call of read_file, so that it ends in the command which does the same.
func withCommand(hint string) string {
	const call = ": read_file "
	at := strings.LastIndex(hint, call+`{"path":`)
	var request struct {
		rowseal.FileRequest
		AsTable json.RawMessage `json:"as_table"`
	}
	if at < 0 || json.Unmarshal([]byte(hint[at+len(call):]), &request) != nil {
		return hint
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	command := "rowseal read"
	for _, flag := range [][2]string{{"source", request.Source}, {"sheet", request.Sheet}, {"encoding", request.Encoding}, {"as-table", string(request.AsTable)}} {
		if flag[1] != "" {
			command += " --" + flag[0] + " " + quote(flag[1])
		}
	}
	if strings.HasPrefix(request.Path, "-") {
		command += " --"
	}
	return hint[:at] + ": " + command + " " + quote(request.Path)
}
