package table

import (
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/xuri/excelize/v2"

	"github.com/rowseal/rowseal/fault"
)

// WriteWorkbook writes one sheet with a header. A text is never a formula.
func (t *Table) WriteWorkbook(w io.Writer) error {
	tooLarge := func(cause string) error {
		return fault.New(fault.OutputLimit, "a workbook cannot hold %s", cause).WithHint("Export it as .csv or .parquet.")
	}
	if t.Len() >= excelize.TotalRows || len(t.Columns) > excelize.MaxColumns {
		return tooLarge("so many rows or columns")
	}
	book := excelize.NewFile()
	defer book.Close()
	styles := map[arrow.Type]int{}
	for kind, layout := range map[arrow.Type]string{arrow.DATE32: "yyyy-mm-dd", arrow.TIMESTAMP: "yyyy-mm-dd hh:mm:ss"} {
		styles[kind], _ = book.NewStyle(&excelize.Style{CustomNumFmt: &layout}) // these are valid
	}
	sheet, err := book.NewStreamWriter("Sheet1")
	cells := make([]any, len(t.Columns))
	for row := -1; row < t.Len() && err == nil; row++ {
		for c, values := range t.Data.Columns() {
			cells[c] = t.Columns[c].Name
			if row >= 0 {
				cells[c] = sheetValue(Value(values, row), values.DataType().ID(), styles)
			}
			// The library would cut it short.
			if text, ok := cells[c].(string); ok && len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
				return tooLarge("a text as long as one in " + t.Columns[c].Name)
			}
		}
		err = sheet.SetRow("A"+strconv.Itoa(row+2), cells)
	}
	if err == nil {
		err = sheet.Flush()
	}
	if err != nil {
		return err
	}
	return book.Write(w)
}

// sheetValue leaves as text what a spreadsheet would change: an exact number of over 15 digits, and
// a time that is finer than a second, has a zone, or lies before its calendar is right.
func sheetValue(value any, kind arrow.Type, styles map[arrow.Type]int) any {
	text := Text(value)
	switch value.(type) {
	case nil, bool, float64:
		return value
	}
	if arrow.IsInteger(kind) || arrow.IsDecimal(kind) {
		digits := strings.TrimLeft(strings.NewReplacer("-", "", ".", "").Replace(text), "0")
		if number, err := strconv.ParseFloat(text, 64); err == nil && len(digits) <= 15 {
			return number
		}
	}
	const layout = "2006-01-02T15:04:05"
	if style, dated := styles[kind]; dated && len(text) <= len(layout) && text >= "1900-03" {
		if moment, err := time.Parse(layout[:len(text)], text); err == nil {
			return excelize.Cell{StyleID: style, Value: moment}
		}
	}
	return text
}
