package ingest

import (
	"golang.org/x/text/transform"
)

// notANumber starts the text that stands for a bare NaN or Infinity. It is a character that Unicode keeps for such uses.
const notANumber = `\uFDD0`

// strictJSON rewrites the two things that programs write and JSON lacks: NaN and Infinity, and a comma before a closing bracket.
type strictJSON struct {
	transform.NopResetter
	inText, escaping, inWord bool
	// held is a comma or a minus, until the next byte shows what it belongs to.
	held byte
}

// isMark has the bytes that can change its state.
var isMark = [256]bool{'"': true, '\\': true, ',': true, '-': true, 'N': true, 'I': true}

// Transform implements [transform.Transformer].
func (s *strictJSON) Transform(dst, src []byte, _ bool) (written, read int, _ error) {
	for ; read < len(src); read++ {
		if len(dst)-written < len(notANumber)+4 {
			return written, read, transform.ErrShortDst
		}
		if c := src[read]; s.held == 0 && !s.inWord && !s.escaping && !isMark[c] {
			dst[written] = c
			written++
			continue
		}
		written += len(s.next(dst[written:written], src[read]))
	}
	return written, read, nil
}

func (s *strictJSON) next(out []byte, c byte) []byte {
	if s.inText {
		s.inText, s.escaping = c != '"' || s.escaping, c == '\\' && !s.escaping
		return append(out, c)
	}
	if s.inWord && c|0x20 >= 'a' && c|0x20 <= 'z' {
		return append(out, c)
	}
	if s.inWord {
		s.inWord, out = false, append(out, '"')
	}
	if s.held == ',' && c <= ' ' {
		return append(out, c)
	}
	if s.held == ',' {
		s.held = 0
		if c != ']' && c != '}' {
			out = append(out, ',')
		}
	}
	if c == 'N' || c == 'I' {
		s.inWord, out = true, append(out, `"`+notANumber...)
	}
	if s.held == '-' {
		s.held, out = 0, append(out, '-')
	}
	if c == ',' || c == '-' {
		s.held = c
		return out
	}
	s.inText = c == '"'
	return append(out, c)
}
