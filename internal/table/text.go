package table

import (
	"bufio"
	"encoding/csv"
	"io"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

var plainNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

// inert keeps a spreadsheet from taking text for a formula, by the apostrophe that it hides.
func inert(text string) string {
	if first := strings.TrimLeft(text, " \n"); first != "" && strings.IndexByte("=+-@\t\r", first[0]) >= 0 && !plainNumber.MatchString(text) {
		return "'" + text
	}
	return text
}

// WriteCSV writes the table with a header. NULL is an empty field.
func (t *Table) WriteCSV(w io.Writer) error {
	buffer := bufio.NewWriter(w)
	out := csv.NewWriter(buffer) // it adopts the buffer, so the two can take turns
	record := make([]string, len(t.Columns))
	for row := -1; row < t.Len(); row++ {
		for c, values := range t.Data.Columns() {
			if row < 0 {
				record[c] = inert(t.Columns[c].Name)
			} else {
				record[c] = Text(Value(values, row))
				if values.DataType().ID() == arrow.STRING {
					record[c] = inert(record[c])
				}
			}
		}
		if len(record) == 1 && record[0] == "" {
			_, _ = buffer.WriteString(`""`) // readers would skip an empty line
		}
		if err := out.Write(record); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// WriteJSON writes an array with an object for each row, under names that do not repeat.
func (t *Table) WriteJSON(w io.Writer) error {
	out := bufio.NewWriter(w)
	rows := array.RecordToStructArray(t.Data)
	separator := "\n"
	_ = out.WriteByte('[') // Flush reports a failure of any write
	for row := range t.Len() {
		_, _ = out.WriteString(separator + string(nested(rows, row)))
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]\n")
	return out.Flush()
}
