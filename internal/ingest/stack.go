package ingest

import (
	"bufio"
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// jobFor returns the job of a member alone. The caller closes its file.
func (j *job) jobFor(m member) (*job, error) {
	if m.Inode == 0 {
		return nil, flawed("", "it cannot be opened")
	}
	file, err := reopen(m.Path, m.Target, m.Inode)
	own := &job{file: file, progress: func(string) {}}
	own.Size, own.Folder, own.Own, own.Choice = m.Size, j.Folder, m.Own, j.Choice
	return own, err
}

// withOnlySheet calls use with the rows of a text, or of a workbook that has one sheet.
func (j *job) withOnlySheet(report *Report, use func(*sheet) error) error {
	if kindOf(j.file.Name()) != workbookFile {
		return j.withText(report, use)
	}
	book, err := j.openWorkbook()
	if err != nil {
		return err
	}
	defer book.Close()
	if len(book.sheets) > 1 || book.stated[book.sheets[0]] != nil && book.stated[book.sheets[0]].veryHidden {
		return flawed("", "it has several sheets, or a very hidden one")
	}
	return use(book.sheet(book.sheets[0], j.Own))
}

// headerOf surveys one file.
func (j *job) headerOf(m member) (h header) {
	own, err := j.jobFor(m)
	if err != nil {
		return header{}
	}
	defer own.file.Close()
	_ = own.withOnlySheet(&Report{}, func(s *sheet) error { // its own table says why it cannot be read
		l, err := s.findLayout(&Report{})
		if err != nil {
			return err
		}
		names := l.names(&Report{})
		if l.header != nil {
			names = names[:row{cells: l.header}.reach()]
		}
		h = header{sortedNames(names), conventionsOf(s), l.header == nil}
		return nil
	})
	return h
}

// conventionsOf is the same for sheets whose cells are to be read alike.
func conventionsOf(s *sheet) string {
	return string(jsontext.Of([]any{typing(s.format), s.commas && s.format.Decimal == ""}))
}

// typing keeps the settings that say what cells mean, and not where they are.
func typing(f Format) Format {
	return Format{Decimal: f.Decimal, DateOrder: f.DateOrder, FirstYear: f.FirstYear, Types: f.Types, Null: f.Null, Verbatim: f.Verbatim}
}

// stack is the data rows of some files, in a file of its own. Each record has its file's name, and then a cell for each of names.
type stack struct {
	file  *os.File
	names []string
	// folder has all the files, and is left out of their names.
	folder string
	// sheet is the first file's, whose way of writing cells the others share. columns is how many that has.
	sheet   *sheet
	columns int
}

// carriageReturn stands for one in the stack, whose reader would drop it. UTF-8 never has this byte.
const carriageReturn = "\xfe"

// loadMembers makes one table of some files. Each has its own layout, and all their cells together give the columns their types.
func (j *job) loadMembers(p *part) error {
	file, err := os.Create(filepath.Join(j.Folder, "stack"))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	s := &stack{file: file, folder: commonFolder(j.Members)}
	var notices []Notice
	for i, m := range j.Members {
		report, hash, err := j.addMember(s, m)
		if flaw, ok := errors.AsType[*flaw](err); ok {
			flaw.cause = "in " + s.nameOf(m) + ", " + flaw.cause
		}
		if err != nil {
			return err
		}
		if p.Report.LeftOut == nil && report.LeftOut != nil {
			p.Report.LeftOut = lists.Map(report.LeftOut, func(quote string) string { return s.nameOf(m) + ", " + quote })
		}
		p.Hashes, notices = append(p.Hashes, hash), append(notices, report.Notices...)
		j.advance(0.6 * float64(i+1) / float64(len(j.Members)))
	}
	p.Report.ContentHash = fmt.Sprintf("sha256:%x", sha256.Sum256(jsontext.Of(p.Hashes)))
	for _, n := range MergeFiles(notices) {
		if n.Others+1 == len(j.Members) && n.Place.Settings == nil && isSameForAll(notices, n) {
			n.Name, n.Place, n.Others = p.Report.Name, p.Report.Place, 0
		}
		p.Report.Notices = append(p.Report.Notices, n)
	}
	return j.loadSheet(p, s.asSheet())
}

// commonFolder ends in a slash, unless it is empty.
func commonFolder(members []member) string {
	folder, _ := path.Split(members[0].Shown)
	for !lists.Every(members, func(m member) bool { return strings.HasPrefix(m.Shown, folder) }) {
		folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
	}
	return folder
}

func (s *stack) nameOf(m member) string { return strings.TrimPrefix(m.Shown, s.folder) }

// isSameForAll reports whether one call would mend what a notice tells of, in every file.
func isSameForAll(notices []Notice, n Notice) bool {
	return lists.Every(notices, func(other Notice) bool { return !other.isLike(n) || reflect.DeepEqual(other.Mend, n.Mend) })
}

func (j *job) addMember(s *stack, m member) (_ Report, hash string, _ error) {
	report := reportOn(m.Shown, "")
	own, err := j.jobFor(m)
	if err != nil {
		return report, "", err
	}
	defer own.file.Close()
	start, err := s.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return report, "", err
	}
	err = own.withOnlySheet(&report, func(rows *sheet) error {
		if s.sheet != nil && conventionsOf(rows) != conventionsOf(s.sheet) {
			return flawed("Read it apart from the others, or give the same decimal, date_order and null for them all.",
				"the delimiter or the operator's settings differ from the first file's, so its cells may mean something else")
		}
		l, err := rows.findLayout(&report)
		for err == nil {
			err = s.add(&body{sheet: rows, layout: l}, start, s.nameOf(m), &report)
			wider, isWider := errors.AsType[errWider](err)
			if !isWider {
				break
			}
			l.width, err = int(wider), nil
		}
		return err
	})
	return report, hashOf(own.file, m.Size), err
}

