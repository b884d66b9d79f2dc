package tests

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv"
)

func TestTheTableIsTheLargestBlock(t *testing.T) {
	t.Parallel()
	const table, clean = "site,depth\nQuay,4\nWeir,9\n", `^\[\{site VARCHAR\} \{depth BIGINT\}\] \[\["Quay",4\],\["Weir",9\]\] `
	const stacked = "North\n" + table + "South\nsite,depth\nFord,1\n"
	type format = rowseal.FileFormat
	readEach(t, ".csv", "FROM %s", []fileCase{
		{content: strings.Repeat("# measured weekly, by hand\n# see the notes\n", 40) + table, want: clean + `\[\]`},
		{content: strings.Repeat("A remark\n", 70) + table, want: clean + `\[\]`},
		{content: strings.Repeat("A remark\n", 70) + table, format: format{HeaderRow: new(71)}, want: clean + `\[\]`},
		{content: "Soundings\nsite,depth\nQuay,4,\t\nWeir,9,\t\n", want: clean + `\[\]`},
		{content: "Soundings\nsite,depth\nQuay\t,4\t,\nWeir\t,9\t,\n", want: clean + `\[\]`},
		{content: "Account:;Harbour\nFrom:;2025-01-01\nTo:;2025-02-01\nOwner:;Port\n\nsite;depth\nQuay;4\nWeir;9\n", want: clean + `\[\]`},
		{content: "site,depth\n# at low tide\nQuay,4\n# dredged\nWeir,9\n", want: clean + `\[\]`},
		{content: "site,depth\n// it's \"low\"\nQuay,4\nWeir,9\n", format: format{Comment: "//"}, want: clean + `\[\]`},
		{content: "site,depth\n,(m)\nQuay,4\nWeir,9\n", want: clean + `\[\]`},
		{content: "by,lat,lon,zone\nPort,59.9,10.7,1\nday,depth\n1,4\n2,9\n", want: `^\[\{day BIGINT\} \{depth BIGINT\}\] \[\[1,4\],\[2,9\]\] \[\]$`},
		{content: "name,town,age\nAl,Oslo,4\n\nZed,,\nCy,Bern,unknown\nDi,Riga,5\nEd,Kiel,6\n", want: `"Al".*"Cy".*"Ed"`},
		{content: "Survey,Survey\nsite,depth\nQuay,4\nWeir,9\n", want: clean + `\[\]`},
		{content: ",Place,,Sounding\nid,site,bank,depth\n1,Quay,left,4\n", want: `^\[\{id BIGINT\} \{site VARCHAR\} \{bank VARCHAR\} \{depth BIGINT\}.* \[\]$`},
		{content: "site,depth\n\"Quay\" ,4\n\"Weir\"\t,9\n", want: clean + `\[\]`},
		{content: "\"site\",\"depth\"\r\r\n\"Quay\",\"4\"\r\r\n\"Weir\",\"9\"\r\r\n", want: clean + `\[\]`},
		{content: "site,depth\n\"The \\\"Old\\\" Quay\",4\n", want: `"The \\"Old\\" Quay",4\]\] \[\]`},
		{content: "site,depth\n\"5^\" pipe\",4\n", format: format{Escape: "^"}, want: `"5\\" pipe",4\]\] \[\]`},
		{content: "path,n\n\"C:\\logs\\\",4\n", want: `"C:\\\\logs\\\\",4\]\] \[\]`},
		{content: stacked, want: clean + `.*other_table.*line 6.*"header_row":6`},
		{content: stacked, format: format{HeaderRow: new(2)}, want: clean + `\[\]`},
		{content: stacked, format: format{HeaderRow: new(6)}, want: `\[\["Ford",1\]\] \[\]`},
		{content: "crew,days\nA,3\n\n" + table, want: clean + `.*other_table.*line 1`},
		{content: "site,depth\n,metres\nQuay,4\nWeir,9\n", want: clean + `\[\]`},
		{content: "site,depth\nQuay,4\nTotal for North,4\nWeir,9\nFord,2\n", want: `subtotals.*line 3`},
		{content: "name,crew\nAl,A\nBo,B\nCy,B\n\ncrew,boat\nA,Tern\nB,Auk\n", want: `"Cy","B"\]\] .*other_table.*line 6`},
		{content: "site,depth,,boat,n\nQuay,4,,Tern,1\n", want: `other_table.*beside`},
		{content: "crew,days\nA,3\n\n" + table, format: format{HeaderRow: new(1)}, want: `other_table.*line 4`},
		{content: "site,fee\nQuay,US $4.00\n", want: `mixed_column`},
		{content: "site,depth\nQuay,-99.0\nWeir,9\n", format: format{Null: []string{"-99"}}, want: `"Quay",null`},
		{content: "grade,n\nA,absent\nB,2\nC,3\n", want: `"A","absent"`},
		{content: "site,202403,202404\nQuay,4,5\n", want: `\{202403 BIGINT\}.* \[\]$`},
		{content: "\"site,depth\"\n\"Quay,4\"\n", want: `one_column.*delimiter`},
		{content: "note\nlow, then high\ncalm\nwet\n", format: format{Delimiter: "none"}, want: `"low, then high".* \[\]$`},

		{content: "site,depth\nQuay,4\nWeir,..\nFord,:\nLock,***\n", want: `depth BIGINT.*"Weir",null.* \[\]$`},
		{content: "site,depth\n" + strings.Repeat("Quay,dry\n", 80) + "Weir,9\n", want: `depth VARCHAR.*mixed_column.*null`},
		{content: "site,depth\nQuay,dry\ndry,-99\nWeir,9\n", format: format{Null: []string{"dry", "-99"}}, want: `depth BIGINT.*"Quay",null\],\[null,null.* \[\]$`},
		{content: "site,depth\nQuay,4.1 p\nWeir,9.3 e\n", want: `mixed_column.*flags`},
		{content: "boat,built\nTern,30/11/52\n", want: `"2052-11-30".*1969 to 2068.*first_year`},
		{content: "boat,built\nTern,30/11/52\nAuk,30/11/21\n", format: format{FirstYear: 1930}, want: `"1952-11-30".*"2021-11-30".* \[\]$`},
		{content: "app,firmware\nsonar,2.20\nradar,2.2\n", want: `"2.20".*"2.2".* \[\]$`},
		{content: "app,v\nsonar,2.20\nradar,2.2\n", want: `v DOUBLE.*ambiguous.*versions`},
		{content: "crew,afloat\nA,08:15:00\nB,31:45:00\n", want: `8.25.*31.75.*in_hours`},
		{content: "crew,afloat\nB,31:45\n", format: format{Types: map[string]string{"afloat": "double"}}, want: `31.75\]\] \[\]$`},
		{content: "crew,afloat\nB,31:45\n", format: format{Types: map[string]string{"afloat": "duration"}}, want: `"PT31H45M"\]\] \[\]$`},
		{content: "crew,start\nA,08:15\nB,21:45\n", want: `start TIME\}.* \[\]$`},
		{content: "day,n\n2025-01-01,4\n2025-01-02,9\n,13\n", want: `subtotals.*line 4.*"skip_footer":1`},
		{content: "day,n\n2025-01-01,4\n2025-01-02,9\n,13\n", format: format{SkipFooter: new(1)}, want: `,9\]\] \[\]`},
		{content: "id,n\n1,4\n2,9\n3,13\n", want: ` \[\]$`},
	})
}

