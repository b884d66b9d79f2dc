// Package postgres runs queries on PostgreSQL, each in a read-only transaction. Start with [Open].
package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	dialect "github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// Engine is a pool of connections to one database.
type Engine struct {
	pool *pgxpool.Pool
	// searchPath is the account's own. It is pinned, so that a name means to each
	// query what it meant when the schema was read.
	searchPath string
	// zone is pinned likewise, once it is known.
	zone  string
	types atomic.Pointer[map[uint32]sqlType]
}

// patience is how long a server gets to answer a new connection or a request to cancel.
const patience = 10 * time.Second

// Open connects to the database that a postgres:// URL names. The PG variables and .pgpass apply.
// Without a zone, it uses the server's own.
func Open(ctx context.Context, address, zone string) (*Engine, error) {
	config, schema, err := configOf(address)
	if err != nil {
		return nil, err
	}
	config.MaxConns = engine.MostConnections
	conn := config.ConnConfig
	if conn.ConnectTimeout == 0 {
		conn.ConnectTimeout = patience
	}
	if conn.RuntimeParams["application_name"] == "" {
		conn.RuntimeParams["application_name"] = "rowseal"
	}
	conn.RuntimeParams["client_encoding"] = "UTF8"
	conn.BuildContextWatcherHandler = func(c *pgconn.PgConn) ctxwatch.Handler { return &canceller{conn: c} }
	e := &Engine{searchPath: "DEFAULT", zone: zone}
	if schema != "" {
		e.searchPath = sqltext.QuoteName(schema)
	}
	e.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, engine.Unavailable("PostgreSQL", err)
	}
	if err := e.start(ctx); err != nil {
		e.pool.Close()
		return nil, err
	}
	return e, nil
}

// start learns what the server is, its search path, its zone and its types.
func (e *Engine) start(ctx context.Context) error {
	var version string
	if err := e.pool.QueryRow(ctx, "SELECT pg_catalog.version()", pgx.QueryExecModeExec).Scan(&version); err != nil {
		return unavailable(err)
	}
	if strings.Contains(version, "Redshift") {
		return engine.Unsupported("Amazon Redshift")
	}
	// Left out, pg_catalog comes first, so that no function of the database hides a built-in one.
	rows, err := e.rows(ctx, `SELECT pg_catalog.concat_ws(', ', pg_catalog.string_agg(pg_catalog.quote_ident(s), ', '), 'pg_temp')
		FROM pg_catalog.unnest(pg_catalog.current_schemas(false)) s WHERE s <> 'pg_catalog'`)
	if err != nil {
		return err
	}
	e.searchPath = rows[0][0]
	if e.zone == "" {
		e.zone, err = e.ownZone(ctx)
	}
	if err != nil {
		return err
	}
	return e.loadTypes(ctx)
}

// unavailable tells what waiting cannot mend: a refused account, a missing database, an unknown setting.
func unavailable(err error) *fault.Error {
	refusal, isRefusal := errors.AsType[*pgconn.PgError](err)
	if isRefusal && (slices.Contains([]string{"28", "3D", "42", "22", "0A"}, refusal.Code[:2]) || strings.Contains(refusal.Message, "authentication failed")) {
		return engine.Unusable("PostgreSQL", err)
	}
	return engine.Unavailable("PostgreSQL", err)
}

// Query implements [engine.Engine].
func (e *Engine) Query(ctx context.Context, query *guard.Query, maxBytes int64) (*engine.Result, error) {
	if err := engine.Screen(query, dialect.Dialect()); err != nil {
		return nil, err
	}
	var fields []pgconn.FieldDescription
	var rows *engine.Collector
	err := e.transact(ctx, func(conn *pgconn.PgConn) error {
		conn.Frontend().SetMaxBodyLen(int(max(2*maxBytes, 1<<20))) // bytes arrive in hexadecimal
		defer conn.Frontend().SetMaxBodyLen(0)
		// The extended protocol takes one statement at a time. The rollback comes along, to save a round trip.
		var batch pgconn.Batch
		batch.ExecParams(query.SQL(), lists.Map(query.Values(), engine.Text), nil, nil, nil)
		batch.ExecParams(rollback, nil, nil, nil, nil)
		results := conn.ExecBatch(ctx, &batch)
		if !results.NextResult() {
			return results.Close()
		}
		reader := results.ResultReader()
		fields = append(fields, reader.FieldDescriptions()...)
		rows = engine.NewCollector(len(fields), query.MaxRows(), maxBytes)
		for reader.NextRow() {
			if !rows.Add(reader.Values()) && reader.NextRow() {
				abandon(conn)
				return nil
			}
		}
		return results.Close()
	})
	if _, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLong {
		return nil, engine.RowTooLarge(maxBytes)
	} else if err != nil {
		return nil, classify(err, query.SQL())
	}
	types := *e.types.Load()
	result := rows.Result(func(i int, texts *array.String) (table.Column, arrow.Array) {
		t := types[fields[i].DataTypeOID]
		return table.Column{Name: fields[i].Name, Type: t.name}, t.parse(texts)
	})
	result.Table = result.Table.In(e.zone)
	return result, nil
}

