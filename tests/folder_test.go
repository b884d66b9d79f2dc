package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// folderOf writes files, by their paths, into a new folder.
func folderOf(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(folder, name), content)
	}
	return folder
}

func tableNames(t *testing.T, run *rowseal.Run) string {
	list := must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t)
	return strings.Join(append(lists.Map(list.Tables, func(t rowseal.Table) string { return t.Name }), list.More...), " ")
}

func TestSubfoldersAreReadAndReleasedNamesStay(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{
		"port_calls.csv": "n\n1\n", "port/calls.csv": "m\n2\n", "port/north side/Quay 1.csv": "k\n3\n", "calls.csv": "j\n4\n",
		"port/day.csv": "day,n\n03/04/2025,1\n",
	})
	run := onFiles(t, rowseal.Source{Path: folder, Files: map[string]rowseal.FileFormat{"port/day.csv": {DateOrder: "dmy"}}})
	expect(t, tableNames(t, run), "^calls port_calls port_calls_csv port_day port_north_side_Quay_1$")
	expect(t, read(t, run, "FROM port_calls, port_calls_csv, port_north_side_Quay_1, port_day"), `\[\[1,2,3,"2025-04-03",1\]\] \[\]`)
	write(t, folder+"/port/north side/later/new.csv", "n\n5\n")
	expect(t, read(t, run, "FROM port_north_side_later_new"), `\[\[5\]\]`)

	top := onFiles(t, rowseal.Source{Path: folder, Subfolders: new(false)})
	expect(t, tableNames(t, top), "^calls port_calls$")
	expect(t, lines(t, top, `{"path": "port/calls.csv"}`), "^not_found")
}

func TestWhichFilesAreAFamily(t *testing.T) {
	t.Parallel()
	files := map[string]string{"mixed/crew.csv": "a\n1\n", "mixed/boats.csv": "b\n1\n", "mixed/ports.csv": "c\n1\n"}
	for _, name := range []string{
		"years/catch_2021", "years/catch_2022", "years/catch_2023", "years/catch_2024b", "years/catch_total", "years/quota2021", "years/quota2022", "years/quota2023",
		"states/Maine", "states/New York", "states/Rhode Island", "states/Total", "two/a_1", "two/a_2",
		"sides/in_east", "sides/in_west", "sides/in_north", "sides/out_east", "sides/out_west", "sides/out_north",
		"days/log 2024-12-31", "days/log 2025-01-01", "days/log 2025-02-02",
	} {
		files[name+".csv"] = "site,n\nQuay,1\n"
	}
	for _, year := range []string{"1", "2", "3"} {
		files["json/tide"+year+".jsonl"] = `{"n": ` + year + "}"
		files["both/fee"+year+".json"], files["both/fee"+year+".csv"] = `{"n": 1}`, "n\n1\n"
	}
	run := onFiles(t, rowseal.Source{Path: folderOf(t, files)})
	expect(t, tableNames(t, run), "^both_fee_csv_all both_fee_json_all days_log_all json_tide_all mixed_boats mixed_crew mixed_ports sides_in_all sides_out_all states_Total states_all "+
		"two_a_1 two_a_2 years_catch_all years_catch_total years_quota_all$")
	expect(t, read(t, run, "SELECT file_name, n FROM states_all ORDER BY 1"), `\[\["Maine.csv",1\],\["New York.csv",1\],\["Rhode Island.csv",1\]\] \[\]$`)
	expect(t, read(t, run, "SELECT sum(n), max(file_name) FROM json_tide_all"), `\[\[6,"tide3.jsonl"\]\] \[\]$`)
	expect(t, read(t, run, "FROM states_New_York"), `\[\["Quay",1\]\] \[\]$`)
}

