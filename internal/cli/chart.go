package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rowseal/rowseal"
)

func (a *app) chart() *cobra.Command {
	var request rowseal.ChartRequest
	var out string
	var line float64
	command := &cobra.Command{
		Use:   "chart REF --mark M --x COLUMN --y COLUMN",
		Short: "Turn a stored table into a Vega-Lite spec and a picture",
		Args:  cobra.ExactArgs(1),
		RunE: a.with(func(cmd *cobra.Command, s *session, args []string) error {
			request.Ref = args[0]
			if request.X == "" || request.Y == "" {
				return errors.New("--x and --y must each name a column")
			}
			if cmd.Flags().Changed("reference-line") {
				request.Line = &line
			}
			chart, err := s.MakeChart(cmd.Context(), request)
			if err == nil && out != "" {
				err = saveOutputs(cmd.Context(), s, chart.StepResult, out)
			}
			return answer(a, chart, err, func(chart *rowseal.Chart) { a.printStep(chart.StepResult, out) })
		}),
	}
	flags := command.Flags()
	flags.StringVar(&request.Mark, "mark", "bar", "bar, line, area or point")
	flags.StringVar(&request.X, "x", "", "the column along the bottom")
	flags.StringVar(&request.Y, "y", "", "the column up the side, or several parted by commas")
	flags.StringVar(&request.Color, "color", "", "a column that splits the rows into series")
	flags.StringVar(&request.Title, "title", "", "a title")
	flags.StringVar(&request.XFormat, "x-format", "", "the format of x, as in a citation: %b %Y")
	flags.StringVar(&request.YFormat, "y-format", "", "the format of y, as in a citation: $,.0f")
	flags.BoolVar(&request.Stacked, "stacked", false, "put the series on top of one another, if their values add up")
	flags.BoolVar(&request.Horizontal, "horizontal", false, "lay the bars on their side")
	flags.Float64Var(&line, "reference-line", 0, "a value at which to draw a line, such as a target")
	flags.StringVar(&request.LineLabel, "reference-label", "", "that line's label")
	flags.StringVar(&out, "out", "", "a folder to copy chart.png and chart.vl.json to")
	return command
}
