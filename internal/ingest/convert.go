package ingest

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	driver "github.com/duckdb/duckdb-go/v2"

	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// job is a worker's conversion of one file. It has no context: the host ends it by killing the worker.
type job struct {
	order
	settings
	db       *sql.DB
	file     *os.File
	progress func(string)
	// tables is how many sheets the file has, and made how many tables have been begun.
	tables, made int
	// shown is the last tenth that the progress bar showed.
	shown int
}

func (j *job) content() *io.SectionReader { return io.NewSectionReader(j.file, 0, j.Size) }

// convert returns an error only for what is no fault of the file's.
func (j *job) convert() ([]part, error) {
	load := j.loadDelimited
	switch kindOf(j.file.Name()) {
	case workbookFile, foreignFile:
		return j.loadWorkbook()
	case jsonFile:
		load = j.loadJSON
	case parquetFile:
		load = j.loadParquet
	}
	return j.parts(j.Name, "", load)
}

// mostFurther bounds the tables that a file or a sheet gives beside its main one.
const mostFurther = 100

// parts makes the main table of a file or a sheet, and then any further ones, as TABLE_table2 and so on.
func (j *job) parts(table, sheetName string, load func(*part) error) ([]part, error) {
	main, err := j.part(table, sheetName, load)
	parts := []part{main}
	if err != nil || main.Failure != nil || j.Choice != nil {
		return parts, err
	}
	waiting := main.further
	for i := 0; i < min(len(waiting), mostFurther); i++ {
		name, s := fmt.Sprint(table, "_table", len(parts)+1), waiting[i]
		s.format = Overlay(j.Files[name], s.format)
		p, err := j.part(name, sheetName, func(p *part) error { return j.loadSheet(p, s) })
		if err != nil {
			return nil, err
		}
		if p.Failure == nil && p.Rows > 0 {
			p.IsFurther = true
			parts, waiting = append(parts, p), append(waiting, p.further...)
		}
	}
	return parts, nil
}

// smallTable is the size in a file up to which a table is kept as Parquet. The least DuckDB database takes 526 kB.
const smallTable = 256 << 10

// part has load fill a database, in which the table is target.data, and leaves that in a file.
func (j *job) part(table, sheet string, load func(*part) error) (part, error) {
	p := part{Report: reportOn(j.Shown, sheet), Sheet: sheet}
	j.made++
	p.Table, p.Path = table, filepath.Join(j.Folder, fmt.Sprint(j.made, ".duckdb"))
	small := j.Size/int64(max(j.tables, 1)) <= smallTable
	target := p.Path
	if small {
		target = ":memory:"
	}
	if _, err := j.db.Exec("ATTACH " + sqltext.QuoteString(target) + " AS target"); err != nil {
		return p, err
	}
	err := load(&p)
	if err == nil {
		err = j.describe(&p)
	}
	if err == nil && small {
		err = j.saveSmall(&p)
	}
	if _, err := j.db.Exec("DETACH target"); err != nil {
		return p, err
	}
	if flaw, ok := errors.AsType[*flaw](err); ok {
		p.Failure, p.Report.Mend, err = Unreadable(p.Report.Name, err), flaw.mend, nil
	}
	p.Report.Notices = mergeColumns(p.Report.Notices)
	return p, err
}

// exec takes any error but one of the machine's for a flaw in the file.
func (j *job) exec(sql string) error {
	_, err := j.db.Exec(sql)
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok || failure.Type == driver.ErrorTypeIO {
		return err
	}
	first, _, _ := strings.Cut(failure.Msg, "\n")
	first = strings.NewReplacer("Invalid Input Error: ", "", ` in file "`+j.scratch()+`"`, "").Replace(first)
	return flawed("", "%s", strings.ToValidUTF8(first, "?"))
}

// scratch is the file through which text reaches DuckDB.
func (j *job) scratch() string { return filepath.Join(j.Folder, "scratch") }

// throughScratch has write fill the scratch file, and then use read it.
func (j *job) throughScratch(write func(io.Writer) error, use func() error) error {
	file, err := os.OpenFile(j.scratch(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(j.scratch())
	if err := errors.Join(write(file), file.Close()); err != nil {
		return err
	}
	return use()
}

func (j *job) loadParquet(p *part) error {
	var metadata, schema string // most writers leave neither
	_ = j.db.QueryRow(duckdb.ArrowSchemaSQL(j.Target)).Scan(&schema)
	p.Zones = duckdb.ZonesIn(schema)
	_ = j.db.QueryRow(duckdb.PandasMetadataSQL(j.Target)).Scan(&metadata)
	return j.exec("CREATE TABLE target.data AS SELECT " + duckdb.PandasColumns(metadata) +
		" FROM read_parquet(" + literal(j.Target) + ", hive_partitioning = false)")
}

// literal quotes a path that is to be read.
func literal(path string) string { return sqltext.QuoteString(duckdb.Unglobbed(path)) }

// noticeable is the size from which a conversion has a progress bar.
const noticeable = 10 << 20

// advance shows that a share of the work is done. The bar never goes back.
func (j *job) advance(share float64) {
	if tenths := int(10 * share); j.Size >= noticeable && tenths >= j.shown {
		j.progress(fmt.Sprintf("Loading %s, once [%-20s] %3d%%", j.Shown, strings.Repeat("##", tenths), 10*tenths))
		j.shown = tenths + 1
	}
}
