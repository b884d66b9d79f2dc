package rowseal

import (
	"cmp"
	_ "embed" // for the schema
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/configfile"
)

//go:embed rowseal.schema.json
var configSchema string

// ConfigSchema returns the JSON Schema of the file that [LoadConfig] reads.
func ConfigSchema() string { return configSchema }

// LoadConfig reads a YAML file. Unknown keys are errors, ${NAME} in a value reads the environment,
// and paths are relative to the file.
func LoadConfig(path string) (Config, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return Config{}, unusable(path, errors.Unwrap(err))
	}
	config, err := ParseConfig(path, text)
	if err != nil {
		return Config{}, err
	}
	return config, nil
}

// ParseConfig is [LoadConfig] for a file that has been read. Beside an error, it returns the entries
// that are sound by themselves. Those are for [Config.Narrow] alone: what is missing may be a restriction.
func ParseConfig(path string, text []byte) (Config, error) {
	var config Config
	err := configfile.Decode(text, &config)
	if err != nil {
		config = configfile.Salvage[Config](text)
		err = unusable(path, err)
	}
	return config.relativeTo(path), err
}

func unusable(path string, cause error) error {
	return fault.New(fault.InvalidConfig, "%s: %v", path, cause).WithHint("docs/configuration.md lists the settings.")
}

func (c Config) relativeTo(path string) Config {
	relative := func(name string) string {
		if name == "" || filepath.IsAbs(name) || catalog.IsAddress(name) {
			return name
		}
		return filepath.Join(filepath.Dir(path), name)
	}
	c.Store, c.Cache, c.Python.Skills = relative(c.Store), relative(c.Cache), relative(c.Python.Skills)
	if file, scripted := strings.CutPrefix(c.Ask.Model, "script:"); scripted {
		c.Ask.Model = "script:" + relative(file)
	}
	c.Serve.TLSCert, c.Serve.TLSKey = relative(c.Serve.TLSCert), relative(c.Serve.TLSKey)
	c.Playbooks = relative(cmp.Or(c.Playbooks, "playbooks"))
	if strings.ContainsRune(c.Python.Interpreter, filepath.Separator) {
		c.Python.Interpreter, _ = filepath.Abs(relative(c.Python.Interpreter)) // running it reports a bad one
	}
	for name, source := range c.Sources {
		source.Path = relative(source.Path)
		for i := range source.Paths {
			source.Paths[i] = relative(source.Paths[i])
		}
		c.Sources[name] = source
	}
	return c
}