const (
	rollback = "ROLLBACK"
	// idle is the status of a connection that is in no transaction.
	idle = 'I'
)

// transact runs work in a transaction that is always rolled back. Its settings are local, so it
// works through a pooler, and they pin how the server reads and writes text.
func (e *Engine) transact(ctx context.Context, work func(*pgconn.PgConn) error) error {
	begin := fmt.Sprintf(`BEGIN READ ONLY; SET LOCAL statement_timeout = %d; SET LOCAL search_path = %s;
		SET LOCAL standard_conforming_strings = on; SET LOCAL client_encoding = UTF8; SET LOCAL DateStyle = ISO;
		SET LOCAL IntervalStyle = postgres; SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 1`,
		engine.Backstop(ctx).Milliseconds(), e.searchPath)
	if e.zone != "" {
		begin += "; SET LOCAL TimeZone = " + sqltext.QuoteString(timezone.POSIX(e.zone))
	}
	for attempt := 1; ; attempt++ {
		conn, err := e.pool.Acquire(ctx)
		if err != nil {
			return unavailable(err)
		}
		raw := conn.Conn().PgConn()
		err = raw.Exec(ctx, begin).Close()
		if err != nil && attempt == 1 && ctx.Err() == nil {
			conn.Release()
			e.pool.Reset() // what ended this idle connection has likely ended the others
			continue
		}
		if err == nil {
			err = work(raw)
		}
		// The pool discards a connection that this does not leave idle. A cancellation that is still
		// on its way could hit the next query, so after one it is left as it is.
		if ctx.Err() == nil && raw.TxStatus() != idle {
			_ = raw.Exec(ctx, rollback).Close()
		}
		conn.Release()
		return err
	}
}

// rows runs this package's own SQL. No tool reaches it.
func (e *Engine) rows(ctx context.Context, sql string, values ...any) (rows [][]string, err error) {
	err = e.transact(ctx, func(conn *pgconn.PgConn) error {
		result := conn.ExecParams(ctx, sql, lists.Map(values, engine.Text), nil, nil, nil).Read()
		for _, cells := range result.Rows {
			row := make([]string, len(cells))
			for i, cell := range cells {
				row[i] = string(cell)
			}
			rows = append(rows, row)
		}
		return result.Err
	})
	if err != nil {
		return nil, classify(err, "")
	}
	return rows, nil
}

func classify(err error, sql string) error {
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return failure
	}
	cause, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || cause.Code[:2] == "08" || cause.Code[:2] == "40" || cause.Code[:3] == "57P" { // 40 is a standby's conflict with recovery
		return engine.Unavailable("PostgreSQL", err)
	}
	failure := fault.New(fault.QueryFailed, "%s", cause.Message)
	switch cause.Code {
	case "42703":
		failure = fault.New(fault.ColumnNotFound, "%s", cause.Message)
	case "53200":
		failure = fault.New(fault.MemoryLimit, "the server ran out of memory").WithHint("Start a smaller query.")
	default:
		failure.Hint = cause.Hint
	}
	if cause.Position > 0 && sql != "" {
		return engine.Place(failure, sql, sqltext.ByteOffset(sql, int(cause.Position)-1))
	}
	return failure
}

// Close implements [engine.Engine].
func (e *Engine) Close() error {
	e.pool.Close()
	return nil
}
