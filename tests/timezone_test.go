package tests

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

// instants lie around the starts of months, on both sides of the changes of the clocks. Each is worth its own power of ten.
var instants = []string{"2024-12-31 23:30:00", "2025-02-01 03:00:00", "2025-03-31 22:30:00", "2025-04-01 06:30:00", "2025-04-01 07:30:00"}

var zonesLoaded sync.Map

// loadZone puts a zone's years since 2020 into a MySQL server's tables, as mysql_tzinfo_to_sql would.
func loadZone(t *testing.T, engine, zone string, id int) {
	once, _ := zonesLoaded.LoadOrStore(engine+zone, &sync.Once{})
	once.(*sync.Once).Do(func() {
		db := must(devdb.Connect(must(url.Parse(testenv.Server(t, engine)))(t)))(t)
		defer db.Close()
		insert := func(table, values string, args ...any) {
			must(db.Exec("INSERT IGNORE INTO mysql." + table + " VALUES (" + fmt.Sprintf(values, args...) + ")"))(t)
		}
		at := time.Date(2020, 1, 1, 0, 0, 0, 0, must(time.LoadLocation(zone))(t))
		for n := 0; n < 16; n++ {
			_, east := at.Zone()
			insert("time_zone_transition_type", "%d, %d, %d, %[2]d, 'Z'", id, n%2, east)
			insert("time_zone_transition", "%d, %d, %d", id, at.Unix(), n%2)
			_, at = at.ZoneBounds()
		}
		insert("time_zone", "%d, 'N'", id)
		insert("time_zone_name", "'%s', %d", zone, id)
	})
}

// timed makes the table sales, and returns the SQL of a sale's month.
func timed(t *testing.T, engine string) (_ rowseal.Source, month string) {
	kind, row, month := "TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ '%s+00'", "date_trunc('month', happened)"
	switch engine {
	case "mysql", "mariadb":
		kind, row, month = "TIMESTAMP NULL", "CONVERT_TZ('%s', '+00:00', @@time_zone)", "date_format(happened, '%Y-%m')"
		loadZone(t, engine, "Europe/Berlin", 9001)
		loadZone(t, engine, "America/Los_Angeles", 9002)
	case "trino":
		row, month = "TIMESTAMP '%s UTC'", "date_trunc('month', happened AT TIME ZONE 'HERE')"
	case "sqlite":
		kind, row, month = "TEXT", "'%s'", "strftime('%Y-%m', happened, 'localtime')"
	}
	var rows, lines []string
	for i, at := range instants {
		amount := "1" + strings.Repeat("0", i)
		rows, lines = append(rows, "("+fmt.Sprintf(row, at)+", "+amount+")"), append(lines, at+"Z,"+amount)
	}
	if engine == "files" {
		return rowseal.Source{Path: write(t, t.TempDir()+"/sales.csv", "happened,amount\n"+strings.Join(lines, "\n"))}, month
	}
	source, _ := database(t, engine, "CREATE TABLE sales (happened "+kind+", amount INTEGER); INSERT INTO sales VALUES "+strings.Join(rows, ", "))
	return source, month
}

func inZone(t *testing.T, source rowseal.Source, zone string) *rowseal.Run {
	return as(open(t, rowseal.Config{Timezone: zone, Sources: map[string]rowseal.Source{"db": source}}), "")
}

