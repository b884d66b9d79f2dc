package catalog

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Shape reads a query that the view has approved, with what the principal may know of its tables.
func (v *View) Shape(sql string) *shape.Statement {
	return shape.Reader{Grammar: v.Grammar(), Table: v.shapeAt, Metric: v.metricSQL}.Read(sql)
}

// shapeAt finds the granted table that a dotted name means.
func (v *View) shapeAt(path []string) *shape.Table {
	isElsewhere := func(t *Table) bool { return len(path) == 1 || !strings.EqualFold(path[len(path)-2], t.Schema) }
	fits := slices.DeleteFunc(v.Named(path[len(path)-1]), func(t *Table) bool { return t.NeedsSchema && isElsewhere(t) })
	if len(fits) > 1 && len(path) > 1 {
		fits = slices.DeleteFunc(fits, isElsewhere)
	}
	if len(fits) != 1 { // of two that differ in case alone, a probe might read the wrong one
		return nil
	}
	return v.TableShape(fits[0])
}

// TableShape describes a granted table for the reader of queries.
func (v *View) TableShape(t *Table) *shape.Table {
	keys := v.DeclaredKeys(t)
	known := &shape.Table{
		Name: t.String(), SQLName: v.quoted(t), Columns: t.Columns, Rows: t.Rows, Definition: v.datasetSQL(t),
		Key: keys.PrimaryKey, References: map[string][2]string{},
	}
	for _, key := range keys.ForeignKeys {
		for i, column := range key.Columns {
			known.References[column] = [2]string{key.Table, key.References[i]}
		}
	}
	return known
}

// datasetSQL returns a dataset's definition, if the principal could send it and get the dataset's rows.
func (v *View) datasetSQL(t *Table) string {
	e := v.access.byName[t.String()]
	if e.dataset == nil || e.dataset.SQL == "" || v.access.rules[e] != nil {
		return ""
	}
	reads, err := e.reads()
	if err != nil || slices.ContainsFunc(reads, func(read *entry) bool { return read == e || v.access.outlined[read] == nil }) {
		return ""
	}
	return e.dataset.SQL
}

// metricSQL returns the table of a metric that an approved query uses, and its expression.
func (v *View) metricSQL(id string) (table, expression string) {
	if e, here := v.metricTable(id); here && e != nil {
		return e.String(), v.source.options.Metrics[id].Expression
	}
	return "", ""
}