// add writes the rows of one file, from a place in the stack on.
func (s *stack) add(b *body, start int64, name string, report *Report) error {
	if _, err := s.file.Seek(start, io.SeekStart); err != nil {
		return err
	}
	if err := s.file.Truncate(start); err != nil {
		return err
	}
	for _, name := range b.names(&Report{}) {
		b.columns = append(b.columns, newColumn(name, b.sheet))
	}
	places, w := make([]int, b.width), csv.NewWriter(s.file)
	place := func(i int) int { // a column with no name and no cell gets none
		if places[i] == 0 {
			places[i] = 1 + s.placeOf(b.columns[i].name)
		}
		return places[i]
	}
	for i := range b.columns {
		if b.isShown(i) {
			place(i)
		}
	}
	var record []string
	b.use = func(r row) error {
		record = append(record[:0], name)
		for i, cell := range r.cells[:min(len(r.cells), b.width)] {
			if cell == "" {
				continue
			}
			if b.columns[i].cells < trialRows && !b.format.isNull(cell) { // telling a footer from data goes by these types
				b.columns[i].add(cell, r.line)
			}
			for len(record) <= place(i) {
				record = append(record, "")
			}
			record[place(i)] = strings.ReplaceAll(cell, "\r", carriageReturn)
		}
		return w.Write(record)
	}
	if err := b.read(); err != nil {
		return err
	}
	w.Flush()
	s.describe(b, len(lists.Without(places, 0)), report)
	return w.Error()
}

// find returns the place of a column, in whatever case it is spelled, or -1.
func (s *stack) find(name string) int {
	return slices.IndexFunc(s.names, func(known string) bool { return strings.EqualFold(known, name) })
}

// placeOf adds a column that is new.
func (s *stack) placeOf(name string) int {
	i := s.find(name)
	if i < 0 {
		i, s.names = len(s.names), append(s.names, name)
	}
	return i
}

// describe tells of a file that has been added, with so many columns.
func (s *stack) describe(b *body, columns int, report *Report) {
	if s.sheet == nil {
		s.sheet, s.columns = b.sheet, columns
	}
	if columns != s.columns || len(s.names) != s.columns {
		report.warn("files_differ", "not all of the files have the same columns, so they are matched by name, and some are NULL")
	}
	b.describe(report)
	if b.merger != nil {
		b.merger.describe(b.names(&Report{}), b.format, report)
	}
	b.locate(report)
	for i, n := range report.Notices { // the first file spells the names
		report.Notices[i].Columns = lists.Map(n.Columns, s.spelling)
	}
}

func (s *stack) spelling(name string) string {
	if i := s.find(name); i >= 0 {
		return s.names[i]
	}
	return name
}

// asSheet gives the rows with their files' names last. They have no lines.
func (s *stack) asSheet() *sheet {
	names := distinctNames(append(slices.Clone(s.names), FileName))
	format := Overlay(Format{Types: map[string]string{names[len(names)-1]: "text"}, Verbatim: new(true)}, typing(s.sheet.format))
	rows := func(use func(row) error) error {
		r := csv.NewReader(bufio.NewReaderSize(io.NewSectionReader(s.file, 0, math.MaxInt64), 256<<10))
		r.FieldsPerRecord, r.ReuseRecord = -1, true
		cells := make([]string, len(names))
		for {
			record, err := r.Read()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			clear(cells)
			for i, cell := range record[1:] {
				cells[i] = strings.ReplaceAll(cell, carriageReturn, "\r")
			}
			cells[len(cells)-1] = record[0]
			if err := use(row{cells: cells}); err != nil {
				return err
			}
		}
	}
	return &sheet{rows: rows, format: format, stored: s.sheet.stored, commas: s.sheet.commas, fixed: &layout{header: names, width: len(names)}}
}
