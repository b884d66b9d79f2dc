package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/testenv"
)

// configured opens a configuration that lies in a folder, in which each role has a principal of its name.
func configured(t *testing.T, folder, text string) *rowseal.Service {
	config := must(rowseal.LoadConfig(write(t, folder+"/setup.json", text)))(t)
	config.Principals = map[string]rowseal.Principal{}
	for role := range config.Roles {
		config.Principals[role] = rowseal.Principal{Role: role}
	}
	return open(t, config)
}

// reach names those of some files that a run can read, as lines or as a table. Nothing else may tell it of the others.
func reach(t *testing.T, run *rowseal.Run, paths ...string) string {
	var open []string
	for _, path := range paths {
		shown, asTable := lines(t, run, asJSON(rowseal.FileRequest{Path: path})), lines(t, run, asJSON(rowseal.FileRequest{Path: path, AsTable: &rowseal.TableSettings{}}))
		if strings.HasPrefix(shown, "{") || strings.Contains(shown, "cannot be read: line") || strings.HasPrefix(asTable, "{") {
			open = append(open, path)
		}
	}
	return strings.Join(open, " ")
}

func link(t *testing.T, target, path string) {
	if err := os.Symlink(target, path); err != nil {
		t.Fatal(err)
	}
}

func TestOnlyDataAndDocumentsWithinTheSourceAreRead(t *testing.T) {
	t.Parallel()
	const canary = "n\ncanary\n"
	outside := folderOf(t, map[string]string{"far.csv": canary, "far.md": canary})
	hidden := []string{
		".env.txt", ".git/log.csv", "sub/.notes.md", "passwords.txt", "sub/apiKeys.csv", "sub/Client Secret.json", "secrets/list.csv", "sub/token.json",
		"sub/app.config.json", "sub/settings.xml", "sub/rowseal.yaml", "sub/make.py", "sub/server.log", "sub/id.pem", "sub/site.pubxml", "sub/deploy", "node_modules/a.json",
		"store/pages/report.html", "old store/report.html", "playbooks/test.csv", "sub/skills/about.md",
	}
	files := map[string]string{"a.csv": "n\n1\n", "sub/about.md": "x", "sub/secretaries.csv": "m\n1\n", "old store/open.lock": ""}
	for _, name := range hidden {
		files[name] = canary
	}
	folder := folderOf(t, files)
	link(t, outside, folder+"/out")
	link(t, outside+"/far.md", folder+"/far.md")
	link(t, outside+"/far.csv", folder+"/sub/far.csv")
	link(t, folder+"/.env.txt", folder+"/sub/plain.txt")
	run := as(configured(t, folder, "{sources: {f: {path: .}}, store: store, python: {skills: sub/skills}, terms: {canary: x}}"), "")
	tried := slices.Concat(hidden, []string{
		"a.csv", "sub/about.md", "sub/secretaries.csv", "setup.json", "out/far.csv", "far.md", "sub/far.csv", "sub/plain.txt",
		outside + "/far.md", "../" + filepath.Base(outside) + "/far.md", "sub/../../" + filepath.Base(outside) + "/far.md",
	})
	expect(t, reach(t, run, tried...), "^a.csv sub/about.md sub/secretaries.csv$")
	expect(t, strings.ReplaceAll(tableNames(t, run), "setup ", ""), "^a sub_secretaries$")
	list := must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t)
	expect(t, fmt.Sprint(lists.Map(list.Files, func(f rowseal.ListedFile) string { return f.Path })), `^\[far.md out sub/about.md sub/far.csv sub/plain.txt\]$`)

	named := onFiles(t, rowseal.Source{Paths: []string{folder + "/sub/secretaries.csv"}})
	expect(t, reach(t, named, "secretaries.csv", "about.md", "../a.csv"), "^secretaries.csv$")
}

