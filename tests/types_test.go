package tests

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

const wide = "1234567890123456789012345678901234567890"

// everyType has, for each engine, a type and values whose texts are in another order, or equal, where the values are not.
// A type that ends in ! must be answered, and not refused.
var everyType = map[string][][2]string{
	"postgres": {
		{"smallint!", "9|10|-1"}, {"bigint!", "9007199254740993|9007199254740992|9"}, {"real!", "9.5|10.25|-1"}, {"float8!", "9.5|10.25|1e100"},
		{"numeric!", "0.1|0.2|12345678901234567.891"}, {"numeric(10,2)!", "9.5|10.25|-1"}, {"numeric", wide + "121|" + wide + "122|9"},
		{"numeric", "0.1234567890123456789012345|12345678901234567890.5|9"}, {"numeric", "NaN|10|9"}, {"money", "9|10|1000"}, {"boolean!", "t|f|t"},
		{"text!", "b|a|ab"}, {"char(4)!", "b|a|ab"}, {"citext", "B|a|b"}, {"bytea!", `\x10|\x09|\xff`}, {"date!", "2025-01-10|0999-01-09|infinity"}, {"date", "0044-03-15 BC|0001-01-01|0002-01-01 BC"},
		{"time!", "09:00|10:00|23:59:59.5"}, {"timetz", "09:00-05|10:00+05|11:00Z"}, {"timestamp!", "2025-01-10 09:00|2025-01-09|2025-01-10 10:00:00.000001"},
		{"timestamptz!", "2025-01-10 09:00-05|2025-01-10 10:00+05|1800-01-01Z"}, {"interval!", "9 hours|10 hours|1 mon -2 days -00:00:00.5"}, {"interval!", "24 hours|0|1 year 2 mons"},
		{"uuid!", "A0000000-0000-0000-0000-000000000000|90000000-0000-0000-0000-000000000000|10000000-0000-0000-0000-000000000000"},
		{"size", "small|large|medium"}, {"inet", "10.0.0.9|10.0.0.10|9.0.0.0"}, {"int4range", "[9,11)|[10,12)|empty"}, {"varbit", "10|1|011"},
		{"int[]!", "{9}|{10}|{9,1}"}, {"interval[]", `{"9 hours"}|{"10 hours"}|{}`}, {"numeric[]", "{" + wide + "121}|{" + wide + "122}|{9}"},
	},
	"duckdb": {
		{"UBIGINT!", "18446744073709551615|9|10"}, {"HUGEINT!", "17014118346046923173168730371588410572|17014118346046923173168730371588410571|9"},
		{"UHUGEINT!", "340282366920938463463374607431768211455|340282366920938463463374607431768211454|9"}, {"BIGNUM", wide + "121|" + wide + "122|9"},
		{"DECIMAL(38,20)!", "0.00000000000000000001|10|9"}, {"INTERVAL!", "9 hours|10 hours|-1 month"}, {"TIMETZ", "09:00:00-05|10:00:00+05|11:00:00+00"},
		{"TIMESTAMP_NS!", "2025-01-01 00:00:00.000000002|2025-01-01 00:00:00.000000001|2024-01-01"}, {"TIMESTAMP_S!", "2025-01-02|2025-01-01|2024-01-01"},
		{"size", "small|large|medium"}, {"BIT", "10|1|011"}, {"STRUCT(a INTEGER)!", "{a: 9}|{a: 10}|{a: 1}"}, {"STRUCT(a INTERVAL)", "{a: 9 hours}|{a: 10 hours}|{a: 1 day}"},
		{"HUGEINT[]", "[17014118346046923173168730371588410572]|[17014118346046923173168730371588410571]|[9]"},
	},
	"mysql": {
		{"BIGINT UNSIGNED!", "18446744073709551615|9|10"}, {"DECIMAL(65,0)", wide + "121|" + wide + "122|9"}, {"DECIMAL(20,4)!", "9.5|10.25|-1"},
		{"TIME", "100:00:00|99:00:00|-01:00:00"}, {"YEAR!", "2025|1999|2000"}, {"DATETIME(6)!", "2025-01-10 09:00|2025-01-09|2025-01-10 10:00:00.000001"},
		{"TIMESTAMP NULL!", "2025-01-10 09:00|2025-01-09|2025-01-10 10:00"}, {"ENUM('small', 'medium', 'large')", "small|large|medium"},
	},
	"sqlite": {{"INTEGER!", "9007199254740993|9007199254740992|9"}, {"REAL!", "9.5|10.25|-1"}, {"NUMERIC", "9|10|a"}, {"TEXT!", "9|10|a"}},
	"trino": {
		{"DECIMAL(38,2)!", "9.5|10.25|123456789012345678901234567890.01"}, {"UUID!", "a0000000-0000-0000-0000-000000000000|90000000-0000-0000-0000-000000000000|10000000-0000-0000-0000-000000000000"},
		{"TIME WITH TIME ZONE", "09:00:00-05:00|10:00:00+05:00|11:00:00+00:00"}, {"IPADDRESS", "10.0.0.9|10.0.0.10|9.0.0.0"},
	},
}

