package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Convention is an [api.Convention] as one principal has it.
type Convention struct {
	Name string
	api.Convention
	// IsWithheld says that it rests on what is hidden or masked for the principal, or that it does not fit the data.
	// It is then never evaluated, and nothing of it may be told.
	IsWithheld bool
	// Shape is that of [Convention.Rows] over its own table. Reads has each table and column in that.
	Shape *shape.Statement
	Reads [][2]string
	// condition is Require without its comments, and alias the name by which it knows its table.
	condition, alias string
	failure          *fault.Error
}

// From names a table as the condition knows it.
func (c *Convention) From(table string) string { return table + " " + c.alias }

// Rows is a SELECT of those rows of a table that meet the convention.
func (c *Convention) Rows(table string) string {
	return "SELECT * FROM " + c.From(table) + " WHERE " + c.condition
}

// FailingRows is a SELECT of the others, those for which the condition is NULL included.
func (c *Convention) FailingRows(table string) string {
	return "SELECT * FROM " + c.From(table) + " WHERE CASE WHEN " + c.condition + " THEN 0 ELSE 1 END = 1"
}

// Conditions returns the parts of Require that AND joins.
func (c *Convention) Conditions() []*shape.Expr { return c.Shape.Query.Blocks[0].Where.Split("and") }

// Only returns the convention with one of its [Convention.Conditions] alone.
func (c *Convention) Only(condition *shape.Expr) *Convention {
	part := *c
	part.condition = condition.Written()
	return &part
}

// HasConventions reports whether the operator has written any.
func (v *View) HasConventions() bool { return len(v.source.options.Conventions) > 0 }

// HasRoles reports whether some principals may have less than others.
func (v *View) HasRoles() bool { return len(v.source.options.Roles) > 0 }

// Conventions returns those that hold for a granted table. A dataset that only renames a table, a partition and
// a member of a family have the conditions of the table whose rows they have.
func (v *View) Conventions(ctx context.Context, t *Table) (all []*Convention) {
	e := v.access.byName[t.String()]
	for _, name := range sorted(v.source.options.Conventions) {
		config := v.source.options.Conventions[name]
		own := v.conventionTable(config)
		switch {
		case own == nil:
		case config.Avoid && (own == e || own == v.find(e.PartOf)):
			all = append(all, &Convention{Name: name, Convention: config})
		case !config.Avoid && slices.Contains(v.withSameRows(e), own):
			c := *v.convention(ctx, name)
			c.IsWithheld = c.failure != nil || !v.mayEvaluate(ctx, &c, t)
			all = append(all, &c)
		}
	}
	return all
}

// conventionTable is nil for a convention of another source.
func (snap *snapshot) conventionTable(c api.Convention) *entry {
	if c.Source != "" && c.Source != snap.source.Name {
		return nil
	}
	return snap.find(c.Table)
}

// withSameRows returns an entry, and those that it renames or is a part of.
func (snap *snapshot) withSameRows(e *entry) (all []*entry) {
	for e != nil && !slices.Contains(all, e) {
		all = append(all, e)
		if e.dataset != nil && e.dataset.Table != "" {
			e = snap.find(e.dataset.Table)
		} else {
			e = snap.find(e.PartOf)
		}
	}
	return all
}

// convention reviews a condition as the operator. A failure that may pass is not kept.
func (snap *snapshot) convention(ctx context.Context, name string) *Convention {
	if c, known := snap.conventions.Load(name); known {
		return c.(*Convention)
	}
	c := &Convention{Name: name, Convention: snap.source.options.Conventions[name]}
	err := snap.defineConvention(ctx, c)
	c.failure = fault.From(err)
	if err == nil || !passing(err) {
		snap.conventions.Store(name, c)
	}
	return c
}

func (snap *snapshot) defineConvention(ctx context.Context, c *Convention) error {
	e, operator := snap.conventionTable(c.Convention), snap.operator
	c.condition, c.alias = strings.TrimSpace(snap.scan(c.Require).Blanked()), operator.Grammar().Quote(e.Name)
	sql := c.Rows(snap.quoted(e.Table))
	query, err := operator.check(ctx, sql, true)
	if err != nil {
		return err
	}
	// Within CASE, anything but one condition fails to parse. Alone, a mistyped column cannot be taken for one of a caller's.
	if _, err := operator.Probe(ctx, c.FailingRows(snap.quoted(e.Table))+noRows); err != nil {
		return err
	}
	c.Shape = operator.Shape(sql)
	if c.Shape.Query == nil || c.Shape.Query.Blocks[0].Where == nil || isQuotedAnywhere(c.Shape) {
		return invalid("its condition cannot be read").WithHint("Write a text in single quotes, and check the spelling of its columns.")
	}
	written := snap.source.namesIn(c.condition)
	for _, t := range operator.Reads(query) {
		for _, column := range t.columnNames() {
			if slices.Contains(written, facts.FoldASCII(column)) {
				c.Reads = append(c.Reads, [2]string{t.String(), column})
			}
		}
	}
	return nil
}

func isQuotedAnywhere(statement *shape.Statement) bool {
	return slices.ContainsFunc(statement.Blocks, func(b *shape.Block) bool {
		return b.Find(func(e *shape.Expr) bool { return e.LooksLikeName }) != nil
	})
}

