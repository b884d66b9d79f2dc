package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/drivers"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// shapes counts the queries whose shape is read whole, given the columns of their tables, and prints what is not.
func shapes(ctx context.Context, databases []*database) error {
	all, whole := map[string]int{}, map[string]int{}
	for _, d := range databases {
		l := must(load(ctx, d, d.dialect))
		list, err := l.run.ListTables(ctx, rowseal.TablesRequest{})
		l.close()
		check(err)
		tables := map[string]*shape.Table{}
		for _, t := range list.Tables {
			name := strings.ToLower(t.Name[strings.LastIndexByte(t.Name, '.')+1:])
			tables[name] = &shape.Table{Name: name, Columns: lists.Map(t.Columns, func(c rowseal.TableColumn) rowseal.Column { return c.Column })}
		}
		driver := drivers.All[slices.IndexFunc(drivers.All, func(each *engine.Driver) bool { return each.Name() == d.dialect })]
		reader := shape.Reader{Grammar: driver.Dialect.Grammar(), Table: func(path []string) *shape.Table { return tables[strings.ToLower(path[len(path)-1])] }}
		for _, q := range d.queries {
			all[d.dialect]++
			if unread := reader.Read(q.SQL).Unread(); unread != nil {
				log.Printf("%s %s: %q", d.dialect, q.ID, unread)
			} else {
				whole[d.dialect]++
			}
		}
	}
	fmt.Println("| Dialect | Queries | Read whole |\n|---|---|---|")
	for _, dialect := range dialects {
		fmt.Printf("| %s | %d | %d (%.1f%%) |\n", dialect, all[dialect], whole[dialect], 100*float64(whole[dialect])/float64(all[dialect]))
	}
	return nil
}
