package rowseal

import (
	"context"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/catalog/explore"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// TablesRequest asks what may be queried.
type TablesRequest struct {
	// Search finds tables by their names, columns, descriptions, synonyms and stored values. Up to eight
	// of the best are described, with those that join them.
	Search string `json:"search,omitempty" jsonschema_description:"Words or the whole question. It matches names, descriptions and stored values."`
	// Source keeps the tables of one source.
	Source string `json:"source,omitempty"`
	// Limit, if above zero, is how many tables to describe, or fewer if they are wide. Some of the
	// rest are only named.
	Limit int `json:"limit,omitempty"`
	// Offset is how many of the first to pass over.
	Offset int `json:"offset,omitempty"`
}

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

// Profile describes a column's values, as far as the caller may see them.
type Profile struct {
	Nulls    int64 `json:"nulls"`
	Distinct int64 `json:"distinct"`
	// Min and Max are those of a number, a date or a time.
	Min any `json:"min,omitempty"`
	Max any `json:"max,omitempty"`
	// Values is set only if it has all of them.
	Values []any `json:"values,omitempty"`
	// Sample, unless it is zero, says that all this is true only of that many rows.
	Sample int64 `json:"sample,omitempty"`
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

// Keys says how a table joins, within what the principal sees.
type Keys struct {
	PrimaryKey  []string     `json:"primary_key,omitempty"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	// Inferred says that the keys were guessed from names, and hold for today's rows.
	Inferred bool `json:"keys_inferred,omitempty"`
}

// ForeignKey says that Columns hold values of the columns References of Table.
type ForeignKey struct {
	Columns    []string `json:"columns"`
	Table      string   `json:"table"`
	References []string `json:"references"`
}

// FileReport says how a table was read. It names lines and columns, and quotes no cell.
type FileReport struct {
	// Name is that of the file, and of the sheet in a workbook.
	Name string `json:"name"`
	// ContentHash is the file's. A Parquet file that is read in place has none.
	ContentHash string   `json:"content_hash,omitempty"`
	Inferred    []string `json:"inferred,omitempty"`
	// LeftOut quotes the first rows that were taken for titles, headers, notes or totals.
	LeftOut []string `json:"left_out,omitempty"`
	// Warnings is what was left out or left open.
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

// ListTables describes the tables that may be queried.
func (r *Run) ListTables(ctx context.Context, request TablesRequest) (*TableList, error) {
	limits := r.service.config.SQL
	list, err := explore.Explorer{Timeout: limits.Timeout, Samples: *limits.Samples}.Tables(ctx, r.run, explore.Request(request))
	if err != nil {
		return nil, err
	}
	return &TableList{
		Tables: lists.Map(list.Tables, r.tableOf), Total: list.Total, More: list.More, Terms: list.Terms, Warnings: list.Warnings,
		Values:   lists.Map(list.Values, func(v explore.Value) StoredValue { return StoredValue{v.Table, v.Column, v.Value} }),
		Examples: lists.Map(list.Examples, func(e catalog.Example) Example { return Example(e) }),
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
	described.PrimaryKey, described.Inferred = d.Details.PrimaryKey, d.Details.Inferred
	described.ForeignKeys = lists.Map(d.Details.ForeignKeys, func(key catalog.ForeignKey) ForeignKey { return ForeignKey(key) })
	described.Columns = lists.Map(t.Columns, func(c table.Column) TableColumn {
		shown := d.Column(c.Name, *r.service.config.SQL.Samples)
		return TableColumn{
			Column: Column(c), Description: t.Comments[c.Name], Mask: t.Masks[c.Name],
			Samples: shown.Samples, Profile: (*Profile)(shown.Profile),
		}
	})
	described.Metrics = lists.Map(t.Metrics, func(id string) TableMetric {
		m := r.service.config.Metrics[id]
		return TableMetric{MetricVersion{MetricID: id, Version: m.Version}, m.Expression, m.Description}
	})
	return described
}
