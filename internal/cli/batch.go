package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"runtime/debug"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/ingest"
)

// batchLine is one request of --batch.
type batchLine struct {
	SQL    *string `json:"sql"`
	Source string  `json:"source"`
	// Tables is read from Listed for a check. A query ignores that, whatever its type.
	Tables []string       `json:"-"`
	Listed jsontext.Value `json:"tables"`
}

// asTyped reads a line as encoding/json would, but that it matches keys exactly: that takes "SQL" for "sql", and could run the wrong one.
var asTyped = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (l *batchLine) parse(text []byte, withTables bool) error {
	err := json.Unmarshal(text, l, asTyped)
	if err != nil || !withTables || l.Listed == nil {
		return err
	}
	return json.Unmarshal(l.Listed, &l.Tables, asTyped)
}

// flushFirst sends the answers so far before it waits for more input.
type flushFirst struct {
	io.Reader
	answers *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	_ = f.answers.Flush() // the next write meets any error again
	return f.Reader.Read(p)
}

// batch answers each line of JSON with a line, as it arrives. Checks are quick, so those that arrive together are answered together.
func (a *app) batch(ctx context.Context, args []string, checks bool, tool func(batchLine) (any, error)) error {
	a.json = true
	source, done, err := a.open(append(args, "-")[0])
	if err != nil {
		return err
	}
	defer done()
	if !checks {
		return answerLines(ctx, source, a.out, false, tool)
	}
	debug.SetGCPercent(400) // checks keep almost nothing, so by default a tenth of their time goes on collecting a small heap
	answers := bufio.NewWriterSize(a.out, 32<<10)
	failure := answerLines(ctx, flushFirst{source, answers}, answers, true, tool)
	if err := answers.Flush(); err != nil {
		return fault.From(err)
	}
	return failure
}

func answerLines(ctx context.Context, source io.Reader, out io.Writer, withTables bool, tool func(batchLine) (any, error)) error {
	lines := bufio.NewReaderSize(source, mostInput)
	for ctx.Err() == nil {
		text, err := lines.ReadSlice('\n')
		tooLong := errors.Is(err, bufio.ErrBufferFull)
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		var result any
		var failure error
		var line batchLine
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return ingest.Unreadable("the batch", err)
		case tooLong:
			failure = fault.New(fault.InputTooLarge, "the line is longer than %d bytes", mostInput)
		case len(bytes.TrimSpace(text)) == 0 && err != nil:
			return nil
		case len(bytes.TrimSpace(text)) == 0:
			continue
		case line.parse(text, withTables) != nil || line.SQL == nil:
			failure = fault.New(fault.InvalidArgument, "the line is not a JSON object with the string sql and, optionally, the list tables")
		default:
			result, failure = tool(line)
		}
		if err := writeLine(out, result, failure); err != nil {
			return err
		}
	}
	return fault.From(ctx.Err())
}
