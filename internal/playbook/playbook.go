// Package playbook reads versioned analyses from their folders, and holds their parameters, inputs
// and results to what they declare. Start with [Load]. It runs nothing.
package playbook

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/derive/checks"
	"github.com/rowseal/rowseal/internal/evidence"
)

// The files of a playbook's folder.
const (
	Manifest = "playbook.yaml"
	Script   = "playbook.py"
)

//go:embed builtin
var builtin embed.FS

// Playbook is one version of an analysis. docs/playbooks.md describes the fields of its manifest.
type Playbook struct {
	Name        string               `yaml:"name"`
	Version     string               `yaml:"version"`
	Description string               `yaml:"description"`
	ReviewedBy  string               `yaml:"reviewed_by"`
	Metrics     map[string]string    `yaml:"metrics,omitempty"`
	Parameters  map[string]Parameter `yaml:"parameters"`
	Inputs      map[string]Input     `yaml:"inputs,omitempty"`
	Output      Output               `yaml:"output"`
	Expect      Checks               `yaml:"expect,omitempty"`
	Seed        uint32               `yaml:"seed,omitempty"`
	Tests       []Test               `yaml:"tests"`

	Code string `yaml:"-"`
	// Folder is empty for one that is built in.
	Folder string `yaml:"-"`
	// Problem says why the folder cannot be used.
	Problem error `yaml:"-"`

	files fs.FS
}

// Input is a table that a playbook needs. Columns gives the type of each column that it must have.
type Input struct {
	Description string            `yaml:"description,omitempty" json:"description,omitempty"`
	Columns     map[string]string `yaml:"columns" json:"columns"`
}

// Output is the Type of a playbook's result, and those of its columns or keys.
type Output struct {
	Type    string            `yaml:"type" json:"type"`
	Columns map[string]string `yaml:"columns,omitempty" json:"columns,omitempty"`
}

// Checks are written in YAML with the names that they have in JSON.
type Checks []api.Check

// UnmarshalYAML refuses a field that no check has, since a mistyped bound would check nothing.
func (c *Checks) UnmarshalYAML(node *yaml.Node) error {
	text, err := json.Marshal(plain(node))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode((*[]api.Check)(c)); err != nil {
		return err
	}
	return checks.Validate(*c)
}

// MarshalYAML leaves out the fields that are not set.
func (c Checks) MarshalYAML() (any, error) {
	text, err := json.Marshal([]api.Check(c))
	return Value(text), err
}

// Load returns the built-in playbooks and those up to two levels within folder, by name and then by version.
func Load(folder string) (all []*Playbook) {
	shipped, _ := fs.Sub(builtin, "builtin") // it is there
	all = within(shipped, "")
	if folder != "" {
		all = append(all, within(os.DirFS(folder), folder)...)
	}
	numerically := collate.New(language.Und, collate.Numeric)
	slices.SortStableFunc(all, func(a, b *Playbook) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), numerically.CompareString(a.Version, b.Version))
	})
	for i := 1; i < len(all); i++ {
		if before := all[i-1]; before.Key() == all[i].Key() {
			all[i].Problem = fmt.Errorf("it has the name and version of %s", cmp.Or(before.Folder, "one that is built in"))
		}
	}
	return all
}

func within(files fs.FS, folder string) (all []*Playbook) {
	shallow, _ := fs.Glob(files, "*/"+Manifest) // the patterns are valid
	deep, _ := fs.Glob(files, "*/*/"+Manifest)
	for _, manifest := range append(shallow, deep...) {
		p := &Playbook{}
		p.files, _ = fs.Sub(files, path.Dir(manifest))
		if folder != "" {
			p.Folder = filepath.Join(folder, path.Dir(manifest))
		}
		p.Problem = p.read()
		top, _, _ := strings.Cut(manifest, "/")
		p.Name, all = cmp.Or(p.Name, top), append(all, p)
	}
	return all
}

var word = regexp.MustCompile(`^[\pL\d][\pL\d_.-]*$`)

func (p *Playbook) read() error {
	text, err := fs.ReadFile(p.files, Manifest)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(p); err != nil {
		return errors.New(strings.Join(strings.Fields(err.Error()), " "))
	}
	code, err := fs.ReadFile(p.files, Script)
	if err != nil {
		return err
	}
	// A checkout that changes line ends does not change the code.
	p.Code = strings.ReplaceAll(strings.TrimPrefix(string(code), "\ufeff"), "\r\n", "\n")
	return p.check()
}

func (p *Playbook) check() error {
	switch {
	case !word.MatchString(p.Name) || !word.MatchString(p.Version):
		return errors.New("it needs a name and a version, each of letters, digits, dots, dashes and underscores")
	case !slices.Contains([]string{"number", "string", "dataframe", "plot", "metrics"}, p.Output.Type):
		return errors.New("output.type must be number, string, dataframe, plot or metrics")
	case len(p.Tests) == 0:
		return errors.New("it has no tests")
	}
	for name, parameter := range p.Parameters {
		if err := parameter.check(name); err != nil {
			return err
		}
	}
	for _, input := range p.Inputs {
		if err := checks.Validate(columnChecks(input.Columns)); err != nil {
			return err
		}
	}
	for _, test := range p.Tests {
		if test.Result == nil && test.Expect == nil && test.Error == "" {
			return fmt.Errorf("the test %q needs a result, an expect or an error", test.Name)
		}
	}
	return checks.Validate(p.Checks())
}

// Key names this version in the store.
func (p *Playbook) Key() string { return evidence.PlaybookKey(p.Name, p.Version) }

// Reviewed reports whether a person has put their name to it. The built-in ones need none.
func (p *Playbook) Reviewed() bool { return p.Folder == "" || strings.TrimSpace(p.ReviewedBy) != "" }

// Trial names in the store the fact that just this manifest and code passed, or failed, their tests.
func (p *Playbook) Trial(passed bool) string {
	text, _ := fs.ReadFile(p.files, Manifest) // Load has read it
	return fmt.Sprintf("%s %s passed=%t", p.Key(), evidence.Hash(append(text, p.Code...)), passed)
}
