package tests

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func readFile(t *testing.T, run *rowseal.Run, arguments string) (*rowseal.FileResult, error) {
	var request rowseal.FileRequest
	if err := json.Unmarshal([]byte(arguments), &request); err != nil {
		t.Fatal(arguments, err)
	}
	return run.ReadFile(t.Context(), request)
}

// lines gives the reply of read_file, or its error, as one line.
func lines(t *testing.T, run *rowseal.Run, arguments string) string {
	result, err := readFile(t, run, arguments)
	if err != nil {
		return fmt.Sprint(err, " ", fault.From(err).Hint)
	}
	return asJSON(result)
}

func withFiles(t *testing.T, run *rowseal.Run, code string, files ...string) string {
	step, err := run.RunPython(t.Context(), rowseal.PythonRequest{Code: code, Files: files})
	if err != nil {
		return fmt.Sprint(err, " ", fault.From(err).Hint)
	}
	return asJSON(step.Result.Value) + said(step.Warnings)
}

func TestAFileIsShownAsItIs(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{
		"a.csv": "\ufeffx, y\r\n\r\n\"1\r\n2\",3", "mac.txt": "a\rb\r", "latin.md": "one\ncaf\xe9\n", "packed.csv.gz": zipped("n\n1\n"),
		"long.xml": strings.Repeat("é", 40_000) + "\nend\n", "Zu\u0308rich.md": "x", "empty.md": "",
	})
	if err := os.Rename(workbook(t, "Fleet\n\nport||n\nOslo||1.5", "", nil), folder+"/b.xlsx"); err != nil {
		t.Fatal(err)
	}
	run := onFiles(t, rowseal.Source{Path: folder})
	for arguments, want := range map[string]string{
		`{"path": "a.csv"}`:                             `^\{"path":"a.csv","lines":\[\{"line":1,"text":"x, y"\},\{"line":2,"text":""\},\{"line":3,"text":"\\"1"\},\{"line":4,"text":"2\\",3"\}\]\}$`,
		`{"path": "./a.csv", "offset": 1, "limit": 2}`:  `"next_offset":3,"lines":\[\{"line":2.*"line":3,"text":"\\"1"\}\]`,
		`{"path": "mac.txt"}`:                           `"line":2,"text":"b"\}\]`,
		`{"path": "packed.csv.gz"}`:                     `"line":2,"text":"1"`,
		`{"path": "Zürich.md"}`:                         `"text":"x"`,
		`{"path": "empty.md"}`:                          `"lines":\[\]`,
		`{"path": "latin.md", "limit": 1}`:              `"next_offset":1,.*"one"`,
		`{"path": "latin.md"}`:                          `^unreadable_file.*line 2.*read_file \{"path":"latin.md","encoding":"windows-1252"\}$`,
		`{"path": "latin.md", "encoding": "latin1"}`:    `café`,
		`{"path": "latin.md", "encoding": "klingon"}`:   `^invalid_argument.*encoding`,
		`{"path": "long.xml"}`:                          `é","cut":true\},\{"line":2,"text":"end"`,
		`{"path": "b.xlsx", "offset": 1}`:               `"sheet":"Sheet1".*"lines":\[\{"line":3,"cells":\["port","","n"\]\},\{"line":4,"cells":\["Oslo","","1.5"\]\}\]`,
		`{"path": "b.xlsx", "sheet": "Other"}`:          `^not_found.*Sheet1`,
		`{"path": "a.csv", "sheet": "Other"}`:           `^invalid_argument.*no workbook`,
		`{"path": "*.md"}`:                              `^invalid_argument: 3 files match`,
		`{"path": "a.cvs"}`:                             `^not_found.*a.csv`,
		`{"path": "a.csv", "as_table": {"range": "9"}}`: `^invalid_argument: range`,
	} {
		expect(t, lines(t, run, arguments), want)
	}
}

func TestAPatternOrARangeReadsAllThatItNames(t *testing.T) {
	t.Parallel()
	run := onFiles(t, rowseal.Source{Path: folderOf(t, map[string]string{
		"in/2023/a.csv": "n\n1\n", "in/2024/a.csv": "n\n2\n", "x_1.csv": "k;n\na;1.234\nb;2,5\n", "x_2.csv": "k,n\na,1.234\n",
		"two.csv": "site,n\nQuay,4\nWeir,9\n\nSouth\nsite,m\nFord,1\n",
	})})
	expect(t, lines(t, run, `{"path": "in/*/a.csv", "as_table": {}}`), `\[\[1,"2023/a.csv"\],\[2,"2024/a.csv"\]\]`)
	expect(t, lines(t, run, `{"path": "x_*.csv", "as_table": {}}`), "^unreadable_file.*in x_2.csv, the delimiter")
	expect(t, lines(t, run, `{"path": "two.csv", "as_table": {"range": "A1:B"}}`), `"Ford"`)
	expect(t, lines(t, run, `{"path": "two.csv", "as_table": {"header_row": 1}}`), `other_table.*"row_count":2`)
}

