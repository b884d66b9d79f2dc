package guard_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowseal/rowseal/guard"
)

// The properties run from a fixed seed. -rapid.seed tries another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20261225")
	_ = flag.Set("rapid.checks", "500")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// The grammar of valid queries. Q is a query, E an expression and T a table; the first form of each ends it.
var forms = map[rune][]string{
	'Q': {
		"select E as id from T x", "select distinct E as id from T x where E > 0 and not (E = 1 or E = 2)",
		"select E as id from T x join T y on x.id = y.id + E", "select x.id from T x left join T y using (id) order by E + x.id",
		"select max(E) as id from T x group by x.id + E having min(E) > 0", "select * from (Q) a union all select * from (Q) b",
		"select E as id intersect select E", "with c as (Q) select E as id from c x", "with c as (Q), d as (Q) select id from d",
		"with recursive r(id) as (select E union all select E from r) select id from r",
		"select sum(E) over (partition by L order by L + 0) as id from T x order by 1 limit 500 offset 1",
	},
	'E': {
		"1", "(E + E)", "abs(E)", "coalesce(E, E)", "case when E > 0 then E else E end", "cast(E as decimal(9, 2))", "(Q)",
		"case when E in (Q) or exists (Q) then 1 end", "case when E between E and E or E in (E, E) or E is null then 1 end", "- E",
	},
	'T': {"regions", "(Q)"},
	'L': {"1"}, // DuckDB allows no window function within a window's definition
}

// generate draws a valid query as pieces, with the kind of each piece that is a leaf.
func generate(t *rapid.T, symbol rune, depth int) (pieces []string, leaves []rune) {
	choices := forms[symbol]
	if depth == 0 {
		choices = choices[:1]
	}
	form := rapid.SampledFrom(choices).Draw(t, string(symbol))
	if symbol != 'Q' && form == choices[0] {
		return []string{form}, []rune{symbol}
	}
	for _, r := range form {
		more, kinds := []string{string(r)}, []rune{0}
		if forms[r] != nil {
			more, kinds = generate(t, r, max(depth-1, 0))
		} else if r == ' ' && rapid.IntRange(0, 30).Draw(t, "gap") == 30 {
			more[0] = rapid.SampledFrom([]string{"\n", " /* ; ' */ ", " -- ) limit 1\n", "\t"}).Draw(t, "space")
		}
		pieces, leaves = append(pieces, more...), append(leaves, kinds...)
	}
	return pieces, leaves
}

func TestWhatIsPlantedAnywhereIsRefused(t *testing.T) {
	dangerous := map[string]string{"duckdb": "current_setting('x')", "postgres": "pg_sleep(1)", "mysql": "sleep(1)", "sqlite": "load_extension('x')", "trino": "hive.system.query('x')"}
	eachDialect(t, func(t *testing.T, dialect string, g *guard.Guard) {
		plants := map[rune][]verdict{
			'T': {{"table_not_allowed", "secret"}, {"table_not_allowed", "other.regions"}},
			'E': {{"table_not_allowed", "(select 1 from secret)"}, {"function_not_allowed", "made_up(1)"}, {"dangerous_function", dangerous[dialect]}},
		}
		plants['L'] = plants['E']
		rapid.Check(t, func(t *rapid.T) {
			pieces, leaves := generate(t, 'Q', 3)
			query, err := g.Check(strings.Join(pieces, ""))
			if dialect == "trino" && codeOf(err) == "unsupported_syntax" && strings.Contains(err.Error(), "a name that two CTEs have") {
				t.Skip("docs/engines.md lists this refusal")
			} else if err != nil {
				t.Fatalf("%s: %v", strings.Join(pieces, ""), err)
			}
			if again, err := g.Check(query.SQL()); err != nil || again.SQL() != query.SQL() || again.Cost() != query.Cost() {
				t.Fatalf("checking %q again changed it: %v", query.SQL(), err)
			}
			var places []int
			for i, kind := range leaves {
				if kind != 0 {
					places = append(places, i)
				}
			}
			place := rapid.SampledFrom(places).Draw(t, "place")
			plant := rapid.SampledFrom(plants[leaves[place]]).Draw(t, "plant")
			sql := strings.Join(slices.Replace(pieces, place, place+1, plant.sql), "")
			if _, err := g.Check(sql); codeOf(err) != plant.want {
				t.Fatalf("%s: got %v, want %s", sql, err, plant.want)
			}
		})
	})
}

// Any text gets an approval that stands when it is checked again, or a refusal with a code of its own.
func FuzzCheck(f *testing.F) {
	names := []string{"duckdb", "postgres", "mysql", "sqlite", "trino"}
	var guards []*guard.Guard
	for i, dialect := range names {
		guards = append(guards, newGuard(f, dialect, shop(dialect)))
		for _, c := range cases(f, dialect) {
			f.Add(uint8(i), c.sql)
		}
	}
	f.Fuzz(func(t *testing.T, dialect uint8, sql string) {
		g := guards[int(dialect)%len(guards)]
		query, err := g.Check(sql)
		if codeOf(err) == "internal" {
			t.Fatal(err)
		}
		if err != nil {
			return
		}
		if again, err := g.Check(query.SQL()); err != nil || again.SQL() != query.SQL() {
			t.Fatalf("checking %q again changed it: %v", query.SQL(), err)
		}
	})
}
