package ingest

import (
	"encoding/xml"
	"strings"
	"testing"
)

func FuzzWhatASheetStatesLiesWithinIt(f *testing.F) {
	f.Add("A3:D9", "\x08\x02\x10\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x20\x00\x00\x00\xe5\x00\x0a\x00\x01\x00\x01\x00\x02\x00\x00\x00\x01\x00",
		`<row r="4" hidden="1"><c r="A4" t="s"><v>0</v></c><c r="B4"><f t="shared" si="0">SUM(B2:B3)</f><v>3</v></c></row><mergeCell ref="A2:A3"/>`)
	f.Fuzz(func(t *testing.T, cells, xls, xlsx string) {
		a, err := parseArea(cells)
		if err != nil {
			return
		}
		if a.Top < 0 || a.Left < 0 || a.Bottom > 0 && a.Bottom < a.Top || a.Right > 0 && a.Right < a.Left {
			t.Errorf("%q is %+v", cells, a)
		}
		scan := &sheetScan{stated: &stated{totals: map[int]bool{}}, shared: map[string]sharedFormula{}}
		_ = scan.scan(xml.NewDecoder(strings.NewReader(xlsx))) // what came before a flaw must hold too
		for _, s := range []*stated{statedInSheet([]byte(xls)), scan.stated} {
			s.describe(a, &Report{})
			for line := range s.totals {
				if line < 1 {
					t.Errorf("a total is on line %d", line)
				}
			}
		}
	})
}
