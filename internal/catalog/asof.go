package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// DateLiteral writes a day, given as in 2026-10-05, as a dialect does. SQLite keeps dates as text.
func DateLiteral(driver *engine.Driver, day string) string {
	if driver.Name() == "sqlite" {
		return "'" + day + "'"
	}
	return "DATE '" + day + "'"
}

// Today returns the date in the zone of a source's queries.
func (c *Catalog) Today(ctx context.Context, source *Source, principal string) (string, error) {
	zone := source.Zone()
	if zone == "" {
		view, err := c.ViewOf(ctx, source, principal)
		if err != nil {
			return "", err
		}
		zone = view.Zone()
	}
	return time.Now().In(cmp.Or(timezone.Load(zone), time.UTC)).Format(time.DateOnly), nil
}

// ResultsToday is [Catalog.Today] for a query over stored results.
func (c *Catalog) ResultsToday() string {
	return time.Now().In(cmp.Or(timezone.Load(c.options.Zone), time.UTC)).Format(time.DateOnly)
}

// checkUndated refuses as_of() in whatever decides which rows someone sees, since the caller sets that date.
func (r Rules) checkUndated() error {
	isDated := func(sql string) bool { return sqltext.Scan(sql, duckdb.Driver.Dialect.Grammar().Lexis).CallsAsOf() }
	const hint = "Use the database's own clock, such as current_date, or put as_of() in the query."
	for _, name := range sorted(r.Roles) {
		if slices.ContainsFunc(slices.Collect(maps.Values(r.Roles[name].Rows)), isDated) {
			return invalid("a row filter of the role %s has as_of(), which its caller could set to any date", name).WithHint(hint)
		}
	}
	for _, name := range sorted(r.Datasets) {
		if isDated(r.Datasets[name].SQL) {
			return invalid("the dataset %s has as_of(), which its caller could set to any date", name).WithHint(hint)
		}
	}
	return nil
}

// IsDefinedByClock reports whether a dataset, or a view whose definition is at hand, reads the clock.
func (v *View) IsDefinedByClock(t *Table) bool {
	e := v.access.byName[t.String()]
	return facts.ReadsClock(v.scan(t.Definition)) || e.hasOwnSQL() && facts.ReadsClock(v.scan(e.dataset.SQL))
}
