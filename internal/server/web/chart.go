package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/derive/chart"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/table"
)

// chartForm has the columns that a chart of a result may use, and those that it starts with.
type chartForm struct {
	Ref               string
	Names, Measures   []string
	Mark, X, Y, Color string
}

// ChartForm is nil where no chart can be drawn.
func (v artifactView) ChartForm() *chartForm {
	if len(v.Rows) == 0 || *v.RowCount > chart.MostRows || v.State != "" {
		return nil
	}
	columns := lists.Filter(v.Columns, func(c rowseal.Column) bool { // a chart refuses a name that two columns have
		return len(lists.Filter(v.Columns, func(other rowseal.Column) bool { return other.Name == c.Name })) == 1
	})
	name := func(c rowseal.Column) string { return c.Name }
	form := &chartForm{Ref: v.Ref, Names: lists.Map(columns, name), Measures: lists.Map(lists.Filter(columns, isNumeric), name), Mark: "bar"}
	if len(form.Measures) == 0 || len(form.Names) < 2 {
		return nil
	}
	form.X, form.Y = form.Names[0], form.Measures[len(form.Measures)-1]
	labels := lists.Filter(columns, func(c rowseal.Column) bool { return !isNumeric(c) })
	if i := slices.IndexFunc(labels, isTime); i >= 0 {
		form.Mark = "line"
		labels[0], labels[i] = labels[i], labels[0]
	}
	if len(labels) > 0 {
		form.X = labels[0].Name
	}
	if len(labels) > 1 && v.repeats(form.X) {
		form.Color = labels[1].Name
	}
	return form
}

func isTime(c rowseal.Column) bool {
	kind := strings.ToLower(c.Type)
	return strings.HasPrefix(kind, "date") || strings.HasPrefix(kind, "timestamp")
}

// repeats reports whether two of the page's rows have one value in a column.
func (v artifactView) repeats(name string) bool {
	column, seen := slices.IndexFunc(v.Columns, func(c rowseal.Column) bool { return c.Name == name }), map[string]bool{}
	for _, row := range v.Rows {
		seen[table.Text(row[column])] = true
	}
	return len(seen) < len(v.Rows)
}

func drawChart(r *http.Request) (page, error) {
	request := rowseal.ChartRequest{Ref: auth.Ref(r), Mark: r.FormValue("mark"), X: r.FormValue("x"), Y: r.FormValue("y"), Color: r.FormValue("color"), Title: r.FormValue("title")}
	made, err := auth.From(r).Run().MakeChart(r.Context(), request)
	if err != nil {
		return page{}, err
	}
	picture := slices.IndexFunc(made.Outputs, func(output rowseal.Output) bool { return strings.HasPrefix(output.MediaType, "image/") })
	return page{next: link(made.Outputs[picture].Ref)}, nil
}
