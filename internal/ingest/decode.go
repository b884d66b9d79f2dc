package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// text is a file's content as UTF-8. It fails at the first byte that is not valid.
type text struct {
	io.Reader
	transform.NopResetter
	encoding string
	// decoded says that U+FFFD is a decoder's mark for bad bytes, and not the file's own.
	decoded bool
	// lines counts the line ends so far, and crlf those that are CR LF.
	lines, crlf int
	last        byte
	// room, if it is set, is how many more bytes may pass before it is set again.
	room int
}

// tracked reports progress.
type tracked struct {
	*job
	read int64
}

func (t *tracked) Read(p []byte) (int, error) {
	n, err := t.content().ReadAt(p, t.read)
	t.read += int64(n)
	t.advance(0.75 * min(float64(t.read)/float64(t.Size), 1))
	return n, err
}

// bufferSize spares the many small files of a family a large buffer each.
func (j *job) bufferSize(most int64) int { return int(min(max(j.Size, 4<<10), most)) }

// open reads the file from its start.
func (j *job) open() (*text, error) {
	raw := bufio.NewReaderSize(&tracked{job: j}, j.bufferSize(256<<10))
	if gzipped(j.file.Name()) {
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return nil, flawed("", "it is not gzip data")
		}
		raw = bufio.NewReaderSize(unzipped, 256<<10)
	}
	t := &text{encoding: cmp.Or(j.Own.Encoding, "utf-8")}
	named, err := htmlindex.Get(t.encoding)
	if err != nil {
		return nil, err
	}
	if named == unicode.UTF8 {
		named = encoding.Nop // whose decoder would replace bad bytes
	}
	mark, _ := raw.Peek(1) // reading meets any error again
	t.decoded = named != encoding.Nop || len(mark) == 1 && mark[0] >= 0xfe
	t.Reader = transform.NewReader(raw, transform.Chain(unicode.BOMOverride(named.NewDecoder()), t))
	return t, nil
}

// Transform passes valid text through.
func (t *text) Transform(dst, src []byte, atEOF bool) (int, int, error) {
	n, _, err := encoding.UTF8Validator.Transform(dst, src, atEOF)
	if nul := bytes.IndexByte(src[:n], 0); nul >= 0 {
		n, err = nul, encoding.ErrInvalidUTF8
	}
	if t.decoded {
		if bad := bytes.IndexRune(src[:n], utf8.RuneError); bad >= 0 {
			n, err = bad, encoding.ErrInvalidUTF8
		}
	}
	if n > 0 {
		if t.last == '\r' && src[0] == '\n' {
			t.crlf++
		}
		t.lines, t.crlf = t.lines+bytes.Count(src[:n], []byte("\n")), t.crlf+bytes.Count(src[:n], []byte("\r\n"))
		t.last = src[n-1]
	}
	if t.room > 0 {
		t.room -= n
		if t.room <= 0 {
			return n, n, flawed("Look for a quote that is never closed.", "a row that reaches line %d is longer than %d MB", t.lines+1, longestRow>>20)
		}
	}
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		err = &flaw{
			cause: fmt.Sprintf("line %d has bytes that are not text in the encoding %s", t.lines+1, t.encoding),
			hint:  "Name its encoding (--encoding), such as gb18030 or utf-16le.",
			mend:  mendBy("If it is Western European", "encoding", "windows-1252"),
		}
	}
	return n, n, err
}

// damage takes an archive's error for a flaw.
func damage(err error) error {
	if _, corrupt := errors.AsType[flate.CorruptInputError](err); corrupt ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, gzip.ErrChecksum) || errors.Is(err, gzip.ErrHeader) {
		return flawed("", "its gzip data is damaged or cut short")
	}
	return err
}
