package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// useZone takes the setting, or else the server's own zone. It returns what pins that in a session.
func (e *Engine) useZone(ctx context.Context, setting string) (pin string, err error) {
	e.zone = setting
	if setting == "" {
		e.zone, err = e.ownZone(ctx)
	}
	if err != nil || e.zone == "" {
		return "", err
	}
	// An offset needs none of the server's tables of zones, which are often empty.
	pin = "time_zone = " + sqltext.QuoteString(cmp.Or(timezone.Fixed(e.zone), e.zone))
	_, err = e.db.ExecContext(ctx, "SET "+pin)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == 1298 {
		return "", fault.New(fault.InvalidConfig, "the MySQL server does not know the time zone %s", e.zone).
			WithHint("Load its zones with mysql_tzinfo_to_sql, or give this source an offset such as +01:00 as its timezone.")
	}
	if err != nil {
		return "", unavailable(err)
	}
	return ", " + pin, nil
}

// ownZone returns nothing for a server that follows its host through changes of the clocks, since it does not say which zone that is.
func (e *Engine) ownZone(ctx context.Context) (string, error) {
	var offsets []string
	for t := time.Date(1970, 1, 15, 0, 0, 0, 0, time.UTC); t.Year() < 2038; t = t.AddDate(0, 6, 0) {
		offsets = append(offsets, fmt.Sprintf("timestampdiff(second, '%s', from_unixtime(%d))", t.Format(time.DateTime), t.Unix()))
	}
	var name string
	var least, most int
	sql := fmt.Sprintf("SELECT @@time_zone, least(%s), greatest(%[1]s)", strings.Join(offsets, ", "))
	if err := e.db.QueryRowContext(ctx, sql).Scan(&name, &least, &most); err != nil {
		return "", unavailable(err)
	}
	switch {
	case name != "+00:00" && timezone.Load(name) != nil:
		return name, nil
	case least == most:
		return timezone.OfOffset(least), nil
	default:
		return "", nil
	}
}