func TestAPartOfAFileIsEvidenceLikeAnyResult(t *testing.T) {
	t.Parallel()
	const tides = "Tides;;\nyear;;low;high\n2024;;1,5;M\n2025;;2,5;4\nMean;;2;4\n"
	folder := folderOf(t, map[string]string{"tides.txt": tides, "a/1.dat": "x  y\n1  2\n", "a/2.dat": "y z\n3 4\n"})
	run := onFiles(t, rowseal.Source{Path: folder})
	part := must(readFile(t, run, `{"path": "tides.txt", "as_table": {"range": "C2:D4", "null": ["M"]}}`))(t)
	expect(t, fmt.Sprint(part.Columns, part.Rows, part.Warnings), `^\[\{low DOUBLE\} \{high BIGINT\}\] \[\[1.5 <nil>\] \[2.5 4\]\] \[\]$`)
	expect(t, lines(t, run, `{"path": "a/*.dat", "as_table": {"delimiter": " "}}`), `files_differ.*"rows":\[\[1,2,null,"1.dat"\],\[null,3,4,"2.dat"\]\]`)

	record := must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: part.Ref}))(t)
	expect(t, asJSON(record), fmt.Sprintf(`"range":"C2:D4".*"files":\[\{"path":"tides.txt","content_hash":"sha256:%x"`, sha256.Sum256([]byte(tides))))
	sum := must(over(t, run, "SELECT sum(low) AS low FROM r", "r", part.Ref))(t)
	report := publish(t, run, "It is {{"+sum.Ref+"#0.low}}.")
	expect(t, asJSON(must(run.Replay(t.Context(), report.Ref))(t)), `"same":true`)

	write(t, folder+"/tides.txt", strings.Replace(tides, "2,5", "7,5", 1))
	expect(t, asJSON(must(run.Replay(t.Context(), part.Ref))(t)), `"same":false.*the files are not as they were`)
	expect(t, asJSON(must(run.RefreshReport(t.Context(), report.Ref))(t)), "It is 9")
}

// Each call is made as it stands in its hint.
func TestEveryHintAboutAFileIsACallThatMendsIt(t *testing.T) {
	t.Parallel()
	cases := [][2]string{
		{"a,b\n1,caf\xe9\n", "café"}, {"a,b\n1,2,3\n4,5\n", `\[1,2,3\]`}, {"a,b\n1,\"open\n2,x\n", `"lines":`},
		{"id,day\n1,03/04/2025\n", "2025-04-03"}, {"id;n\n1;1.234\n", `\[1,1.234\]`}, {"id,n\n1,\"1,234\"\n", `\[1,1.234\]`},
		{"site,n\nQuay,dry\nWeir,9\nFord,2\n", `"Quay",null`}, {"a,b\nx,2\nTotal,2\n", `"Total",2`}, {"1,2\n3,4\n", `"name":"1"`},
		{"KT19\nSW1\nEC2\n", `\["KT19"\]`}, {"day,n\n2025-01-01,4\n2025-01-02,9\n,13\n", `"row_count":2`},
		{"boat,built\nTern,30/11/52\n", "1952-11-30"}, {"crew,afloat\nB,31:45\n", "PT31H45M"}, {"app,v\nsonar,2.20\nradar,2.2\n", `"2.20"`},
		{"North\nsite,n\nQuay,4\nWeir,9\nSouth\nsite,n\nFord,1\n", `"rows":\[\["Ford",1\]\]`}, {"site,depth,,boat,n\nQuay,4,,Tern,1\n", `"rows":\[\["Tern",1\]\]`},
		{"name,,,\nann,x,y,z\nbob,x,y,z\n", `\["ann","x"`}, {"year,mm\n2021,2.5\n2022,3\n2023,4\nMean,3.2\nMax,4 in 2023\n", `"row_count":3`},
		{"a,n\nx,1\ny,2\nz,*3\n", `"text":"z,\*3"`}, {"a,b,c\n1,2,3\n% late\n4,5,6\n", `"row_count":2`},
	}
	files := map[string]string{}
	for i, c := range cases {
		files[fmt.Sprintf("d%d/t.csv", i)] = c[0]
	}
	run := onFiles(t, rowseal.Source{Path: folderOf(t, files)})
	for i, c := range cases {
		told := ""
		result, err := run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: fmt.Sprintf("FROM d%d_t", i)})
		if err != nil {
			told = fault.From(err).Hint
		} else if len(result.Warnings) > 0 {
			told = result.Warnings[len(result.Warnings)-1].Hint
		}
		_, call, found := strings.Cut(told, "read_file ")
		if !found {
			t.Errorf("%q: the hint is %q", c[0], told)
			continue
		}
		expect(t, lines(t, run, call), c[1])
	}
}

