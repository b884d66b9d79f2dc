package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

const (
	longestRow = 32 << 20
	// headBytes is how much of a file its dialect is found from.
	headBytes = 256 << 10
	// noDelimiter reads each line as one field.
	noDelimiter = '\x1f'
	delimiters  = "\t;|,"
)

// delimited is a text file's dialect. It is not left to DuckDB's reader, which, once it is told to
// take rows of several lengths, drops all that follows an unclosed quote without a word.
type delimited struct {
	*job
	delimiter rune
	// declared says that the first line is sep=X. oldMac says that lines end in CR alone.
	declared, oldMac bool
	// requoted has the quotes rewritten first, with escape as their escape if it is set.
	requoted bool
	escape   byte
}

var separatorLine = regexp.MustCompile(`^"?sep=([^"\r\n])"?[\r\n]`)

func (j *job) loadDelimited(p *part) error {
	return j.withText(&p.Report, func(s *sheet) error { return j.loadSheet(p, s) })
}

// endsLinesInCR judges the start of a file.
func endsLinesInCR(head []byte) bool {
	return !bytes.ContainsRune(bytes.TrimRight(head, "\n"), '\n') && !bytes.Contains(head, []byte("\r\n"))
}

func withLineFeeds(text io.Reader) io.Reader {
	return transform.NewReader(text, runes.Map(func(r rune) rune {
		if r == '\r' {
			return '\n'
		}
		return r
	}))
}

// withText finds the file's dialect, and calls use with its rows. It does so again if another way of quoting may mend an error.
func (j *job) withText(report *Report, use func(*sheet) error) error {
	content, err := j.open()
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(content, headBytes))
	if err != nil {
		return damage(err)
	}
	d := &delimited{job: j, oldMac: endsLinesInCR(head)}
	if d.oldMac {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	}
	declared := separatorLine.FindSubmatch(head)
	d.declared = declared != nil
	switch {
	case j.Own.Delimiter != "":
		d.delimiter = j.Own.delimiter()
	case d.declared:
		d.delimiter = bytes.Runes(declared[1])[0]
	default:
		d.delimiter = d.sniff(head)
	}
	if _, extension := split(j.file.Name()); d.delimiter != noDelimiter && d.delimiter != map[string]rune{".csv": ',', ".tsv": '\t'}[extension] {
		report.note("fields separated by %q", d.delimiter)
	}
	s := &sheet{rows: d.rows, format: j.Own, commas: d.delimiter == ',', unsplit: d.delimiter == noDelimiter && j.Own.Delimiter == ""}
	if j.Own.Escape != "" && j.Own.Escape != `"` {
		d.requoted, d.escape = true, j.Own.Escape[0]
	}
	j.Choice.apply(s)
	beforeRows := *report
	err = use(s)
	for d.relax(err) {
		*report = beforeRows
		err = use(s)
	}
	if wrong, ok := errors.AsType[*csv.ParseError](err); ok {
		return unclosed(wrong.StartLine)
	}
	return damage(err)
}

// relax admits one more way of quoting after an error, and reports whether there was one left to try.
func (d *delimited) relax(err error) bool {
	switch {
	case (errors.Is(err, csv.ErrQuote) || errors.Is(err, csv.ErrBareQuote)) && !d.requoted:
		d.requoted = true
	case errors.Is(err, csv.ErrQuote) && d.escape == 0 && d.Own.Escape == "":
		d.escape = '\\'
	default:
		return false
	}
	return true
}

func unclosed(line int) error {
	return flawed(`A field that starts with a quote must end with one, and a quote within it is written "". If it is written another way, set escape.`,
		"line %d has a quote that is not closed, or text after one", line)
}

func (d *delimited) reader(content io.Reader, delimiter rune) *csv.Reader {
	r := csv.NewReader(content)
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = delimiter, -1, delimiter != '\t' && !d.Own.verbatim()
	return r
}

// sniff picks the delimiter that gives the most rows one shape. A comma loses a tie, as it also stands in numbers.
func (d *delimited) sniff(head []byte) rune {
	for _, delimiter := range delimiters {
		if d.isRectangle(head, delimiter) {
			return delimiter
		}
	}
	best, most := noDelimiter, 0
	for _, delimiter := range delimiters {
		if size := d.largestBlock(head, delimiter); size > most {
			best, most = delimiter, size
		}
	}
	return best
}

// isRectangle reports whether a delimiter gives every row the same fields, with sound quotes.
func (d *delimited) isRectangle(head []byte, delimiter rune) bool {
	r := d.reader(bytes.NewReader(head), delimiter)
	r.FieldsPerRecord = 0
	rows := 0
	for ; ; rows++ {
		cells, err := r.Read()
		if err != nil {
			isCut := len(head) == headBytes && r.InputOffset() == headBytes
			return rows > 1 && (errors.Is(err, io.EOF) || isCut)
		}
		if rows == 0 && (row{cells: cells}).filled() < 2 {
			return false
		}
	}
}

// largestBlock counts the rows that a delimiter gives the commonest length, with their empty ends or without.
func (d *delimited) largestBlock(head []byte, delimiter rune) (size int) {
	r := d.reader(bytes.NewReader(head), delimiter)
	r.LazyQuotes = true // which leaves no error
	var rows []row
	for cells, err := r.Read(); err == nil; cells, err = r.Read() {
		line, _ := r.FieldPos(0)
		if next := (row{line: line, cells: lists.Map(cells, tidy)}); next.filled() > 0 && line >= *cmp.Or(d.Own.HeaderRow, new(0)) && !d.Own.isComment(next) {
			rows = append(rows, next)
		}
	}
	for _, length := range []func(row) int{row.reach, func(r row) int { return len(r.cells) }} {
		counts, firsts := map[int]int{}, map[int]int{}
		for i, r := range slices.Backward(rows) {
			counts[length(r)], firsts[length(r)] = counts[length(r)]+1, i
		}
		for width, count := range counts {
			// Below lines without it, a delimiter is punctuation, unless it starts a table or is in most of them.
			first := firsts[width]
			isUsual := 2*counts[1] <= len(rows) && (first == 0 || count > 1)
			if width > 1 && count > size && (isUsual || first == 0 && delimiter == ',' || count > 1 && namesValues(rows[first], below(rows, first))) {
				size = count
			}
		}
	}
	return size
}

func (d *delimited) rows(use func(row) error) error {
	content, err := d.open()
	if err != nil {
		return err
	}
	var lines io.Reader = content
	if d.oldMac {
		lines = withLineFeeds(content)
	}
	if d.requoted {
		mark := string(d.delimiter)
		lines = transform.NewReader(lines, &requoter{delimiter: mark[len(mark)-1], escape: d.escape})
	}
	r := d.reader(bufio.NewReaderSize(lines, d.bufferSize(64<<10)), d.delimiter)
	if utf8.RuneCountInString(d.Own.Comment) == 1 { // so that a quote within a comment is none
		r.Comment, _ = utf8.DecodeRuneInString(d.Own.Comment)
	}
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
		breaks := 0
		for i, cell := range cells {
			breaks += strings.Count(cell, "\n")
			if breaks > 0 && content.crlf == content.lines {
				cell = strings.ReplaceAll(cell, "\n", "\r\n") // as it was before the reader changed it
			}
			if d.requoted {
				cell = strings.ReplaceAll(cell, inchMark, `"`)
			}
			cells[i] = cell
		}
		if line > 1 || !d.declared {
			if err := use(row{line: line, cells: cells, breaks: breaks}); err != nil {
				return err
			}
		}
	}
}
