// Package devdb makes databases on the servers of scripts/servers, for tests and benchmarks.
// Its connections are the plain drivers', with no guard and no pinned setting.
package devdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"strings"

	_ "github.com/go-sql-driver/mysql" // the drivers
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/trinodb/trino-go-client/trino"
)

// Server returns the administrator's URL for postgres, mysql, mariadb, trino or s3, or nothing if none was started.
func Server(name string) string { return os.Getenv("ROWSEAL_TEST_" + strings.ToUpper(name)) }

// Connect returns an unguarded connection to a database.
func Connect(u *url.URL) (*sql.DB, error) {
	if u.Scheme == "trino" {
		return sql.Open("trino", fmt.Sprintf("http://%s@%s?catalog=memory&schema=%s", u.User, u.Host, path.Base(u.Path)))
	}
	if u.Scheme == "postgres" {
		return sql.Open("pgx", u.String()+"?default_query_exec_mode=simple_protocol")
	}
	return sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)%s?multiStatements=true", u.User, u.Host, u.Path))
}

// Create makes an empty database, and returns its URL, a connection to it, and a function that drops it.
func Create(ctx context.Context, server, name string) (address string, db *sql.DB, drop func(), err error) {
	u, err := url.Parse(server)
	if err != nil {
		return "", nil, nil, err
	}
	admin, err := Connect(u)
	if err != nil {
		return "", nil, nil, err
	}
	kind, quoted, force := "DATABASE ", "`"+name+"`", ""
	if u.Scheme == "trino" {
		kind, quoted, force, name = "SCHEMA ", name, " CASCADE", "memory/"+name
	}
	if u.Scheme == "postgres" {
		quoted, force = `"`+name+`"`, " WITH (FORCE)"
	}
	u.Path = "/" + name
	_, err = admin.ExecContext(ctx, "CREATE "+kind+quoted)
	if err == nil {
		db, err = Connect(u)
	}
	if err != nil {
		return "", nil, nil, errors.Join(err, admin.Close())
	}
	return u.String(), db, func() {
		_ = db.Close()
		_, _ = admin.Exec("DROP " + kind + quoted + force) // the server is thrown away in any case
		_ = admin.Close()
	}, nil
}
