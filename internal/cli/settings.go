package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/engine/drivers"
	"github.com/rowseal/rowseal/internal/ingest"
)

// settings holds the flags that every command shares.
type settings struct {
	flags                              *pflag.FlagSet
	data                               []string
	source, configFile, store, profile string
	principal, playbooks, asOf         string
	format                             rowseal.FileFormat
	asking                             rowseal.AskConfig
	serving                            rowseal.ServeConfig
	maxRows                            int64
	json                               bool
}

func (s *settings) declare(flags *pflag.FlagSet) {
	s.flags = flags
	flags.StringArrayVar(&s.data, "data", nil, "a data file, a folder of them, a database file, or a "+drivers.Schemes()+" URL; repeatable")
	flags.StringVar(&s.source, "source", "", "the source to use, where there are several")
	flags.StringVar(&s.principal, "as", "", "the principal to act as; without it, you are the operator")
	flags.StringVar(&s.asOf, "as-of", "", "the date that as_of() gives, as in 2026-10-05 (default today)")
	flags.StringVar(&s.format.Encoding, "encoding", "", "of text files without a byte-order mark, such as gb18030 or windows-1252 (default utf-8)")
	flags.StringVar(&s.format.DateOrder, "date-order", "", "dmy or mdy, for files whose dates could be either")
	flags.StringVar(&s.format.Decimal, "decimal", "", "point or comma, for files whose numbers could be either")
	flags.StringVar(&s.configFile, "config", "rowseal.yaml", "the configuration file")
	flags.StringVar(&s.store, "store", "", "the folder of evidence (default $ROWSEAL_STORE, or in your data folder)")
	flags.StringVar(&s.playbooks, "playbooks", "", "the folder of your own playbooks (default playbooks)")
	flags.StringVar(&s.profile, "profile", "", "strict: 200 rows, 3 joins, and no join without ON or USING")
	flags.Int64Var(&s.maxRows, "max-rows", 0, "the row cap of a query")
	flags.BoolVar(&s.json, "json", false, "answer in JSON")
}

// config lays the flags over the file. --data takes the place of the file's sources.
func (a *app) config() (config rowseal.Config, err error) {
	if _, absent := os.Stat(a.configFile); a.flags.Changed("config") || !errors.Is(absent, fs.ErrNotExist) {
		config, err = rowseal.LoadConfig(a.configFile)
		if err != nil {
			return config, err
		}
	}
	return a.withFlags(config)
}

func (a *app) withFlags(config rowseal.Config) (rowseal.Config, error) {
	if a.flags.Changed("as") && a.principal == "" { // an unset variable must not make someone the operator
		return config, errors.New("--as must name a principal")
	}
	if _, err := time.Parse(time.DateOnly, a.asOf); err != nil && a.flags.Changed("as-of") {
		return config, errors.New("--as-of must be a date, as in 2026-10-05")
	}
	if a.flags.Changed("max-rows") {
		if a.maxRows < 1 {
			return config, errors.New("--max-rows must be at least 1")
		}
		config.SQL.MaxRows, config.Python.MaxRows = a.maxRows, a.maxRows
	}
	if len(a.data) > 0 {
		config.Sources = sourcesOf(a.data)
		gone := func(source string) bool { _, known := config.Sources[source]; return source != "" && !known }
		maps.DeleteFunc(config.Datasets, func(_ string, d rowseal.Dataset) bool { return gone(d.Source) })
		config.Examples = slices.DeleteFunc(config.Examples, func(e rowseal.Example) bool { return gone(e.Source) })
		maps.DeleteFunc(config.Conventions, func(_ string, c rowseal.Convention) bool { return gone(c.Source) })
		maps.DeleteFunc(config.Metrics, func(_ string, m rowseal.Metric) bool { return gone(m.Source) })
	}
	for name, source := range config.Sources {
		source.FileFormat = rowseal.FileFormat(ingest.Overlay(ingest.Format(a.format), ingest.Format(source.FileFormat)))
		config.Sources[name] = source
	}
	if a.store != "" && !drivers.IsAddress(a.store) {
		config.Blobs = ""
	}
	config.Store, config.Profile = cmp.Or(a.store, config.Store), cmp.Or(a.profile, config.Profile)
	config.Ask = a.askOver(config.Ask)
	serve := &config.Serve
	serve.Listen, serve.Hosts = cmp.Or(a.serving.Listen, serve.Listen), append(serve.Hosts, a.serving.Hosts...)
	serve.TLSCert, serve.TLSKey = cmp.Or(a.serving.TLSCert, serve.TLSCert), cmp.Or(a.serving.TLSKey, serve.TLSKey)
	config.Playbooks, config.Progress, config.Observe = cmp.Or(a.playbooks, config.Playbooks, "playbooks"), a.progress, shrinkWhenIdle()
	return config, nil
}

// sourcesOf names a database after itself, and puts all other files in the source "files".
func sourcesOf(data []string) map[string]rowseal.Source {
	sources := map[string]rowseal.Source{}
	add := func(base string, source rowseal.Source) {
		name := base
		for n := 2; slices.Contains(slices.Collect(maps.Keys(sources)), name); n++ {
			name = fmt.Sprint(base, n)
		}
		sources[name] = source
	}
	var files []string
	for _, item := range data {
		switch name := drivers.OwnName(item); {
		case drivers.IsAddress(item):
			add(name, rowseal.Source{URL: item})
		case name != "":
			add(name, rowseal.Source{Path: item})
		default:
			files = append(files, item)
		}
	}
	if files != nil {
		add("files", rowseal.Source{Paths: files})
	}
	return sources
}

func (a *app) runOptions() rowseal.RunOptions {
	return rowseal.RunOptions{Principal: a.principal, Source: a.source, AsOf: a.asOf}
}

// session is an open service with the one run of a command.
type session struct {
	*rowseal.Run
	service *rowseal.Service
}

// with makes a command's function from one that needs a session.
func (a *app) with(work func(*cobra.Command, *session, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		config, err := a.config()
		if err != nil {
			return err
		}
		service, err := rowseal.Open(config)
		if err != nil {
			return err
		}
		defer service.Close() // whatever was reported as stored is already durable
		return work(cmd, &session{Run: service.NewRun(a.runOptions()), service: service}, args)
	}
}

// onRef makes the function of a command that calls one tool on its one argument, and prints the answer.
func onRef[T any](a *app, tool func(*rowseal.Run, context.Context, string) (T, error), text func(T)) func(*cobra.Command, []string) error {
	return a.with(func(cmd *cobra.Command, s *session, args []string) error {
		result, err := tool(s.Run, cmd.Context(), args[0])
		return answer(a, result, err, text)
	})
}
