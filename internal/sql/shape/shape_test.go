package shape_test

import (
	"strings"
	"testing"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/guard/sqlite"
	"github.com/rowseal/rowseal/internal/knowledge/counted"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

var reader = shape.Reader{
	Grammar: sqlite.Dialect().Grammar(),
	Table: func(path []string) *shape.Table {
		name := path[len(path)-1]
		return &shape.Table{Name: name, Columns: []table.Column{{Name: "id"}, {Name: name + "_x"}}}
	},
	Metric: func(string) (string, string) { return "a", "sum(a.a_x)" },
}

func TestEachColumnIsFollowedToItsHome(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT * FROM a JOIN b USING (id)":                                             "a.id a.a_x b.b_x",
		"WITH c (n, m) AS (SELECT b_x, id + 1 FROM b) SELECT m, t.n FROM a, c AS t":     "t.m b.b_x",
		"WITH a AS (SELECT a_x AS id FROM a) SELECT id FROM a":                          "a.a_x",
		"SELECT q.* FROM (SELECT y.id k FROM (a x LEFT JOIN b y ON x.id = y.id)) q":     "y.id",
		`SELECT metric('m'), "nope", CASE b_x WHEN 1.5e-3 THEN [id] END FROM a, main.b`: "a.a_x b.b_x a.id",
	} {
		var homes []string
		for _, output := range reader.Read(sql).Query.Blocks[0].Outputs {
			for _, column := range output.Expr.Columns() {
				homes = append(homes, column.Home().Source.Name+"."+column.Home().Name)
			}
		}
		if got := strings.Join(homes, " "); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}

func TestAnExpressionIsWrittenToHoldInAnyClause(t *testing.T) {
	b := reader.Read("SELECT sum(a_x) AS s FROM a t HAVING s * 2 > CASE id WHEN 1 THEN 2 END AND s IN (SELECT id FROM b)").Query.Blocks[0]
	if got := b.Having.SQL(); got != "(sum(t.`a_x`)) * 2 > CASE t.`id` WHEN 1 THEN 2 END AND (sum(t.`a_x`)) IN (SELECT id FROM b)" {
		t.Error(got)
	}
}

func TestWhatIsNotReadIsNamed(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT sum(a_x) FILTER (WHERE id > 1) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) FROM a -- so": "",
		"SELECT id, sum(a_x) FROM a GROUP BY ROLLUP (id)":                                                                "ROLLUP",
		"SELECT sum(nope) OVER w FROM a WINDOW w AS ()":                                                                  "a named window; nope",
		"EXPLAIN SELECT 1": "the statement",
	} {
		if got := strings.Join(reader.Read(sql).Unread(), "; "); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestAnOutlineHasWhatOthersNeed(t *testing.T) {
	const sql = `WITH t AS (SELECT id, 100 * a_x /* 77 */ AS pct FROM a WHERE a_x >= '2025-01-01' AND id > 1.5e3)
		SELECT id, pct / 2 AS half, metric('m') AS m FROM t, a ORDER BY random() LIMIT 7`
	const want = `{"columns":[{"name":"id","from":[["a","id"]]},{"name":"half","expressions":["pct / 2","100 * a_x"],"from":[["a","a_x"]]},` +
		`{"name":"m","expressions":["metric('m')"],"from":[["a","a_x"]],"metric":"m"}],"filters":["a_x >= '2025-01-01'","id > 1.5e3"],"limited":true,` +
		`"literals":["1.5e3","100","2","2025-01-01","7","m"],"bounds":["1.5e3"],` +
		`"period":[{"subject":"a_x","operator":">=","date":"2025-01-01"}],"drawn":true}`
	if got := string(jsontext.Of(reader.Read(sql).Outline(nil))); got != want {
		t.Error(got)
	}
}

// The reader sees only what the guard has approved.
func FuzzReadingEnds(f *testing.F) {
	f.Add("WITH c (n) AS (SELECT id FROM b UNION VALUES (1)) SELECT DISTINCT -n, count(*) FILTER (WHERE n NOT IN (1, 2)) OVER (ORDER BY n) k FROM c NATURAL JOIN (a, b x)")
	f.Add("SELECT CAST(a_x AS TEXT) LIKE 'a' ESCAPE 'b', CASE WHEN EXISTS (SELECT 1) THEN .5 END FROM a WHERE id BETWEEN 1 AND 2 GROUP BY 1 ORDER BY 2 DESC LIMIT 1")
	f.Add("SELECT CAST(a_x AS)")
	f.Add("SELECT sum(CASE WHEN a_x LIKE '2025-01%' THEN id END) FROM a WHERE date(a_x, 'localtime') >= '2025-01-01' AND strftime('%Y', id) = '2025'")
	g, err := guard.New(sqlite.Dialect(), guard.Policy{Tables: []guard.Table{{Name: "a"}, {Name: "b"}}})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if _, err := g.Check(sql); err != nil {
			return
		}
		statement := reader.Read(sql)
		statement.Outline(nil)
		counted.Of(counted.Query{Statement: statement, IsInstant: func(string) bool { return false }})
		for i := range statement.Blocks {
			for _, e := range statement.Blocks[i].Find(func(*shape.Expr) bool { return true }) {
				if e.End > len(sql) && len(statement.Blocks[i].Metrics) == 0 || e.Start > e.End || len(e.SQL()+e.String()) > 1<<21 {
					t.Errorf("%q: %+v", sql, e)
				}
			}
		}
	})
}
