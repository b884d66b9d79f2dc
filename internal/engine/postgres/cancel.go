package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// cancelQuery asks the server to stop conn's query. Like psql, it waits until the server hangs up
// on the request. PgBouncer 1.18 crashes if the client hangs up first, as the driver's own handler does.
func cancelQuery(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = conn.CancelRequest(ctx) // the server's own timeout stands behind it
}

// abandon stops a query whose remaining rows are not wanted. Its connection is not used again.
func abandon(conn *pgconn.PgConn) {
	cancelQuery(conn)
	_ = conn.Conn().Close()
}

// canceller stops a connection's query when its context ends.
type canceller struct {
	conn *pgconn.PgConn
	done chan struct{}
}

// HandleCancel is called when the context ends.
func (c *canceller) HandleCancel(context.Context) {
	_ = c.conn.Conn().SetDeadline(time.Now().Add(patience)) // it fails only on a closed socket
	c.done = make(chan struct{})
	go func() {
		defer close(c.done)
		cancelQuery(c.conn)
	}()
}

// HandleUnwatchAfterCancel is called once the query has ended too.
func (c *canceller) HandleUnwatchAfterCancel() {
	<-c.done
	_ = c.conn.Conn().SetDeadline(time.Time{})
}
