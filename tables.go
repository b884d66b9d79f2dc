package rowseal

import (
	"context"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog/explore"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// TableList is the tables that match a request.
type TableList struct {
	Tables []Table `json:"tables"`
	// Total counts all that match. More names the first of those that are not described.
	Total int      `json:"total"`
	More  []string `json:"more,omitempty"`
	// Values are the stored values that the search names. Terms and Examples are those of the operator's that fit it.
	Values   []StoredValue     `json:"values,omitempty"`
	Terms    map[string]string `json:"terms,omitempty"`
	Examples []Example         `json:"examples,omitempty"`
	Warnings []fault.Warning   `json:"warnings"`
}

// Table is a table or dataset that may be queried.
type Table struct {
	Name string `json:"name"`
	// SQLName is how a query must write the name, where that differs.
	SQLName     string        `json:"sql_name,omitempty"`
	Source      string        `json:"source"`
	Dialect     string        `json:"dialect"`
	Description string        `json:"description,omitempty"`
	Columns     []TableColumn `json:"columns"`
	// RowCount may be an estimate. It is nil where a server has none, or the rows are filtered there.
	RowCount *int64 `json:"row_count,omitempty"`
	Keys
	Metrics []TableMetric `json:"metrics,omitempty"`
	File    *FileReport   `json:"file,omitempty"`
}

// TableColumn is a column of a [Table].
type TableColumn struct {
	Column
	Description string `json:"description,omitempty"`
	// Mask is hash, redact or last4, for a column whose values are masked.
	Mask    string `json:"mask,omitempty"`
	Samples []any  `json:"samples,omitempty"`
	// Profile is nil where the database did not answer in time.
	Profile *Profile `json:"profile,omitempty"`
}

// StoredValue is a value as a column has it.
type StoredValue struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Value  string `json:"value"`
}

// TableMetric is a metric that a query of a [Table] may use, as metric('id').
type TableMetric struct {
	MetricVersion
	Expression  string `json:"expression"`
	Description string `json:"description,omitempty"`
}

// ListTables describes the tables that may be queried.
func (r *Run) ListTables(ctx context.Context, request TablesRequest) (*TableList, error) {
	limits := r.service.config.SQL
	list, err := explore.Explorer{Timeout: limits.Timeout, Samples: *limits.Samples}.Tables(ctx, r.run, request)
	if err != nil {
		return nil, err
	}
	return &TableList{
		Tables: lists.Map(list.Tables, r.tableOf), Total: list.Total, More: list.More, Terms: list.Terms, Warnings: list.Warnings,
		Values:   lists.Map(list.Values, func(v explore.Value) StoredValue { return StoredValue{v.Table, v.Column, v.Value} }),
		Examples: list.Examples,
	}, nil
}

func (r *Run) tableOf(d explore.Described) Table {
	t, source := d.Table, d.View.Source
	described := Table{Name: t.String(), Source: source.Name, Dialect: source.Driver.Name(), Description: t.Comments[""], File: (*FileReport)(t.File)}
	if spelled := d.View.Spell(t); spelled != described.Name {
		described.SQLName = spelled
	}
	if d.Details.Rows >= 0 {
		described.RowCount = new(d.Details.Rows)
	}
	described.Keys = d.Details.Keys
	described.Columns = lists.Map(t.Columns, func(c table.Column) TableColumn {
		shown := d.Column(c.Name, *r.service.config.SQL.Samples)
		return TableColumn{
			Column: c, Description: t.Comments[c.Name], Mask: t.Masks[c.Name],
			Samples: shown.Samples, Profile: shown.Profile,
		}
	})
	described.Metrics = lists.Map(t.Metrics, func(id string) TableMetric {
		m := r.service.config.Metrics[id]
		return TableMetric{MetricVersion{MetricID: id, Version: m.Version}, m.Expression, m.Description}
	})
	return described
}
