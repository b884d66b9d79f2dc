package tests

import (
	"database/sql"
	"testing"

	"github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/testenv"
)

func TestEachWordThatAnEngineReservesIsQuoted(t *testing.T) {
	t.Parallel()
	for engine, keywords := range map[string]string{
		"duckdb":   "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')",
		"postgres": "SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T')",
		"mysql":    "SELECT lower(word) FROM information_schema.keywords WHERE reserved",
	} {
		t.Run(engine, func(t *testing.T) {
			var db *sql.DB
			if engine == "duckdb" {
				db = must(sql.Open(engine, ""))(t)
				defer db.Close()
			} else {
				_, db = testenv.Database(t, engine, "CREATE TABLE t (a int)")
			}
			rows, count := must(db.Query(keywords))(t), 0
			defer rows.Close()
			for ; rows.Next(); count++ {
				var word string
				must(0, rows.Scan(&word))(t)
				if postgres.Dialect().Grammar().Spell(word) == word {
					t.Error(word)
				}
			}
			if count < 50 || rows.Err() != nil {
				t.Error(count, rows.Err())
			}
		})
	}
}