func TestAQueryOverAResultAnswersAsItsSourceOrRefuses(t *testing.T) {
	t.Parallel()
	queries := []string{
		"SELECT id FROM t ORDER BY %s, id", "SELECT id FROM (SELECT id, %s AS x FROM t UNION ALL SELECT id, %[1]s FROM t) u ORDER BY x, id", "SELECT count(DISTINCT %s) FROM t",
		"SELECT a.id, b.id FROM t a JOIN t b ON a.%s < b.%[1]s ORDER BY 1, 2", "SELECT count(*) FROM t a JOIN t b ON a.%s = b.%[1]s", "SELECT max(%s) FROM t", "SELECT sum(%s) FROM t",
		"SELECT id, rank() OVER (ORDER BY %s) FROM t ORDER BY id", "SELECT count(*) FROM t GROUP BY %s ORDER BY 1",
	}
	for engine, types := range everyType {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			columns, rows := "id INTEGER", []string{"(1", "(2", "(3"}
			for c, kind := range types {
				name := strings.TrimSuffix(kind[0], "!")
				columns += fmt.Sprintf(", c%d %s", c, name)
				for r, value := range strings.Split(kind[1], "|") {
					literal := "'" + value + "'"
					if engine == "trino" {
						literal = "CAST(" + literal + " AS " + name + ")"
					}
					rows[r] += ", " + literal
				}
			}
			const size = "CREATE TYPE size AS ENUM ('small', 'medium', 'large'); "
			setup := map[string]string{"postgres": "CREATE EXTENSION citext; " + size, "duckdb": size}[engine]
			source, _ := database(t, engine, setup+"CREATE TABLE t ("+columns+"); INSERT INTO t VALUES "+strings.Join(rows, "), ")+")")
			run := as(open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, SQL: rowseal.SQLConfig{Doubts: new(false)}}), "")
			whole := must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT * FROM t ORDER BY id"}))(t)
			passed := must(over(t, run, "SELECT * FROM (SELECT * FROM t) ORDER BY id", "t", whole.Ref))(t)
			if plain := strings.NewReplacer(" ", "", `\`, "", `"`, "").Replace; plain(asJSON(passed.Rows)) != plain(asJSON(whole.Rows)) {
				t.Errorf("passed on:\n%s\n%s", asJSON(passed.Rows), asJSON(whole.Rows))
			}
			for c, kind := range types {
				for _, query := range queries {
					sql, isSum := fmt.Sprintf(query, fmt.Sprint("c", c)), strings.Contains(query, "sum(")
					want, err := run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql})
					if err != nil || isSum && !addsUp(engine, kind[0]) {
						continue
					}
					got, err := over(t, run, sql, "t", []string{whole.Ref, passed.Ref}[2*c/len(types)])
					isRefused := err != nil && fault.From(err).Code == fault.QueryFailed && (!strings.HasSuffix(kind[0], "!") || isSum && isSpan.MatchString(kind[0]))
					if plain := strings.NewReplacer(`"`, "", " ", "").Replace; !isRefused && (err != nil || plain(asJSON(got.Rows)) != plain(asJSON(want.Rows))) {
						t.Errorf("%s: %s: got %s %v, want %s", kind[0], sql, asJSON(got), err, asJSON(want.Rows))
					}
				}
			}
		})
	}
}

// isSpan matches what PostgreSQL can sum, and DuckDB cannot.
var isSpan = regexp.MustCompile(`^(time|interval)`)

// addsUp is false where an engine sums what is no number, such as dates or texts, or is left to floats.
func addsUp(engine, typeName string) bool {
	return engine != "sqlite" && (engine != "mysql" || strings.HasPrefix(typeName, "DECIMAL")) && typeName != "UHUGEINT!"
}

