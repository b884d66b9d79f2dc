package explore

import (
	"fmt"
	"regexp"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/table"
)

// Column is what a list shows of a column's values.
type Column struct {
	Samples []any
	Profile *api.Profile
}

// A list has all of a column's values if there are at most fewValues, of valuesBytes together.
const fewValues, valuesBytes = 25, 300

// Column shows up to a number of samples. With none, it shows only counts.
func (d Described) Column(name string, samples int) Column {
	whole := d.Details.Profile
	if whole == nil || whole.Columns[name] == nil {
		return Column{}
	}
	c := whole.Columns[name]
	shown := Column{Profile: &api.Profile{Nulls: c.Nulls, Distinct: c.Distinct}}
	if !whole.Whole {
		shown.Profile.Sample = whole.Rows
	}
	if samples == 0 {
		return shown
	}
	shown.Samples = c.Samples[:min(len(c.Samples), samples)]
	if hasRange(c) {
		shown.Profile.Min, shown.Profile.Max = c.Min, c.Max
	}
	isKey := hasRange(c) && c.Distinct == whole.Rows // whose range says enough
	if whole.Whole && int(c.Distinct) == len(c.Values) && len(c.Values) <= fewValues && len(fmt.Sprint(c.Values)) <= valuesBytes && !isKey {
		shown.Profile.Values = c.Values
	}
	return shown
}

// quantity matches a number, a date or a time, though it may be kept as text.
var quantity = regexp.MustCompile(`^-?\d[\d.:+TZe -]*$`)

func hasRange(c *catalog.ColumnProfile) bool {
	return quantity.MatchString(table.Text(c.Min)) && quantity.MatchString(table.Text(c.Max))
}
