// Package starter drafts a configuration from the data that it is for. Start with [Config].
package starter

import (
	_ "embed" // for the template
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// SchemaFile is the name under which a draft looks for the JSON Schema beside it.
const SchemaFile = "rowseal.schema.json"

// Advice is what the operator should know of a draft.
type Advice struct {
	// Masks gives the suggested mask of each column that looks personal.
	Masks map[string]string `json:"suggested_masks"`
	// Variables must be set to the URLs that were left out for their passwords.
	Variables []string `json:"variables,omitempty"`
}

//go:embed starter.yaml.tmpl
var draftText string

var (
	draft    = template.Must(template.New("").Funcs(template.FuncMap{"q": quote}).Parse(draftText))
	plain    = regexp.MustCompile(`^\pL[\pL\d_./]*$`)
	keyword  = regexp.MustCompile(`(?i)^(true|false|null)$`)
	notAWord = regexp.MustCompile(`\W+`)
)

// quote keeps a name on one line, and a text.
func quote(name string) string {
	if plain.MatchString(name) && !keyword.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

// Config returns the text of a file that is to be saved in folder.
func Config(sources map[string]rowseal.Source, tables []rowseal.Table, folder string) (string, Advice) {
	var advice Advice
	sources = maps.Clone(sources)
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		s := sources[name]
		if engine.Redact(s.URL) != s.URL {
			variable := strings.ToUpper(notAWord.ReplaceAllString("rowseal_"+name, "_")) + "_URL"
			s.URL, advice.Variables = "${"+variable+"}", append(advice.Variables, variable)
		}
		paths := lists.Without(append([]string{s.Path}, s.Paths...), "")
		s.Paths = lists.Map(paths, func(path string) string { return seenFrom(folder, path) })
		sources[name] = s
	}
	var drafted []rowseal.Table // under the names that a role gives them
	for _, t := range tables {
		if len(sources) > 1 {
			t.Name = t.Source + ":" + t.Name
		}
		drafted = append(drafted, t)
	}
	advice.Masks = masksFor(drafted)
	var out strings.Builder
	_ = draft.Execute(&out, map[string]any{ // a builder takes all that it is given
		"Schema": SchemaFile, "Guide": GuideFile, "Sources": sources, "Tables": drafted, "First": tables[:min(len(tables), 1)], "Masks": advice.Masks,
	})
	return out.String(), advice
}

func seenFrom(folder, path string) string {
	from, _ := filepath.Abs(folder) // both have been opened
	to, _ := filepath.Abs(path)
	if relative, err := filepath.Rel(from, to); err == nil && !filepath.IsAbs(path) {
		return relative
	}
	return to
}
