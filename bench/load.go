package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

func exampleShop() map[string]rowseal.Source {
	return map[string]rowseal.Source{"shop": {Path: "examples/shop"}}
}

// loaded is a corpus database, both behind rowseal under the default policy and on its plain driver.
type loaded struct {
	service *rowseal.Service
	run     *rowseal.Run
	raw     *sql.DB
	closers []func()
}

func (l *loaded) close() {
	for _, closer := range slices.Backward(l.closers) {
		closer()
	}
}

// load makes d on an engine, which for the dialect mysql is mysql or mariadb.
func load(ctx context.Context, d *database, engine string) (*loaded, error) {
	return loadChanged(ctx, d, engine, "", rowseal.Config{})
}

// loadChanged runs more SQL after d's own. If config has principals, the run is that of reader.
func loadChanged(ctx context.Context, d *database, engine, more string, config rowseal.Config) (_ *loaded, err error) {
	l := &loaded{}
	defer func() {
		if err != nil {
			l.close()
			err = fmt.Errorf("loading %s on %s: %w", d.script, engine, err)
		}
	}()
	script, err := os.ReadFile(d.script)
	if errors.Is(err, fs.ErrNotExist) { // the queries use no table
		script, err = []byte("SELECT 1"), nil
	}
	folder, tempErr := os.MkdirTemp("", "bench")
	if err := errors.Join(err, tempErr, os.Chdir(filepath.Dir(d.script))); err != nil {
		return nil, err
	}
	l.closers = append(l.closers, func() { _ = os.RemoveAll(folder) })

	if more != "" {
		script = append(bytes.TrimRight(script, "; \r\n"), "\n;\n"+more...)
	}
	var source rowseal.Source
	if engine == "duckdb" || engine == "sqlite" {
		source.Path = filepath.Join(folder, d.name+"."+engine)
		err = l.loadFile(ctx, engine, source.Path, string(script))
	} else {
		source.URL, err = l.loadServer(ctx, engine, d.name, string(script))
	}
	if err != nil {
		return nil, err
	}
	config.Sources, config.Store, config.Cache = map[string]rowseal.Source{d.name: source}, folder, folder
	service, err := rowseal.Open(config)
	if err != nil {
		return nil, err
	}
	l.service, l.run, l.closers = service, service.NewRun(rowseal.RunOptions{}), append(l.closers, func() { _ = service.Close() })
	if config.Principals != nil {
		l.run = service.NewRun(rowseal.RunOptions{Principal: "reader"})
	}
	return l, nil
}

func (l *loaded) loadFile(ctx context.Context, engine, path, script string) error {
	driver, writing, reading := "duckdb", "", "?access_mode=read_only&lambda_syntax=ENABLE_SINGLE_ARROW"
	if engine == "sqlite" {
		driver, writing, reading = "sqlite3", "?_synchronous=OFF&_journal_mode=OFF", "?_query_only=1"
	}
	db, err := sql.Open(driver, path+writing)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, script)
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	l.raw, err = sql.Open(driver, path+reading)
	if err == nil {
		l.closers = append(l.closers, func() { _ = l.raw.Close() })
	}
	return err
}

func (l *loaded) loadServer(ctx context.Context, engine, name, script string) (string, error) {
	if devdb.Server(engine) == "" {
		return "", errors.New(`no server; run eval "$(scripts/servers start)"`)
	}
	address, db, drop, err := devdb.Create(ctx, devdb.Server(engine), name)
	if err != nil {
		return "", err
	}
	l.raw, l.closers = db, append(l.closers, drop)
	db.SetMaxIdleConns(0) // the script's settings must not outlive it
	_, err = db.ExecContext(ctx, script)
	db.SetMaxIdleConns(1)
	if err == nil && engine == "postgres" {
		_, err = db.ExecContext(ctx, "ANALYZE") // now, and not between two runs of a query
	}
	return address, err
}
