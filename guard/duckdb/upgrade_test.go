package duckdb

import (
	"database/sql"
	"debug/elf"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

func TestEveryFunctionHasADecision(t *testing.T) {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var names string
	err = db.QueryRow(`SELECT string_agg(DISTINCT lower(function_name), ' ') FROM duckdb_functions()
		WHERE function_type <> 'pragma' AND function_name NOT LIKE '% %'`).Scan(&names)
	if err != nil || len(names) < 1000 {
		t.Fatal(names, err)
	}
	for name := range strings.FieldsSeq(names) {
		if grammar.Functions.Decide(name, false).Class == facts.Undecided {
			t.Errorf("functions.txt has no decision on %s", name)
		}
	}
}

// DuckDB has no list of its node types, but each one that can be serialised has a symbol.
func TestEveryNodeTypeHasADecision(t *testing.T) {
	walked := strings.Fields(`BaseTableRef BetweenExpression CaseExpression CastExpression CollateExpression ColumnRefExpression
		ComparisonExpression ConjunctionExpression ConstantExpression DistinctModifier EmptyTableRef ExpressionListRef FunctionExpression
		JoinRef LambdaExpression LimitModifier OperatorExpression OrderByNode OrderModifier ParsedExpression PivotRef
		PositionalReferenceExpression QueryNode RecursiveCTENode ResultModifier SelectNode SetOperationNode ShowRef StarExpression
		SubqueryExpression SubqueryRef TableFunctionRef TableRef TypeExpression WindowExpression`)
	refused := strings.Fields(`CTENode ColumnDataRef CopyQueryNode DefaultExpression DeleteQueryNode DelimGetRef InsertQueryNode
		LambdaRefExpression MergeQueryNode ParameterExpression StatementNode UpdateQueryNode`)
	self, _ := os.Executable()
	binary, err := elf.Open(self)
	if err != nil {
		t.Skip("needs an ELF binary:", err)
	}
	symbols, _ := binary.DynamicSymbols()
	serialiser := regexp.MustCompile(`^_ZNK6duckdb\d+([A-Z]\w+(?:Expression|Ref|Node|Modifier))9SerializeE`)
	planned := regexp.MustCompile(`^(Bound|Legacy|Logical)`)
	found := 0
	for _, symbol := range symbols {
		if match := serialiser.FindStringSubmatch(symbol.Name); match != nil && !planned.MatchString(match[1]) {
			found++
			if !slices.Contains(walked, match[1]) && !slices.Contains(refused, match[1]) {
				t.Errorf("no decision on %s", match[1])
			}
		}
	}
	if found < len(walked) {
		t.Errorf("found only %d node types", found)
	}
}

func TestUnknownNodesAreRefused(t *testing.T) {
	for _, tree := range []string{
		`{"type":"NEW_NODE","cte_map":{}}`,
		`{"type":"SELECT_NODE","from_table":{"type":"NEW_REF"}}`,
		`{"type":"SELECT_NODE","from_table":{"type":"EMPTY"},"select_list":[{"class":"NEW","type":"NEW"}]}`,
		`{"type":"SELECT_NODE","from_table":{"type":"EMPTY"},"modifiers":[{"type":"NEW_MODIFIER"}]}`,
		`{"type":"SELECT_NODE","from_table":{"type":"EMPTY"},"new_clause":{"source":{"type":"BASE_TABLE","table_name":"secret"}}}`,
	} {
		var n node
		if err := json.Unmarshal([]byte(tree), &n); err != nil {
			t.Fatal(err)
		}
		found := facts.New(grammar)
		(walker{found}).query(n)
		if len(found.Findings) != 1 || found.Findings[0].Kind != facts.Unsupported {
			t.Errorf("%s: %+v", tree, found.Findings)
		}
	}
}