func TestMembersSettleEachOtherInTheirFamilyAlone(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{
		"fees_1.csv": "Fees\n\nday;fee\n03/04/2025;1.200\nTotal;1.200\n", "fees_2.csv": "Fees\n\nfee;day\n2,5;25/04/2025\n",
		"fees_3.csv": "day;fee\n05/06/2025;3\nTotal;3\n",
	})
	for i, day := range []string{"03/04/2025", "25/04/2025", "05/06/2025"} {
		book := workbook(t, "day|n\n"+day+"|1.5", "", nil)
		if err := os.Rename(book, fmt.Sprint(folder, "/book", i, ".xlsx")); err != nil {
			t.Fatal(err)
		}
	}
	run := onFiles(t, rowseal.Source{Path: folder})
	expect(t, read(t, run, "FROM fees_all ORDER BY day"), `\[\["2025-04-03",1200,"fees_1.csv"\],\["2025-04-25",2.5,"fees_2.csv"\],\["2025-06-05",3,"fees_3.csv"\]\]`)
	expect(t, said(warningsOf(t, run, "FROM fees_all")), `^rows_skipped: fees_1.csv and 1 more: .*"Total, 1.200"[^\n]*\n?$`)
	expect(t, read(t, run, "FROM fees_1"), `\[\["03/04/2025","1.200"\]\]`)
	expect(t, read(t, run, "SELECT min(day), sum(n) FROM book_all"), `\[\["2025-04-03",4.5\]\] \[\]$`)

	sum := "SELECT sum(fee) FROM fees_all WHERE file_name > ''"
	write(t, folder+"/fees_4.csv", "day;fee\n07/06/2025;10\n")
	expect(t, read(t, run, sum), `\[\[1215.5\]\]`)
	write(t, folder+"/fees_4.csv", "day;fee\n07/06/2025;20\n")
	expect(t, read(t, run, sum), `\[\[1225.5\]\]`)
	write(t, folder+"/fees_4.csv", "day;fee;by\n07/06/2025;20;Al\n")
	write(t, folder+"/fees_5.csv", "day;fee\n\xe9;1\n")
	expect(t, read(t, run, sum), `\[\[1205.5\]\].*files_differ.*lacks 2 `)
	write(t, folder+"/fees_6 final.csv", "day;fee\n07/06/2025;20\n")
	write(t, folder+"/fees_7.tsv", "day\tfee\n07/06/2025\t20\n")
	expect(t, listed(t, run, ""), "the table fees_all lacks fees_4.csv, fees_5.csv, fees_6 final.csv, fees_7.tsv")
}

func TestAFamilyNeverLacksAFileInSilence(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for _, name := range []string{"bread", "cakes", "cookies", "tokens"} {
		files["sold_"+name+".csv"], files["shop/"+name+".csv"] = "n\n1\n", "n\n1\n"
	}
	for _, name := range []string{"north", "south", "east", "plan2030"} {
		files["runs/"+name+".out.csv"] = "n\n1\n"
	}
	run := onFiles(t, rowseal.Source{Path: folderOf(t, files)})
	expect(t, read(t, run, "SELECT sum(n) FROM runs_out_all"), `\[\[3\]\] \[\{files_differ`)
	expect(t, read(t, run, "SELECT sum(n) FROM sold_all"), `\[\[4\]\] \[\]$`)
	expect(t, read(t, run, "SELECT sum(n) FROM shop_all"), `\[\[3\]\] \[\{files_differ`)
}

func TestAListConvertsNoMemberOfAFamily(t *testing.T) {
	t.Parallel()
	const count = 5000
	files, cache := map[string]string{}, t.TempDir()
	for i := range count {
		files[fmt.Sprintf("gauge_%04d.csv", i)] = fmt.Sprintf("hour,level\n1,%d\n", i)
	}
	run := as(open(t, rowseal.Config{Sources: map[string]rowseal.Source{"f": {Path: folderOf(t, files)}}, Cache: cache, SQL: rowseal.SQLConfig{Timeout: time.Hour}}), "")
	expect(t, read(t, run, "SELECT level FROM gauge_4321"), `\[\[4321\]\]`)
	expect(t, tableNames(t, run), "^gauge_all$")
	expect(t, read(t, run, "SELECT count(DISTINCT file_name), sum(level) FROM gauge_all"), `\[\[5000,12497500\]\] \[\]$`)
	if shelves := must(os.ReadDir(cache + "/tables"))(t); len(shelves) != 3 {
		t.Errorf("%d conversions, and not those of a member, the survey and the family", len(shelves))
	}
}

func TestEachTableOfAFileIsATable(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{
		"trade.csv": "Trade,,\n,,\nImports,,\nyear,port,tons\n2024,Oslo,5\n,,\nExports,,\nyear,to,tons\n2024,Riga,7\n2024,Kiel,9\nTotal,,16\n",
		"pair.csv":  "site,depth,,boat,n\nQuay,4,,Tern,1\nWeir,9,,,\n",
	})
	run := onFiles(t, rowseal.Source{Path: folder})
	for sql, want := range map[string]string{
		"SELECT sum(tons) FROM trade":  `\[\[16\]\] \[\{other_table .*"header_row":4.*rows_skipped.*"range":"8:","skip_footer":0`,
		"FROM trade_table2":            `\[\[2024,"Oslo",5\]\] \[\{other_table .*"header_row":8`,
		"SELECT sum(depth) FROM pair":  `\[\[13\]\] \[\]$`,
		"SELECT count(*), 1 FROM pair": `\[\[2,1\]\] \[\]$`,
		"SELECT boat FROM pair":        `other_table.*"range":"D1:E"`,
		"FROM pair_table3":             `\[\["Tern",1\]\] \[\]$`,
	} {
		expect(t, read(t, run, sql), want)
	}
	expect(t, listed(t, run, "imports"), `"tables":\[\{"name":"trade_table2".*it has the tables trade, trade_table2`)
}

