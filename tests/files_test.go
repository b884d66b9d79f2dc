package tests

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func write(t *testing.T, path, content string) string {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// read gives a query's columns, rows and warnings, or its error, as one line.
func read(t *testing.T, run *rowseal.Run, sql string) string {
	result, err := run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql})
	if err != nil {
		return fmt.Sprint(err, " ", fault.From(err).Hint)
	}
	rows, _ := json.Marshal(result.Rows)
	return fmt.Sprintf("%v %s %v", result.Columns, rows, result.Warnings)
}

func onFiles(t *testing.T, source rowseal.Source) *rowseal.Run {
	return open(t, rowseal.Config{Sources: map[string]rowseal.Source{"files": source}}).NewRun(rowseal.RunOptions{})
}

// fileCase is a file, and a pattern for what a query of it gives.
type fileCase struct {
	content, want string
	format        rowseal.FileFormat
}

// readEach runs the query, in which %s stands for a table, on the file of each case.
func readEach(t *testing.T, extension, query string, cases []fileCase) {
	source := rowseal.Source{Path: t.TempDir(), Files: map[string]rowseal.FileFormat{}}
	for i, c := range cases {
		name := fmt.Sprint("t", i, extension)
		write(t, filepath.Join(source.Path, name), c.content)
		source.Files[name] = c.format
	}
	run := onFiles(t, source)
	for i, c := range cases {
		if got := read(t, run, fmt.Sprintf(query, fmt.Sprint("t", i))); !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%.90q: %.400s", c.content, got)
		}
	}
}

