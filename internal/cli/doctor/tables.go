package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// checkTables holds what the operator has said of each table against its data.
func (d *Doctor) checkTables(ctx context.Context, check string, view *catalog.View) {
	if view.ManifestIsForeign() {
		d.note(check, api.FindingWarning, "the dbt manifest describes none of its tables", "Name the manifest of the target that built this database.")
	}
	for _, t := range view.Tables(ctx) {
		for _, warning := range t.Warnings {
			if warning.Code == catalog.RowSecurity {
				d.note(check, api.FindingWarning, warning.Message, warning.Hint)
			}
		}
		if dataset, has := d.Catalog.Rules().Datasets[t.String()]; has && t.Failure == nil {
			d.checkKeys(ctx, check, view, t, dataset)
		}
	}
}

func (d *Doctor) checkKeys(ctx context.Context, check string, view *catalog.View, t *catalog.Table, dataset api.Dataset) {
	keys := view.DeclaredKeys(t)
	for _, column := range slices.Sorted(maps.Keys(dataset.References)) {
		if !slices.ContainsFunc(keys.ForeignKeys, func(key api.ForeignKey) bool { return slices.Contains(key.Columns, column) }) {
			d.failed(check, fault.New(fault.InvalidConfig, "%s.%s refers to %s, which does not exist", t, column, dataset.References[column]))
		}
	}
	if dataset.Key == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, d.Timeout)
	defer cancel()
	key := strings.Join(lists.Map(dataset.Key, view.Grammar().Quote), ", ")
	switch repeats, err := view.Probe(ctx, "SELECT 1 FROM "+view.Quoted(t)+" GROUP BY "+key+" HAVING count(*) > 1 LIMIT 1"); {
	case err != nil:
		d.note(check, api.FindingWarning, "the key of "+t.String()+" could not be checked: "+fault.From(err).Message, "")
	case repeats.Len() > 0:
		repeated := fault.New(fault.InvalidConfig, "the key of %s, %s, is the same in several rows", t, strings.Join(dataset.Key, ", "))
		d.failed(check, repeated.WithHint("Doubts trust a key, so list all the columns that identify a row, or none."))
	}
}