func TestAnInstantIsShownInTheZoneOfItsQuery(t *testing.T) {
	t.Parallel()
	for _, engine := range append(engines, "files", "trino") {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, month := timed(t, engine)
			for _, c := range [][3]string{
				{"Europe/Berlin", `2025-01[^]]*,"?1"?\],\["2025-02[^]]*,"?10"?\],\["2025-04[^]]*,"?11100"?\]\]`, `"2025-01-01T00:30:00\+01:00".*"2025-04-01T00:30:00\+02:00"`},
				{"America/Los_Angeles", `2024-12[^]]*,"?1"?\],\["2025-01[^]]*,"?10"?\],\["2025-03[^]]*,"?1100"?\],\["2025-04`, `"2024-12-31T15:30:00-08:00".*"2025-03-31T23:30:00-07:00"`},
				{"+05:30", `2025-01[^]]*,"?1"?\],\["2025-02[^]]*,"?10"?\],\["2025-04[^]]*,"?11100"?\]\]`, `"2025-01-01T05:00:00\+05:30"`},
			} {
				zone, months, cells := c[0], c[1], c[2]
				run := inZone(t, source, zone)
				expect(t, read(t, run, "SELECT "+strings.Replace(month, "HERE", zone, 1)+", sum(amount) FROM sales GROUP BY 1 ORDER BY 1"), months)
				if engine == "sqlite" { // which has no instants
					continue
				}
				all := must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT * FROM sales ORDER BY amount"}))(t)
				expect(t, asJSON(all), cells+`.*"timezone":"`+strings.Replace(zone, "+", `\+`, 1))
				expect(t, asJSON(must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: all.Ref}))(t)), `"timezone".*`+cells)
				expect(t, asJSON(must(over(t, run, "SELECT date_trunc('month', happened), sum(amount) FROM s GROUP BY 1 ORDER BY 1", "s", all.Ref))(t).Rows), months)
				expect(t, asJSON(must(run.Replay(t.Context(), all.Ref))(t)), `"same":true`)
			}
		})
	}
}

func TestSQLiteIsHeldToTheZone(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", `CREATE TABLE sales (zoned TEXT, naive TEXT, seconds INTEGER);
		INSERT INTO sales VALUES ('2025-01-31T23:30:00Z', '2025-01-31 23:30:00', 1738366200), ('2025-02-10T12:00:00Z', '2025-02-10 12:00:00', 1739188800)`)
	berlin, utc := inZone(t, source, "Europe/Berlin"), inZone(t, source, "UTC")
	for condition, isDoubted := range map[string]bool{
		"date(zoned) >= '2025-02-01'":                               true,
		"zoned >= '2025-02-01'":                                     true,
		"substr(zoned, 1, 7) = '2025-02'":                           true,
		"strftime('%Y-%m', seconds, 'unixepoch') = '2025-02'":       true,
		"date(seconds, 'unixepoch', 'localtime') >= '2025-02-01'":   false,
		"datetime(zoned, 'localtime') >= '2025-02-01'":              false,
		"seconds >= unixepoch('2025-02-01')":                        true,
		"seconds >= strftime('%s', '2025-02-01')":                   true,
		"zoned LIKE '2025-02%'":                                     true,
		"zoned >= '2025-02-01 00:00:00'":                            true,
		"datetime(seconds, 'unixepoch') >= '2025-02-01'":            true,
		"datetime(zoned, 'start of month') = '2025-02-01 00:00:00'": true,
		"date(seconds * 1000 / 1000, 'auto') >= '2025-02-01'":       true,
		"seconds >= unixepoch('2025-02-01', 'utc')":                 false,
		"zoned >= '2025-01-31T23:00:00Z'":                           false,
		"length(strftime('%Y-%m-%dT%H:%M:%SZ', zoned)) > 0":         false,
		"date(zoned) >= '2025-02-05'":                               false,
		"date(zoned, '+01:00') >= '2025-02-01'":                     false,
		"date(zoned, '+60 minutes') >= '2025-02-01'":                false,
		"date(seconds + 3600, 'unixepoch') >= '2025-02-01'":         false,
		"date(naive) >= '2025-02-01'":                               false,
	} {
		for run, want := range map[*rowseal.Run]bool{berlin: isDoubted, utc: false} {
			result := must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT count(*) FROM sales WHERE " + condition}))(t)
			if strings.Contains(asJSON(result.Warnings), "doubtful_zone") != want {
				t.Error(condition, want, result.Warnings)
			}
			if run == berlin && strings.Contains(condition, "localtime") {
				expect(t, publish(t, run, "It is {{"+result.Ref+"#value}}.").Text, `from 2025-02-01 on \(Europe/Berlin time\)`)
			}
		}
	}
	expect(t, read(t, berlin, "SELECT date(min(zoned)) FROM sales"), "doubtful_zone.*would have 1 row")
	if got := read(t, berlin, "SELECT date(max(zoned)) FROM sales"); !strings.HasSuffix(got, " []") {
		t.Error(got)
	}
	const day = "SELECT min(zoned) FROM sales WHERE %[1]s >= '2025-02-01T00:00:00' AND %[1]s < '2025-02-02T00:00:00'"
	const hinted = "strftime('%Y-%m-%dT%H:%M:%S', zoned, 'localtime')"
	expect(t, read(t, berlin, fmt.Sprintf(day, "zoned")), "would have 1 row.*Write "+regexp.QuoteMeta(hinted))
	expect(t, read(t, berlin, fmt.Sprintf(day, hinted)), "2025-01-31T23:30:00Z")
}

func TestWithoutASettingTheZoneIsTheServersOwn(t *testing.T) {
	t.Parallel()
	source, _ := timed(t, "mysql")
	expect(t, read(t, onFiles(t, source), "SELECT min(happened) FROM sales"), `"2025-01-01T07:30:00\+08:00"`)
	expect(t, read(t, inZone(t, source, "Australia/Sydney"), "SELECT 1"), `^invalid_config.*Australia/Sydney.*mysql_tzinfo_to_sql`)
	execute(t, "mysql", source, "INSERT INTO sales VALUES ('2025-10-26 08:30:00', 0)")
	expect(t, read(t, inZone(t, source, "Europe/Berlin"), "SELECT max(happened) FROM sales"), `"2025-10-26T02:30:00"`) // which Berlin has twice

	source, _ = timed(t, "postgres")
	for setting, want := range map[string]string{"Asia/Bangkok": `06:30:00\+07:00`, "UTC3": `20:30:00-03:00`} {
		own := rowseal.Source{URL: source.URL + "?timezone=" + setting}
		expect(t, read(t, onFiles(t, own), "SELECT min(happened), array_agg(happened) FROM sales"), want+`",\["[^"]*`+want)
	}
	_, err := rowseal.Open(rowseal.Config{Timezone: "Local"})
	expect(t, fmt.Sprint(err), `^invalid_config: timezone cannot be "Local"`)
}

