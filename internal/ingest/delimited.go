package ingest

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	longestRow = 32 << 20
	// noDelimiter reads each line as one field.
	noDelimiter = '\x1f'
)

// delimited is a text file's dialect. It is not left to DuckDB's reader, which, once it is told to
// take rows of several lengths, drops all that follows an unclosed quote without a word.
type delimited struct {
	*job
	delimiter rune
	// declared says that the first line is sep=X. oldMac says that lines end in CR alone.
	declared, oldMac bool
	// inches admits a quote within a field that has none around it.
	inches bool
}

var separatorLine = regexp.MustCompile(`^"?sep=([^"\r\n])"?[\r\n]`)

func (j *job) loadDelimited(p *part) error {
	content, err := j.open()
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(content, 256<<10))
	if err != nil {
		return damage(err)
	}
	d := &delimited{job: j, oldMac: !bytes.ContainsRune(bytes.TrimRight(head, "\n"), '\n') && !bytes.Contains(head, []byte("\r\n"))}
	if d.oldMac {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	declared := separatorLine.FindSubmatch(head)
	d.declared = declared != nil
	switch {
	case j.format.Delimiter != "":
		d.delimiter = j.format.delimiter()
	case d.declared:
		d.delimiter = bytes.Runes(declared[1])[0]
	default:
		d.delimiter = d.sniff(head)
	}
	if _, extension := split(j.file.Name()); d.delimiter != noDelimiter && d.delimiter != map[string]rune{".csv": ',', ".tsv": '\t'}[extension] {
		p.Report.note("fields separated by %q", d.delimiter)
	}
	s := &sheet{rows: d.rows, format: j.format, commas: d.delimiter == ',', report: p.Report}
	err = j.loadSheet(p, s)
	if errors.Is(err, csv.ErrBareQuote) {
		d.inches = true
		err = j.loadSheet(p, s)
	}
	if wrong, ok := errors.AsType[*csv.ParseError](err); ok {
		return unclosed(wrong.StartLine)
	}
	return damage(err)
}

func unclosed(line int) error {
	return flawed(`A field that starts with a quote must end with one, and a quote within it is written "".`, "line %d has a quote that is not closed, or text after one", line)
}

func (d *delimited) reader(content io.Reader, delimiter rune) *csv.Reader {
	r := csv.NewReader(content)
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = delimiter, -1, d.inches, delimiter != '\t' && !d.format.verbatim()
	return r
}

// sniff picks the delimiter that gives the most rows one length. A comma loses a tie, as it also
// stands in numbers.
func (d *delimited) sniff(head []byte) rune {
	best, most := noDelimiter, 0
	for _, delimiter := range "\t;|," {
		r := d.reader(bytes.NewReader(head), delimiter)
		r.LazyQuotes = true
		rows, _ := r.ReadAll() // lazy quotes leave no error
		rows = slices.DeleteFunc(rows, func(row []string) bool { return len(row) == 1 && strings.TrimSpace(row[0]) == "" })
		first := slices.IndexFunc(rows, func(row []string) bool { return len(row) > 1 })
		// Below a line without it, the delimiter must start a table with a header. Otherwise it is punctuation.
		if first < 0 || first > 0 && (first+1 == len(rows) || len(rows[first+1]) == 1 || slices.ContainsFunc(rows[first], isValue) && first == 1) {
			continue
		}
		lengths := map[int]int{}
		for _, row := range rows[first:] {
			lengths[len(row)]++
		}
		for length, count := range lengths {
			if length > 1 && count > most && (first == 0 && delimiter == ',' || 2*lengths[1] <= len(rows)-first && first < max(titleRows, count)) {
				best, most = delimiter, count
			}
		}
	}
	return best
}

func isValue(cell string) bool { return familyOf(strings.TrimSpace(cell)) != texts }

func (d *delimited) rows(use func(row) error) error {
	content, err := d.open()
	if err != nil {
		return err
	}
	var lines io.Reader = content
	if d.oldMac {
		lines = transform.NewReader(content, runes.Map(func(r rune) rune {
			if r == '\r' {
				return '\n'
			}
			return r
		}))
	}
	r := d.reader(bufio.NewReaderSize(lines, 64<<10), d.delimiter)
	r.ReuseRecord = true
	for {
		content.room = longestRow
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line, _ := r.FieldPos(0)
		for i := 0; i < len(cells) && (d.inches || content.crlf > 0 && content.crlf == content.lines); i++ {
			if d.inches && strings.Contains(cells[i], "\n") { // it has most likely run on into the next rows
				return unclosed(line)
			}
			cells[i] = strings.ReplaceAll(cells[i], "\n", "\r\n") // as it was before the reader changed it
		}
		if line > 1 || !d.declared {
			if err := use(row{line: line, cells: cells}); err != nil {
				return err
			}
		}
	}
}
