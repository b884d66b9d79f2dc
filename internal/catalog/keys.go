package catalog

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// joinable gives the masks of some columns, or false if one is hidden or has lost its identity.
func (t *Table) joinable(columns []string) (masks []string, ok bool) {
	for _, name := range columns {
		masks = append(masks, t.Masks[name])
		if !t.hasColumn(name) || t.Masks[name] != "" && t.Masks[name] != "hash" {
			return nil, false
		}
	}
	return masks, true
}

// DeclaredKeys returns those of the database, the operator and dbt, as far as the principal can use them.
func (v *View) DeclaredKeys(t *Table) (keys api.Keys) {
	if _, ok := t.joinable(t.PrimaryKey); ok {
		keys.PrimaryKey = t.PrimaryKey
	}
	for _, key := range t.ForeignKeys {
		target := v.find(strings.TrimPrefix(key.Schema+"."+key.Table, ".")) // a dataset has no schema
		own, ok := t.joinable(key.Columns)
		if v.access.outlined[target] == nil || !ok {
			continue
		}
		if theirs, ok := v.known(target).joinable(key.Targets); ok && slices.Equal(own, theirs) {
			keys.ForeignKeys = append(keys.ForeignKeys, api.ForeignKey{Columns: key.Columns, Table: target.String(), References: key.Targets})
		}
	}
	return keys
}

var (
	notLetters = regexp.MustCompile(`[^\pL\d]`)
	keyEnding  = regexp.MustCompile(`(id|key|code|sku|编号|编码)$`)
	plural     = regexp.MustCompile(`(ies|es|s|y|e)$`)
)

func squeezed(name string) string { return notLetters.ReplaceAllString(strings.ToLower(name), "") }

// LooksLikeKey reports whether a column's name ends as a key's does.
func LooksLikeKey(name string) bool { return keyEnding.MatchString(squeezed(name)) }

// Entity is the same for categories, Category and category_id. It is empty for id.
func Entity(name string) string {
	return plural.ReplaceAllString(keyEnding.ReplaceAllString(squeezed(name), ""), "")
}

// candidateKey is the column that is called id or after its table, or else the first if it looks like a key.
func (t *Table) candidateKey() string {
	names := t.columnNames()
	for _, name := range names {
		if squeezed(name) == "id" || LooksLikeKey(name) && Entity(name) == Entity(t.Name) {
			return name
		}
	}
	if len(names) > 0 && LooksLikeKey(names[0]) {
		return names[0]
	}
	return ""
}

// inferKeys finds the keys of files, which declare none: by names first, and then by the rows.
func (p *prober) inferKeys(ctx context.Context, t *Table, keys api.Keys) api.Keys {
	if key := t.candidateKey(); keys.PrimaryKey == nil && key != "" && p.isUnique(ctx, t, key) {
		keys.PrimaryKey, keys.Inferred = []string{key}, true
	}
	for _, name := range t.columnNames() {
		isDeclared := slices.ContainsFunc(keys.ForeignKeys, func(key api.ForeignKey) bool { return slices.Contains(key.Columns, name) })
		if isDeclared || !LooksLikeKey(name) || Entity(name) == "" || Entity(name) == Entity(t.Name) {
			continue
		}
		for _, e := range p.access.granted {
			other := p.known(e)
			if other.String() == t.String() || !other.mayBeMeantBy(name) {
				continue
			}
			if key := other.candidateKey(); key != "" && p.isUnique(ctx, other, key) && p.isWithin(ctx, t, name, other, key) {
				keys.ForeignKeys = append(keys.ForeignKeys, api.ForeignKey{Columns: []string{name}, Table: other.Name, References: []string{key}})
				keys.Inferred = true
				break
			}
		}
	}
	return keys
}

// mayBeMeantBy reports whether a column is named after the table, or after its first column.
func (t *Table) mayBeMeantBy(column string) bool {
	return len(t.Columns) > 0 && (Entity(t.Name) == Entity(column) || squeezed(t.Columns[0].Name) == squeezed(column))
}

func (p *prober) isUnique(ctx context.Context, t *Table, column string) bool {
	return p.holds(ctx, fmt.Sprintf("SELECT count(*) = count(DISTINCT %s) AND count(*) > 0 FROM %s", sqltext.QuoteName(column), p.quoted(t)), t)
}

func (p *prober) isWithin(ctx context.Context, t *Table, column string, other *Table, key string) bool {
	const within = "SELECT bool_and(a.%[1]s IN (SELECT b.%[3]s FROM %[4]s b WHERE b.%[3]s IS NOT NULL)) FROM %[2]s a WHERE a.%[1]s IS NOT NULL"
	return p.holds(ctx, fmt.Sprintf(within, sqltext.QuoteName(column), p.quoted(t), sqltext.QuoteName(key), p.quoted(other)), t, other)
}

func (p *prober) holds(ctx context.Context, sql string, tables ...*Table) bool {
	answer := p.ask(ctx, sql, 1, tables...)
	return answer != nil && answer.Table.Row(0)[0] == true
}
