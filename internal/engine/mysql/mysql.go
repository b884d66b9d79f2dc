// Package mysql runs queries on MySQL and MariaDB, each in a read-only transaction. Start with [Open].
package mysql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	dialect "github.com/rowseal/rowseal/guard/mysql"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Engine is a pool of connections to one database.
type Engine struct {
	db *sql.DB
	// killer has connections of its own, so that a query can be stopped while db has none to spare.
	killer            *sql.DB
	database, version string
	// others are the databases that are listed beside its own.
	others  []string
	dialect guard.Dialect
	// zone is empty if the server's own has no name.
	zone string
	// pins sets a session up. It lacks only the time limit, in seconds.
	pins string
}

const (
	connections = engine.MostConnections
	// patience is how long a server gets to answer a new connection or a request to stop a query.
	patience = 10 * time.Second
)

// pinnedMode keeps the server's own modes, less those in which it splits or parses text unlike the guard.
func pinnedMode(mode string) string {
	otherReadings := strings.Fields("ANSI ANSI_QUOTES NO_BACKSLASH_ESCAPES ORACLE MSSQL DB2 MAXDB POSTGRESQL")
	return strings.Join(slices.DeleteFunc(strings.Split(mode, ","), func(m string) bool { return slices.Contains(otherReadings, m) }), ",")
}

// Open connects to the database that a mysql:// URL names. Without a zone, it uses the server's own.
func Open(ctx context.Context, address, zone string) (*Engine, error) {
	config, err := configOf(address)
	if err != nil {
		return nil, err
	}
	return connect(ctx, config, zone)
}

func connect(ctx context.Context, config *mysql.Config, zone string) (*Engine, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fault.New(fault.InvalidConfig, "a MySQL URL has a setting that cannot be used: %v", err)
	}
	e := &Engine{db: sql.OpenDB(connector), killer: sql.OpenDB(connector), dialect: dialect.Dialect()}
	e.db.SetMaxOpenConns(connections)
	e.db.SetMaxIdleConns(connections)
	e.killer.SetMaxIdleConns(0)

	var mode string
	var caseless bool
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	if err := e.refuseLookalike(ctx); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	err = e.db.QueryRowContext(ctx, "SELECT database(), version(), @@sql_mode, @@lower_case_table_names > 0").Scan(&e.database, &e.version, &mode, &caseless)
	if err != nil {
		return nil, errors.Join(unavailable(err), e.Close())
	}
	if caseless {
		e.dialect = dialect.CaselessDialect()
	}
	pinnedZone, err := e.useZone(ctx, zone)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	// At group_concat_max_len, and MariaDB at max_recursive_iterations, a server cuts the answer and only warns.
	e.pins = "SET NAMES utf8mb4, group_concat_max_len = 67108864, sql_mode = " + sqltext.QuoteString(pinnedMode(mode)) + pinnedZone
	if number, _, _ := strings.Cut(e.version, "-"); strings.Contains(e.version, "MariaDB") {
		e.version, e.pins = "MariaDB "+number,
			e.pins+", optimizer_switch = DEFAULT, max_recursive_iterations = 4294967295, tx_read_only = 1, max_statement_time = "
	} else {
		e.version, e.pins = "MySQL "+number, e.pins+", transaction_read_only = 1, max_execution_time = 1000 * "
	}
	return e, nil
}

var lookalike = regexp.MustCompile(`(?i)TiDB|Doris`)

// refuseLookalike names a product that speaks MySQL's protocol and cannot be set up as MySQL is.
func (e *Engine) refuseLookalike(ctx context.Context) error {
	var version, comment string
	if err := e.db.QueryRowContext(ctx, "SELECT version(), @@version_comment").Scan(&version, &comment); err != nil {
		return unavailable(err)
	}
	if product := lookalike.FindString(version + " " + comment); product != "" {
		return engine.Unsupported(product)
	}
	return nil
}

// unavailable tells what waiting cannot mend: a refused, locked or expired account, a missing database, an unknown setting.
func unavailable(err error) *fault.Error {
	refusal, isRefusal := errors.AsType[*mysql.MySQLError](err)
	if isRefusal && slices.Contains([]uint16{1044, 1045, 1049, 1064, 1130, 1193, 1231, 1698, 1820, 1862, 3118, 3159, 4151}, refusal.Number) {
		return engine.Unusable("MySQL", err)
	}
	return engine.Unavailable("MySQL", err)
}