func encoded(e encoding.Encoding, text string) string {
	text, _ = e.NewEncoder().String(text)
	return text
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestAFileAsPeopleSaveItGivesTheCleanTable(t *testing.T) {
	t.Parallel()
	const clean = "code,城市,day,amount\n007,上海,2025-03-04,1234.5\n120,Köln,2025-03-14,-2.25\n"
	const want = `[{code VARCHAR} {城市 VARCHAR} {day DATE} {amount DOUBLE}] [["007","上海","2025-03-04",1234.5],["120","Köln","2025-03-14",-2.25]] `
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	const object = `{"code":"007","城市":"上海","day":"2025-03-04","amount":1234.5}|{"code":"120","城市":"Köln","day":"2025-03-14","amount":-2.25}`
	files := map[string]string{
		"销售.csv":         clean,
		"bom.csv":        "\ufeff" + clean,
		"crlf.csv":       with("\n", "\r\n"),
		"cr.csv":         with("\n", "\r"),
		"excel.csv":      encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), with(",", "\t", "\n", "\r\n")),
		"gb.csv":         encoded(simplifiedchinese.GB18030, clean),
		"tabs.tsv":       with(",", "\t"),
		"packed.csv.gz":  zipped(clean),
		"german.csv":     with(",", ";", "1234.5", "1.234,5", "2.25", "2,25", "2025-03-04", "04.03.2025", "2025-03-14", "14.03.2025"),
		"declared.csv":   "sep=|\n" + with(",", "|"),
		"american.csv":   with("1234.5", `"$1,234.50"`, "-2.25", "($2.25)", "2025-03-04", "3/4/2025", "2025-03-14", "3/14/2025"),
		"spelled.csv":    with("2025-03-04", "4 Mar 2025", "2025-03-14", "2025年3月14日"),
		"title.csv":      "Sales by city,,,\n,,,\n" + clean,
		"bare_title.csv": "Sales by city\n" + clean,
		"blanks.csv":     with("\n", "\n\n,,,\n"),
		"footer.csv":     clean + "\nSource: the ledger\n",
		"total.csv":      clean + "Total,,,1232.25\n",
		"padded.csv":     with(",", " , "),
		"again.csv":      with("120,", "code,城市,day,amount\n120,"),
		"trailing.csv":   with("\n", ",\n"),
		"array.json":     "\ufeff[" + strings.ReplaceAll(object, "|", ",") + "]",
		"wrapped.json":   `{"count": 2, "rows": [` + strings.ReplaceAll(object, "|", ",") + "]}",
		"lines.jsonl.gz": zipped(strings.ReplaceAll(object, "|", "\r\n\r\n")),
	}
	folder := t.TempDir()
	for name, content := range files {
		write(t, filepath.Join(folder, name), content)
	}
	run := onFiles(t, rowseal.Source{Path: folder, Files: map[string]rowseal.FileFormat{"gb.csv": {Encoding: "gb18030"}, "gone.csv": {}}})
	for name := range files {
		table, _, _ := strings.Cut(name, ".")
		warning := map[bool]string{true: "[{rows_skipped", false: "[]"}[table == "total"]
		if got := read(t, run, `FROM "`+table+`"`); !strings.HasPrefix(got, want+warning) {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestNothingIsGuessedOrDroppedSilently(t *testing.T) {
	t.Parallel()
	many := "n\n" + strings.Repeat("12\n", 30_000)
	readEach(t, ".csv", "SELECT DISTINCT * FROM %s ORDER BY ALL DESC", []fileCase{
		{content: many + "007\n", want: `VARCHAR.*"007"`},
		{content: many + "12345678901234567890123\n", want: `VARCHAR.*"12345678901234567890123"`},
		{content: many + "9007199254740993\n", want: `BIGINT.*"9007199254740993"`},
		{content: many + "0.5\n", want: `DOUBLE.*\[0.5\]`},
		{content: "id,weight\n1,3504.\n", want: `\[1,3504\]`},
		{content: many + "twelve\n", want: `VARCHAR.*mixed_column.*line 30002`},
		{content: "id,day\n1,03/04/2025\n2,05/04/2025\n", want: `day VARCHAR.*ambiguous.*column day.*date_order`},
		{content: "id,day\n1,03/04/2025\n", format: rowseal.FileFormat{DateOrder: "dmy"}, want: `"2025-04-03"`},
		{content: "id;n\n1;1.234\n2;5.678\n", want: `n VARCHAR.*ambiguous.*column n.*decimal`},
		{content: "id;n\n1;1.234\n", format: rowseal.FileFormat{Decimal: "comma"}, want: `\[1,1234\]`},
		{content: "a,a, b ,\n1,2,3,4\n", want: `{a BIGINT} {a_1 BIGINT} {b BIGINT} {column4 BIGINT}`},
		{content: ",2024,,2025,,\nregion,H1,H2,H1,H2,all\nEast,1,2,3,4,10\n", want: `{region VARCHAR} {2024 H1 BIGINT} {2024 H2 BIGINT} {2025 H1 BIGINT} {2025 H2 BIGINT} {all BIGINT}.*4,10\]\] \[\]`},
		{content: "Targets\n\nregion,plan,,actual,\n,n,sum,n,sum\nEast,1,2,3,4\n", want: `{region VARCHAR} {plan n BIGINT} {plan sum BIGINT} {actual n BIGINT} {actual sum BIGINT}.*4\]\] \[\]`},
		{content: "name,a,b\nann,absent,absent\nbob,1,2\ncy,3,4\n", want: `{a VARCHAR}.*"ann","absent"`},
		{content: "ip,lat\n192.168.100.200,48.137\n172.200.100.101,52.520\n", want: `"192.168.100.200",48.137.*column ip stays text`},
		{content: "id;n\n1;1.234.567\n2;12.345\n", want: `\[1,1234567\]\] \[\]`},
		{content: "id,tags\n1,\"1,2\"\n", want: `ambiguous.*column tags`},
		{content: "sku\n1E5\n2E3\n", want: `"1E5"`},
		{content: "1,,\n2,b,20\n3,c,30\n", want: `rows_skipped.*line 1: "1"`},
		{content: "name,,,\nann,x,y,z\nbob,x,y,z\n", want: `rows_skipped.*header_row`},
		{content: "Sales, first quarter\n\nregion,amount\nEast,1\nWest,2\n", want: `{amount BIGINT}.*rows_skipped`},
		{content: "region,amount\nEast,1\nWest,2\n\nSource: finance, internal\n", want: `{amount BIGINT}.*rows_skipped.*line 5`},
		{content: "a\n1.5\n", format: rowseal.FileFormat{Types: map[string]string{"a": "integer"}}, want: `has fractions`},
		{content: "1,2\n3,4\n", want: `\[3,4\],\[1,2\].*no_header`},
		{content: "a,b,c\n1,2\n4,5,6\n", want: `\[1,2,null\].*short_rows.*line 2`},
		{content: "a,b\n1,2,3\n4,5\n", want: `unreadable_file.*line 2 has 3 fields`},
		{content: "a,b\n1,\"open\n2,x\n3,y\n", want: `unreadable_file.*line 2 has a quote`},
		{content: "a,b\n1,caf\xe9\n", want: `unreadable_file.*line 2.*--encoding`},
		{content: "a,b\n1,caf\xe9\n", format: rowseal.FileFormat{Encoding: "windows-1252"}, want: `café`},
		{content: "a,b\n1,\x81\x20\n", format: rowseal.FileFormat{Encoding: "gb18030"}, want: `unreadable_file.*gb18030`},
		{content: "a,b\n1,2\nTotal,2\n", format: rowseal.FileFormat{SkipFooter: new(0)}, want: `"Total",2`},
		{content: "a,b\n1,0.10\n", format: rowseal.FileFormat{Types: map[string]string{"a": "text", "b": "decimal(5,2)"}}, want: `\["1","0.10"\]`},
		{content: "a\n1\nx\n", format: rowseal.FileFormat{Types: map[string]string{"a": "integer"}}, want: `unreadable_file.*not BIGINT on line 3`},
		{content: "a" + strings.Repeat(",b", 4096) + "\n", want: `unreadable_file.*more than 4096 columns`},
	})
	readEach(t, ".jsonl", "FROM %s", []fileCase{
		{content: `{"id": 1} {"id": 12345678901234567890123}`, want: `"12345678901234567890123"`},
		{content: `{"id": 1} {"id": 12345678901234567890123, "n": 1, "N": 2}`, want: `"12345678901234567890123",1,2.*ambiguous.*differ in case`},
		{content: `{"id": 1} {"id": "two"}`, want: `mixed_column`},
	})
}

func TestAWorkbookGivesStoredValues(t *testing.T) {
	t.Parallel()
	book, path := excelize.NewFile(), t.TempDir()+"/book.xlsx"
	_, _ = book.NewSheet("明细")
	_, _ = book.NewSheet("Empty")
	_ = book.SetCellValue("Sheet1", "A1", "A title")
	_ = book.SetSheetRow("Sheet1", "A3", &[]any{"zip", "share", "day", "paid"})
	_ = book.SetSheetRow("Sheet1", "A4", &[]any{"01067", 0.123456789, 45720, true})
	_ = book.SetSheetRow("Sheet1", "A6", &[]any{"80331", 1.5, 45721, false})
	for column, format := range map[string]int{"B": 9, "C": 14} {
		style, _ := book.NewStyle(&excelize.Style{NumFmt: format})
		_ = book.SetCellStyle("Sheet1", column+"4", column+"6", style)
	}
	_ = book.SetSheetCol("明细", "B2", &[]any{"数量", 3})
	if err := book.SaveAs(path); err != nil {
		t.Fatal(err)
	}
	run := onFiles(t, rowseal.Source{Path: path})
	for table, want := range map[string]string{
		"book_Sheet1": `[{zip VARCHAR} {share DOUBLE} {day DATE} {paid BOOLEAN}] [["01067",0.123456789,"2025-03-04",true],["80331",1.5,"2025-03-05",false]] []`,
		"book_明细":     `[{数量 BIGINT}] [[3]] []`,
	} {
		if got := read(t, run, "FROM "+table); got != want {
			t.Errorf("%s: %s", table, got)
		}
	}
}

func TestAWorkbookKeepsPaddedCodesAndTellsOfFormulasWithNoValue(t *testing.T) {
	t.Parallel()
	book, folder := excelize.NewFile(), t.TempDir()
	_ = book.SetSheetRow("Sheet1", "A1", &[]any{"zip", "long", "month", "n"})
	_ = book.SetSheetRow("Sheet1", "A2", &[]any{1067, 21340001, 3, 1.5})
	_ = book.SetSheetRow("Sheet1", "A3", &[]any{80331, 902101234, 12, 2})
	for column, format := range map[string]string{"A": "00000", "B": `00000\-0000`, "C": "00", "D": "000"} {
		style, _ := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		_ = book.SetCellStyle("Sheet1", column+"2", column+"3", style)
	}
	_ = book.SetCellValue("Sheet1", "D3", 200)
	_ = book.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)})
	if err := errors.Join(book.SaveAs(folder+"/values.xlsx"), book.SetCellFormula("Sheet1", "C4", "C3+1"), book.SaveAs(folder+"/formula.xlsx")); err != nil {
		t.Fatal(err)
	}
	run := onFiles(t, rowseal.Source{Path: folder})
	if got := read(t, run, `FROM "values"`); !strings.HasSuffix(got, `[["01067","02134-0001",3,1.5],["80331","90210-1234",12,200]] []`) {
		t.Error(got)
	}
	if got := read(t, run, "FROM formula"); !strings.Contains(got, "{uncalculated ") {
		t.Error(got)
	}
}