// mayEvaluate reports whether a convention means for the principal, on one of its tables, what it means for the operator.
func (v *View) mayEvaluate(ctx context.Context, c *Convention, on *Table) bool {
	if v == v.operator {
		return true
	}
	root := c.Shape.Query.Blocks[0]
	own := v.conventionTable(c.Convention).String()
	if on.pending && on.Columns == nil { // a dataset's columns are known once it is defined
		on, _ = v.Table(ctx, on.String())
	}
	for _, read := range c.Reads {
		if read[0] == own && (on == nil || !on.showsAsStored(read[1])) {
			return false
		}
	}
	for _, b := range lists.Without(c.Shape.Blocks, root) {
		for _, s := range lists.Filter(b.From, func(s *shape.Source) bool { return s.Path != nil }) {
			if s.Table == nil || !v.hasAllRows(ctx, c, s.Table.Name) {
				return false
			}
		}
	}
	isMasked := func(column *shape.Expr) bool { // beneath a dataset, which may work a flag out from it
		if column.Source.Table == nil {
			return false
		}
		t, err := v.define(ctx, v.find(column.Source.Table.Name), nil)
		return err != nil || t.Masks[column.Name] != ""
	}
	return !slices.ContainsFunc(root.Where.Behind(), isMasked)
}

// hasAllRows is for a table that a convention looks something up in. With only some of its rows, the answer could be another.
func (v *View) hasAllRows(ctx context.Context, c *Convention, name string) bool {
	t, err := v.Table(ctx, name)
	if err != nil || t == nil {
		return false
	}
	return lists.Every(c.Reads, func(read [2]string) bool { return read[0] != name || t.ShowsWhole(read[1]) }) && t.ShowsWhole("")
}

// ShowsWhole reports whether a principal has every row of the table, and a column as it is stored. The column may be empty.
func (t *Table) ShowsWhole(column string) bool {
	return t.Failure == nil && !t.filtered && (column == "" || t.showsAsStored(column))
}

// HidesConvention reports whether a view or a dataset has rows that a convention holds for, and spells its condition out
// neither in its SQL nor in a convention of its own. Nobody can check that who cannot look into it.
func (v *View) HidesConvention(ctx context.Context, t *Table) bool {
	return v.conventionsBeneath(ctx, t) != nil
}

func (v *View) conventionsBeneath(ctx context.Context, t *Table) (names []string) {
	if !v.HasConventions() {
		return nil
	}
	conventionsOf := func(s *shape.Source) []*Convention {
		if s.Table == nil {
			return nil
		}
		return v.operator.Conventions(ctx, v.operator.Granted(s.Table.Name))
	}
	own := []string{"1 = 1"} // which are checked on the view's own rows
	for _, c := range v.operator.Conventions(ctx, v.operator.Granted(t.String())) {
		if c.condition != "" && c.failure == nil {
			own = append(own, c.condition)
		}
	}
	sql := "SELECT 1 FROM " + v.quoted(t) + " WHERE (" + strings.Join(own, ") AND (") + ")"
	routes, areAll := v.operator.ShapeThroughViews(ctx, sql).Routes(func(s *shape.Source) bool { return conventionsOf(s) != nil })
	for _, r := range lists.Filter(routes, func(r shape.Route) bool { return len(r) > 1 }) {
		for _, c := range conventionsOf(r.End()) {
			if !c.Avoid && (c.IsWithheld || !areAll || !r.Requires(c.Conditions())) {
				names = lists.Union(names, c.Name)
			}
		}
	}
	return names
}

// WithheldConventions says which of those that work cannot be checked for the view's role, and on which tables. It is for the operator.
func (v *View) WithheldConventions(ctx context.Context) (details []string) {
	for _, e := range v.access.granted {
		t := v.known(e)
		var names []string
		for _, c := range v.Conventions(ctx, t) {
			if c.IsWithheld && c.failure == nil && t.Failure == nil {
				names = append(names, c.Name)
			}
		}
		if v.IsOpaque(ctx, t) {
			names = lists.Union(names, v.conventionsBeneath(ctx, t)...)
		}
		for _, name := range names {
			details = append(details, "the convention "+name+" cannot be checked on "+t.String()+" for the role "+v.access.role+", from which something that it reads is held back")
		}
	}
	return details
}

// brokenConventions says why each convention that does not fit the data is so. It has none for a principal.
func (v *View) brokenConventions(ctx context.Context) (failures []*fault.Error) {
	for _, name := range sorted(v.source.options.Conventions) {
		config := v.source.options.Conventions[name]
		switch {
		case v != v.operator, config.Source != "" && config.Source != v.source.Name:
		case v.find(config.Table) == nil:
			if elsewhere, err := v.source.hasElsewhere(ctx, stray{written: config.Table}); config.Source != "" || !elsewhere && err == nil {
				failures = append(failures, invalid("the convention %s is for the table %s, which does not exist", name, config.Table).
					WithHint("%sSpell it as the source does.", v.nearestTable(config.Table)))
			}
		case !config.Avoid:
			if failure := v.convention(ctx, name).failure; failure != nil && !passing(failure) {
				failures = append(failures, misconfigured("the convention "+name, failure))
			}
		}
	}
	return failures
}