func TestAWorkbooksDurationsAddUp(t *testing.T) {
	t.Parallel()
	book, path := excelize.NewFile(), t.TempDir()+"/shifts.xlsx"
	_ = book.SetSheetCol("Sheet1", "A1", &[]any{"afloat", 0.25, 0.875})
	style, _ := book.NewStyle(&excelize.Style{CustomNumFmt: new("[h]:mm")})
	_ = book.SetCellStyle("Sheet1", "A2", "A3", style)
	if err := book.SaveAs(path); err != nil {
		t.Fatal(err)
	}
	if got := read(t, onFiles(t, rowseal.Source{Path: path}), "SELECT sum(afloat) FROM shifts"); !strings.Contains(got, `[[27]] [{in_hours`) {
		t.Error(got)
	}
}

// inPython has pandas and its kin write files into a new folder.
func inPython(t *testing.T, code string) string {
	command := exec.Command(testenv.ClientPython(t), "-c", "import pandas as pd\n"+code)
	command.Dir = t.TempDir()
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	return command.Dir
}

func TestOlderSpreadsheets(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	folder := inPython(t, `import xlwt, datetime
rows = [["site", "depth", "day"], ["=Quay", 4, datetime.date(2025, 3, 4)], ["007", 9.5, datetime.date(2025, 3, 5)]]
pd.DataFrame(rows[1:], columns=rows[0]).replace("=Quay", "Quay").to_excel("open.ods", index=False)
book = xlwt.Workbook()
sheet = book.add_sheet("One")
for r, row in enumerate(rows):
    for c, value in enumerate(row):
        sheet.write(r, c, value, xlwt.easyxf(num_format_str="yyyy-mm-dd" if c == 2 else "General"))
book.save("old.xls")`)
	write(t, folder+"/broken.xls", "no workbook")
	run := onFiles(t, rowseal.Source{Path: folder})
	const rest = `Quay",4,"2025-03-04"],["007",9.5,"2025-03-05"]] []`
	for table, want := range map[string]string{"old": `[["=` + rest, "open": `[["` + rest, "broken": "Save it as .xlsx or .csv."} {
		if got := read(t, run, `FROM "`+table+`"`); !strings.HasSuffix(got, want) {
			t.Errorf("%s: %s", table, got)
		}
	}
}

