package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Shape reads a query that the view has approved, with what the principal may know of its tables.
func (v *View) Shape(sql string) *shape.Statement {
	return shape.Reader{Grammar: v.Grammar(), Table: v.shapeAt, Metric: v.metricSQL}.Read(sql)
}

// ShapeThroughViews is [View.Shape], but also reads the definitions of the database's views where the principal may.
func (v *View) ShapeThroughViews(ctx context.Context, sql string) *shape.Statement {
	withDefinition := func(path []string) *shape.Table {
		known := v.shapeAt(path)
		if known != nil && known.Definition == "" {
			known.Definition = v.viewSQL(ctx, v.Granted(known.Name))
		}
		return known
	}
	return shape.Reader{Grammar: v.Grammar(), Table: withDefinition, Metric: v.metricSQL}.Read(sql)
}

// Unshadowed is [shape.Reader.Unshadowed] for the principal's tables.
func (v *View) Unshadowed(sql string) string {
	return shape.Reader{Grammar: v.Grammar(), Table: v.shapeAt}.Unshadowed(sql)
}

// storedViewSQL returns the SELECT of a view, for the host's own use. It is empty for a table, and where the account may not read it.
func (snap *snapshot) storedViewSQL(ctx context.Context, t *Table) (definition string, err error) {
	definition = t.Definition
	if reader, reads := snap.engine.(engine.ViewReader); reads && t.IsView {
		definition, err = engine.Promptly(ctx, func() (string, error) { return reader.ViewSQL(ctx, t.Table) })
	}
	return strings.Trim(selectIn(snap.scan(definition)), "; \t\r\n"), err
}

// viewSQL returns a view's SELECT, if the principal could send it and get the view's rows.
func (v *View) viewSQL(ctx context.Context, view *Table) string {
	if !view.IsView || !view.isWhole() {
		return ""
	}
	return lately(v, "view", view.String(), func() (string, error) {
		definition, err := v.storedViewSQL(ctx, view)
		if err != nil {
			return "", err
		}
		query, err := v.check(ctx, definition, true)
		if err != nil || !lists.Every(v.Reads(query), (*Table).isWhole) {
			return "", ctx.Err() // a refusal is worth remembering
		}
		return definition, nil
	})
}

// selectIn leaves out any CREATE VIEW … AS.
func selectIn(definition *sqltext.Text) string {
	for i, token := range definition.Tokens {
		if definition.Is(0, "create") && token.Depth == 0 && definition.Keyword(i, "as") {
			return definition.SQL[token.End:]
		}
	}
	return definition.SQL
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
	known.IsDerived = t.Indirect && t.PartOf == "" || v.access.byName[t.String()].hasOwnSQL()
	known.NotNull = lists.Filter(t.NotNull, t.showsAsStored)
	for _, index := range t.Indexes {
		if t.showsAsStored(index.Columns[0]) {
			known.Indexed = append(known.Indexed, index.Columns[0])
		}
		if index.Unique && lists.Every(index.Columns, t.showsAsStored) {
			known.Unique = append(known.Unique, index.Columns)
		}
	}
	return known
}

func (e *entry) hasOwnSQL() bool { return e.dataset != nil && e.dataset.SQL != "" }

func (t *Table) showsAsStored(column string) bool {
	return t.Masks[column] == "" && t.hasColumn(column)
}

// EnforcesReference reports whether the engine keeps each value of a column in a column of another table that the principal has whole.
func (v *View) EnforcesReference(from *Table, column string, to *Table, target string) bool {
	return to.isWhole() && from.showsAsStored(column) && slices.ContainsFunc(from.ForeignKeys, func(key engine.ForeignKey) bool {
		isThatOne := slices.Equal(key.Columns, []string{column}) && slices.Equal(key.Targets, []string{target})
		return key.Enforced && isThatOne && key.Schema == to.Schema && key.Table == to.Name
	})
}

// datasetSQL returns a dataset's definition, if the principal could send it and get the dataset's rows.
func (v *View) datasetSQL(t *Table) string {
	e := v.access.byName[t.String()]
	if !e.hasOwnSQL() || v.access.rules[e] != nil {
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
