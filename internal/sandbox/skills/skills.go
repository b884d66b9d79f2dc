// Package skills reads the operator's Python functions, without running them. Start with [Load].
package skills

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sandbox"
)

// Set is the skills of a folder.
type Set struct {
	Files     []sandbox.Skill
	Functions []api.Skill
}

// definition matches a public function at the top of a file, and its docstring. Descriptions must
// be ready before Python is, so they cannot come from Python's own parser.
var definition = regexp.MustCompile(`(?ms)^def (\pL\w*)(\(.*?\)(?:\s*->[^\n]+?)?):[ \t]*(?:#[^\n]*)?(?:\r?\n\s*(?:r?"""(.*?)"""|r?'''(.*?)''')?|[ \t]\S)`)

var provided = []string{"execute_sql_query", "load", "inputs", "keep", "result", "pd", "np", "plt"}

// Load reads the .py files of a folder. No folder gives no skills.
func Load(folder string) (Set, error) {
	var set Set
	if folder == "" {
		return set, nil
	}
	entries, err := os.ReadDir(folder)
	taken := slices.Clone(provided)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".py" || strings.HasPrefix(entry.Name(), ".") || err != nil {
			continue
		}
		var code []byte
		code, err = os.ReadFile(filepath.Join(folder, entry.Name()))
		file := sandbox.Skill{File: entry.Name(), Code: strings.TrimPrefix(string(code), "\ufeff")}
		for _, match := range definition.FindAllStringSubmatch(file.Code, -1) {
			if slices.Contains(taken, match[1]) {
				return set, fault.New(fault.InvalidConfig, "the skill %s in %s has a name that is already taken", match[1], file.File)
			}
			taken, file.Functions = append(taken, match[1]), append(file.Functions, match[1])
			set.Functions = append(set.Functions, api.Skill{Signature: oneLine(match[1] + match[2]), Doc: oneLine(match[3] + match[4])})
		}
		set.Files = append(set.Files, file)
	}
	if err != nil {
		return set, fault.New(fault.InvalidConfig, "python.skills cannot be read: %v", err)
	}
	return set, nil
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// For returns the files that a script may need, so that the others cost it nothing.
func (s Set) For(code string) []sandbox.Skill {
	return slices.DeleteFunc(slices.Clone(s.Files), func(file sandbox.Skill) bool {
		return !slices.ContainsFunc(file.Functions, func(name string) bool { return strings.Contains(code, name) })
	})
}
