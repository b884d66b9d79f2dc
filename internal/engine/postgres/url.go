package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
)

// othersOptions are meant for libpq, Prisma or a host's own driver, and change nothing that is read. The server would refuse them.
var othersOptions = strings.Fields(`pgbouncer connection_limit pool_timeout socket_timeout statement_cache_size supa workaround
	keepalives keepalives_idle keepalives_interval keepalives_count tcp_user_timeout sslcompression fallback_application_name
	gssencmode schema currentSchema ssl`)

// configOf also returns the schema that the URL names, if it names one.
func configOf(address string) (_ *pgxpool.Config, schema string, _ error) {
	u, err := engine.ParseURL(address)
	if err != nil {
		return nil, "", err
	}
	options := u.Query()
	if options.Get("gssencmode") == "require" {
		return nil, "", fault.New(fault.InvalidConfig, "a PostgreSQL URL asks for GSSAPI encryption, which is not supported").
			WithHint("Use sslmode=verify-full in its place.")
	}
	if options.Get("ssl") == "true" && !options.Has("sslmode") {
		options.Set("sslmode", "require")
	}
	schema = cmp.Or(options.Get("schema"), options.Get("currentSchema"))
	for _, name := range othersOptions {
		options.Del(name)
	}
	u.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	// Written out again, an @ in the password is escaped, and cannot be taken for the start of the host.
	config, err := pgxpool.ParseConfig(u.String())
	if err != nil {
		cause := errors.Unwrap(err) // the error itself quotes the URL
		return nil, "", fault.New(fault.InvalidConfig, "a PostgreSQL URL has a setting that cannot be used: %s", engine.Redact(fmt.Sprint(cause)))
	}
	return config, schema, nil
}