func harbour(t *testing.T) string {
	const staff = "id,name,pay\n1,Al,700\n"
	folder := folderOf(t, map[string]string{
		"staff.csv": staff, "about.md": "x", "pair.csv": "site,depth,,boat,n\nQuay,4,,Tern,1\n",
		"fees_1.csv": "fee\n1\n", "fees_2.csv": "fee\n2\n", "fees_3.csv": "fee\n3\n",
		"reports/tides.csv": "tide\n1\n", "reports/about.md": "x", "reports/copy.csv": staff, "reports/staff list.html": staff, "reports/older.csv": staff + "\xe9",
	})
	book := workbook(t, "n\n1", "", func(book *excelize.File) {
		for _, name := range []string{"Pay", "Gone"} {
			_, _ = book.NewSheet(name)
			_ = book.SetSheetCol(name, "A1", &[]any{name, 700})
		}
		_ = book.SetSheetVisible("Gone", false, true)
	})
	plain := workbook(t, "k\n1", "", func(book *excelize.File) {
		_, _ = book.NewSheet("Pay")
		_ = book.SetSheetCol("Pay", "A1", &[]any{"wage", 700})
	})
	if err := errors.Join(os.Rename(book, folder+"/book.xlsx"), os.Rename(plain, folder+"/plain.xlsx")); err != nil {
		t.Fatal(err)
	}
	return folder
}

var inHarbour = []string{"about.md", "staff.csv", "pair.csv", "fees_1.csv", "reports/tides.csv", "reports/about.md", "reports/copy.csv", "reports/staff list.html", "reports/older.csv"}

func TestARoleHasTheFilesThatItsPatternsGrant(t *testing.T) {
	t.Parallel()
	service := configured(t, t.TempDir(), `
sources: {f: {path: `+harbour(t)+`}}
datasets: {all_fees: {table: fees_all}, crew: {sql: "SELECT name FROM staff"}}
roles:
  star: {tables: ["*"]}
  reports: {files: ["reports/**"]}
  ruled: {files: ["**"], hide: [staff.pay, pair.n], rows: {fees_2: "false", plain_Pay: "false"}, tables: [all_fees]}
  beneath: {files: ["**"], tables: [crew], mask: {crew.name: redact}}
  named: {tables: [fees_1, fees_2, fees_3]}
  one: {tables: [fees_1, fees_2, fees_3], rows: {fees_3: "false"}}
  two: {tables: [fees_1, fees_2, fees_all]}
  family: {files: ["fees*"], rows: {fees_all: "fee = 1"}}`)
	for role, want := range map[string][2]string{
		"star":    {"all_fees book_Pay book_Sheet1 crew fees_all pair plain_Pay plain_Sheet1 staff", ""},
		"reports": {"reports_copy reports_tides", "reports/tides.csv reports/about.md reports/copy.csv reports/staff list.html reports/older.csv"},
		"ruled":   {"book_Pay book_Sheet1 fees_2 pair plain_Pay plain_Sheet1 reports_tides staff", "about.md reports/tides.csv reports/about.md"},
		"beneath": {"book_Pay book_Sheet1 crew fees_all pair pair_table2 pair_table3 plain_Pay plain_Sheet1 reports_tides", "about.md pair.csv fees_1.csv reports/tides.csv reports/about.md"},
		"named":   {"fees_all", ""},
		"one":     {"fees_1 fees_2 fees_3", ""},
		"two":     {"fees_1 fees_2", ""},
		"family":  {"", ""},
	} {
		run := as(service, role)
		if got := [2]string{strings.Join(slices.Sorted(strings.FieldsSeq(tableNames(t, run))), " "), reach(t, run, inHarbour...)}; got != want {
			t.Errorf("%s:\n\tgot  %q\n\twant %q", role, got, want)
		}
	}
	ruled := as(service, "ruled")
	expect(t, read(t, ruled, "FROM all_fees"), "^invalid_config")
	expect(t, lines(t, ruled, `{"path": "*.csv", "as_table": {}}`), "^not_found")
	expect(t, lines(t, ruled, `{"path": "plain.xlsx"}`), `"sheets":\["Sheet1"\]`)
	expect(t, lines(t, ruled, `{"path": "plain.xlsx", "as_table": {"sheet": "Pay"}}`), "^not_found")
	expect(t, withFiles(t, ruled, "result = len(files)", "plain.xlsx"), "^invalid_argument.*cannot be given")
	expect(t, read(t, as(service, "star"), "FROM pair"), `other_table [^{]* false  \[`)
	expect(t, read(t, as(service, "reports"), "FROM reports_older"), "^unreadable_file.*line 3.*read_file")

	operator := as(service, "")
	expect(t, lines(t, operator, `{"path": "book.xlsx", "sheet": "Gone"}`), "^not_found")
	expect(t, withFiles(t, operator, "result = len(files)", "book.xlsx"), "^invalid_argument.*cannot be given")
}

