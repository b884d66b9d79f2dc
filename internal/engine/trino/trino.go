// Package trino runs queries on a Trino cluster, each only after its plan has been looked at. Start with [Open].
package trino

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	dialect "github.com/rowseal/rowseal/guard/trino"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Engine is one catalog of a cluster, or one schema of it.
type Engine struct {
	db              *sql.DB
	catalog, schema string
	maxCost         float64
	// zone is the setting, which may be empty. A cluster has no zone of its own.
	zone string
	// session is the URL's session properties, which a query's own would otherwise replace.
	session []any
	views   atomic.Pointer[map[tableName]bool]
}

// Open takes trino://USER[:PASSWORD]@HOST:PORT/CATALOG[/SCHEMA], with the driver's options after it.
// With a password, a token or ssl=true it uses TLS.
func Open(address, zone string, maxCost float64) (*Engine, error) {
	u, err := engine.ParseURL(address)
	if err != nil {
		return nil, err
	}
	e, options := &Engine{maxCost: maxCost, zone: zone}, u.Query()
	e.catalog, e.schema, _ = strings.Cut(strings.ToLower(strings.Trim(u.Path, "/")), "/")
	if e.catalog == "" {
		return nil, fault.New(fault.InvalidConfig, "a Trino URL must name a catalog").WithHint("Write trino://USER@HOST:PORT/CATALOG, or …/CATALOG/SCHEMA.")
	}
	server := url.URL{Scheme: "http", Host: u.Host, User: cmp.Or(u.User, url.User("rowseal"))}
	if _, secret := u.User.Password(); secret || options.Has("accessToken") || options.Get("ssl") == "true" {
		server.Scheme = "https"
	}
	options.Del("ssl")
	server.RawQuery = options.Encode()
	config, err := trino.ParseDSN(server.String())
	var connector *trino.Connector
	if err == nil {
		// In another zone the driver would move a time that falls in a change of the clocks, so the session gets its own as a property.
		config.Catalog, config.TimeZone, config.Source = e.catalog, "UTC", cmp.Or(options.Get("source"), "rowseal")
		config.RequestRetryTimeout, config.QueryTimeout = cmp.Or(config.RequestRetryTimeout, new(10*time.Second)), new(25*time.Hour)
		for name, value := range config.SessionProperties {
			if name != "query_max_run_time" && name != "time_zone_id" {
				e.session = append(e.session, sql.Named("X-Trino-Session", name+"="+url.QueryEscape(value)))
			}
		}
		if zone != "" {
			e.session = append(e.session, sql.Named("X-Trino-Session", "time_zone_id="+url.QueryEscape(zone)))
		}
		connector, err = trino.NewConnector(config)
	}
	if err != nil {
		return nil, fault.New(fault.InvalidConfig, "a Trino URL has a setting that cannot be used: %s", engine.Redact(err.Error()))
	}
	e.db = sql.OpenDB(connector)
	e.db.SetMaxIdleConns(engine.MostConnections)
	e.views.Store(new(map[tableName]bool))
	return e, nil
}

// Query implements [engine.Engine].
func (e *Engine) Query(ctx context.Context, query *guard.Query, maxBytes int64) (*engine.Result, error) {
	text, _, err := e.admit(ctx, query)
	if err != nil {
		return nil, err
	}
	var result *engine.Result
	err = e.send(ctx, e.schemaFor(query), text, func(rows *sql.Rows) (err error) {
		result, err = collect(rows, query.MaxRows(), maxBytes, e.zone)
		return err
	})
	return result, classify(err, text, 0)
}

// schemaFor gives a query with restricted tables a schema that does not exist. The plan has their stored
// tables in any case, so only this keeps a name that the guard took for a CTE's from reaching one whole.
func (e *Engine) schemaFor(query *guard.Query) string {
	if query.SQL() != query.Logical() {
		return "rowseal_no_schema"
	}
	return e.schema
}

