package ingest

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

// outline loads a folder, and gives each table's columns, rows and warnings, or its error.
func outline(t *testing.T, loader *Loader) (*Loaded, map[string]string) {
	t.Helper()
	loaded, err := loader.Load(t.Context(), Want{All: true})
	if err != nil {
		t.Fatal(err)
	}
	tables := map[string]string{}
	for _, file := range loaded.Files {
		tables[file.Table] = fmt.Sprint(file.Columns, " ", file.Rows)
		for _, warning := range loaded.Origins[file.Table].Notices {
			tables[file.Table] += " " + warning.Code
		}
	}
	for name, failure := range loaded.Unreadable {
		tables[name] = failure.Error()
	}
	return loaded, tables
}

func folderOf(t *testing.T, files map[string]string) Options {
	folder := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Options{Paths: []string{folder}, Cache: t.TempDir(), MaxMemory: 2 << 30, Progress: func(string) {}}
}

func TestWhatIsInferredOfEachFile(t *testing.T) {
	t.Parallel()
	_, tables := outline(t, NewLoader(t.Context(), folderOf(t, map[string]string{
		"titled.csv": "Sales by shop\n\nshop;amount\nA;1,50\nB;2,25\n", "codes.csv": "zip,n\n007,1\n120,2\n",
		"either.csv": "day,n\n03/04/2025,1\n05/06/2025,2\n", "lines.jsonl": `{"a": 1}` + "\n", "empty.csv": "",
	})))
	for name, want := range map[string]string{
		"titled": "[{shop VARCHAR} {amount DOUBLE}] 2", "codes": "[{zip VARCHAR} {n BIGINT}] 2",
		"either": "[{day VARCHAR} {n BIGINT}] 2 ambiguous", "lines": "[{a BIGINT}] 1", "empty": "it is empty",
	} {
		if !strings.HasSuffix(tables[name], want) {
			t.Errorf("%s: got %s, want %s", name, tables[name], want)
		}
	}
}

func TestAFileThatIsBeingWrittenGivesAWholeVersion(t *testing.T) {
	t.Parallel()
	options := folderOf(t, map[string]string{"t.csv": "n\n1\n2\n"})
	loader := NewLoader(t.Context(), options)
	first, _ := outline(t, loader)
	if again, _ := outline(t, loader); again != first {
		t.Error("a folder that has not changed was loaded anew")
	}
	for _, c := range []struct {
		flag       int
		text, want string
	}{{os.O_APPEND, "3\n4", "[{n BIGINT}] 3 file_changing"}, {os.O_TRUNC, "other\n9\n", "[{n BIGINT}] 3 file_changing"}} {
		file, err := os.OpenFile(options.Paths[0]+"/t.csv", os.O_WRONLY|c.flag, 0)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = file.WriteString(c.text)
		if _, tables := outline(t, loader); !strings.HasPrefix(tables["t"], c.want) {
			t.Errorf("after %q: %s", c.text, tables["t"])
		}
		_ = file.Close()
	}
	if _, tables := outline(t, loader); tables["t"] != "[{other BIGINT}] 1" {
		t.Error(tables["t"])
	}
}

func TestAFileThatIsHeldOpenStaysUnfinished(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	options := folderOf(t, map[string]string{"t.csv": "n\n1\n2\n"})
	loader, path := NewLoader(t.Context(), options), options.Paths[0]+"/t.csv"
	outline(t, loader)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{{"3\n4", "[{n BIGINT}] 3 file_changing"}, {"m\n9\n1", "[{m BIGINT}] 1 file_changing"}} {
		_, _ = file.WriteString(c[0])
		_ = os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))
		first, tables := outline(t, loader)
		if again, _ := outline(t, loader); tables["t"] != c[1] || again != first {
			t.Errorf("an hour after %q: %s", c[0], tables["t"])
		}
		_ = file.Truncate(0)
	}
	_, _ = file.WriteString("k\n1\n2")
	_ = os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))
	outline(t, loader)
	_ = file.Close()
	if _, tables := outline(t, loader); tables["t"] != "[{k BIGINT}] 2" {
		t.Errorf("once it is closed: %s", tables["t"])
	}
}

// bomb writes a workbook whose one row is a text, repeated.
func bomb(t *testing.T, before, repeated, after string, megabytes int) string {
	var sound, out bytes.Buffer
	if err := excelize.NewFile().Write(&sound); err != nil {
		t.Fatal(err)
	}
	members, _ := zip.NewReader(bytes.NewReader(sound.Bytes()), int64(sound.Len()))
	archive := zip.NewWriter(&out)
	for _, member := range members.File {
		if member.Name != "xl/worksheets/sheet1.xml" {
			_ = archive.Copy(member)
			continue
		}
		sheet, _ := archive.Create(member.Name)
		_, _ = io.WriteString(sheet, `<worksheet><sheetData><row r="1"><c r="A1" t="inlineStr"><is>`+before)
		for block := []byte(strings.Repeat(repeated, 1<<20/len(repeated))); megabytes > 0; megabytes-- {
			_, _ = sheet.Write(block)
		}
		_, _ = io.WriteString(sheet, after+"</is></c></row></sheetData></worksheet>")
	}
	_ = archive.Close()
	return out.String()
}

func TestAFileThatNeedsTooMuchMemoryFailsAlone(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	options := folderOf(t, map[string]string{
		"cell.xlsx": bomb(t, "<t>", "a", "</t>", 200), "runs.xlsx": bomb(t, "", "<r><t>"+strings.Repeat("a", 1<<19)+"</t></r>", "", 400),
		"row.xlsx":  bomb(t, "", "<t>"+strings.Repeat("a", 1<<19)+"</t></is></c><c t=\"inlineStr\"><is>", "", 400),
		"sound.csv": "n\n1\n",
	})
	options.MaxMemory = 200 << 20
	loader := NewLoader(t.Context(), options)
	first, tables := outline(t, loader)
	for name, want := range map[string]string{"cell": "a cell of over 32 MB", "runs": "a cell of over 32 MB", "row": "needs more than 200 MB of memory", "sound": "[{n BIGINT}] 1"} {
		if !strings.HasSuffix(tables[name], want) {
			t.Errorf("%s: %.200s", name, tables[name])
		}
	}
	if first.Outdated([]string{"cell", "runs", "row"}) {
		t.Error("a file that failed would be converted again at each look")
	}
}

func TestACallerWaitsForItsOwnFilesAlone(t *testing.T) {
	t.Parallel()
	options := folderOf(t, map[string]string{"a.csv": "n\n1\n", "slow.xls": "x", "z.csv": "n\n1\n"})
	began, release := make(chan struct{}), make(chan struct{})
	options.AsWorkbook = func(context.Context, []byte) ([]byte, error) {
		close(began)
		<-release
		return nil, errors.New("it is no spreadsheet")
	}
	loader := NewLoader(t.Context(), options)
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		<-began
		giveUp()
	}()
	if loaded, err := loader.Load(ctx, Want{All: true}); err != nil || loaded.Unreadable["slow"].Code != fault.Busy {
		t.Fatal(loaded, err)
	}
	z := Want{Tables: []string{"Z"}}
	if loaded, err := loader.Load(t.Context(), z); err != nil || loaded.Lacks(z) || !loaded.Lacks(Want{Tables: []string{"slow_sheet"}}) {
		t.Fatal(loaded, err)
	}
	close(release)
	loader.Wait()
	if loaded, err := loader.Load(t.Context(), Want{}); err != nil || loaded.Lacks(Want{All: true}) {
		t.Fatal("the work must go on after its caller has given up", err)
	}
}