func TestManyFilesMakeOneTable(t *testing.T) {
	t.Parallel()
	folder := inPython(t, `import os
d = pd.DataFrame({"year": [2024, 2024, 2025], "port": ["Oslo", "A Coruña", None], "n": [1, 2, 4]})
d.to_parquet("calls", partition_cols=["year", "port"])
d.to_parquet("odd[1]", partition_cols=["year", "port"])
os.mkdir("spark")
open("spark/_SUCCESS", "w").close()
d.to_parquet("spark/part-00000-a.snappy.parquet")
d.assign(extra=1).to_parquet("spark/part-00001-a.snappy.parquet")
periods = {f: pd.PeriodIndex(["2025-05-14"], freq=f) for f in ["D", "W", "M", "Q", "Q-MAR", "Y"]}
pd.DataFrame({"wait": pd.to_timedelta(["90min"]), **periods}).to_parquet("times.parquet")`)
	write(t, folder+"/log_01.csv", "n\n1\n")
	write(t, folder+"/log_02.csv", "n\n2.5\n")
	write(t, folder+"/archive/old.csv", "n\n1\n")
	write(t, folder+"/lake/part-0.parquet", "x")
	write(t, folder+"/lake/_delta_log/0.json", "{}")
	run := onFiles(t, rowseal.Source{Path: folder, Files: map[string]rowseal.FileFormat{"log": {Pattern: "log_*.csv"}}})
	expect := func(sql, want string) {
		t.Helper()
		if got := read(t, run, sql); !strings.Contains(got, want) {
			t.Errorf("%s: %s", sql, got)
		}
	}
	for _, table := range []string{"calls", `"odd[1]"`} {
		expect("SELECT year, port, n FROM "+table+" ORDER BY n", `[[2024,"Oslo",1],[2024,"A Coruña",2],[2025,null,4]] []`)
	}
	expect("SELECT count(*), count(extra) FROM spark", "[[6,3]]")
	expect("FROM times", `[["PT1H30M","2025-05-14","2025-05-12","2025-05-01","2025-04-01","2025-04-01","2025-01-01"]]`)
	expect("FROM log ORDER BY n", `[[1,"log_01.csv"],[2.5,"log_02.csv"]] []`)
	expect("FROM archive_old", "[[1]]")
	expect("FROM lake", "Delta")

	write(t, folder+"/log_03.csv", "n,by\n4,x\n")
	expect("SELECT sum(n) FROM log", `[[7.5]] [{files_differ`)
	write(t, folder+"/log_04.csv", "n\n\"")
	expect("SELECT sum(n) FROM log", "log_04.csv cannot be read")
	if err := exec.Command("cp", "-r", folder+"/calls/year=2025", folder+"/calls/year=2026").Run(); err != nil {
		t.Fatal(err)
	}
	expect("SELECT sum(n) FROM calls", "11")
	run = onFiles(t, rowseal.Source{Path: folder + "/spark"})
	expect("SELECT count(*) FROM spark", "[[6]]")
}
