package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

var readsCalendar = shape.Of(shape.Call, strings.Fields(`date_trunc datetrunc date_part datepart extract time_bucket strftime date_format
	format_datetime date year isoyear quarter month monthname week weekofyear yearweek day dayname dayofmonth dayofweek isodow weekday
	day_of_week day_of_month dayofyear last_day hour`)...)

// instantCutBy returns the column of instants that an expression puts into periods, or nil.
func instantCutBy(e *shape.Expr) *shape.Expr {
	if !readsCalendar(e) && !e.Is(shape.Cast, "date", "timestamp") {
		return nil
	}
	if i := slices.IndexFunc(e.Args, isInstant); i >= 0 && len(e.Columns()) == 1 {
		return e.Args[i]
	}
	return nil
}

func isInstant(e *shape.Expr) bool { return typeHas(e, "TIMESTAMP") && typeHas(e, "WITH TIME ZONE") }

// zones finds periods that depend on a time zone which nobody has chosen.
func (c *check) zones(b *shape.Block) {
	for _, e := range b.Find(func(e *shape.Expr) bool { return instantCutBy(e) != nil }) {
		if c.driver.ZoneByValue {
			c.cutInOwnZone(e, instantCutBy(e))
		} else {
			c.movedByZone(b, e, instantCutBy(e))
		}
	}
	for _, k := range comparisonsOf(b) {
		if _, isDay := dayIn(k.bound); isDay && isInstant(k.subject) {
			c.movedByZone(b, k.condition, k.subject)
		}
	}
}

// movedByZone asks whether an expression would differ for some row in a zone that the column was written in.
func (c *check) movedByZone(b *shape.Block, e, column *shape.Expr) {
	h := c.homeOf(column)
	var differs []string
	for _, zone := range c.View.Granted(h.Source.Table.Name).Zones {
		if zone == c.Rows.Zone {
			continue
		}
		there := e.Rewrite(func(own *shape.Expr) string {
			return "timezone(" + sqltext.QuoteString(timezone.ICU(zone)) + ", " + own.SQL() + ")"
		})
		differs = append(differs, "("+e.SQL()+") <> ("+there+")")
	}
	if differs == nil || !runsAlone(b) || c.hasFound(fault.DoubtfulZone) {
		return
	}
	filters := slices.DeleteFunc(slices.Clone(b.Where.Split("and")), func(filter *shape.Expr) bool { return filter.Has(column.Same) })
	a := c.askIn(b, overRows(b, "count(*)", append(sqlOf(filters), strings.Join(differs, " OR "))...))
	if a.count(0) == 0 {
		return
	}
	c.doubt(finding{
		fault.DoubtfulZone, e.Span, a,
		fmt.Sprintf("%s is taken in %s, since no one zone is named for it; in a zone that it was written in, another period would have %s",
			h, c.Rows.Zone, a.count(0).of("row")),
		fmt.Sprintf("Write %s AT TIME ZONE 'Europe/Berlin', with the zone that is meant. The operator can set timezone.", column),
	})
}

// cutInOwnZone is for an engine that passes over the session's zone, and cuts each instant in the one that it was stored with.
func (c *check) cutInOwnZone(e, column *shape.Expr) {
	zone := c.View.Source.Zone()
	if zone == "" || zone == timezone.UTC || c.hasFound(fault.DoubtfulZone) {
		return
	}
	c.doubt(finding{
		fault.DoubtfulZone, e.Span, nil,
		fmt.Sprintf("%s cuts %s into periods in the zone that each value was stored with, which need not be %s", c.driver.Title, column, zone),
		fmt.Sprintf("Write %s AT TIME ZONE '%s' in its place.", column, zone),
	})
}
