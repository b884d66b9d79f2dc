package catalog

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/queue"
	"github.com/rowseal/rowseal/internal/scratch"
)

// Result is a stored table under the name by which a query reads it.
type Result struct {
	Name string
	// Hash is that of its content. Parquet gives the table, and is called only if it is not at hand.
	Hash    string
	Parquet func() ([]byte, error)
}

// results is the source of queries over stored results. Its workers each see the tables of one query, and nothing else.
type results struct {
	source  *Source
	workers *duckdb.Files

	mu     sync.Mutex
	folder *scratch.Folder
	// files has the copies in the folder, by their hashes.
	files map[string]*resultFile
	// answers are those of the probes of the last query, whose principal and tables answersFor names.
	answers    *answers
	answersFor string
}

type resultFile struct {
	path     string
	lastUsed time.Time
}

func newResults(options Options, earlier *Catalog) *results {
	options.Sources, options.Rules = nil, Rules{}
	source := &Source{Name: "inputs", Driver: duckdb.Driver, options: &options, Queue: queue.New("queries", options.Concurrent, slowQuery)}
	if earlier != nil {
		source.Queue = earlier.results.source.Queue
		source.Queue.Resize(options.Concurrent)
	}
	limits := engine.Options{MaxMemory: options.MaxMemory, MaxSpill: options.MaxSpill, Cache: options.Cache}
	return &results{source: source, workers: duckdb.NewFiles(limits), files: map[string]*resultFile{}}
}

// ReviewOver checks a query whose only tables are some results, which the caller has authorised.
func (c *Catalog) ReviewOver(ctx context.Context, tables []Result, principal, sql string) (*View, *guard.Query, error) {
	files, err := c.results.copies(tables)
	if err != nil {
		return nil, nil, err
	}
	r := &reading{engine: c.results.workers.Alone(files)}
	err = c.results.source.Queue.Do(ctx, principal, 0, func(ctx context.Context) (err error) {
		r, err = describe(ctx, r, nil)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	view := c.results.source.newSnapshot(r).operator
	view.principal = principal // for its turns
	view.answers = c.results.answersOf(principal, tables)
	query, err := view.check(ctx, sql, false)
	return view, query, err
}

// answersOf lets a principal's queries over the same content, under the same names, share what their probes find.
func (r *results) answersOf(principal string, tables []Result) *answers {
	key := strconv.Quote(principal)
	for _, t := range tables {
		key += strconv.Quote(t.Name) + t.Hash
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if key != r.answersFor {
		r.answers, r.answersFor = &answers{}, key
	}
	return r.answers
}

func (r *results) copies(tables []Result) (files []duckdb.File, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.folder == nil {
		r.folder, err = scratch.New(r.source.options.Cache)
		if err != nil {
			return nil, err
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
	for _, t := range tables {
		file, err := r.copyOf(t)
		if err != nil {
			return nil, err
		}
		file.lastUsed = time.Now()
		files = append(files, duckdb.File{Table: t.Name, Path: file.path, Form: form})
	}
	return files, nil
}

func (r *results) copyOf(t Result) (*resultFile, error) {
	if r.files[t.Hash] != nil {
		return r.files[t.Hash], nil
	}
	content, err := t.Parquet()
	if err != nil {
		return nil, err
	}
	file := &resultFile{path: filepath.Join(r.folder.Path, rand.Text()+".parquet")}
	if err := os.WriteFile(file.path, content, 0o600); err != nil {
		return nil, err
	}
	r.files[t.Hash] = file
	return file, nil
}

func (r *results) close() error {
	err := r.workers.Close()
	if r.folder != nil {
		r.folder.Remove()
	}
	return err
}
