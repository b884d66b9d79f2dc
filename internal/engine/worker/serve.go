package worker

import (
	"bufio"
	"encoding/gob"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/reexec"
)

// Database is an open, locked database inside a worker. It lasts as long as the process.
type Database interface {
	Schema() (engine.Schema, error)
	Query(Request) (*engine.Result, error)
	// Reset readies the database for a request. It runs while the host is busy elsewhere.
	Reset() error
}

// Register makes this process a worker, if it was started as one for dialect.
func Register[Options any](dialect guard.Dialect, open func(Options) (Database, error)) {
	reexec.Register(dialect.Grammar().Name, func() error {
		signal.Ignore(os.Interrupt, syscall.SIGTERM) // they are the host's to act on
		input := gob.NewDecoder(os.Stdin)
		var options Options
		if err := input.Decode(&options); err != nil {
			return err
		}
		requests := Listen[Request](input)
		widenOutput()
		output := bufio.NewWriterSize(os.Stdout, 64<<10)
		replies := gob.NewEncoder(output)

		db, failure := open(options)
		err := errors.Join(replies.Encode(reply{Error: fault.From(failure)}), output.Flush())
		for err == nil && failure == nil {
			err = db.Reset()
			if err == nil {
				err = errors.Join(answer(db, <-requests, replies, output), output.Flush())
			}
		}
		if failure != nil {
			<-requests // the host reads the failure, and then ends this process
		}
		return err
	})
}

// Listen reads during the work too, so that the worker ends as soon as its host does.
func Listen[T any](input *gob.Decoder) <-chan T {
	requests := make(chan T)
	go func() {
		for {
			var next T
			if input.Decode(&next) != nil {
				os.Exit(0)
			}
			requests <- next
		}
	}()
	return requests
}

func answer(db Database, request Request, replies *gob.Encoder, output *bufio.Writer) error {
	if request.Describe {
		schema, err := db.Schema()
		return replies.Encode(reply{Schema: schema, Error: fault.From(err)})
	}
	result, err := db.Query(request)
	if err != nil {
		return replies.Encode(reply{Error: fault.From(err)})
	}
	return errors.Join(replies.Encode(reply{Columns: result.Table.Columns, Truncated: result.Truncated}), result.Table.WriteStream(output))
}
