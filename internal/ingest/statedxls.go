package ingest

import (
	"bytes"
	"encoding/binary"
	"io"
	"maps"
	"slices"

	"github.com/richardlehane/mscfb"
)

// The records of an .xls file that matter here, as [MS-XLS] numbers them.
const (
	xlsSheet, xlsEnd, xlsRow, xlsMerges, xlsFormula = 0x85, 0x0A, 0x208, 0xE5, 0x06
	xlsNumber, xlsShortNumber, xlsShortNumbers      = 0x203, 0x27E, 0xBD
	xlsText                                         = 0xFD
)

// statedInXLS returns what an .xls file states of its sheets, in order, or nil for a file of another kind.
// The library that reads its values gives no formulas and no hidden rows.
func statedInXLS(content *io.SectionReader) (sheets []*stated) {
	container, err := mscfb.New(content)
	if err != nil {
		return nil
	}
	i := slices.IndexFunc(container.File, func(stream *mscfb.File) bool { return stream.Name == "Workbook" })
	if i < 0 {
		return nil
	}
	book, _ := io.ReadAll(container.File[i]) // its values have been read, so it is sound
	eachRecord(book, func(kind int, body []byte) {
		if kind == xlsSheet && len(body) > 4 {
			start := min(int(binary.LittleEndian.Uint32(body)), len(book))
			sheets = append(sheets, statedInSheet(book[start:]))
		}
	})
	return sheets
}

func eachRecord(stream []byte, use func(kind int, body []byte)) {
	for len(stream) >= 4 && word(stream, 0) != xlsEnd {
		end := min(4+word(stream, 2), len(stream))
		use(word(stream, 0), stream[4:end])
		stream = stream[end:]
	}
}

// word reads two bytes, or gives zero beyond the end.
func word(body []byte, at int) int {
	if at+2 > len(body) {
		return 0
	}
	return int(binary.LittleEndian.Uint16(body[at:]))
}

func areaAt(body []byte, at int) reference {
	const columnBits = 0x3fff // the others say whether it is relative
	return reference{word(body, at) + 1, word(body, at+2) + 1, word(body, at+4) & columnBits, word(body, at+6) & columnBits}
}

// noValue is the result that a library saves with a formula. A formula that gives an empty text has it too.
var noValue = []byte{3, 0, 0, 0, 0, 0, 0xff, 0xff}

func statedInSheet(stream []byte) *stated {
	s, rows := &stated{totals: map[int]bool{}}, map[int]*storedRow{}
	eachRecord(stream, func(kind int, body []byte) {
		line := word(body, 0) + 1
		if rows[line] == nil {
			rows[line] = &storedRow{line: line}
		}
		const hiddenFlag, result, tokens = 0x20, 6, 22
		switch r := rows[line]; {
		case kind == xlsRow:
			r.isHidden = word(body, 12)&hiddenFlag != 0
		case kind == xlsNumber, kind == xlsShortNumber, kind == xlsShortNumbers:
			r.hasData = true
		case kind == xlsText:
			r.addLabel()
		case kind == xlsFormula && len(body) > tokens:
			r.unsaved = r.unsaved || bytes.HasPrefix(body[result:], noValue)
			s.addFormula(r, word(body, 2), true, gatheredBy(body[tokens:]))
		case kind == xlsMerges:
			for at := 2; at+8 <= len(body); at += 8 {
				s.merges = append(s.merges, areaAt(body, at))
			}
		}
	})
	for _, line := range slices.Sorted(maps.Keys(rows)) {
		s.add(*rows[line])
	}
	return s
}

// gatheredBy returns the range of a formula that is a SUM, an AVERAGE or a SUBTOTAL of one. Its tokens have the operands first.
func gatheredBy(tokens []byte) []reference {
	const integer, area, call, sumOfOne, classBits = 0x1e, 0x05, 0x02, 0x1019, 0x60
	const sum, average, subtotal, areaBytes, callBytes = 4, 5, 344, 9, 4
	if tokens[0] == integer {
		tokens = tokens[min(3, len(tokens)):]
	}
	if len(tokens) != areaBytes+callBytes || tokens[0]&^classBits != area {
		return nil
	}
	last := tokens[areaBytes:]
	if word(last, 0) == sumOfOne || last[0]&^classBits == call && slices.Contains([]int{sum, average, subtotal}, word(last, 2)) {
		return []reference{areaAt(tokens, 1)}
	}
	return nil
}
