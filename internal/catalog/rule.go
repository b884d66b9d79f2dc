package catalog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// rule is what a role says of one table.
type rule struct {
	// allowed is nil unless the role lists the table's columns.
	allowed []string
	columns []columnRule
	filters []string
	// isImplied marks the rule of a table that the role says nothing of, and that shares an enum with one which it restricts.
	isImplied bool
}

// holdsBack reports whether the rule keeps any of a column's values from the role.
func (r *rule) holdsBack(column string) bool {
	isNamed := slices.ContainsFunc(r.columns, func(c columnRule) bool { return c.column == column })
	return len(r.filters) > 0 || isNamed || r.allowed != nil && !slices.Contains(r.allowed, column)
}

// columnRule hides a column, or gives it a mask.
type columnRule struct{ column, mask string }

func (a *access) readRules(role api.Role) {
	each := func(written string, isColumn bool, note func(r *rule, column string)) {
		name, here := a.source.local(written)
		if !here {
			return
		}
		targets := a.targets(name, isColumn)
		if len(targets) == 0 {
			a.strays = append(a.strays, stray{written, isColumn})
		}
		for _, t := range targets {
			if a.rules[t.entry] == nil {
				a.rules[t.entry] = &rule{}
			}
			note(a.rules[t.entry], t.column)
		}
	}
	for _, written := range role.Hide {
		each(written, true, func(r *rule, column string) { r.columns = append(r.columns, columnRule{column: column}) })
	}
	for _, written := range sorted(role.Mask) {
		each(written, true, func(r *rule, column string) { r.columns = append(r.columns, columnRule{column, role.Mask[written]}) })
	}
	for _, written := range sorted(role.Rows) {
		each(written, false, func(r *rule, _ string) { r.filters = append(r.filters, "("+role.Rows[written]+"\n)") })
	}
	for _, written := range sorted(role.Columns) {
		each(written, false, func(r *rule, _ string) { r.allow(role.Columns[written]) })
	}
}

// allow keeps to the columns that every list for the table has.
func (r *rule) allow(columns []string) {
	earlier := r.allowed
	r.allowed = []string{}
	for _, column := range columns {
		if earlier == nil || slices.Contains(earlier, column) {
			r.allowed = append(r.allowed, column)
		}
	}
}

// target is a table, or a column of it, that a name in a role may mean.
type target struct {
	*entry
	column string
}

// targets finds what a name means. Any dot in it may be the one before the column.
func (snap *snapshot) targets(name string, isColumn bool) []target {
	var all, certain []target
	for end := 1; end <= len(name); end++ {
		isEnd := end == len(name)
		if isEnd == isColumn || !isEnd && name[end] != '.' {
			continue
		}
		column := strings.TrimPrefix(name[end:], ".")
		for _, e := range snap.bySpelling[name[:end]] {
			all = append(all, target{e, column})
			if e.dataset != nil || e.hasColumn(column) {
				certain = append(certain, target{e, column})
			}
		}
	}
	switch {
	case len(certain) > 0:
		return certain
	case len(all) > 0:
		return all
	default:
		return snap.unreadableWorkbooks(name)
	}
}

// unreadableWorkbooks finds the file that would have the sheet in a name, if it could be read.
func (snap *snapshot) unreadableWorkbooks(name string) (found []target) {
	for file := range snap.unreadable {
		if e := snap.find(file); e != nil && snap.files != nil && strings.HasPrefix(name, file+"_") {
			found = append(found, target{entry: e})
		}
	}
	return found
}

// restriction is what a rule holds back of a table whose columns are known.
type restriction struct {
	*rule
	// hidden are the columns that the role hides by name.
	hidden []string
	masks  map[string]string
	// texts gives the type of each column whose own would show labels.
	texts map[string]string
}

// asWritten leaves out what the operator did not write.
func (r restriction) asWritten() restriction {
	r.texts = nil
	return r
}

func (r restriction) shows(column string) bool {
	return !slices.Contains(r.hidden, column) && (r.allowed == nil || slices.Contains(r.allowed, column))
}

func (r restriction) hashes() bool {
	return slices.Contains(slices.Collect(maps.Values(r.masks)), "hash")
}

