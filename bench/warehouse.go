package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// warehouse measures doubts on large tables, under default settings. ROWSEAL_BENCH_ONLY may name engines and parts, as in "postgres traps".
func warehouse(ctx context.Context, folder string) error {
	only := strings.Fields(os.Getenv("ROWSEAL_BENCH_ONLY"))
	chosen := func(names ...string) []string {
		if named := lists.Filter(names, func(name string) bool { return slices.Contains(only, name) }); named != nil {
			return named
		}
		return names
	}
	parts := map[string]func(*site){
		"lookups": (*site).lookups, "joins": (*site).joins, "sound": (*site).sound, "traps": (*site).traps, "kept": (*site).costs, "broken": (*site).costs,
	}
	fmt.Println("| Engine | Measure | Figure |\n|---|---|---|")
	for _, engine := range chosen("postgres", "mysql") {
		address, db := openWarehouse(ctx, engine)
		defer db.Close()
		for _, name := range chosen("lookups", "joins", "sound", "traps", "kept", "broken") {
			config := rowseal.Config{
				Sources: map[string]rowseal.Source{"warehouse": {URL: address}}, Store: folder, Cache: folder,
				Metrics: map[string]rowseal.Metric{"revenue": {Version: "1", Table: "orders", Expression: "sum(total)"}},
				// The traps on keys need these two. The server enforces neither.
				Datasets: map[string]rowseal.Dataset{"payments": {Key: []string{"id"}, References: map[string]string{"order_id": "orders.id"}}},
			}
			if require := conventions[name]; require != "" {
				config.Conventions = map[string]rowseal.Convention{name: {Table: "orders", Require: require, Reason: "It is agreed"}}
			}
			on := must(rowseal.Open(config)) // which remembers nothing of the part before
			config.SQL.Doubts = new(false)
			off := must(rowseal.Open(config))
			s := &site{ctx: ctx, engine: engine, part: name, on: on.NewRun(rowseal.RunOptions{}), off: off.NewRun(rowseal.RunOptions{})}
			s.cancelled = func() int { return cancelledStatements(ctx, engine, db) }
			before := s.cancelled()
			parts[name](s)
			s.print("statements cancelled during the "+name, "%d", s.cancelled()-before)
			check(on.Close())
			check(off.Close())
		}
	}
	return nil
}

// conventions has one that every row meets, and one that a few fail. No query spells either out.
var conventions = map[string]string{"kept": "id > 0", "broken": "id % 1000 <> 0"}

func (s *site) costs() {
	s.lookups()
	s.joins()
}

// site is the warehouse on one engine, with doubts on and off.
type site struct {
	ctx          context.Context
	engine, part string
	on, off      *rowseal.Run
	cancelled    func() int
}

func (s *site) print(measure, format string, figures ...any) {
	if conventions[s.part] != "" {
		measure = "under a convention that is " + s.part + ", " + measure
	}
	fmt.Printf("| %s | %s | %s |\n", s.engine, measure, fmt.Sprintf(format, figures...))
}

func linesOf(name string) []string {
	return strings.Split(strings.TrimSpace(warehouseFile(name)), "\n")
}

// lookups sums the median time of each kind. Every lookup is of another key.
func (s *site) lookups() {
	var on, off float64
	for _, format := range linesOf("lookups.txt") {
		key := 1
		next := func(run *rowseal.Run) func() error {
			return func() error {
				key += 6 * 37 // which keeps to customers that have orders
				return querying(s.ctx, run, fmt.Sprintf(format, key))()
			}
		}
		with, without := inTurn(200, next(s.on), next(s.off))
		log.Printf("%.2f ms beside %.2f: %s", 1000*median(with), 1000*median(without), format)
		on, off = on+median(with), off+median(without)
	}
	s.print("indexed lookups, with doubts and without", "%.1f ms, %.1f ms: %.2fx", 1000*on, 1000*off, on/off)
}

func (s *site) joins() {
	var first, later, off float64
	for _, query := range linesOf("joins.txt") {
		check(querying(s.ctx, s.off, query)()) // so that both find the server's cache warm
		with, without := inTurn(2, querying(s.ctx, s.on, query), querying(s.ctx, s.off, query))
		log.Printf("%.2f s beside %.2f: %s", with, without, query)
		first, later, off = first+with[0], later+with[1], off+(without[0]+without[1])/2
	}
	s.print("heavy joins: first run, second run, and without doubts", "%.1f s, %.1f s, %.1f s: %.2fx, %.2fx", first, later, off, first/off, later/off)
}