func TestTheZoneGoesWhereverAResultDoes(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	source, month := timed(t, "duckdb")
	source.Timezone = "Europe/Berlin"
	run, ctx := inZone(t, source, "Asia/Tokyo"), t.Context()
	monthly := stored(t, run, "SELECT "+month+" AS m, sum(amount) AS n FROM sales GROUP BY 1 ORDER BY 1")
	expect(t, must(run.PublishReport(ctx, rowseal.ReportRequest{Markdown: "{{" + monthly + "#0.m|%B %Y}}"}))(t).Text, "^January 2025")
	chart := must(run.MakeChart(ctx, rowseal.ChartRequest{Ref: monthly, Mark: "line", X: "m", Y: "n"}))(t)
	expect(t, string(chart.Spec), `"2025-01-01T00:00:00Z".*"2025-04-01T00:00:00Z"`)
	for _, format := range []string{"csv", "json"} {
		var out bytes.Buffer
		must(run.ExportArtifact(ctx, monthly, format, &out))(t)
		expect(t, out.String(), `2025-04-01T00:00:00\+02:00`)
	}
	const resampled = `.set_index("happened").amount.resample("MS").sum().reset_index()`
	all := []rowseal.NamedRef{{Name: "data", Ref: stored(t, run, "SELECT *, happened AS date, amount AS customer FROM sales")}}
	for _, request := range []rowseal.PythonRequest{{Code: "result = execute_sql_query('FROM sales')" + resampled}, {Code: "result = load('data')" + resampled, Inputs: all}} {
		step := must(run.RunPython(ctx, request))(t)
		expect(t, asJSON(step.Result), `\["2025-01-01T00:00:00\+01:00",1\].*\["2025-04-01T00:00:00\+02:00",11100\].*"timezone":"Europe/Berlin"`)
		expect(t, asJSON(must(run.Replay(ctx, step.Ref))(t)), `"same":true`)
	}
	expect(t, asJSON(must(run.RunPlaybook(ctx, rowseal.PlaybookRequest{Name: "cohort_retention", Inputs: all}))(t).Result), `"rows":\[\["2025-01-01",0,1,.*\["2025-04-01",0,3,`)
}

