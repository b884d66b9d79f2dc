package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

func (a *app) tables() *cobra.Command {
	return &cobra.Command{
		Use:   "tables [WORDS]",
		Short: "List the tables that may be queried, or those that match some words",
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			list, err := s.ListTables(cmd.Context(), rowseal.TablesRequest{Search: strings.Join(args, " "), Source: a.source})
			return answer(a, list, err, func(list *rowseal.TableList) { a.printTables(list, len(s.Dialects()) > 1) })
		}),
	}
}

func (a *app) printTables(list *rowseal.TableList, several bool) {
	if len(list.Tables) == 0 {
		fmt.Fprintln(a.out, "No table matches.")
	}
	for i, t := range list.Tables {
		heading := printable(cmp.Or(t.SQLName, t.Name))
		if t.RowCount != nil {
			heading += " (" + rowsText(int(*t.RowCount)) + ")"
		}
		if several {
			heading += " in " + printable(t.Source)
		}
		if i > 0 {
			fmt.Fprintln(a.out)
		}
		fmt.Fprintln(a.out, heading)
		printTable(a.out, t)
	}
	var found [][]string
	for _, v := range list.Values {
		found = append(found, []string{"value:", fmt.Sprintf("%s, in %s.%s", v.Value, v.Table, v.Column)})
	}
	if c := list.Calendar; c != nil && c.FiscalYearStart != 0 {
		const fiscal = "today is %s in %s; the fiscal year is %s to %s, and its quarter %d is %s to %s"
		found = append(found, []string{"calendar:", fmt.Sprintf(fiscal, c.Today, c.Timezone, c.ThisYear.From, c.ThisYear.To, c.ThisQuarter.Quarter, c.ThisQuarter.From, c.ThisQuarter.To)})
	}
	for _, term := range slices.Sorted(maps.Keys(list.Terms)) {
		found = append(found, []string{"term:", term + ": " + list.Terms[term]})
	}
	for _, e := range list.Examples {
		found = append(found, []string{"example:", e.Question + ": " + strings.Join(strings.Fields(e.SQL), " ")})
	}
	for _, note := range list.Notes {
		found = append(found, []string{"note:", fmt.Sprintf("%s, line %d: %s", note.Path, note.Line, strings.Join(strings.Fields(note.Text), " "))})
	}
	for _, f := range list.Files {
		if f.Code == "" {
			found = append(found, []string{"file:", f.Path + ": " + f.Reason})
		}
	}
	if list.MoreFiles != nil {
		found = append(found, []string{"more files:", strings.Join(list.MoreFiles, ", ")})
	}
	if list.More != nil {
		found = append(found, []string{"also:", strings.Join(list.More, ", ")})
	}
	if found != nil {
		fmt.Fprintln(a.out)
		printPairs(a.out, "", found)
	}
	if list.Guide != "" {
		fmt.Fprintf(a.out, "\nGuide:\n%s\n", indent(list.Guide))
	}
	printWarnings(a.log, warningsIn(list))
}

// warningsIn returns all of a list's warnings: of its tables' files, of the files that cannot be read, and its own.
func warningsIn(list *rowseal.TableList) (all []fault.Warning) {
	for _, t := range list.Tables {
		if t.File != nil {
			all = append(all, t.File.Warnings...)
		}
	}
	for _, f := range list.Files {
		if f.Code != "" {
			all = append(all, fault.Warning{Code: string(f.Code), Message: f.Reason, Hint: f.Hint})
		}
	}
	return append(all, list.Warnings...)
}

// valuesOf words what is known of a column's values.
func valuesOf(column rowseal.TableColumn) (about []string) {
	joined := func(values []any) string {
		return strings.Join(lists.Map(values, func(value any) string { return runewidth.Truncate(cell(value), 32, "…") }), " | ")
	}
	p := cmp.Or(column.Profile, &rowseal.Profile{})
	switch {
	case len(p.Values) > 0 && len(p.Values) <= 8:
		about = append(about, "one of "+joined(p.Values))
	case p.Min != nil:
		about = append(about, cell(p.Min)+" to "+cell(p.Max))
	case column.Samples != nil:
		about = append(about, "e.g. "+joined(column.Samples))
	}
	if p.Nulls > 0 {
		about = append(about, fmt.Sprint(p.Nulls, " NULL"))
	}
	if p.Sample > 0 && about != nil {
		about = append(about, fmt.Sprintf("in a sample of %d rows", p.Sample))
	}
	return about
}

func printTable(w io.Writer, t rowseal.Table) {
	if t.Description != "" {
		fmt.Fprintln(w, " ", printable(t.Description))
	}
	var columns, notes [][]string
	width := 0
	for _, column := range t.Columns {
		width = max(width, min(len(column.Type), 24))
	}
	for _, column := range t.Columns {
		var about []string
		if column.Mask != "" {
			about = append(about, "masked: "+column.Mask)
		}
		if column.Description != "" {
			about = append(about, column.Description)
		}
		about = append(about, valuesOf(column)...)
		columns = append(columns, []string{column.Name, strings.TrimSpace(fmt.Sprintf("%-*s  %s", width, column.Type, strings.Join(about, "; ")))})
	}
	printPairs(w, "  ", columns)
	key := "key:"
	if t.Inferred {
		key = "likely key:"
	}
	if t.PrimaryKey != nil {
		notes = append(notes, []string{key, strings.Join(t.PrimaryKey, ", ")})
	}
	for _, k := range t.ForeignKeys {
		notes = append(notes, []string{"joins:", fmt.Sprintf("%s to %s (%s)", strings.Join(k.Columns, ", "), k.Table, strings.Join(k.References, ", "))})
	}
	for _, m := range t.Metrics {
		definition := fmt.Sprintf("%s, version %s = %s; %s", m.MetricID, m.Version, m.Expression, m.Description)
		notes = append(notes, []string{"metric:", strings.TrimSuffix(definition, "; ")})
	}
	for _, c := range t.Conventions {
		notes = append(notes, []string{"convention:", c.Name + ": " + cmp.Or(c.Require, "avoid this table") + "; " + c.Reason})
	}
	if t.File != nil && len(t.File.Inferred) > 0 {
		notes = append(notes, []string{"read as:", t.File.Name + ": " + strings.Join(t.File.Inferred, "; ")})
	}
	if t.File != nil && len(t.File.LeftOut) > 0 {
		notes = append(notes, []string{"left out:", strings.Join(t.File.LeftOut, "; ")})
	}
	printPairs(w, "  ", notes)
}