func TestWhatTheSourceLeavesOutIsNeverShown(t *testing.T) {
	t.Parallel()
	folder := harbour(t)
	run := onFiles(t, rowseal.Source{Path: folder, Tables: []string{"staff", "pair", "plain_Sheet1"}})
	expect(t, reach(t, run, inHarbour...), "^staff.csv$")
	expect(t, lines(t, run, `{"path": "plain.xlsx", "sheet": "Pay"}`), "^not_found")
	expect(t, withFiles(t, run, "result = len(files)", "plain.xlsx"), "^invalid_argument")

	service := configured(t, t.TempDir(), `
sources: {all: {path: `+folder+`}, own: {path: `+folder+`/reports/tides.csv}}
datasets: {pair: {source: all, sql: "SELECT site FROM pair"}}
roles: {r: {files: ["all:reports/t*", "all:pair.csv", "all:about.md"], tables: ["own:tides"], rows: {"own:tides": "false"}}}`)
	inAll := service.NewRun(rowseal.RunOptions{Principal: "r", Source: "all"})
	expect(t, reach(t, inAll, inHarbour...), "^about.md$")
	expect(t, read(t, inAll, "FROM reports_tides"), "^table_not_allowed")
}

func TestAResultOfFilesGoesWithTheirGrant(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	folder := harbour(t)
	write(t, folder+"/fees_4.csv", "fee\n700\n")
	service := configured(t, t.TempDir(), `
sources: {f: {path: `+folder+`}}
roles:
  whole: {files: ["**"]}
  star: {tables: ["*"]}
  sheet: {files: [plain.xlsx], rows: {plain_Pay: "false"}}
  three: {tables: [fees_1, fees_2, fees_3]}`)
	maker := as(service, "whole")
	step := must(maker.RunPython(t.Context(), rowseal.PythonRequest{Code: "result = len(pd.read_excel(*files.values()))", Files: []string{"plain.xlsx"}}))(t)
	refs := []string{
		must(readFile(t, maker, `{"path": "plain.xlsx", "as_table": {}}`))(t).Ref, must(readFile(t, maker, `{"path": "plain.xlsx", "as_table": {"sheet": "Pay"}}`))(t).Ref,
		step.Ref, strings.TrimSuffix(step.Ref, "py1") + "file1", stored(t, maker, "SELECT max(fee) FROM fees_all"),
	}
	readable := func(role string) string {
		return fmt.Sprint(lists.Map(refs, func(ref string) bool {
			return codeOf(as(service, role).ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref})) == ""
		}))
	}
	expect(t, readable("whole"), "true true true true true")
	expect(t, readable("star"), "false false false false true")
	expect(t, readable("sheet"), "true false false false false")
	if err := os.Remove(folder + "/fees_4.csv"); err != nil {
		t.Fatal(err)
	}
	expect(t, read(t, as(service, "three"), "SELECT max(fee) FROM fees_all"), `\[\[3\]\]`)
	expect(t, readable("three"), "false false false false false")
}

func TestAFileOfCredentialsIsNoTableUnlessItIsNamed(t *testing.T) {
	t.Parallel()
	const rows = "n\ncanary\n"
	folder := folderOf(t, map[string]string{"Chrome Passwords.csv": rows, "ada_accessKeys (1).csv": rows, "credentials.csv": rows, "password_resets.csv": "m\n1\n"})
	run := onFiles(t, rowseal.Source{Path: folder})
	expect(t, tableNames(t, run), "^password_resets$")
	expect(t, reach(t, run, "credentials.csv"), "^$")
	expect(t, asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t).Files), "credentials.csv.*the source's tables")
	for _, source := range []rowseal.Source{{Path: folder, Tables: []string{"credentials"}}, {Path: folder + "/credentials.csv"}} {
		expect(t, read(t, onFiles(t, source), "FROM credentials"), "canary")
	}
}

func TestTitlesAndNotesGoWithTheFile(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{"pay.csv": "Pay at Zanzibar\n\nname,pay\nA,1\nB,2\n\nSource: Zanzibar, internal\n"})
	service := configured(t, t.TempDir(), "sources: {f: {path: "+folder+"}}\nroles: {table: {tables: [pay]}, file: {files: [pay.csv]}}")
	for role, hasFile := range map[string]bool{"table": false, "file": true, "": true} {
		run := as(service, role)
		listed := asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t))
		queried := read(t, run, "SELECT sum(pay) FROM pay")
		if strings.Contains(listed, "Zanzibar") != hasFile || strings.Contains(queried, "Zanzibar") {
			t.Error(role, listed, queried)
		}
		expect(t, queried, "rows_skipped")
	}
}
