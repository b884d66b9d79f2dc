package sandbox

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/table"
)

// message is the header of a frame from a child. See wire.py for the framing.
type message struct {
	Kind string  `json:"kind"`
	CPU  float64 `json:"cpu_s"`
	// Line is the script's line that made a query or a forbidden call, and Event names that call.
	Line  int    `json:"line"`
	Event string `json:"event"`

	Result *sentResult `json:"result"`
	// Name is that of a kept result.
	Name string `json:"name"`
	// Notes maps the code of a warning to the lines or columns that it concerns.
	Notes  map[string][]string `json:"notes"`
	Models []api.FittedModel   `json:"models"`
	Error  *sentFailure        `json:"error"`
}

type sentResult struct {
	Type    string          `json:"type"`
	Value   json.RawMessage `json:"value"`
	Columns []sentColumn    `json:"columns"`
	Rows    int             `json:"rows"`
}

type sentFailure struct {
	Code      fault.Code `json:"code"`
	Message   string     `json:"message"`
	Line      int        `json:"line"`
	Column    int        `json:"column"`
	Traceback string     `json:"traceback"`
	Missing   string     `json:"missing"`
	Available []string   `json:"available"`
	// Query counts from 1 among the step's failed queries.
	Query int `json:"query"`
}

// MaxValueBytes bounds a result that is not a table or a picture.
const MaxValueBytes = 1 << 20

var (
	errTooLarge = errors.New("the frame is too large")
	errGarbled  = errors.New("the script wrote to the host's channel")
)

// receive reads a frame. It allocates as bytes arrive, never on the word of a length.
func receive(r io.Reader, mostBody int64) (*message, []byte, error) {
	var lengths struct{ Header, Body uint32 }
	if err := binary.Read(r, binary.LittleEndian, &lengths); err != nil {
		return nil, nil, err
	}
	if lengths.Header > MaxValueBytes || int64(lengths.Body) > mostBody {
		return nil, nil, errTooLarge
	}
	var frame bytes.Buffer
	if _, err := io.CopyN(&frame, r, int64(lengths.Header)+int64(lengths.Body)); err != nil {
		return nil, nil, err
	}
	var m message
	if err := json.Unmarshal(frame.Next(int(lengths.Header)), &m); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", errGarbled, err)
	}
	return &m, frame.Bytes(), nil
}

// send writes a frame, whose body is rows as an Arrow stream unless that is nil.
func send(w io.Writer, header any, rows *table.Table) error {
	encoded, err := json.Marshal(header)
	var size counter
	if err == nil && rows != nil {
		err = rows.WriteStream(&size) // twice over is quicker than through a copy
	}
	if err != nil {
		return fault.From(err)
	}
	out := bufio.NewWriterSize(w, min(8+len(encoded)+int(size), 64<<10))
	_, _ = out.Write(append(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), uint32(size)), encoded...))
	if rows != nil {
		_ = rows.WriteStream(out) // Flush reports both failures
	}
	return out.Flush()
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
