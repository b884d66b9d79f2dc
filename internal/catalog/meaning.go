package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/catalog/dbt"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// readManifest reads the source's dbt manifest, if it has one.
func (s *Source) readManifest() ([]*dbt.Table, error) {
	if s.spec.DBT == "" {
		return nil, nil
	}
	tables, err := dbt.Read(s.spec.DBT)
	if err != nil {
		return nil, invalid("the dbt manifest %s of the source %s cannot be read: %v", s.spec.DBT, s.Name, err).
			WithHint("`dbt parse` writes it, as target/manifest.json.")
	}
	return tables, nil
}

// applyManifest lays dbt's descriptions over the database's, and gives keys to the tables that declare none.
// dbt does not keep the case of a name, and describes columns that are not there yet.
func (snap *snapshot) applyManifest(manifest []*dbt.Table) {
	database := snap.databaseIn(manifest)
	find := func(d *dbt.Table) *Table {
		if d.Database != "" && database != "" && !strings.EqualFold(d.Database, database) {
			return nil
		}
		for _, e := range snap.byWord[strings.ToLower(d.Name)] {
			if strings.EqualFold(e.Schema, d.Schema) || !e.NeedsSchema && snap.source.spec.URL == "" {
				return e.Table
			}
		}
		return nil
	}
	for _, d := range manifest {
		t := find(d)
		if t == nil {
			continue
		}
		snap.fromManifest++
		comments := map[string]string{}
		maps.Copy(comments, t.Comments)
		for name, text := range d.Comments {
			if text != "" && (name == "" || t.spelled(name) != "") {
				comments[t.spelled(name)] = text
			}
		}
		t.Comments = comments
		if key := lists.Map(d.Key, t.spelled); t.PrimaryKey == nil && !slices.Contains(key, "") {
			t.PrimaryKey = key
		}
		for _, r := range d.References {
			if target := find(r.Table); target != nil && t.spelled(r.Column) != "" && target.spelled(r.Field) != "" {
				t.refer(t.spelled(r.Column), target, target.spelled(r.Field))
			}
		}
	}
}

// databaseIn returns what a manifest calls the source's database. One that never names it was made for a copy,
// as for development, and then the database of its first model stands for it.
func (snap *snapshot) databaseIn(manifest []*dbt.Table) string {
	isOwn := func(t *dbt.Table) bool { return strings.EqualFold(t.Database, snap.schema.Database) }
	if len(manifest) == 0 || slices.ContainsFunc(manifest, isOwn) {
		return snap.schema.Database
	}
	return manifest[0].Database
}

// ManifestIsForeign reports whether the source has a dbt manifest that describes none of its tables.
func (v *View) ManifestIsForeign() bool { return v.source.spec.DBT != "" && v.fromManifest == 0 }

// spelled returns the table's own spelling of a column, or nothing.
func (t *Table) spelled(column string) string {
	for _, c := range t.Columns {
		if strings.EqualFold(c.Name, column) {
			return c.Name
		}
	}
	return ""
}

// refer adds a foreign key, in the place of any other on that column.
func (t *Table) refer(column string, target *Table, field string) {
	onColumn := func(key engine.ForeignKey) bool { return slices.Equal(key.Columns, []string{column}) }
	key := engine.ForeignKey{Schema: target.Schema, Table: target.Name, Columns: []string{column}, Targets: []string{field}}
	t.ForeignKeys = append(slices.DeleteFunc(slices.Clone(t.ForeignKeys), onColumn), key)
}

// declareKeys gives a dataset the key and the references that the operator wrote.
func (v *View) declareKeys(t *Table, d *api.Dataset) error {
	isOperator := v.access.rules == nil // a principal may lack a column that exists
	for _, column := range slices.Concat(d.Key, sorted(d.References)) {
		if isOperator && !t.hasColumn(column) {
			return invalid("its key or reference %s is not one of its columns", column).
				WithHint("%sSpell it as the table does.", suggest.Question(suggest.Nearest(column, t.columnNames())))
		}
	}
	if d.Key != nil && !slices.Equal(d.Key, t.PrimaryKey) {
		t.PrimaryKey, t.KeyEnforced = d.Key, false
	}
	for _, column := range sorted(d.References) {
		written := d.References[column]
		targets := v.targets(written, true)
		if len(targets) == 0 || !targets[0].mayHave(targets[0].column) {
			if isOperator {
				near := v.nearestTable(written)
				if len(targets) > 0 {
					near = suggest.Question(suggest.Nearest(targets[0].column, targets[0].columnNames()))
				}
				return invalid("its column %s refers to %s, which does not exist", column, written).WithHint("%sWrite it as table.column.", near)
			}
			continue
		}
		t.refer(column, targets[0].Table, targets[0].column)
	}
	return nil
}

// mayHave reports whether an entry has a column, as far as that is known without defining it.
func (e *entry) mayHave(column string) bool {
	switch {
	case e.dataset == nil:
		return e.hasColumn(column)
	case e.beneath != nil && e.dataset.SQL+e.dataset.Table == "":
		return e.beneath.hasColumn(column)
	default:
		return true
	}
}
