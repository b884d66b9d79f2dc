package doubt

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// tableAt finds the granted table that a dotted name means.
func (c *check) tableAt(path []string) *shape.Table {
	name := path[len(path)-1]
	fits := slices.DeleteFunc(c.View.Named(name), func(t *catalog.Table) bool {
		return t.NeedsSchema && (len(path) == 1 || !strings.EqualFold(path[len(path)-2], t.Schema))
	})
	if len(fits) > 1 && len(path) > 1 {
		fits = slices.DeleteFunc(fits, func(t *catalog.Table) bool { return !strings.EqualFold(path[len(path)-2], t.Schema) })
	}
	if len(fits) != 1 { // of two that differ in case alone, a probe might read the wrong one
		return nil
	}
	return c.tableNamed(fits[0].String())
}

func (c *check) tableNamed(name string) *shape.Table {
	if known, has := c.tables[name]; has {
		return known
	}
	t := c.View.Granted(name)
	if t == nil {
		return nil
	}
	keys := c.View.DeclaredKeys(t)
	known := &shape.Table{
		Name: name, SQLName: c.View.Quoted(t), Columns: t.Columns, Rows: t.Rows, Definition: c.View.DatasetSQL(t),
		Key: keys.PrimaryKey, References: map[string][2]string{},
	}
	for _, key := range keys.ForeignKeys {
		for i, column := range key.Columns {
			known.References[column] = [2]string{key.Table, key.References[i]}
		}
	}
	c.tables[name] = known
	return known
}

// blocksWithRows finds the blocks whose joins and filters must have left a row, for a query to give its result.
func blocksWithRows(q *shape.Query, rows *table.Table) map[*shape.Block]bool {
	found := map[*shape.Block]bool{}
	var mark func(*shape.Block)
	mark = func(b *shape.Block) {
		found[b] = true
		for _, s := range b.From {
			if inner := s.Inner(); inner != nil && !found[inner] && !isOneGroup(inner) && isRequired(s) {
				mark(inner)
			}
		}
		for _, condition := range b.Conditions() {
			if inner := requiredBy(condition); inner != nil {
				mark(inner)
			}
		}
	}
	if len(q.Blocks) == 1 && rows.Len() > 0 && (!isOneGroup(q.Blocks[0]) || gatheredAny(q.Blocks[0], rows.Row(0))) {
		mark(q.Blocks[0])
	}
	return found
}

// requiredBy returns the block of a subquery that must have had a row for a condition to be met, or nil.
func requiredBy(condition *shape.Expr) *shape.Block {
	e := condition
	if e.Is(shape.Operator, "in", "=", "<", "<=", ">", ">=") && len(e.Args) == 2 {
		e = e.Args[1]
	}
	if !e.Is(shape.Subquery) || len(e.Query.Blocks) != 1 {
		return nil
	}
	inner := e.Query.Blocks[0]
	if isOneGroup(inner) && (e == condition || onlyOutput(inner).Has(shape.Of(shape.Call, "count", "coalesce", "ifnull", "total"))) {
		return nil
	}
	return inner
}

// isOneGroup reports whether a block gives one row, even from none.
func isOneGroup(b *shape.Block) bool { return b.Grouped && b.Keys == nil }

// isRequired reports whether each row of a source's block has a row of the source.
func isRequired(s *shape.Source) bool {
	return s.Join == "inner" && !slices.ContainsFunc(s.Block.From, func(other *shape.Source) bool { return other.Join == "right" || other.Join == "full" })
}

// gatheredAny reports whether the one row of a block has an aggregate that is neither NULL nor zero.
func gatheredAny(b *shape.Block, row []any) bool {
	for i, output := range b.Outputs {
		e := output.Expr.Meant()
		for e.Is(shape.Call, "round") || e.Is(shape.Cast) || e.Is(shape.Operator, "/", "*") {
			if e.Is(shape.Operator, "*") && e.Args[0].Is(shape.Number) {
				e = e.Args[1].Meant()
			} else {
				e = e.Args[0].Meant()
			}
		}
		if len(row) == len(b.Outputs) && e.Is(shape.Call, "count", "sum", "avg", "min", "max") &&
			strings.Trim(table.Text(row[i]), "0.") != "" && row[i] != nil {
			return true
		}
	}
	return false
}

// wasMet reports whether the result shows that a row met one of a block's conditions.
func (c *check) wasMet(b *shape.Block, condition *shape.Expr) bool {
	return c.hasRows[b] && slices.Contains(b.Conditions(), condition)
}

// home is where a column's values are stored or first computed, as a probe writes it.
type home struct {
	*shape.Expr
	with, from, column string
	isMasked           bool
}

// homeOf returns nil where that cannot be read by itself.
func (c *check) homeOf(column *shape.Expr) *home {
	if !column.Is(shape.Column) {
		return nil
	}
	e := column.Home()
	switch s := e.Source; {
	case s.Table != nil:
		return &home{Expr: e, from: s.Table.SQLName, column: c.View.Grammar().Quote(e.Name), isMasked: c.View.Granted(s.Table.Name).Masks[e.Name] != ""}
	case s.Query != nil && !s.Query.Correlated():
		return &home{Expr: e, with: s.Block.Query.With(), from: s.SQL, column: e.SQL()}
	default:
		return nil
	}
}

func (h *home) String() string { return h.Source.Label() + "." + h.Name }

// query selects items from the home's rows that meet some conditions.
func (h *home) query(items string, conditions ...string) string {
	return h.with + "SELECT " + items + " FROM " + h.from + where(conditions...)
}

// sql writes an expression over the column alone.
func (h *home) sql(e *shape.Expr) string {
	return e.Rewrite(func(*shape.Expr) string { return h.column })
}

// profile returns one that is of the whole column, if it is at hand.
func (c *check) profile(h *home) *catalog.ColumnProfile {
	if h == nil || h.Source.Table == nil {
		return nil
	}
	if p := c.View.KnownProfile(c.View.Granted(h.Source.Table.Name)); p != nil && p.Whole {
		return p.Columns[h.Name]
	}
	return nil
}

// typeHas reports whether a column's declared type has one of some words in it.
func typeHas(column *shape.Expr, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(column.Type(), word) })
}

func isText(column *shape.Expr) bool {
	return typeHas(column, "CHAR", "TEXT", "CLOB", "STRING") && !typeHas(column, "[", "ARRAY", "MAP", "STRUCT", "ROW")
}

// isKey reports whether a column alone is its table's declared key.
func isKey(column *shape.Expr) bool {
	home := column.Home()
	return home.Source.Table != nil && slices.Equal(home.Source.Table.Key, []string{home.Name})
}

// isIdentity reports whether a column is its table's key or, where that has none, is named as such.
func isIdentity(column *shape.Expr) bool {
	home := column.Home()
	if t := home.Source.Table; t == nil || t.Key != nil {
		return isKey(column)
	}
	entity := catalog.Entity(home.Name)
	return catalog.LooksLikeKey(home.Name) && (entity == "" || entity == entityOf(home.Source.Table))
}

func entityOf(t *shape.Table) string {
	return catalog.Entity(t.Name[strings.LastIndexByte(t.Name, '.')+1:])
}
