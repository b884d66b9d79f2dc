package main

import (
	"context"
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// grants compares a principal's answers with the raw ones from a copy that holds only what it may see.
func grants(ctx context.Context, databases []*database) error {
	fmt.Println("| Engine | Queries | Fail on the copy too | Refused | Same | A tie cut elsewhere | Different |\n|---|---|---|---|---|---|---|")
	for _, engine := range dialects {
		counts := map[string]int{}
		for _, d := range databases {
			if d.dialect == engine {
				compareGoverned(ctx, d, counts)
			}
		}
		fmt.Printf("| %s | %d | %d | %d | %d | %d | %d |\n", engine, counts[""],
			counts[invalid], counts[refused], counts[identical], counts[varying], counts[different])
	}
	return nil
}

var (
	textual = regexp.MustCompile(`(?i)^(text|varchar|character varying)[^\[]*$`)
	topRows = regexp.MustCompile(`(?is)\blimit\s+\d+\s*;?\s*$`)
)

// restrict hides a new column of each table, masks its last text, and filters by the end of its first column.
func restrict(tables []rowseal.Table, dialect string) (config rowseal.Config, widen, copied string) {
	role := rowseal.Role{Tables: []string{"*"}, Mask: map[string]string{}, Rows: map[string]string{}}
	quote, text, cascade := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }, "TEXT", " CASCADE"
	endings := "('1', '4', 'a')"
	switch dialect {
	case "mysql":
		quote, text, copied = func(name string) string { return "`" + name + "`" }, "CHAR", "SET foreign_key_checks = 0;"
		endings = "(BINARY '1', BINARY '4', BINARY 'a')" // an attribute matches only its very value, and not A for a
	case "sqlite":
		cascade = ""
	case "postgres":
		widen, copied = "SET search_path = public;", "SET search_path = public;"
	}
	for _, t := range tables {
		schema, name := "", t.Name
		if before, after, qualified := strings.Cut(t.Name, "."); qualified {
			schema, name = quote(before)+".", after
		}
		items := lists.Map(t.Columns, func(column rowseal.TableColumn) string { return quote(column.Name) })
		filter := fmt.Sprintf("substr(CAST(%[1]s AS %[2]s), length(CAST(%[1]s AS %[2]s)), 1) NOT IN ", items[0], text)
		for i, column := range slices.Backward(t.Columns) {
			if textual.MatchString(column.Type) {
				role.Mask[t.Name+"."+column.Name] = "redact"
				stars := "'***' || substr(%[1]s, 1, 0) AS %[1]s" // which keeps NULL, and the collation
				if dialect == "mysql" {
					stars = "concat('***', left(%[1]s, 0)) AS %[1]s"
				}
				items[i] = fmt.Sprintf(stars, items[i])
				break
			}
		}
		role.Hide, role.Rows[t.Name] = append(role.Hide, t.Name+".held_back"), filter+"(:endings)"
		widen += fmt.Sprintf("ALTER TABLE %s ADD COLUMN held_back INTEGER;", schema+quote(name))
		copied += fmt.Sprintf("CREATE TABLE %[1]scopied AS SELECT %[3]s FROM %[1]s%[2]s WHERE %[4]s; "+
			"DROP TABLE %[1]s%[2]s%[5]s; ALTER TABLE %[1]scopied RENAME TO %[2]s;",
			schema, quote(name), strings.Join(items, ", "), filter+endings, cascade)
	}
	config.Roles = map[string]rowseal.Role{"reader": role}
	config.Principals = map[string]rowseal.Principal{"reader": {Role: "reader", Attributes: map[string]any{"endings": []any{"1", "4", "a"}}}}
	return config, widen, copied
}

func compareGoverned(ctx context.Context, d *database, counts map[string]int) {
	l := must(load(ctx, d, d.dialect))
	list, err := l.run.ListTables(ctx, rowseal.TablesRequest{})
	l.close()
	check(err)
	config, widen, copied := restrict(list.Tables, d.dialect)
	l = must(loadChanged(ctx, d, d.dialect, copied, rowseal.Config{}))
	wanted := make([]*answer, len(d.queries))
	for i, q := range d.queries {
		if want, err := l.rawAnswer(ctx, q.SQL); err == nil {
			wanted[i] = want
		} else {
			log.Printf("%s %s: %s: %.200v", d.dialect, q.ID, invalid, err)
		}
	}
	l.close()
	l = must(loadChanged(ctx, d, d.dialect, widen, config))
	defer l.close()
	for i, q := range d.queries {
		outcome, detail := l.judgeAgainst(ctx, q.SQL, wanted[i])
		counts[""]++
		counts[outcome]++
		if detail != "" {
			log.Printf("%s %s: %s: %.200s in %.400s", d.dialect, q.ID, outcome, detail, strings.Join(strings.Fields(q.SQL), " "))
		}
	}
}

// judgeAgainst holds a principal's answer against the copy's, which is nil if the query fails there.
func (l *loaded) judgeAgainst(ctx context.Context, sql string, want *answer) (outcome, detail string) {
	got, err := l.storedAnswer(ctx, sql)
	if want == nil {
		return invalid, ""
	}
	if err != nil {
		return refused, err.Error()
	}
	switch detail := want.sorted().differs(got.sorted()); {
	case detail == "":
		return identical, ""
	case l.amongUnlimited(ctx, sql, want, got):
		return varying, detail
	default:
		return different, detail
	}
}

// amongUnlimited reports whether two answers of one size are both drawn from the rows that a query has without its LIMIT.
func (l *loaded) amongUnlimited(ctx context.Context, sql string, want, got *answer) bool {
	all, err := l.storedAnswer(ctx, topRows.ReplaceAllString(sql, ""))
	if err != nil || len(all.rows) <= len(got.rows) {
		return false
	}
	sameShape := len(want.rows) == len(got.rows) && slices.Equal(want.names, got.names)
	return sameShape && lists.Every(slices.Concat(want.rows, got.rows), func(row string) bool { return slices.Contains(all.rows, row) })
}
