package cli

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowseal/rowseal/internal/ingest"
)

// mostInput bounds what is read for one request. The tools' own limits are lower.
const mostInput = 8 << 20

// open reads a file, or standard input for "-", as its byte-order mark says.
func (a *app) open(path string) (io.Reader, func(), error) {
	source, done := a.in, func() {}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, nil, ingest.Unreadable(path, err)
		}
		source, done = file, func() { _ = file.Close() }
	}
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop)), done, nil
}

func (a *app) read(path string) (string, error) {
	source, done, err := a.open(path)
	if err != nil {
		return "", err
	}
	defer done()
	text, err := io.ReadAll(io.LimitReader(source, mostInput))
	if err != nil {
		return "", ingest.Unreadable(path, err)
	}
	return string(text), nil
}