func TestARunningServicePicksUpChangedFiles(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	write(t, folder+"/a.csv", "n\n1\n")
	run := onFiles(t, rowseal.Source{Path: folder})
	for _, c := range [][4]string{
		{"c.csv", "\xff", "FROM a", "[[1]]"}, {"a.csv", "n\n22\n", "FROM a", "[[22]]"}, {"b.csv", "m\n3\n", "FROM b", "[[3]]"},
		{"a.csv", "n\n\"", "FROM a", "unreadable_file"}, {"a.csv", "n\n4444\n", "FROM a, b", "[[4444,3]]"},
	} {
		write(t, filepath.Join(folder, c[0]), c[1])
		if got := read(t, run, c[2]); !strings.Contains(got, c[3]) {
			t.Errorf("%q: %s", c, got)
		}
	}
}

func TestCSVSpectrum(t *testing.T) {
	t.Parallel()
	files, _ := filepath.Glob(testenv.Corpus(t) + "/csv-spectrum/*.csv")
	for _, file := range files {
		name := strings.TrimSuffix(file, ".csv")
		run := onFiles(t, rowseal.Source{Paths: []string{file, name + ".json"}})
		table := `(SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '') FROM ` + filepath.Base(name)
		got, want := read(t, run, "FROM "+table+"_csv)"), read(t, run, "FROM "+table+"_json)")
		if rows, whole := strings.CutSuffix(want, "[]"); !whole || !strings.HasPrefix(got, rows) {
			t.Errorf("%s\n\tgot  %s\n\twant %s", file, got, want)
		}
	}
	if len(files) == 0 {
		t.Error("no files")
	}
}