// outcome is what is said of a query when it returns, and in a report that shows its result.
type outcome struct {
	returned, published []fault.Warning
	querying, settling  float64
	// timedOut says that the query itself gave no result.
	timedOut bool
}

func isDoubt(w fault.Warning) bool     { return w.Doubt }
func isUnchecked(w fault.Warning) bool { return w.Code == "unchecked" }

func (s *site) try(query string) (o outcome) {
	var result *rowseal.QueryResult
	var err error
	o.querying, err = timed(func() error {
		result, err = s.on.ExecuteSQL(s.ctx, rowseal.SQLRequest{SQL: query})
		return err
	})
	if err != nil && fault.From(err).Code == fault.Timeout {
		log.Printf("FAILS %s: %v", query, err)
		return outcome{timedOut: true}
	}
	check(err)
	o.returned = result.Warnings
	o.settling = must(timed(func() error {
		report, err := s.on.PublishReport(s.ctx, rowseal.ReportRequest{Markdown: "{{" + result.Ref + "}}"})
		if err == nil {
			o.published = report.Warnings
		}
		return err
	}))
	codes := func(warnings []fault.Warning) []string {
		return lists.Map(warnings, func(w fault.Warning) string { return strings.TrimSpace(w.Code + " " + w.About) })
	}
	log.Printf("%.2f s %q, %.2f s %q: %s", o.querying, codes(o.returned), o.settling, codes(o.published), query)
	return o
}

// share counts the outcomes that have a warning of some kind, when the query returns and once it is published.
func (s *site) share(measure string, outcomes []outcome, is func(fault.Warning) bool) {
	ran := lists.Filter(outcomes, func(o outcome) bool { return !o.timedOut })
	returned := lists.Filter(ran, func(o outcome) bool { return slices.ContainsFunc(o.returned, is) })
	published := lists.Filter(ran, func(o outcome) bool { return slices.ContainsFunc(o.published, is) })
	s.print(measure+": on return, and when published", "%d and %d of %d; %d more ran out of time", len(returned), len(published), len(ran), len(outcomes)-len(ran))
}

func (s *site) sound() {
	outcomes := lists.Map(slices.Concat(linesOf("sound.txt"), linesOf("joins.txt")), s.try)
	s.share("sound queries unchecked", outcomes, isUnchecked)
	s.share("sound queries doubted", outcomes, isDoubt)
	s.settling("the sound queries", outcomes)
}

// trapAndTwin is a pair in the files of package rules.
var trapAndTwin = regexp.MustCompile(`(?m)^- (?:\[(.*)\] )?(.*)\n\+ (.*)$`)

func (s *site) traps() {
	cases := warehouseFile("traps.txt")
	for _, path := range must(filepath.Glob("internal/doubt/rules/*.txt")) {
		if code := strings.TrimSuffix(filepath.Base(path), ".txt"); code != fault.AgainstConvention && code != fault.NotTheMetric { // whose tables are others
			cases += string(must(os.ReadFile(path)))
		}
	}
	var traps, twins []outcome
	for _, pair := range trapAndTwin.FindAllStringSubmatch(cases, -1) {
		if pair[1] == "" || slices.Contains(strings.Fields(pair[1]), s.engine) {
			traps, twins = append(traps, s.try(pair[2])), append(twins, s.try(pair[3]))
		}
	}
	s.share("traps doubted", traps, isDoubt)
	s.share("twins doubted", twins, isDoubt)
	s.share("twins unchecked", twins, isUnchecked)
	open := lists.Filter(slices.Concat(traps, twins), func(o outcome) bool { return slices.ContainsFunc(o.returned, isUnchecked) })
	s.settling(fmt.Sprintf("the %d traps and twins that were unchecked", len(open)), open)
}

func (s *site) settling(what string, outcomes []outcome) {
	var querying, settling float64
	for _, o := range outcomes {
		querying, settling = querying+o.querying, settling+o.settling
	}
	s.print("publishing "+what+", and querying them", "%.1f s, %.1f s: %.2fx", settling, querying, settling/querying)
}
