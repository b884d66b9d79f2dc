package table

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/xuri/excelize/v2"
)

// of makes a table from rows that are parted by semicolons.
func of(rows string, kinds ...Kind) *Table {
	columns, arrays := make([]Column, len(kinds)), make([]arrow.Array, len(kinds))
	for c, kind := range kinds {
		texts := array.NewStringBuilder(memory.DefaultAllocator)
		for row := range strings.SplitSeq(rows, ";") {
			texts.Append(strings.Fields(row)[c])
		}
		columns[c].Name, arrays[c] = "=c", Parse(kind, texts.NewStringArray())
	}
	return New(columns, arrays)
}

type counted struct {
	Lost, Gained int
	Rounded      bool
}

func count(a, b *Table, summed bool) counted {
	d := Compare(a, b, summed)
	return counted{len(d.Lost), len(d.Gained), d.Rounded}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want counted
	}{
		{"a 1 2; b NaN 4", "b NaN 4; a 1 2", counted{}},
		{"a 0.3 0", "a 0.30000000000000004 1e-15", counted{Rounded: true}},
		{"a 0.3 9; a 0.30000000000000004 1", "a 0.30000000000000004 9; a 0.3 1", counted{Rounded: true}},
		{"a 1 1; a 1 1; b 1 1", "a 1 1; b 1 1; b 1 1", counted{Lost: 1, Gained: 1}},
		{"a 12345678.90 1", "a 12345678.91 1", counted{Lost: 1, Gained: 1}},
		{"a 1 2; a 3 4", "a 1 4; a 3 2", counted{Lost: 2, Gained: 2}},
		{"a 5 5", "a 1 1; a 5 5; a 9 9", counted{Gained: 2}},
	} {
		if got := count(of(c.a, KindText, KindFloat64, KindFloat64), of(c.b, KindText, KindFloat64, KindFloat64), true); got != c.want {
			t.Errorf("%+v: %+v", c, got)
		}
	}
}

func TestAStoredFloatMustBeEqual(t *testing.T) {
	if got := count(of("1e-10; 2", KindFloat64), of("2; 8e-10", KindFloat64), false); got != (counted{Lost: 1, Gained: 1}) {
		t.Errorf("%+v", got)
	}
}

func TestAWorkbookChangesNoValue(t *testing.T) {
	var file bytes.Buffer
	if err := of("=1+1 007 9007199254740993 -12.5 2025-01-31 1899-12-31", KindText, KindText, KindInteger, KindDecimal, KindDate, KindDate).WriteWorkbook(&file); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := book.GetRows("Sheet1")
	formula, _ := book.GetCellFormula("Sheet1", "A2")
	number, _ := book.GetCellType("Sheet1", "D2")
	if got := strings.Join(rows[1], " "); got != "=1+1 007 9007199254740993 -12.5 2025-01-31 1899-12-31" || formula != "" || number != excelize.CellTypeUnset {
		t.Error(got, formula, number)
	}
	if of(strings.Repeat("x", 32768), KindText).WriteWorkbook(&file) == nil {
		t.Error("a long text was cut")
	}
}
