package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// listDatasets adds the source's datasets to the outline. One with a table's name takes its place.
func (snap *snapshot) listDatasets() {
	datasets := snap.source.datasets()
	for _, name := range sorted(datasets) {
		e := snap.namesake(name)
		switch {
		case e == nil:
			e = &entry{Table: &Table{Table: engine.Table{Name: name}}}
			snap.add(e)
		case e.dataset != nil:
			e.Failure = invalid("two datasets have the name %s", name)
			continue
		default:
			e.beneath, e.platform = e.Table, false
			e.Table = &Table{Table: engine.Table{Schema: e.Schema, Name: e.Name, NeedsSchema: e.NeedsSchema}}
		}
		e.dataset = new(datasets[name])
		e.reads = sync.OnceValues(func() ([]*entry, error) { return snap.findReads(e) })
	}
}

// namesake finds the entry that a query could not tell from a dataset with a name.
func (snap *snapshot) namesake(name string) *entry {
	if e := snap.find(name); e != nil {
		return e
	}
	fold := snap.schema.Dialect.Grammar().Fold
	for _, e := range snap.outline {
		if fold(e.String()) == fold(name) {
			return e
		}
	}
	return nil
}

// describesOnly reports whether a dataset is the stored table of its own name.
func (snap *snapshot) describesOnly(e *entry) bool {
	d := e.dataset
	return d.SQL == "" && e.beneath != nil && (d.Table == "" || snap.find(d.Table) == e)
}

func (snap *snapshot) findReads(e *entry) ([]*entry, error) {
	if snap.describesOnly(e) {
		return []*entry{e}, nil
	}
	if e.dataset.SQL == "" {
		if base := snap.find(e.dataset.Table); base != nil && base != e {
			return []*entry{base}, nil
		}
		return nil, invalid("it needs sql, or a table that the source %s grants", snap.source.Name).
			WithHint("Spell the table as the source does, in the same case.")
	}
	mentioned := snap.mentioned(snap.scan(e.dataset.SQL))
	if e.beneath == nil {
		mentioned = lists.Without(mentioned, e)
	}
	sketch, err := snap.sketch()
	if err != nil {
		return mentioned, err
	}
	query, err := sketch.Check(e.dataset.SQL)
	if err != nil {
		return mentioned, err
	}
	reads := lists.Map(query.Tables(), func(t guard.Table) *entry { return snap.find(t.String()) })
	if e.beneath == nil && slices.Contains(reads, e) {
		return mentioned, circular(e)
	}
	return reads, nil
}

func circular(e *entry) *fault.Error { return invalid("the dataset %s is defined by way of itself", e) }

// defineDataset works a dataset out. It reads the other tables as this principal would, granted or not.
func (v *View) defineDataset(ctx context.Context, e *entry, path []*entry) (*Table, error) {
	reads, err := e.reads()
	if err != nil {
		return nil, err
	}
	t := &Table{Table: e.Table.Table}
	var scope []*Table
	for _, read := range reads {
		base := e.beneath
		if read != e {
			base, err = v.define(ctx, read, append(slices.Clip(path), e))
			if err != nil {
				return nil, err
			}
		}
		if base.Failure != nil {
			return nil, base.Reason()
		}
		if v.access.restrictsMemberOf(read) {
			return nil, invalid("it reads the family %s, and the role %s has a rule for one of its files", read, v.access.role).
				WithHint("Make one table of the files with a pattern under files, and give that the rule.")
		}
		scope = append(scope, base)
		t.private = t.private || read == e || v.access.rules != nil && v.access.byName[read.String()] == nil
	}
	switch {
	case v.describesOnly(e):
		*t = *e.beneath
	case e.dataset.SQL == "":
		base := scope[0]
		err = v.defineSelect(ctx, t, "SELECT * FROM "+v.quoted(base), scope)
		t.Columns, t.Rows, t.Comments, t.PrimaryKey, t.ForeignKeys = base.Columns, base.Rows, base.Comments, base.PrimaryKey, base.ForeignKeys
		t.KeyEnforced, t.Estimated, t.Zones = base.KeyEnforced, base.Estimated, base.Zones
		t.Indexes, t.NotNull = base.Indexes, base.NotNull
	default:
		t.ownSQL = true
		err = v.defineSelect(ctx, t, e.dataset.SQL, scope)
	}
	if err != nil {
		return nil, err
	}
	t.describe(e.dataset, v.access.rules == nil)
	return t, v.declareKeys(t, e.dataset)
}

func (v *View) defineSelect(ctx context.Context, t *Table, sql string, scope []*Table) error {
	made, err := v.replace(t, sql, nil, scope)
	if err != nil {
		return err
	}
	t.definition, err = v.defineOver(scope, sql, nil)
	if err != nil {
		return err
	}
	t.moves = v.mayMove(sql)
	t.Grant = made.grant(grantRules{SQL: v.wordsOf(sql)}, strings.Fields(sql))
	t.Columns, err = v.prove(ctx, t.definition)
	if err != nil {
		return err
	}
	t.Rows, t.Masks, t.Comments = -1, map[string]string{}, map[string]string{}
	for _, base := range scope {
		t.inherit(base, v.source.Driver)
	}
	if names := slices.Sorted(slices.Values(t.columnNames())); len(slices.Compact(names)) < len(t.Columns) {
		return invalid("two of its columns have one name").WithHint("List the columns in place of *, and give each a name of its own.")
	}
	return nil
}

// describe lays a dataset's descriptions over the database's own.
func (t *Table) describe(d *api.Dataset, forOperator bool) {
	comments := map[string]string{}
	maps.Copy(comments, t.Comments)
	maps.Copy(comments, d.Columns)
	if d.Description != "" {
		comments[""] = d.Description
	}
	t.Comments, t.Synonyms = comments, d.Synonyms
	for _, name := range sorted(d.Columns) {
		if forOperator && !t.hasColumn(name) {
			t.Warnings = append(slices.Clip(t.Warnings), fault.Warning{
				Code: string(fault.InvalidConfig), Message: fmt.Sprintf("the dataset %s describes the column %s, which it does not have", t, name),
			})
		}
	}
}

// inherit takes over what is known of a base's columns, going by their names.
func (t *Table) inherit(base *Table, driver *engine.Driver) {
	t.private, t.filtered, t.moves = t.private || base.private, t.filtered || base.filtered, t.moves || base.moves
	t.terms, t.excess = slices.Concat(t.terms, base.terms), slices.Concat(t.excess, base.excess)
	if !t.private {
		t.Warnings, t.families = slices.Concat(t.Warnings, base.Warnings), slices.Concat(t.families, base.families)
		for _, n := range base.notices { // a quote may be of what the dataset leaves out, and its columns may have other names
			t.notices = append(t.notices, ingest.Notice{Code: n.Code, Message: n.Sentence(), Name: n.Name, Others: n.Others, Lines: n.Lines})
		}
	}
	for i, column := range t.Columns {
		j := slices.Index(base.columnNames(), column.Name)
		if j < 0 {
			continue
		}
		if driver.TypesByValue {
			t.Columns[i].Type = base.Columns[j].Type
		}
		if mask := base.Masks[column.Name]; mask != "" {
			t.Masks[column.Name] = mask
		}
		if comment := base.Comments[column.Name]; comment != "" {
			t.Comments[column.Name] = comment
		}
	}
}