func (a *access) restrictionOf(e *entry, t *Table) (restriction, error) {
	r, columns := restriction{rule: a.rules[e], masks: map[string]string{}, texts: map[string]string{}}, t.columnNames()
	for _, c := range r.columns { // those that hide come first
		switch {
		case !slices.Contains(columns, c.column) && slices.Contains(r.allowed, c.column): // it has gone, and no other takes its place
		case !slices.Contains(columns, c.column): // it was mistyped or renamed, so the column that was meant would show
			near := suggest.Question(suggest.Nearest(c.column, columns))
			a.source.options.Progress("The role " + a.role + " names " + t.String() + "." + c.column + ", which matches nothing. " + near)
			return r, invalid("the role %s has a rule for its column %s, which does not exist", a.role, c.column).
				WithHint("%sCorrect the rule, or take it out.", near)
		case !r.shows(c.column):
		case c.mask == "":
			r.hidden = append(r.hidden, c.column)
		case r.masks[c.column] != "" && r.masks[c.column] != c.mask:
			return r, invalid("the column %s has two masks", c.column)
		default:
			r.masks[c.column] = c.mask
		}
	}
	for _, column := range t.Columns {
		if asText := a.asText(column.Type); asText != "" && (len(r.filters) > 0 || a.hiddenLabels[labelsOf(column.Type)]) {
			r.texts[column.Name] = asText
		}
	}
	if a.source.Driver.RenamesRepeats {
		r.coverRepeats(columns, a.schema.Dialect.Grammar().Fold)
	}
	if !slices.ContainsFunc(columns, r.shows) {
		return r, invalid("all of its columns are hidden")
	}
	return r, nil
}

var repeatSuffix = regexp.MustCompile(`_\d+$`)

// coverRepeats extends a rule on X to X_1, unless that has its own. A file's second column called X is
// renamed so, by the loader or by DuckDB, and whoever wrote the rule saw only X in the file.
func (r *restriction) coverRepeats(columns []string, fold func(string) string) {
	byFolded := map[string]string{}
	for _, column := range columns {
		byFolded[fold(column)] = column
	}
	for _, column := range columns {
		switch first := byFolded[fold(repeatSuffix.ReplaceAllString(column, ""))]; {
		case r.masks[column] != "" || !r.shows(column):
		case slices.Contains(r.hidden, first):
			r.hidden = append(r.hidden, column)
		case r.masks[first] != "":
			r.masks[column] = r.masks[first]
		}
	}
}

// apply returns what is left of a table, but for its definition.
func (r restriction) apply(whole *Table, textType string) *Table {
	t := *whole
	t.private = t.private || r.hashes() || len(r.filters) > 0 // an engine's error may quote its own expressions too
	t.File, t.notices, t.families, t.Columns, t.Masks = nil, nil, nil, nil, map[string]string{}
	t.Warnings = slices.DeleteFunc(slices.Clone(t.Warnings), func(w fault.Warning) bool { return w.Code != RowSecurity }) // the rest may name what is hidden
	if len(r.filters) > 0 {
		t.Rows, t.filtered = -1, true
	}
	for _, column := range whole.Columns {
		if !r.shows(column.Name) {
			continue
		}
		column.Type = cmp.Or(r.texts[column.Name], column.Type)
		if mask := r.masks[column.Name]; mask != "" {
			column.Type, t.Masks[column.Name] = textType, mask
		} else if mask := whole.Masks[column.Name]; mask != "" {
			t.Masks[column.Name] = mask
		}
		t.Columns = append(t.Columns, column)
	}
	return &t
}

// selectOf writes the query that stands in for a table. It names each column wherever the role has a
// rule on any, so that one which the table has gained since it was last read does not show.
func (snap *snapshot) selectOf(t *Table, r restriction, condition string) string {
	quote := snap.schema.Dialect.Grammar().Quote
	var items []string
	for _, name := range t.columnNames() {
		column := quote(t.Name) + "." + quote(name)
		if mask := r.masks[name]; mask != "" {
			column = masked(snap.source.Driver.Spelling, mask, column)
		} else if r.texts[name] != "" {
			column = snap.castToText(column, r.texts[name])
		}
		if r.shows(name) {
			items = append(items, column+" AS "+quote(name))
		}
	}
	if r.allowed == nil && len(r.columns)+len(r.texts) == 0 {
		items = []string{"*"}
	}
	sql := "SELECT " + strings.Join(items, ", ") + " FROM " + snap.quoted(t)
	if condition != "" {
		sql += " WHERE " + condition
	}
	return sql
}
