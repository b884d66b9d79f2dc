package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Beneath is what a metric's table is made by. It is for the record: [View.MayKnow] says who may be shown a definition.
type Beneath struct {
	// Definitions are those of the datasets and views, the nearest first.
	Definitions []api.Definition
	// Changed names the views that are not as they were when the metric's version was first used.
	Changed []string
}

// BeneathMetric reads the views anew, since the database can change one without a word.
func (v *View) BeneathMetric(ctx context.Context, id string) (beneath Beneath, _ error) {
	table, _ := v.metricTable(id)
	views := map[string]string{}
	err := v.descend(ctx, table, func(e *entry, viewSQL string) {
		if e.hasOwnSQL() {
			beneath.Definitions = append(beneath.Definitions, api.Definition{Name: e.String(), SQL: e.dataset.SQL})
		}
		if viewSQL != "" {
			beneath.Definitions, views[e.String()] = append(beneath.Definitions, api.Definition{Name: e.String(), SQL: viewSQL}), v.digestOf(viewSQL)
		}
	})
	if err != nil {
		return beneath, err
	}
	first, err := v.pinViews(ctx, id, views)
	for _, name := range sorted(first) {
		if views[name] != first[name] {
			beneath.Changed = append(beneath.Changed, name)
		}
	}
	return beneath, err
}

// descend visits an entry, and all that it reads through datasets and views, the nearest first.
func (snap *snapshot) descend(ctx context.Context, top *entry, visit func(e *entry, viewSQL string)) error {
	for pending, i := []*entry{top}, 0; i < len(pending); i++ {
		e := pending[i]
		if e.dataset != nil {
			reads, _ := e.reads() // one that is broken is reported when it is used
			pending = lists.Union(pending, reads...)
		}
		sql, err := snap.storedViewSQL(ctx, cmp.Or(e.beneath, e.Table))
		if err != nil {
			return err
		}
		if sql != "" {
			pending = lists.Union(pending, snap.readBy(sql)...)
		}
		visit(e, sql)
	}
	return nil
}

// RestsOn reports whether a table has rows of another: as that table, a part or the whole of it, or a dataset or a view over it.
// Of a table that has gone, only the name is left to go by.
func (v *View) RestsOn(ctx context.Context, name, other string) (rests bool, _ error) {
	top, wanted := v.find(name), v.find(other)
	if top == nil || wanted == nil {
		return name == other, nil
	}
	err := v.descend(ctx, top, func(e *entry, _ string) {
		rests = rests || slices.Contains(v.withSameRows(e), wanted) || v.find(wanted.PartOf) == e
	})
	return rests, err
}

// ComesFrom reports whether a table has rows of a file. sheet is empty for the whole file.
func (v *View) ComesFrom(table, file, sheet string) bool {
	e := v.find(table)
	if e == nil || !v.isStored(e) || !slices.ContainsFunc(e.origin.Files, func(f *ingest.File) bool { return f.Name == file }) {
		return false
	}
	return sheet == "" || v.isFamily(e) || e.origin.Place.Sheet == sheet
}

// Spelled returns the granted table that the configuration would mean by a name, or nil.
func (v *View) Spelled(name string) *Table {
	if e := v.find(name); v.access.outlined[e] != nil {
		return v.known(e)
	}
	return nil
}

// IsOpaque reports whether a granted table is a view or a dataset that the principal cannot look into.
func (v *View) IsOpaque(ctx context.Context, t *Table) bool {
	return (t.IsView || v.access.byName[t.String()].hasOwnSQL()) && v.datasetSQL(t)+v.viewSQL(ctx, t) == ""
}

// readBy goes by a view's words where the guard cannot read it.
func (snap *snapshot) readBy(sql string) []*entry {
	if sketch, err := snap.sketch(); err == nil {
		if query, err := sketch.Check(sql); err == nil {
			return lists.Map(query.Tables(), func(t guard.Table) *entry { return snap.find(t.String()) })
		}
	}
	return snap.mentioned(snap.scan(sql))
}

func (snap *snapshot) digestOf(sql string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(snap.wordsOf(sql), " "))))
}

// pinViews returns the digests that the views had when the metric's version was first used with any.
func (snap *snapshot) pinViews(ctx context.Context, id string, views map[string]string) (first map[string]string, _ error) {
	if known, isKnown := snap.firstViews.Load(id); isKnown {
		return known.(map[string]string), nil
	}
	options := snap.source.options
	name := strings.Join([]string{"metric views", snap.source.ID, id, options.Metrics[id].Version}, " ")
	held, err := options.Pinned(ctx, name)
	if err == nil && held == "" && len(views) > 0 {
		held, err = options.Pin(ctx, name, string(jsontext.Of(views)))
	}
	if err == nil && held != "" {
		err = json.Unmarshal([]byte(held), &first)
	}
	if err != nil {
		return nil, errors.Join(errStore, err)
	}
	snap.firstViews.Store(id, first)
	return first, nil
}

// MayKnow reports whether the principal may be shown a definition: it may look into that table today, and could send the SQL.
func (v *View) MayKnow(ctx context.Context, d api.Definition) bool {
	if v == v.operator {
		return true
	}
	t, err := v.Table(ctx, d.Name)
	return err == nil && t != nil && v.datasetSQL(t)+v.viewSQL(ctx, t) != "" && v.Admits(ctx, d.SQL)
}
