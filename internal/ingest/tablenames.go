package ingest

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

// nameTables names each data file's table after it: with its extension too, where another has the same stem.
// One in a subfolder has the folders' names before its own, and never changes the name of one that is not.
func nameTables(files []*File) {
	top, all := map[string]int{}, map[string]int{}
	for _, f := range files {
		stem, _ := split(f.path)
		f.table = tidy(stem)
		if f.IsNested {
			f.table = plainName(path.Dir(f.Name), f.table)
		} else {
			top[facts.FoldASCII(f.table)]++
		}
		all[facts.FoldASCII(f.table)]++
	}
	for _, f := range files {
		if name := facts.FoldASCII(f.table); top[name] > 1 || f.IsNested && all[name] > 1 {
			stem, _ := split(f.path)
			f.table += strings.ReplaceAll(strings.ToLower(filepath.Base(f.path)[len(stem):]), ".", "_")
		}
	}
}

var notInNames = regexp.MustCompile(`[^\pL\pN\pM]+`)

// plainName joins the words of some texts with underscores.
func plainName(texts ...string) string {
	return strings.Trim(notInNames.ReplaceAllString(strings.Join(texts, "_"), "_"), "_")
}

var furtherSuffix = regexp.MustCompile(`^table\d+$`)

// mayName reports whether table may be that of a file, of one of its sheets, or a further table in it.
func mayName(table, path, name string) bool {
	rest, isLonger := strings.CutPrefix(table, name+"_")
	return table == name || isLonger && (kindOf(path) >= workbookFile || kindOf(path) == delimitedFile && furtherSuffix.MatchString(rest))
}
