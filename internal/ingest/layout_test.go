package ingest

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/text/transform"
)

func FuzzALayoutLiesWithinItsRows(f *testing.F) {
	f.Add("Title\n\na,b\n,kg\n1,\"2\\\"\" \n# note\n\nc,d,e\nx,1:30,3\nTotal,,3\n")
	f.Fuzz(func(t *testing.T, text string) {
		d := &delimited{job: &job{}}
		requoted, _ := io.ReadAll(transform.NewReader(strings.NewReader(text), &requoter{delimiter: ',', escape: '\\'}))
		s := &sheet{rows: func(use func(row) error) error {
			r := d.reader(strings.NewReader(string(requoted)), d.sniff(requoted))
			for cells, err := r.Read(); err == nil; cells, err = r.Read() {
				line, _ := r.FieldPos(0)
				if err := use(row{line: line, cells: cells}); err != nil {
					return err
				}
			}
			return nil
		}}
		l, err := s.findLayout(&Report{})
		if err != nil {
			return
		}
		b := &body{sheet: s, layout: l}
		b.use = func(r row) error {
			for i, cell := range r.cells[:min(len(r.cells), len(b.columns))] {
				b.columns[i].add(cell, r.line)
			}
			if r.line <= l.after || r.line >= l.until || r.reach() > l.width {
				t.Errorf("line %d is outside %+v", r.line, l)
			}
			return nil
		}
		for _, name := range l.names(&Report{}) {
			b.columns = append(b.columns, newColumn(name, s))
		}
		_ = b.read() // a row may be too wide
	})
}
