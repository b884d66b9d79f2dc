package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine/drivers"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// offline is what check is told in place of a source.
type offline struct {
	dialect string
	tables  []string
}

// review goes by the source, if there is one and no dialect was named. A list of tables can
// narrow a source's grant, and never widens it.
func (o offline) review(ctx context.Context, s *session, line batchLine) (*rowseal.Validation, error) {
	if line.Tables != nil {
		o.tables = line.Tables
	}
	sources := s.Dialects()
	if o.dialect != "" || len(sources) == 0 && o.tables != nil {
		return o.check(s.service, *line.SQL)
	}
	validation, err := s.ValidateSQL(ctx, rowseal.SQLRequest{SQL: *line.SQL, Source: line.Source})
	if err != nil || o.tables == nil {
		return validation, err
	}
	o.dialect = cmp.Or(sources[line.Source], slices.Collect(maps.Values(sources))[0])
	_, err = o.check(s.service, *line.SQL)
	return validation, err
}

func (o offline) check(service *rowseal.Service, sql string) (*rowseal.Validation, error) {
	dialect := drivers.Named(cmp.Or(o.dialect, "duckdb")).Dialect
	var tables []guard.Table
	for _, name := range o.tables {
		name = strings.TrimSpace(name)
		tables = append(tables, tableCalled(name))
		// A typed name also means what it would mean in SQL.
		if lower := facts.FoldASCII(name); lower != name && dialect.Grammar().LowersNames {
			tables = append(tables, tableCalled(lower))
		}
	}
	return service.ValidateWithoutSource(dialect, tables, sql)
}

func tableCalled(name string) guard.Table {
	if schema, table, qualified := strings.Cut(name, "."); qualified {
		return guard.Table{Schema: schema, Name: table, NeedsSchema: true}
	}
	return guard.Table{Name: name}
}