func TestFilesAreInTheZoneThatTheyAllName(t *testing.T) {
	t.Setenv("TZ", "Asia/Tokyo")
	folder := inPython(t, `pd.DataFrame({"at": pd.to_datetime(["2025-02-28 21:00"]).tz_localize("America/Chicago"), "n": [1]}).to_parquet("named.parquet")`)
	write(t, folder+"/one.csv", "at,n\n2025-02-28 21:00:00 -0600,1\n")
	write(t, folder+"/same.jsonl", `{"at": "2025-02-28T21:00-06:00", "n": 1}`)
	write(t, folder+"/two.csv", "at,n\n2025-02-28 21:00:00 -0600,1\n2025-06-15 12:00:00 -0500,10\n")
	run := onFiles(t, rowseal.Source{Path: folder})
	const byMonth = `SELECT month("at"), sum(n) FROM %s GROUP BY 1 ORDER BY 1`
	for _, table := range []string{"named", "one", "same"} {
		expect(t, read(t, run, fmt.Sprintf(byMonth, table)), `\[\[2,1\]\] \[\]$`)
	}
	expect(t, read(t, run, fmt.Sprintf(byMonth, "two")), `\[\[3,1\],\[6,10\]\] \[\{doubtful_zone .*1 row`)
	expect(t, read(t, run, `SELECT sum(n) FROM two WHERE "at" >= '2025-03-01'`), fault.DoubtfulZone)
	expect(t, read(t, run, `SELECT year("at"), count(*) > 0 FROM two GROUP BY 1`), `\] \[\]$`)
	expect(t, read(t, run, `SELECT month("at" AT TIME ZONE 'America/Chicago') FROM two`), `\[\[2\],\[6\]\] \[\]$`)
	set := inZone(t, rowseal.Source{Path: folder}, "America/Chicago")
	if got := read(t, set, fmt.Sprintf(byMonth, "two")); !strings.Contains(got, "[[2,1],[6,10]]") || strings.Contains(got, fault.DoubtfulZone) {
		t.Error(got)
	}
	both := must(over(t, run, `SELECT month(a."at") FROM a JOIN b USING (n)`, "a", stored(t, run, "FROM named"), "b", stored(t, run, "FROM two")))(t)
	expect(t, asJSON(both), fault.DoubtfulZone)
}

func TestTrinoCutsAnInstantInItsOwnZone(t *testing.T) {
	t.Parallel()
	source, _ := timed(t, "trino")
	run := inZone(t, source, "Europe/Berlin")
	expect(t, read(t, run, "SELECT month(happened) FROM sales"), `doubtful_zone.*AT TIME ZONE 'Europe/Berlin'`)
	expect(t, read(t, run, "SELECT current_timezone(), TIMESTAMP '2025-03-30 02:30:00'"), `"Europe/Berlin","2025-03-30T02:30:00"`)
	expect(t, read(t, onFiles(t, source), "SELECT date_trunc('month', TIMESTAMP '2025-01-09 01:00:00 Asia/Bangkok')"), `"2025-01-01T00:00:00\+07:00"`)
}

func TestAReplayNamesTheZoneOrTheViewAndShowsValues(t *testing.T) {
	t.Parallel()
	source, _ := timed(t, "postgres")
	execute(t, "postgres", source, "CREATE VIEW net AS SELECT sum(amount) AS n FROM sales")
	config := rowseal.Config{Timezone: "UTC", Store: t.TempDir(), Sources: map[string]rowseal.Source{"db": source}}
	before := as(open(t, config), "")
	days, same, viewed := stored(t, before, "SELECT min(happened)::date FROM sales"), stored(t, before, "SELECT * FROM sales"), stored(t, before, "SELECT n FROM net")
	execute(t, "postgres", source, "CREATE OR REPLACE VIEW net AS SELECT sum(-amount) AS n FROM sales")
	config.Timezone = "Europe/Berlin"
	after := as(open(t, config), "")
	for ref, want := range map[string]string{
		days: `the result has changed.*stored: \[..2024-12-31.*today: \[..2025-01-01.*time zone was UTC, and is now Europe/Berlin`,
		same: `"same":true`, viewed: `the result has changed.*stored: \[11111\].*today: \[-11111\].*the view net`,
	} {
		expect(t, asJSON(must(after.Replay(t.Context(), ref))(t)), want)
	}
}
