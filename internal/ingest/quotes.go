package ingest

import (
	"bytes"

	"golang.org/x/text/transform"
)

// inchMark stands for a quote within a field that has none around it. The text is UTF-8, which never has this byte.
const inchMark = "\xff"

// requoter rewrites quoted fields as RFC 4180 has them. It drops the padding after a closing quote, resolves escapes, and hides inch marks.
type requoter struct {
	transform.NopResetter
	// delimiter is the last byte of one. escape is zero if there is none.
	delimiter, escape byte

	inField, inQuotes, closed, escaping bool
}

// Transform implements [transform.Transformer].
func (q *requoter) Transform(dst, src []byte, _ bool) (written, read int, _ error) {
	for ; read < len(src); read++ {
		if len(dst)-written < 2 {
			return written, read, transform.ErrShortDst
		}
		written += len(q.next(dst[written:written], src[read]))
	}
	return written, read, nil
}

// next appends what one byte becomes, which is at most two.
func (q *requoter) next(out []byte, c byte) []byte {
	switch {
	case q.escaping:
		q.escaping = false
		if c == '"' {
			out = append(out, '"')
		} else if c != q.escape {
			out = append(out, q.escape)
		}
	case q.inQuotes && c == q.escape:
		q.escaping = true
		return out
	case q.inQuotes:
		q.inQuotes, q.closed = c != '"', c == '"'
	case c == q.delimiter || c == '\n':
		q.inField, q.closed = false, false
	case bytes.IndexByte([]byte(" \t\r"), c) >= 0:
		if q.closed {
			return out
		}
	case c == '"' && q.inField && !q.closed:
		return append(out, inchMark...)
	default:
		q.inQuotes, q.inField, q.closed = c == '"', true, false
	}
	return append(out, c)
}
