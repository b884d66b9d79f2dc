package ingest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/scratch"
)

// choice is the part of a file that a caller asks for.
type choice struct {
	Sheet         string
	Area          area
	Offset, Limit int
}

// apply keeps a sheet to the chosen area or, with no choice, to the range in its settings. If that has a last line, all of its rows are data, unless the settings say otherwise.
func (c *choice) apply(s *sheet) {
	if c == nil && s.format.Range == "" {
		return
	}
	if c == nil {
		c = &choice{}
		c.Area, _ = parseArea(s.format.Range) // the settings have been checked
	}
	s.area, s.isChosen = c.Area, true
	if c.Area.Bottom > 0 && s.format.SkipFooter == nil {
		s.format.SkipFooter = new(0)
	}
}

// isRange reports whether a caller has said where the table starts. It then starts with its header, and no guess ends it early.
func (s *sheet) isRange() bool { return s.isChosen && s.area.Top > 0 }

// MostAtOnce is how many files one call may read, since its record names each.
const MostAtOnce = 1000

// Chosen is a table that was read with a caller's settings. It is not cached.
type Chosen struct {
	duckdb.File
	Report Report
	// Hashes are those of its files.
	Hashes []string
	// Remove deletes it.
	Remove func()
}

// ReadAs makes a table of a file or one of its sheets, or one with file_name of the delimited files that at.Path matches.
// Such settings as the caller leaves unset are the operator's for table, which is the sheet's own.
func (l *Loader) ReadAs(ctx context.Context, files []*Raw, at Place, table string, asked api.TableSettings) (_ *Chosen, err error) {
	pattern := at.Path
	chosen := &choice{Sheet: asked.Sheet}
	if asked.Range != "" {
		chosen.Area, err = parseArea(asked.Range)
		if err != nil {
			return nil, err
		}
	}
	work, err := scratch.New(l.converter.Cache)
	if err != nil {
		return nil, err
	}
	defer l.converter.holdWorkers()()
	o := order{Name: "data", Shown: pattern, Folder: work.Path}
	p, err := l.converter.convertChosen(ctx, files, o, chosen, func(f *File) Format { return l.converter.beneath(asked, f, table) })
	if errors.Is(err, errMoved) {
		err = Changing(cmp.Or(pattern, files[0].about.Name))
	}
	if err == nil && p.Failure != nil {
		p.Report.Place.Source, p.Report.Place.Settings = at.Source, settingsOf(asked)
		err = p.Failure.WithHint("%s", p.Report.HintOfFailure(p.Failure))
	}
	if err != nil {
		work.Remove()
		return nil, err
	}
	for i := range p.Report.Notices {
		n := &p.Report.Notices[i]
		n.MayRead, n.Place.Source, n.Place.Settings = true, at.Source, settingsOf(asked)
	}
	p.Version = rand.Text()
	return &Chosen{File: p.File, Report: p.Report, Hashes: p.Hashes, Remove: work.Remove}, nil
}

func settingsOf(asked api.TableSettings) (settings Settings) {
	_ = json.Unmarshal(jsontext.Of(asked), &settings) // it is our own JSON
	return settings
}

// beneath lays a caller's settings over the operator's. Those that are about one table's lines and columns do not hold for another.
func (o Options) beneath(asked api.TableSettings, f *File, table string) Format {
	base := Overlay(o.Files[table], o.formatOf(f, f.table))
	for _, pattern := range f.patterns {
		base = Overlay(o.Files[pattern], base)
	}
	if asked.Range != "" || asked.HeaderRow != nil {
		base.HeaderRow, base.SkipFooter, base.Types = nil, nil, o.Format.Types
	}
	return Overlay(Format(asked.FileFormat), base)
}

func (c *converter) convertChosen(ctx context.Context, files []*Raw, o order, chosen *choice, formatOf func(*File) Format) (none part, _ error) {
	if o.Shown == "" {
		return c.convertOne(ctx, files[0], o, settings{Own: formatOf(files[0].about), Choice: chosen})
	}
	about := lists.Map(files, func(r *Raw) *File { return r.about })
	set := c.look(about, openDirectly)
	for i, r := range files {
		if kind := kindOf(r.about.Name); r.about.Use != HasLines || kind == jsonFile {
			return none, fault.New(fault.InvalidArgument, "only delimited text can be read by a pattern, and %s is not", r.about.Name).
				WithHint("Read the files one by one, or give them to run_python.")
		}
		if set.members[i].Inode != r.stamp.Inode {
			return none, errMoved
		}
		set.members[i].Own = formatOf(r.about)
	}
	o.Task = stackMembers
	v, err := c.sendMembers(ctx, set, o, settings{Choice: chosen})
	if err != nil {
		return none, err
	}
	set.warnOfWriters(&v.Parts[0].Report)
	return v.Parts[0], nil
}

func (c *converter) convertOne(ctx context.Context, file *Raw, o order, how settings) (none part, _ error) {
	_, state := filestate.Stat(file.File)
	o.Size = file.stamp.Size
	if state != filestate.Finished && file.about.Use == HasLines && !gzipped(file.Name()) {
		o.Size = endOfLastLine(file, o.Size)
	}
	if o.Size == 0 {
		return none, Unreadable(file.about.Name, errors.New("it is empty"))
	}
	v, err := c.convert(ctx, file.openFile, o, how)
	if err != nil {
		return none, err
	}
	if len(v.Parts) == 0 || file.about.Use == HasSheets && file.unchanged() != nil {
		return none, errMoved
	}
	if state != filestate.Finished {
		v.warn("what it has written so far")
	}
	v.Parts[0].Hashes = []string{v.Hash}
	return v.Parts[0], nil
}
