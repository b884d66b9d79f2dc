package catalog

import (
	"context"
	"fmt"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Chosen is a table that was read with a caller's settings, as the only table of a view.
type Chosen struct {
	*ingest.Chosen
	View  *View
	Query *guard.Query
}

// ReadAs reads a file, or several by their pattern, as a table, and approves a query of all its rows under a script's cap.
func ReadAs(ctx context.Context, files []*File, pattern string, sheet ingest.Sheet, request api.FileRequest) (*Chosen, error) {
	var opened []*ingest.Raw
	for _, f := range files {
		raw, err := f.Open()
		if err != nil {
			return nil, err
		}
		defer raw.Close()
		opened = append(opened, raw)
	}
	v, chosen, settings, ownTable := files[0].view, &Chosen{}, *request.AsTable, ""
	settings.Sheet = sheet.Name
	if sheet.Name != "" {
		ownTable = sheet.Tables[0]
	}
	err := v.source.Queue.Do(ctx, v.principal, 0, func(ctx context.Context) (err error) {
		chosen.Chosen, err = v.source.connection.loader.ReadAs(ctx, opened, ingest.Place{Source: v.source.NameInCalls(), Path: pattern}, ownTable, settings)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := chosen.review(ctx, v, request.Numbered); err != nil {
		chosen.Remove()
		return nil, err
	}
	return chosen, nil
}

func (c *Chosen) review(ctx context.Context, v *View, isNumbered bool) error {
	r, err := describe(ctx, &reading{engine: v.source.connection.engine.(*duckdb.Files).With([]duckdb.File{c.File})}, nil)
	if err != nil {
		return err
	}
	options := *v.source.options
	options.Rules = Rules{}
	alone := &Source{Name: v.source.Name, ID: v.source.ID, Driver: v.source.Driver, Queue: v.source.Queue, options: &options}
	c.View = alone.newSnapshot(r).operator
	c.View.principal = v.principal // for its turns
	items := []string{"*"}
	if isNumbered {
		items = nil
		for i, column := range c.Columns {
			items = append(items, fmt.Sprint(sqltext.QuoteName(column.Name), " AS column", i+1))
		}
	}
	c.Query, err = c.View.check(ctx, "SELECT "+strings.Join(items, ", ")+" FROM "+sqltext.QuoteName(c.Table), true)
	return err
}
