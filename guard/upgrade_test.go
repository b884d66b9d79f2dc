package guard_test

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/testenv"
)

func TestEveryFunctionOfEachEngineHasADecision(t *testing.T) {
	for _, c := range []struct{ server, dialect, catalog string }{
		{"postgres", "postgres", `SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace
			AND NOT proargtypes::oid[] && ARRAY['internal', 'cstring']::regtype[]::oid[] AND prorettype::regtype::text NOT IN ('internal', 'cstring', 'trigger')
			AND coalesce(obj_description(oid, 'pg_proc'), '') !~ '^(implementation of|I/O|aggregate .*function|deprecated|less-equal|larger of two|smaller of two|window RANGE)'`},
		{"mysql", "mysql", `SELECT lower(replace(t.name, '()', '')) FROM mysql.help_topic t JOIN mysql.help_category c USING (help_category_id)
			WHERE (c.name LIKE '%function%' OR c.name IN ('XML', 'GTID', 'MBR', 'WKT', 'WKB')) AND t.name REGEXP '^[a-z][^ ]*$'`},
		{"mariadb", "mysql", "SELECT lower(`function`) FROM information_schema.sql_functions"},
		{"sqlite", "sqlite", "SELECT name FROM pragma_function_list"},
	} {
		t.Run(c.server, func(t *testing.T) {
			db, _ := sql.Open("sqlite3", ":memory:")
			if c.server != "sqlite" {
				_, db = testenv.Database(t, c.server, "SELECT 1")
			}
			rows, err := db.Query(c.catalog)
			if err != nil {
				t.Fatal(err)
			}
			defer rows.Close()
			count, name := 0, ""
			for ; rows.Next() && rows.Scan(&name) == nil; count++ {
				if dialects[c.dialect].Grammar().Functions.Decide(name, false).Class == facts.Undecided {
					t.Errorf("%s/functions.txt has no decision on %s", c.dialect, name)
				}
			}
			if count < 100 || rows.Err() != nil {
				t.Errorf("found only %d functions: %v", count, rows.Err())
			}
		})
	}
}

// A node type is decided if the dialect's source names it, or if testdata/DIALECT.nodes does.
// One whose name ends in Stmt needs no entry: it is refused as a statement that is not a query.
func TestEveryNodeTypeOfEachParserHasADecision(t *testing.T) {
	read := func(pattern string) (text string) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if data, err := os.ReadFile(path); err == nil && !strings.HasSuffix(path, "_test.go") {
				text += string(data)
			}
		}
		return text
	}
	for dialect, parser := range map[string]string{"postgres": "oliphant", "mysql": "marino", "sqlite": "meyer"} {
		folder, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/sqlc-dev/"+parser+"/ast").Output()
		if err != nil {
			t.Fatal(err)
		}
		decided := regexp.MustCompile(`\w+`).FindAllString(read("testdata/"+dialect+".nodes"), -1)
		for _, use := range regexp.MustCompile("ast\\.(?:Node_)?(\\w+)|NewTree\\(`([^`]*)`").FindAllStringSubmatch(read(dialect+"/*.go"), -1) {
			decided = append(decided, strings.Fields(use[1]+use[2])...)
		}
		var undecided []string
		types := regexp.MustCompile(`(?m)^type ([A-Z]\w*) struct`).FindAllStringSubmatch(read(strings.TrimSpace(string(folder))+"/*.go"), -1)
		for _, found := range types {
			if name := found[1]; !strings.HasSuffix(name, "Stmt") && !strings.HasPrefix(name, "Node_") && !slices.Contains(decided, name) {
				undecided = append(undecided, name)
			}
		}
		if len(types) < 50 || len(undecided) > 0 {
			t.Errorf("%s: of %d node types, no decision on: %s", dialect, len(types), strings.Join(undecided, " "))
		}
	}
}