func TestAStandInCanBeComparedCountedAndCast(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", "CREATE TABLE t AS SELECT CAST(x AS ENUM('small', 'large')) AS size FROM (VALUES ('small'), ('large')) v(x)")
	run := onFiles(t, source)
	ref := stored(t, run, "FROM t")
	for sql, want := range map[string]string{
		"SELECT size, count(*) FROM t WHERE size IN ('small') GROUP BY 1": `"small",1`, "SELECT min(size::VARCHAR) FROM t": `"large"`,
		"FROM t ORDER BY ALL": "size has the type ENUM", "FROM t ORDER BY 1": "size has the type ENUM", "SELECT max(COLUMNS(*)) FROM t": "size has the type ENUM",
	} {
		result, err := over(t, run, sql, "t", ref)
		expect(t, fmt.Sprint(asJSON(result), err), want)
	}
}

func TestAScriptsDurationsAreIntervals(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	run := onFiles(t, rowseal.Source{Path: write(t, t.TempDir()+"/t.csv", "h\n9\n10\n-1\n")})
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: "result = pd.DataFrame({'d': pd.to_timedelta(execute_sql_query('FROM t').h, unit='h')})"}))(t)
	expect(t, asJSON(must(over(t, run, "SELECT epoch(max(d)), epoch(min(d)) FROM s", "s", step.Ref))(t).Rows), `^\[\[36000,-3600\]\]`)
}

func TestJSONAndTextKeepTheirValues(t *testing.T) {
	t.Parallel()
	readEach(t, ".json", "FROM %s", []fileCase{
		{content: `[{"code": "21-02-03"}, {"code": "1-2-3"}]`, want: `code VARCHAR.*"21-02-03"`},
		{content: `[{"a": {"n": [1.5, 9007199254740993]}, "x": 0.12345678901234567890123}]`, want: `"9007199254740993.0".*"0.12345678901234567890123"`},
		{content: `[{"a": {"n": ` + wide + `}}, {"a": null}]`, want: `\{"n":"` + wide + `"\}`},
		{content: `[{"x": 0.30000000000000004, "y": 1.000000000000000056e-01}]`, want: `x DOUBLE.*y DOUBLE`},
		{content: `[{"x": NaN, "s": "NaN, -I",}, {"x": -Infinity}, {"x": -1e-3},]`, want: `x DOUBLE.*\["NaN","NaN, -I"\],\["-Infinity",null\],\[-0.001`},
		{content: `[{"at": "2025-03-01T00:30:00.5Z", "on": "2025-03-01", "local": "2025-03-01 10:00"}]`, want: `WITH TIME ZONE.*on DATE.*local TIMESTAMP.*00:30:00.5\+00:00`},
		{content: `[{"m": {"k": 1}, "M": 2}, {"m": {"K": 3}}]`, want: `\{"k":1,"K_1":null\},2.*ambiguous.*m and M`},
		{content: `{"fields": ["a", "b"], "data": [[1, "x"], [2, null], null]}`, want: `\{a BIGINT\} \{b VARCHAR\}\] \[\[1,"x"\],\[2,null\],\[null,null\]\]`},
		{content: `{"columns": [{"type": "int", "name": "n"}], "rows": [[1], [2]]}`, want: `\{n BIGINT\}\] \[\[1\],\[2\]\]`},
		{content: `{"errors": [{"why": "late"}], "page": {"items": [{"n": 1}, {"n": 2}]}}`, want: `\{errors .*\{page `},
		{content: `{"schema": {"fields": [{"name": "a", "type": "x"}, {"name": "b", "type": "x"}]}, "data": [{"a": 1, "b": 2}]}`, want: `\[\[1,2\]\] \[\]$`},
		{content: `{"data": [], "errors": [{"why": "late"}]}`, want: `other_table.*data is empty`},
		{content: `[1, 2]`, want: `\{json BIGINT\}\] \[\[1\],\[2\]\]`},
		{content: `[{"a": 1}, {"a": 2`, want: `^unreadable_file.*malformed`},
		{content: `[{"a": 1, "a": 2}]`, want: `^unreadable_file.*duplicate`},
		{content: `[{"a": ` + strings.Repeat("[", 5000) + strings.Repeat("]", 5000) + `}]`, want: `^\[\{a JSON\[\]`},
	})
	readEach(t, ".csv", "FROM %s", []fileCase{
		{content: "n\n1.000000000000000001\n2.5\n", want: `"1.000000000000000001"\],\["2.500000000000000000"\]\] \[\]`},
		{content: "n\n12345678901234567891\n2.5\n", want: `VARCHAR`},
		{content: "n\n9007199254740993\n2.5\n", want: `"9007199254740993.0"`},
		{content: "n\n0.30000000000000004\n1.000000000000000056e-01\n", want: `DOUBLE`},
		{content: "n\n1.234559999999999945e+23\n1.234559999999999945e-23\n", want: `DOUBLE`},
		{content: "n\n0." + wide + "1\n", want: `VARCHAR.*over 38 digits`},
	})
}