// send ends the query on the cluster when read returns, or ctx ends.
func (e *Engine) send(ctx context.Context, schema, text string, read func(*sql.Rows) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	limit := fmt.Sprintf("query_max_run_time=%dms", engine.Backstop(ctx).Milliseconds())
	rows, err := e.db.QueryContext(ctx, text, append(slices.Clip(e.session), sql.Named("X-Trino-Session", limit), sql.Named("X-Trino-Schema", schema))...)
	if err != nil {
		return err
	}
	err = read(rows)
	if err == nil {
		err = rows.Err()
	}
	// The driver cancels on the cluster only once it has another page, which is not worth a long wait.
	defer time.AfterFunc(2*time.Second, stop).Stop()
	_ = rows.Close()
	return err
}

// bind writes the values in as literals, which is all that Trino's own binding does. EXPLAIN takes no other form.
func bind(query *guard.Query) (string, error) {
	text, values := sqltext.Scan(query.SQL(), dialect.Dialect().Grammar().Lexis), query.Values()
	var out strings.Builder
	from := 0
	for i, token := range text.Tokens {
		if !text.Is(i, "?") || len(values) == 0 {
			continue
		}
		value := values[0]
		if number, ok := value.(float64); ok {
			value = trino.Numeric(fmt.Sprint(number))
		}
		literal, err := trino.Serial(value)
		if err != nil {
			return "", err
		}
		out.WriteString(text.SQL[from:token.Start] + "(" + literal + ")")
		from, values = token.End, values[1:]
	}
	return out.String() + text.SQL[from:], nil
}

// classify words an error. The query started after a number of lines that were not the caller's.
func classify(err error, text string, linesBefore int) error {
	cause, ok := errors.AsType[*trino.ErrTrino](err)
	if _, coded := errors.AsType[*fault.Error](err); err == nil || coded {
		return err
	} else if _, far := errors.AsType[*time.ParseError](err); far {
		return fault.New(fault.QueryFailed, "the result has a date before the year 0 or after 9999").
			WithHint("Cast it to varchar. from_unixtime takes seconds, not milliseconds.")
	} else if !ok {
		return engine.Unavailable("Trino", err)
	}
	_, message, placed := strings.Cut(cause.Message, fmt.Sprintf("line %d:%d: ", cause.ErrorLocation.LineNumber, cause.ErrorLocation.ColumnNumber))
	failure := fault.New(fault.QueryFailed, "%s", cmp.Or(message, cause.Message))
	switch name := cause.ErrorName; {
	case name == "COLUMN_NOT_FOUND":
		failure = fault.New(fault.ColumnNotFound, "%s", failure.Message)
	case name == "EXCEEDED_TIME_LIMIT":
		return context.DeadlineExceeded
	case strings.Contains(name, "MEMORY"):
		return fault.New(fault.MemoryLimit, "the query needs more memory than the cluster gives it").WithHint("Start a smaller query.")
	case name == "QUERY_QUEUE_FULL":
		return fault.New(fault.Busy, "the cluster's queue is full").WithHint("Send the same again later.")
	case name == "ADMINISTRATIVELY_KILLED", name == "GENERIC_INSUFFICIENT_RESOURCES", cause.ErrorType == "INTERNAL_ERROR" &&
		!strings.HasPrefix(name, "GENERIC") && name != "COMPILER_ERROR":
		return engine.Unavailable("Trino", errors.New(name)) // its own words may quote a value
	}
	lines, line := strings.SplitAfter(text, "\n"), cause.ErrorLocation.LineNumber-linesBefore
	if placed && line >= 1 && line <= len(lines) {
		return engine.Place(failure, text, len(strings.Join(lines[:line-1], ""))+sqltext.ByteOffset(lines[line-1], cause.ErrorLocation.ColumnNumber-1))
	}
	return failure
}

// Close implements [engine.Engine].
func (e *Engine) Close() error { return e.db.Close() }
