package sandbox

import (
	"bytes"
	"testing"

	"github.com/rowseal/rowseal/api"
)

// Whatever a child sends is refused, or else becomes a result that can be stored and shown.
func FuzzWhatAChildSends(f *testing.F) {
	for _, kind := range []string{"bool", "int", "float", "date", "text", "bytes", "timestamp", "decimal"} {
		var frame bytes.Buffer
		column := sentColumn{Name: "c", Kind: kind, Unit: "us", Precision: 5, Scale: 2}
		const body = "\x01\x02\x00\x00\x00okokokokokok"
		_ = send(&frame, message{Result: &sentResult{Type: api.ResultDataFrame, Rows: 1, Columns: []sentColumn{column}}}, nil)
		frame.Bytes()[4] = byte(len(body))
		frame.WriteString(body)
		f.Add(frame.Bytes())
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		m, body, err := receive(bytes.NewReader(frame), 1<<20)
		if err != nil || m.Result == nil {
			return
		}
		if result, err := checkResult(m.Result, body, nil); err == nil && result.Table != nil {
			if _, err := result.Table.Parquet(); err != nil {
				t.Error(err)
			}
			if rows := result.Table.Page(0, m.Result.Rows, 1<<30); len(rows) != m.Result.Rows || len(result.Table.Summarize()) == 0 {
				t.Errorf("%d rows of %d", len(rows), m.Result.Rows)
			}
		}
	})
}