// Query implements [engine.Engine].
func (e *Engine) Query(ctx context.Context, query *guard.Query, maxBytes int64) (*engine.Result, error) {
	if err := engine.Screen(query, e.dialect); err != nil {
		return nil, err
	}
	conn, id, err := e.session(ctx)
	if err != nil {
		return nil, unavailable(err)
	}
	defer conn.Close()

	// The driver only hangs up when its context ends, and the server would carry on.
	running, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var result *engine.Result
	unfinished := false
	rows, err := e.send(running, conn, "", query)
	if err == nil {
		result, unfinished, err = collect(rows, query.MaxRows(), maxBytes, e.zone)
		if unfinished {
			hangUp()
		}
		_ = rows.Close() // collect has seen any error that matters
	}
	if err == nil && !unfinished {
		err = cutShort(ctx, conn)
	}
	if unfinished || ctx.Err() != nil {
		discard(conn)
		e.kill(ctx, id)
	} else if _, err := conn.ExecContext(ctx, "ROLLBACK"); err != nil {
		discard(conn)
	}
	if err != nil {
		return nil, classify(err)
	}
	return result, nil
}

// cutShort finds the warnings by which a server says that it gave less than the query asked for.
func cutShort(ctx context.Context, conn *sql.Conn) error {
	warnings, err := conn.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return err
	}
	defer warnings.Close()
	for warnings.Next() {
		var number int
		if err := warnings.Scan(new(any), &number, new(any)); err != nil {
			return err
		}
		if limit := map[int]string{1260: "group_concat_max_len", 1301: "max_allowed_packet", 1931: "max_recursive_iterations"}[number]; limit != "" {
			return fault.New(fault.OutputLimit, "the server cut the answer at its %s", limit).WithHint("Start a query that makes shorter values.")
		}
	}
	return warnings.Err()
}

// send binds values by the server's own PREPARE, whose results come as text like any other's. verb is EXPLAIN, or nothing.
func (e *Engine) send(ctx context.Context, conn *sql.Conn, verb string, query *guard.Query) (*sql.Rows, error) {
	if strings.HasPrefix(e.version, "MariaDB") && query.SQL() != query.Logical() {
		// It loses a condition where nested INs are joined on a subquery's computed column, as a mask is.
		if _, err := conn.ExecContext(ctx, "SET optimizer_switch = 'semijoin=off'"); err != nil {
			return nil, err
		}
	}
	values := query.Values()
	if len(values) == 0 {
		return conn.QueryContext(ctx, verb+query.SQL())
	}
	names, assignments := make([]string, len(values)), make([]string, len(values))
	for i, value := range values {
		names[i] = fmt.Sprint("@rowseal", i)
		assignments[i] = names[i] + " = NULL"
		if value != nil {
			assignments[i] = fmt.Sprintf("%s = _utf8mb4 x'%x'", names[i], engine.Text(value))
		}
	}
	for _, statement := range []string{
		fmt.Sprintf("SET @rowseal = _utf8mb4 x'%x', %s", verb+query.SQL(), strings.Join(assignments, ", ")), "PREPARE rowseal FROM @rowseal",
	} {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return nil, err
		}
	}
	return conn.QueryContext(ctx, "EXECUTE rowseal USING "+strings.Join(names, ", "))
}

// sessionID names the server too, since behind a balancer another has a session of the same number.
type sessionID struct {
	number int64
	server string
}

const whichServer = "concat(@@hostname, ':', @@port, ':', @@server_id)"

// session returns a connection in a read-only transaction, and its number on the server. The
// session is read-only too: a change of schema commits the transaction, and would then go ahead.
func (e *Engine) session(ctx context.Context) (conn *sql.Conn, id sessionID, err error) {
	for range connections + 1 { // each idle connection may have been lost
		conn, err = e.db.Conn(ctx)
		if err != nil {
			break
		}
		_, err = conn.ExecContext(ctx, fmt.Sprint(e.pins, int64(engine.Backstop(ctx).Seconds()+1)))
		if err == nil {
			_, err = conn.ExecContext(ctx, "START TRANSACTION READ ONLY")
		}
		if err == nil {
			err = conn.QueryRowContext(ctx, "SELECT connection_id(), "+whichServer).Scan(&id.number, &id.server)
		}
		if err == nil {
			break
		}
		discard(conn)
	}
	return conn, id, err
}

func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// kill may fail: the query may have ended, and its own time limit stands behind this.
func (e *Engine) kill(ctx context.Context, id sessionID) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	conn, err := e.killer.Conn(ctx)
	if err != nil {
		return
	}
	defer conn.Close()
	if server := ""; conn.QueryRowContext(ctx, "SELECT "+whichServer).Scan(&server) == nil && server == id.server {
		_, _ = conn.ExecContext(ctx, fmt.Sprint("KILL ", id.number))
	}
}

func classify(err error) *fault.Error {
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return failure
	}
	cause, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return engine.Unavailable("MySQL", err)
	}
	switch cause.Number {
	case 1054:
		return fault.New(fault.ColumnNotFound, "%s", cause.Message)
	case 1037, 1038, 1041:
		return fault.New(fault.MemoryLimit, "%s", cause.Message).WithHint("Start a smaller query.")
	case 1053, 1927: // shutting down, and killed
		return engine.Unavailable("MySQL", err)
	default:
		return fault.New(fault.QueryFailed, "%s", cause.Message)
	}
}

// Close implements [engine.Engine].
func (e *Engine) Close() error { return errors.Join(e.db.Close(), e.killer.Close()) }
