package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/queue"
	"github.com/rowseal/rowseal/internal/plumbing/scratch"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// Result is a stored table under the name by which a query reads it.
type Result struct {
	Name string
	// Hash is that of its content. Parquet gives the table, and is called only if it is not at hand.
	Hash    string
	Parquet func() ([]table.Column, []byte, error)
	// Zone is the time zone that it was computed in, or empty.
	Zone string
}

// results is the source of queries over stored results. Its workers each see the tables of one query, and nothing else.
type results struct {
	source  *Source
	workers *duckdb.Files

	mu     sync.Mutex
	folder *scratch.Folder
	// files has the copies in the folder, by their hashes.
	files map[string]*resultFile
	// memory has the answers of probes, under the principal and the tables that each was for.
	memory *memory
}

type resultFile struct {
	path     string
	lastUsed time.Time
	// replaced and standIns are for its columns that Parquet does not have as their engine had them.
	replaced []string
	standIns map[string]*standIn
	// zones has that of its instants, if it has any.
	zones []string
}

func newResults(options Options, earlier *Catalog) *results {
	options.Sources, options.Rules = nil, Rules{}
	source := &Source{Name: "inputs", Driver: duckdb.Driver, options: &options, Queue: queue.New("queries", options.Concurrent, slowQuery)}
	if earlier != nil {
		source.Queue = earlier.results.source.Queue
		source.Queue.Resize(options.Concurrent)
	}
	limits := engine.Options{MaxMemory: options.MaxMemory, MaxSpill: options.MaxSpill, Cache: options.Cache}
	return &results{source: source, workers: duckdb.NewFiles(limits), files: map[string]*resultFile{}, memory: newMemory()}
}

// ReviewOver checks a query whose only tables are some results, which the caller has authorised.
func (c *Catalog) ReviewOver(ctx context.Context, tables []Result, principal, sql string) (*View, *guard.Query, error) {
	files, lacking, err := c.results.copies(ctx, tables)
	if err != nil {
		return nil, nil, err
	}
	r := &reading{engine: c.results.workers.Alone(files, c.results.zoneFor(tables, files))}
	err = c.results.source.Queue.Do(ctx, principal, 0, func(ctx context.Context) (err error) {
		r, err = describe(ctx, r, nil)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	view := c.results.source.newSnapshot(r).operator
	view.principal = principal // for its turns
	view.memory, view.grant = c.results.memory, grantOver(principal, tables)
	query, err := view.check(ctx, sql, false)
	if err != nil {
		return nil, nil, err
	}
	view.PassedTypes, err = lacking.review(view, sql)
	return view, query, err
}

// zoneFor is the zone of the tables' instants or, if there are none, the one that the tables were computed in.
// Where they disagree, it is the setting, or else UTC.
func (r *results) zoneFor(tables []Result, files []duckdb.File) string {
	var zones []string
	for _, file := range files {
		zones = lists.Union(zones, file.Zones...)
	}
	if zones == nil {
		zones = lists.Without(lists.Map(tables, func(t Result) string { return t.Zone }), "")
	}
	if len(lists.Union(nil, zones...)) == 1 {
		return zones[0]
	}
	return cmp.Or(r.source.Zone(), timezone.UTC)
}

// grantOver lets a principal's queries over the same content, under the same names, share what their probes find.
func grantOver(principal string, tables []Result) string {
	grant := sha256.New()
	fmt.Fprintf(grant, "%q", principal)
	for _, t := range tables {
		fmt.Fprintf(grant, "%q%q%q", t.Name, t.Hash, t.Zone)
	}
	return string(grant.Sum(nil))
}

func (r *results) copies(ctx context.Context, tables []Result) (files []duckdb.File, lacking standIns, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.folder == nil {
		r.folder, err = scratch.New(r.source.options.Cache)
		if err != nil {
			return nil, nil, err
		}
	}
	for hash, file := range r.files {
		if time.Since(file.lastUsed) > time.Minute+r.source.options.Timeout {
			_ = os.Remove(file.path) // or it goes with the folder
			delete(r.files, hash)
		}
	}
	form := duckdb.InMemory
	if duckdb.ReadsInPlace() {
		form = duckdb.InPlace
	}
	lacking = standIns{}
	for _, t := range tables {
		file, err := r.copyOf(ctx, t)
		if err != nil {
			return nil, nil, err
		}
		file.lastUsed = time.Now()
		files = append(files, duckdb.File{Table: t.Name, Path: file.path, Form: form, Zones: file.zones, Replaced: strings.Join(file.replaced, ", ")})
		for name, column := range file.standIns {
			lacking[[2]string{t.Name, name}] = column
		}
	}
	return files, lacking, nil
}

func (r *results) copyOf(ctx context.Context, t Result) (*resultFile, error) {
	if r.files[t.Hash] != nil {
		return r.files[t.Hash], nil
	}
	columns, content, err := t.Parquet()
	if err != nil {
		return nil, err
	}
	file := &resultFile{path: filepath.Join(r.folder.Path, rand.Text()+".parquet"), standIns: map[string]*standIn{}}
	content, err = file.restore(ctx, columns, content)
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(file.path, content, 0o600); err != nil {
		return nil, err
	}
	r.files[t.Hash] = file
	return file, nil
}

// restore works out what each column means, and returns the Parquet that DuckDB is to read.
func (f *resultFile) restore(ctx context.Context, columns []table.Column, content []byte) ([]byte, error) {
	rows, err := table.OutlineOfParquet(columns, content)
	if err != nil {
		return nil, err
	}
	isWide := table.IsWide(arrow.StructOf(rows.Data.Schema().Fields()...))
	if isWide || slices.ContainsFunc(columns, func(c table.Column) bool { return c.Type == "INTERVAL" }) { // only their values matter
		rows, err = table.FromParquet(ctx, columns, content)
	}
	if err != nil {
		return nil, err
	}
	if zone := rows.ZoneOfInstants(); zone != "" {
		f.zones = []string{zone}
	}
	for c, column := range columns {
		name := rows.Data.ColumnName(c)
		switch meaning := table.MeaningOf(column.Type, rows.Data.Column(c)); {
		case meaning.IsStandIn:
			f.standIns[name] = &standIn{column, meaning}
		case meaning.SQL != "":
			f.replaced = append(f.replaced, fmt.Sprintf(meaning.SQL+" AS %[1]s", sqltext.QuoteName(name)))
		}
	}
	if isWide {
		return rows.WideAsText().Parquet()
	}
	return content, nil
}

func (r *results) close() error {
	err := r.workers.Close()
	if r.folder != nil {
		r.folder.Remove()
	}
	return err
}
