package ingest

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// trialRows is how many rows choose the readings that the first full pass writes.
const trialRows = 2000

// loadSheet writes the rows out clean, for DuckDB to store. Every row has a say in its columns'
// types: where a late one overturns what has been written, the pass is made again.
func (j *job) loadSheet(p *part, s *sheet) error {
	l, err := s.findLayout(&p.Report)
	if err != nil {
		return err
	}
	if s.merger != nil {
		s.merger.useTypes(l.names(&Report{}), s.format)
	}
	var b *body
	var chosen []string
	var delimited tally
	longest := 0
	pass := func(out io.Writer, most int) error {
		b, delimited = &body{sheet: s, layout: l}, tally{}
		for i, name := range l.names(&Report{}) {
			b.columns = append(b.columns, newColumn(name, s))
			if i < len(chosen) {
				b.columns[i].write(chosen[i])
			}
		}
		w := csv.NewWriter(bufio.NewWriterSize(out, 256<<10))
		record := make([]string, l.width+1) // the extra field keeps a row of one NULL from being a blank line
		b.use = func(r row) error {
			size := 0
			if s.unsplit && strings.ContainsAny(r.cells[0], delimiters) {
				delimited.add(r)
			}
			for i, c := range b.columns {
				record[i] = ""
				if i < len(r.cells) && r.cells[i] != "" && !s.format.isNull(r.cells[i]) {
					record[i] = c.add(r.cells[i], r.line)
				}
				size += 2*len(record[i]) + 3
			}
			longest, most = max(longest, size), most-1
			if most == 0 {
				return errEnough
			}
			return w.Write(record)
		}
		err := b.read()
		w.Flush()
		if err != nil {
			return err
		}
		return w.Error()
	}
	for trial, settled := true, false; !settled; trial = false {
		write := func(out io.Writer) error { return pass(out, -1) }
		if trial {
			write = func(io.Writer) error { return pass(io.Discard, trialRows) }
		}
		err := j.throughScratch(write, func() error {
			report := p.Report
			chosen, err = s.choose(b.columns, &report)
			settled = !trial && !slices.ContainsFunc(b.columns, (*column).miswritten)
			if err != nil || !settled {
				return err
			}
			p.Report = report
			if delimited.count > 0 && b.columns[0].chosen == nil {
				warnOfOneColumn(delimited, &p.Report)
			}
			if err := j.store(p, b, longest); err != nil {
				return err
			}
			err = j.warnOfTotal(p, b)
			b.locate(&p.Report)
			p.further = b.further()
			return err
		})
		if wider, ok := errors.AsType[errWider](err); ok {
			l.width, err = int(wider), nil
		} else if errors.Is(err, errEnough) {
			chosen, err = s.choose(b.columns, &Report{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func warnOfOneColumn(delimited tally, report *Report) {
	line := delimited.rows[0].cells[0]
	n := report.warn("one_column", "it is read as one column, though some rows have a delimiter")
	n.Lines, n.Mend = delimited.String(), mendBy("To part them", "delimiter", string(line[strings.IndexAny(line, delimiters)]))
}

func (j *job) store(p *part, b *body, longest int) error {
	b.describe(&p.Report)
	names := b.names(&p.Report)
	if b.merger != nil {
		b.merger.describe(names, b.format, &p.Report)
	}
	for _, name := range slices.Sorted(maps.Keys(b.format.Types)) {
		if _, shared := j.Shared.Types[name]; !shared && !b.isFurther && !slices.Contains(names, name) {
			return flawed("Spell it as the header does.", "types names the column %s, which it does not have", name)
		}
	}
	var types, selected []string
	for i, c := range b.columns {
		types = append(types, fmt.Sprintf("c%d: '%s'", i, c.sqlType()))
		if c.sqlType() == "TIMESTAMPTZ" {
			p.Zones = lists.Union(p.Zones, c.chosen.zones.Names...)
		}
		if b.isShown(i) {
			selected = append(selected, fmt.Sprintf("c%d AS %s", i, sqltext.QuoteName(c.name)))
		}
	}
	if selected == nil {
		return flawed("", "it is empty")
	}
	return j.exec(fmt.Sprintf(`CREATE TABLE target.data AS SELECT %s FROM read_csv(%s, auto_detect = false, header = false, delim = ',', quote = '"',
		escape = '"', new_line = '\n', hive_partitioning = false, max_line_size = %d, buffer_size = %d, columns = {%s, extra: 'VARCHAR'})`,
		strings.Join(selected, ", "), literal(j.scratch()), longest+1024, max(4*longest+4096, 8<<20), strings.Join(types, ", ")))
}
