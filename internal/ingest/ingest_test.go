package ingest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// outline loads a folder, and gives each table's columns, rows and warnings, or its error.
func outline(t *testing.T, options Options) (*Loaded, map[string]string) {
	t.Helper()
	options.Progress = func(string) {}
	loaded, err := Load(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	tables := map[string]string{}
	for _, file := range loaded.Files {
		tables[file.Table] = fmt.Sprint(file.Columns, " ", file.Rows)
		for _, warning := range loaded.Reports[file.Table].Warnings {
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
	return Options{Paths: []string{folder}, Cache: t.TempDir()}
}

func TestWhatIsInferredOfEachFile(t *testing.T) {
	t.Parallel()
	_, tables := outline(t, folderOf(t, map[string]string{
		"titled.csv": "Sales by shop\n\nshop;amount\nA;1,50\nB;2,25\n", "codes.csv": "zip,n\n007,1\n120,2\n",
		"either.csv": "day,n\n03/04/2025,1\n05/06/2025,2\n", "lines.jsonl": `{"a": 1}` + "\n", "empty.csv": "",
	}))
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
	options.Earlier, _ = outline(t, options)
	if again, _ := outline(t, options); again != options.Earlier {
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
		if _, tables := outline(t, options); !strings.HasPrefix(tables["t"], c.want) {
			t.Errorf("after %q: %s", c.text, tables["t"])
		}
		_ = file.Close()
	}
	if _, tables := outline(t, options); tables["t"] != "[{other BIGINT}] 1" {
		t.Error(tables["t"])
	}
}