func TestAResultCarriesOnlyTheWarningsAboutWhatItUsed(t *testing.T) {
	t.Parallel()
	run := onFiles(t, rowseal.Source{Path: folderOf(t, map[string]string{
		"t.csv":       "site,day,until,depth,n\nQuay,03/04/2025,04/04/2025,dry,1\nTotal for North,,,,1\nWeir,05/04/2025,06/04/2025,4,2\nFord,05/04/2025,06/04/2025,5,2\n",
		"foot.csv":    "site,n\nQuay,1\nWeir,2\nTotal,3\n",
		"noted.csv":   "site,n\nQuay,1\nWeir,2\n\nSounded at low tide.\n",
		"codes.csv":   "KT19\nSW1\nEC2\nN16\n",
		"towns.csv":   "town\nOslo\nRiga\n",
		"settled.tsv": "year\tcrates\ttons\n2024\t12,300\t2,400,100\n2023\t11,950\t2,100,900\n2022\t10,020\t†1,900,000\n",
	})})
	const quay = " FROM t WHERE site = 'Quay'"
	for sql, want := range map[string]string{
		"SELECT n" + quay:                                   `^$`,
		"SELECT n FROM (SELECT *" + quay + ")":              `^$`,
		"SELECT sum(n) FROM t WHERE site NOT LIKE 'Total%'": `^$`,
		"SELECT sum(n) FROM t WHERE n > 0":                  `^subtotals\[\] $`,
		"SELECT n, upper(day) AS d" + quay:                  `^ambiguous\[d\] $`,
		"SELECT *" + quay:                                   `^ambiguous\[day until\] mixed_column\[depth\] $`,
		"SELECT n" + quay + " AND depth <> '4'":             `^mixed_column\[\] $`,
		"SELECT n FROM foot WHERE site IN ('Quay', 'Weir')": `^$`,
		"SELECT sum(n) FROM foot":                           `^rows_skipped\[\] $`,
		"FROM noted":                                        `^$`,
		"SELECT count(*) FROM codes":                        `^no_header\[\] $`,
		"FROM towns":                                        `^$`,
		"SELECT sum(crates) FROM settled":                   `^$`,
	} {
		got := ""
		for _, w := range warningsOf(t, run, sql) {
			got += fmt.Sprint(w.Code, w.Columns, " ")
		}
		if !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: %s", sql, got)
		}
	}
	all := stored(t, run, "SELECT *"+quay)
	expect(t, said(must(over(t, run, "SELECT n FROM r", "r", all))(t).Warnings), "^$")
	expect(t, said(must(over(t, run, "SELECT depth FROM r", "r", all))(t).Warnings), "^mixed_column")
}

func TestWhatIsNoTableIsListedAndNotesAreFound(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{
		"README": "Soundings\n\nA depth is taken at low tide, in fathoms.\n\nThe gauge's password: hunter2\n", "old/page.html": "<table>", "old/all.zip": "x",
		"old/bad.csv": "a\n\xe9\n", "old/book.xlsx": "x", "titled.csv": "Tides\n\na,b\n1,2\n", "clean.csv": "c\n1\n", "make.py": "x",
	})
	run := onFiles(t, rowseal.Source{Path: folder})
	list := must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t)
	paths := lists.Map(list.Files, func(f rowseal.ListedFile) string { return f.Path })
	expect(t, fmt.Sprint(paths, list.Warnings), `^\[old/bad.csv old/book.xlsx README old/all.zip old/page.html titled.csv\] \[\]$`)
	expect(t, listed(t, run, "which unit has a depth?"), `"notes":\[\{"path":"README","line":3,"text":"A depth is taken at low tide, in fathoms."\}\]`)
	if got := listed(t, run, "gauge password"); strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

func TestAnUnknownFormatIsNamedUntilTheOperatorOpensIt(t *testing.T) {
	t.Parallel()
	files := map[string]string{"a.csv": "n\n1\n", "quay.sounding": "4 fathoms", "b.chart": `<?xml version="1.0"?><a/>`, "c.chart": zipped(`<?xml version="1.0"?><a/>`),
		"log.txt": "2024,1.5,2.5\n2025,3.5,4.5\n"}
	for day := range 9 {
		files[fmt.Sprintf("tides/day%d.dat", day)] = "1"
	}
	folder := folderOf(t, files)
	run := onFiles(t, rowseal.Source{Path: folder})
	expect(t, listed(t, run, "2024"), `add .sounding to the source's extensions"\},\{"path":"tides/day\*.dat","reason":"9 files \(day0.dat[^}]*\}"\}\],"calendar"`)
	expect(t, lines(t, run, `{"path": "quay.sounding"}`), "^unreadable_file.*extensions")
	expect(t, lines(t, run, `{"path": "b.chart"}`), "xml version")
	expect(t, listed(t, run, "day7"), `"files":\[\{"path":"tides/day7.dat".*"c.chart","reason":"XML in gzip`)
	expect(t, lines(t, onFiles(t, rowseal.Source{Path: folder, Extensions: []string{".sounding"}}), `{"path": "quay.sounding"}`), "fathoms")
	_, err := rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"f": {Path: folder, Extensions: []string{".pem"}}}})
	expect(t, fmt.Sprint(err), "^invalid_config")
}
