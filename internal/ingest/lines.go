package ingest

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/scratch"
)

// pageBytes bounds a page of lines as JSON. A line that is longer by itself is cut.
const pageBytes = 10_000

// page gathers the lines that a request asks for.
type page struct {
	api.FileLines
	offset, limit, bytes int
}

// add returns errEnough for the first line that the page has no room for.
func (p *page) add(line api.Line) error {
	if line.Line <= p.offset {
		return nil
	}
	for len(p.Lines) == 0 && len(jsontext.Of(line)) > pageBytes {
		line = halved(line)
	}
	p.bytes += len(jsontext.Of(line))
	if len(p.Lines) == p.limit || p.bytes > pageBytes {
		p.NextOffset = line.Line - 1
		return errEnough
	}
	p.Lines = append(p.Lines, line)
	return nil
}

func halved(line api.Line) api.Line {
	half := func(text string) string { return strings.ToValidUTF8(text[:min(len(text)/2, pageBytes/2)], "") }
	line.Cut = true
	switch {
	case line.Text != nil:
		line.Text = new(half(*line.Text))
	case len(line.Cells) > 1:
		line.Cells = line.Cells[:len(line.Cells)/2]
	default:
		line.Cells = []string{half(line.Cells[0])}
	}
	return line
}

// Lines returns a page of a text, or of a sheet. The lines are numbered as header_row and range take them.
func (r *Raw) Lines(ctx context.Context, request api.FileRequest) (api.FileLines, error) {
	if r.about.Use == HasSheets {
		return r.sheetLines(ctx, request)
	}
	p := &page{offset: request.Offset, limit: request.Limit}
	err := damage(r.job(request.Encoding).eachLine(ctx, p.add))
	if flaw, ok := errors.AsType[*flaw](err); ok {
		failure := Unreadable(r.about.Name, flaw)
		if flaw.mend.Purpose != "" {
			request.Limit, request.Numbered = 0, false
			_ = json.Unmarshal(flaw.mend.Settings["encoding"], &request.Encoding) // it is our own JSON
			failure.Hint += " " + flaw.mend.Purpose + ": " + spellCall(request, nil)
		}
		return p.FileLines, failure
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return p.FileLines, err
}

func (j *job) eachLine(ctx context.Context, use func(api.Line) error) error {
	text, err := j.open()
	if err != nil {
		return err
	}
	head, _ := io.ReadAll(io.LimitReader(text, headBytes)) // the lines before a flaw can still be shown
	text, err = j.open()
	if err != nil {
		return err
	}
	var content io.Reader = text
	if endsLinesInCR(head) {
		content = withLineFeeds(text)
	}
	lines := bufio.NewReaderSize(content, 2*pageBytes)
	for number := 1; ctx.Err() == nil; number++ {
		start, err := lines.ReadSlice('\n')
		line := api.Line{Line: number, Text: new(strings.TrimRight(string(start), "\r\n"))}
		for errors.Is(err, bufio.ErrBufferFull) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			_, err = lines.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) && len(start) == 0 {
			return nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			if errors.Is(use(api.Line{Line: number}), errEnough) { // the flaw lies beyond the page
				return nil
			}
			return err
		}
		if err := use(line); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *Raw) sheetLines(ctx context.Context, request api.FileRequest) (none api.FileLines, _ error) {
	work, err := scratch.New(r.converter.Cache)
	if err != nil {
		return none, err
	}
	defer work.Remove()
	defer r.converter.holdWorkers()()
	chosen := &choice{Sheet: request.Sheet, Offset: request.Offset, Limit: request.Limit}
	done, err := r.converter.sendFile(ctx, r.openFile, order{Task: showSheet, Size: r.stamp.Size, Folder: work.Path}, settings{Choice: chosen})
	if errors.Is(err, errMoved) {
		return none, Changing(r.about.Name)
	}
	if err != nil {
		return none, err
	}
	return done.Lines, r.unchanged()
}

// showSheet gives the stored values, with no merge applied. It leaves out the rows that are empty.
func (j *job) showSheet() (api.FileLines, error) {
	p := &page{offset: j.Choice.Offset, limit: j.Choice.Limit}
	book, err := j.openWorkbook()
	if err != nil {
		return p.FileLines, Unreadable(j.Shown, err)
	}
	defer book.Close()
	err = book.rows(j.Choice.Sheet, func(r row) error {
		if r.reach() == 0 {
			return nil
		}
		return p.add(api.Line{Line: r.line, Cells: r.cells[:r.reach()]})
	})
	if err != nil && !errors.Is(err, errEnough) {
		return p.FileLines, Unreadable(j.Shown, err)
	}
	return p.FileLines, nil
}
