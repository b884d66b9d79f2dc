package postgres

import (
	"context"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// sameZoneSQL finds a zone whose clocks agree with the session's, month after month.
const sameZoneSQL = `SELECT name FROM pg_catalog.pg_timezone_names WHERE name ~ '^[A-Z][^/]*/' AND NOT EXISTS (
	SELECT FROM pg_catalog.generate_series(timestamptz '1970-01-01Z', '2037-01-01Z', '720 hours') t WHERE t AT TIME ZONE name <> t::timestamp)
ORDER BY name LIMIT 1`

// ownZone names the zone that the server gives the account. One set as localtime or as an offset has no name of its own.
func (e *Engine) ownZone(ctx context.Context) (string, error) {
	rows, err := e.rows(ctx, "SELECT pg_catalog.current_setting('TimeZone')")
	if err != nil {
		return "", err
	}
	setting := rows[0][0]
	if setting == "Etc/UTC" {
		return timezone.UTC, nil
	}
	if timezone.Load(setting) != nil {
		return setting, nil
	}
	rows, err = e.rows(ctx, sameZoneSQL)
	if err != nil {
		return "", err
	}
	if len(rows) == 0 || timezone.Load(rows[0][0]) == nil {
		return "", fault.New(fault.InvalidConfig, "PostgreSQL's time zone, %s, is none that has a name", setting).
			WithHint("Set timezone, for example to Europe/Berlin or +05:30.")
	}
	return rows[0][0], nil
}
