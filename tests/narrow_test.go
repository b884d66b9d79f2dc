package tests

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/server/reload"
)

// someConfig gives the principal p some of the cells of the tables a and b.
func someConfig(t *rapid.T, path string) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	return fmt.Sprintf("sources:\n  db: {path: %q%s}\n", path, pick("", "", "", ", tables: [a]")) +
		pick("", "", "", "datasets:\n  b: {sql: SELECT * FROM b WHERE k = 1}\n") +
		"roles:\n  other: {tables: [b]}\n  r:\n    tables: " + pick("['*']", "['*']", "['*', v]", "[a]", "[a, b, v]") + "\n" +
		pick("", "    hide: [a.x]\n", "    columns: {a: [k, y]}\n", "    columns: {a: [k, x]}\n") +
		pick("", "    mask: {a.y: redact}\n", "    mask: {v.k: redact}\n") +
		pick("", "    rows: {a: 'k = :k'}\n", "    rows: {a: 'k = 2'}\n") +
		"principals:\n" + pick("  p: {role: r, attributes: {k: 1}}\n", "  p: {role: r, attributes: {k: 2}}\n", "  p: {role: other}\n", "  q: {role: r}\n")
}

func TestNarrowingGivesNoMoreThanEitherConfiguration(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", `CREATE TABLE a (k INTEGER, x, y); INSERT INTO a VALUES (1, 'cell_ax1', 'cell_ay1'), (2, 'cell_ax2', 'cell_ay2');
		CREATE TABLE b (k INTEGER, x); INSERT INTO b VALUES (1, 'cell_bx1'), (2, 'cell_bx2'); CREATE VIEW v AS SELECT k, x || '_seen' AS x FROM a`)
	base := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}})
	cells := func(rt *rapid.T, config rowseal.Config) []string {
		config.Store, config.Cache = base.Config().Store, base.Config().Cache
		service, err := base.Reopen(config)
		if err != nil {
			rt.Fatal(err)
		}
		defer service.Close()
		seen := ""
		for _, table := range []string{"a", "b", "v"} {
			seen += read(t, as(service, "p"), "SELECT * FROM "+table)
		}
		return regexp.MustCompile(`cell_\w+`).FindAllString(seen, -1)
	}
	completed := func(config rowseal.Config) rowseal.Config {
		service := must(base.Reopen(config))(t)
		defer service.Close()
		return service.Config()
	}
	kept := 0
	rapid.Check(t, func(rt *rapid.T) {
		parse := func(text string) rowseal.Config {
			config, _ := rowseal.ParseConfig("rowseal.yaml", []byte(text))
			return config
		}
		before := someConfig(rt, source.Path)
		after := rapid.SampledFrom([]string{before, someConfig(rt, source.Path), someConfig(rt, source.Path)}).Draw(rt, "after")
		mistake := rapid.SampledFrom([]string{"sql: {max_row: 5}\n", "  z: {role: none}\n", "  z: {role: [\n"}).Draw(rt, "mistake")
		narrowed := cells(rt, reload.Config(completed(parse(before)), parse(after+mistake)))
		had, meant := cells(rt, parse(before)), cells(rt, parse(after))
		for _, cell := range narrowed {
			if !slices.Contains(had, cell) || !slices.Contains(meant, cell) {
				rt.Fatalf("%s shows between\n%s\nand\n%s", cell, before, after+mistake)
			}
		}
		if before == after && strings.Join(narrowed, " ") != strings.Join(had, " ") {
			rt.Fatalf("a mistake elsewhere left %s of %s", narrowed, had)
		}
		kept += len(narrowed)
	})
	if kept < 30 {
		t.Errorf("only %d cells were seen in all", kept)
	}
}
