package tests

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/engine/drivers"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/testenv"
)

// inventory counts a query's tables, joins and calls.
type inventory map[string]int

// oneName undoes the new names that DuckDB's parser gives to two aggregates.
var oneName = strings.NewReplacer("count_star", "count", "percentile_cont", "quantile_cont")

func inventoryOfFacts(found *facts.Facts) inventory {
	all := inventory{}
	for _, table := range found.Tables {
		all["table "+strings.ToLower(strings.Join(table.Path, "."))]++
	}
	for _, block := range found.Blocks {
		all["joins"] += max(len(block.Sources)-1, 0)
	}
	for _, call := range found.Calls {
		all["call "+oneName.Replace(strings.ToLower(call.Name))]++
	}
	return all
}

func inventoryOfShape(statement *shape.Statement) inventory {
	all, seen := inventory{}, map[shape.Span]bool{}
	for _, block := range statement.Blocks {
		all["joins"] += max(len(block.From)-1, 0)
		for _, source := range block.From {
			if source.Path != nil {
				all["table "+strings.ToLower(strings.Join(source.Path, "."))]++
			}
		}
		for _, call := range block.Find(shape.Of(shape.Call)) {
			if !seen[call.Span] {
				all["call "+oneName.Replace(call.Name)]++
			}
			seen[call.Span] = true
		}
	}
	return all
}

// differences leaves out the calls that a parser makes of operators and keywords, and those that it gives other names.
func differences(text *sqltext.Text, functions *facts.Functions, want, got inventory) (found []string) {
	spelled := inventory{}
	for i := range text.Tokens {
		if text.Tokens[i].Kind != sqltext.Symbol && text.Is(i+1, "(") {
			spelled["call "+strings.ToLower(text.Name(i))]++
		}
	}
	both := maps.Clone(want)
	maps.Copy(both, got)
	for _, item := range slices.Sorted(maps.Keys(both)) {
		name, isCall := strings.CutPrefix(item, "call ")
		isRewritten := isCall && !functions.IsAggregate(name) && spelled[item] != want[item]
		if want[item] != got[item] && !isRewritten {
			found = append(found, item)
		}
	}
	return found
}

func TestTheShapeHasTheGuardsFactsOrSaysThatItHasNot(t *testing.T) {
	t.Parallel()
	grammars := map[string]*facts.Grammar{}
	for _, driver := range drivers.All {
		grammars[driver.Name()] = driver.Dialect.Grammar()
	}
	compared, excused := 0, 0
	for _, path := range must(filepath.Glob(testenv.Corpus(t) + "/*/*.jsonl"))(t) {
		for line := range strings.Lines(string(must(os.ReadFile(path))(t))) {
			query := struct{ SQL, Dialect string }{Dialect: "sqlite"}
			if json.Unmarshal([]byte(line), &query) != nil || query.SQL == "" || grammars[query.Dialect] == nil {
				continue
			}
			grammar := grammars[query.Dialect]
			text, found := sqltext.Scan(query.SQL, grammar.Lexis), facts.New(grammar)
			if grammar.Walk(text, found) != nil || found.Findings != nil || found.Statements != 1 {
				continue
			}
			compared++
			statement := shape.Reader{Grammar: grammar}.Read(query.SQL)
			differing := differences(text, grammar.Functions, inventoryOfFacts(found), inventoryOfShape(statement))
			saysSo := statement.Query == nil || slices.ContainsFunc(statement.Blocks, func(b *shape.Block) bool { return b.Unsupported != "" })
			if differing != nil && saysSo {
				excused++
			} else if differing != nil {
				t.Errorf("%s %v: %s", query.Dialect, differing, query.SQL)
			}
		}
	}
	t.Logf("%d queries, of which %d differ and say so", compared, excused)
	if compared == 0 {
		t.Error("the corpus has no query")
	}
}

func TestEachTraitIsOfAFunctionThatSomeDialectAllows(t *testing.T) {
	t.Parallel()
	var allowed []string
	for _, driver := range drivers.All {
		allowed = append(allowed, driver.Dialect.Grammar().Functions.Allowed()...)
	}
	for trait, names := range facts.Traits() {
		for _, name := range names {
			if !slices.Contains(allowed, name) {
				t.Errorf("%s, which %s", name, trait)
			}
		}
	}
}