func TestAScriptTakesFilesAndItsReplayNeedsNoSource(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	const page = "<table><tr><th>port<th>calls<tr><td>Oslo<td>1,200<tr><td>Riga<td>30</table>"
	folder := folderOf(t, map[string]string{"web/ports.html": page, "web/boats.xml": "<r><b><n>2</n></b></r>", "big.dat": strings.Repeat("x", 2<<20)})
	config := rowseal.Config{Sources: map[string]rowseal.Source{"f": {Path: folder}}, Store: t.TempDir(), SQL: rowseal.SQLConfig{MaxResultMB: 1}}
	run := as(open(t, config), "")
	for code, want := range map[string]string{
		"result = sorted(files)[0]":                                                                 `^"web/boats.xml"$`,
		"result = int(pd.read_xml(files['web/boats.xml']).n.sum())":                                 `^2$`,
		"result = len(pd.read_html(files['web/ports.html'], flavor='bs4')[0])":                      `^2$`,
		"import xml.etree.ElementTree as E\nresult = E.parse(files['web/boats.xml']).getroot().tag": `^"r"$`,
		"open(files['web/boats.xml'], 'w')":                                                         `^(python_error|sandbox_violation)`,
		"result = 1":                                                                                `^no_data_used`,
	} {
		expect(t, withFiles(t, run, code, "web/*"), want)
	}
	expect(t, withFiles(t, run, "result = len(files)", "big.dat"), "^input_too_large.*over 1 MB")

	_, err := run.RunPython(t.Context(), rowseal.PythonRequest{Code: "files[0]", Files: []string{"web/*.html"}})
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: "result = pd.read_html(*files.values())[0]", Repair: fault.From(err).Ref}))(t)
	sum := must(over(t, run, "SELECT sum(calls) AS calls FROM r", "r", step.Ref))(t)
	report := publish(t, run, "It is {{"+sum.Ref+"#0.calls}}.")
	record := must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: step.Ref}))(t)
	expect(t, record.Files[0].ContentHash, fmt.Sprintf("%x", sha256.Sum256([]byte(page))))

	write(t, folder+"/web/ports.html", strings.Replace(page, "30", "77", 1))
	expect(t, asJSON(must(run.RefreshReport(t.Context(), report.Ref))(t)), "It is 1,?277")
	if err := os.RemoveAll(folder); err != nil {
		t.Fatal(err)
	}
	config.Sources = nil
	expect(t, asJSON(must(as(open(t, config), "").Replay(t.Context(), report.Ref))(t)), `"same":true`)
}

func TestASheetOfAnyNameIsReadAsATable(t *testing.T) {
	t.Parallel()
	names := []string{"north quay", `a"b`, "x; --", "2024.1"}
	run := onFiles(t, rowseal.Source{Path: workbook(t, "port|n\nOslo|1", "", func(book *excelize.File) {
		for _, name := range names {
			_, _ = book.NewSheet(name)
			_ = book.SetSheetRow(name, "A1", &[]any{"Riga", 7})
		}
	})})
	for _, name := range names {
		expect(t, lines(t, run, `{"path": "t.xlsx", "as_table": {"header_row": 0, "sheet": `+asJSON(name)+`}}`), `"rows":\[\["Riga",7\]\]`)
	}
}

func TestAReportKnowsThatANumberCameFromAFile(t *testing.T) {
	t.Parallel()
	run := onFiles(t, rowseal.Source{Path: folderOf(t, map[string]string{"tides.txt": "low,high\n15,42\n"})})
	part := must(readFile(t, run, `{"path": "tides.txt", "as_table": {}}`))(t)
	expect(t, said(publish(t, run, "It is {{"+part.Ref+"#0.low}}.").Warnings), "^$")
}
