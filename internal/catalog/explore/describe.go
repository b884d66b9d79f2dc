package explore

import (
	"context"
	"fmt"
	"regexp"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// A list has all of a column's values if there are at most fewValues, of valuesBytes together.
const fewValues, valuesBytes = 25, 300

func (e Explorer) describe(ctx context.Context, rules catalog.Rules, v *catalog.View, t *catalog.Table, details *catalog.Details) api.Table {
	described := api.Table{
		Name: t.String(), Source: v.Source.Name, Dialect: v.Source.Driver.Name(), Description: t.Comments[""],
		Keys: details.Keys,
	}
	if t.File != nil {
		described.File = new(*t.File)
		described.File.LeftOut = v.LeftOutOf(t)
		described.File.Warnings = lists.Map(v.Notices(t), e.warningOf)
	}
	if spelled := v.Spell(t); spelled != described.Name {
		described.SQLName = spelled
	}
	if details.Rows >= 0 {
		described.RowCount = new(details.Rows)
	}
	described.Columns = lists.Map(t.Columns, func(c table.Column) api.TableColumn {
		column := api.TableColumn{Column: c, Description: t.Comments[c.Name], Mask: t.Masks[c.Name]}
		column.Samples, column.Profile = e.valuesOf(details.Profile, c.Name)
		return column
	})
	described.Metrics = lists.Map(t.Metrics, rules.DescribeMetric)
	for _, c := range v.Conventions(ctx, t) {
		if !c.IsWithheld {
			described.Conventions = append(described.Conventions, api.TableConvention{Name: c.Name, Require: c.Require, Avoid: c.Avoid, Reason: c.Reason})
		}
	}
	return described
}

func (e Explorer) warningOf(n ingest.Notice) fault.Warning {
	if e.isBrief && n.IsOfColumns {
		n.Quote, n.Lines, n.Line, n.Mend = "", "", 0, ingest.Mend{}
	}
	return n.Warning()
}

// outline gives a table with what is known of it without a query, less how its file was read.
func (e Explorer) outline(ctx context.Context, rules catalog.Rules, v *catalog.View, t *catalog.Table) api.Table {
	details := &catalog.Details{Rows: t.Rows, Keys: v.DeclaredKeys(t)}
	if t.Estimated {
		details.Rows = -1
	}
	outlined := e.describe(ctx, rules, v, t, details)
	if t.File != nil {
		outlined.File = &api.FileReport{Name: t.File.Name}
	}
	return outlined
}

// valuesOf gives what a list shows of a column. With no samples to be shown, that is only counts.
func (e Explorer) valuesOf(whole *catalog.Profile, name string) (samples []any, shown *api.Profile) {
	if whole == nil || whole.Columns[name] == nil {
		return nil, nil
	}
	c := whole.Columns[name]
	shown = &api.Profile{Nulls: c.Nulls, Distinct: c.Distinct}
	if !whole.Whole {
		shown.Sample = whole.Rows
	}
	if e.Samples == 0 {
		return nil, shown
	}
	if hasRange(c) {
		shown.Min, shown.Max = c.Min, c.Max
	}
	isKey := hasRange(c) && c.Distinct == whole.Rows // whose range says enough
	hasAll := whole.Whole && int(c.Distinct) == len(c.Values)
	areFew := len(c.Values) <= fewValues && len(fmt.Sprint(c.Values)) <= valuesBytes
	if hasAll && areFew && !isKey {
		shown.Values = c.Values
	}
	return c.Samples[:min(len(c.Samples), e.Samples)], shown
}

// quantity matches a number, a date or a time, though it may be kept as text.
var quantity = regexp.MustCompile(`^-?\d[\d.:+TZe -]*$`)

func hasRange(c *catalog.ColumnProfile) bool {
	return quantity.MatchString(table.Text(c.Min)) && quantity.MatchString(table.Text(c.Max))
}
