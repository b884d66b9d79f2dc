package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/report/words"
)

func (a *app) artifact() *cobra.Command {
	return group("artifact", "Look at the evidence, make it again, correct it and check it",
		a.list("List the artifacts, latest first", false), a.show(), a.lineage(), a.replay(), a.affected(), a.retract(), a.collect(), a.verify(), a.copyStore(), a.auditLog(),
		a.export("Write an artifact to a file: a table as .csv, .json, .parquet or .xlsx, and a chart as it was saved"))
}

func (a *app) show() *cobra.Command {
	var request rowseal.ReadRequest
	command := &cobra.Command{
		Use: "show REF", Short: "Show an artifact and how it was made", Args: cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			request.Ref = args[0]
			artifact, err := s.ReadArtifact(cmd.Context(), request)
			return answer(a, artifact, err, a.printArtifact)
		}),
	}
	command.Flags().IntVar(&request.Offset, "offset", 0, "the first row to show, from 0")
	command.Flags().BoolVar(&request.RecordOnly, "record", false, "show only how it was made, which outlasts its content")
	command.Flags().IntVar(&request.Limit, "limit", 0, "how many rows to show")
	return command
}

func (a *app) printArtifact(artifact *rowseal.Artifact) {
	pairs := [][]string{
		{"ref", artifact.Ref}, {"kind", artifact.Kind}, {"created", artifact.Created.Local().Format(time.RFC3339)},
		{"content", fmt.Sprintf("%s, %d bytes", artifact.MediaType, artifact.Size)}, {"content hash", artifact.ContentHash},
	}
	add := func(name, value string) {
		if value != "" {
			pairs = append(pairs, []string{name, value})
		}
	}
	if artifact.Truncated {
		add("truncated", "yes: this is, or comes from, a partial result")
	}
	add("status", strings.TrimSuffix(artifact.State+": "+artifact.Reason, ": "))
	if p := artifact.Playbook; p != nil {
		add("playbook", fmt.Sprintf("%s, version %s, with %s", p.Name, p.Version, p.Parameters))
	}
	add("principal", artifact.Principal)
	add("source", artifact.Source)
	add("engine", artifact.Engine)
	add("as of", artifact.AsOf)
	add("tables", strings.Join(artifact.Tables, ", "))
	for _, m := range artifact.MetricContext {
		add("metric", m.MetricID+", version "+m.Version)
	}
	if artifact.Counted != nil {
		say := words.Speaker(format.English.Say)
		add("counted", say.Brief(*artifact.Counted))
		for _, convention := range artifact.Counted.Conventions {
			add("agreed", say.Convention(convention))
		}
	}
	add("name", artifact.Name)
	add("saved by", artifact.Step)
	add("code hash", artifact.CodeHash)
	if env := artifact.Environment; env != nil {
		add("environment", fmt.Sprintf("%s, Python %s, tier %s, seed %d", env.ID, env.Python, env.Tier, *artifact.Seed))
		add("used", fmt.Sprintf("%g s of processor time, %d MB", artifact.Usage.CPUSeconds, artifact.Usage.PeakMB))
	}
	if artifact.Error != nil {
		add("failed", fmt.Sprintf("attempt %d: %v", artifact.Attempt, artifact.Error))
	}
	add("repairs", artifact.Repairs)
	for _, model := range artifact.Models {
		add("model", model.Name+"  "+model.Class)
	}
	for _, input := range artifact.Inputs {
		add("input", input.Ref+"  "+input.Name)
	}
	if artifact.Reading != nil {
		add("read as", artifact.Written())
	}
	for _, file := range artifact.Files {
		add("file", strings.TrimSpace(file.Ref+"  "+file.Path+"  "+file.ContentHash))
	}
	for _, output := range artifact.Outputs {
		add("output", output.Ref+"  "+output.Name)
	}
	for _, ref := range artifact.Cites {
		add("cites", ref)
	}
	printPairs(a.out, "", pairs)
	for _, section := range [][2]string{
		{"SQL as asked", artifact.SQL}, {"SQL as sent", cmp.Or(artifact.SentSQL, artifact.SafeSQL)},
		{"Code", artifact.Code}, {"Printed", artifact.Stdout}, {"Text", artifact.Text},
	} {
		if text := strings.Trim(section[1], "\r\n"); text != "" {
			fmt.Fprintf(a.out, "\n%s:\n%s\n", section[0], indent(text))
		}
	}
	if artifact.Rows != nil {
		fmt.Fprintln(a.out)
		printPreview(a.out, rowseal.Preview{Columns: artifact.Columns, Rows: artifact.Rows, RowCount: *artifact.RowCount})
	} else if artifact.Result != nil {
		fmt.Fprintln(a.out, "\nResult:")
		printResult(a.out, *artifact.Result)
	}
	printWarnings(a.log, artifact.Warnings)
}
