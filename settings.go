package rowseal

import (
	"cmp"
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/drivers"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/configfile"
	"github.com/rowseal/rowseal/internal/sandbox/confine"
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
// that are sound by themselves. Those are for narrowing the configuration in force: what is missing may be a restriction.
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
		if name == "" || filepath.IsAbs(name) || drivers.IsAddress(name) {
			return name
		}
		return filepath.Join(filepath.Dir(path), name)
	}
	c.file = path
	c.Store, c.Cache, c.Python.Skills = relative(c.Store), relative(c.Cache), relative(c.Python.Skills)
	if file, scripted := strings.CutPrefix(c.Ask.Model, "script:"); scripted {
		c.Ask.Model = "script:" + relative(file)
	}
	c.Serve.TLSCert, c.Serve.TLSKey = relative(c.Serve.TLSCert), relative(c.Serve.TLSKey)
	c.Guide = relative(c.Guide)
	for name, role := range c.Roles {
		role.Guide = relative(role.Guide)
		c.Roles[name] = role
	}
	c.Playbooks = relative(cmp.Or(c.Playbooks, "playbooks"))
	if strings.ContainsRune(c.Python.Interpreter, filepath.Separator) {
		c.Python.Interpreter, _ = filepath.Abs(relative(c.Python.Interpreter)) // running it reports a bad one
	}
	for name, source := range c.Sources {
		source.Path, source.DBT = relative(source.Path), relative(source.DBT)
		for i := range source.Paths {
			source.Paths[i] = relative(source.Paths[i])
		}
		c.Sources[name] = source
	}
	return c
}

// complete fills in the defaults and checks the result.
func (c Config) complete() (Config, error) {
	const terabyte, day = 1 << 20, 24 * time.Hour
	atOnce := min(max(2*runtime.GOMAXPROCS(0), 4), 16)
	c.Serve.Listen = cmp.Or(c.Serve.Listen, "127.0.0.1:8642")
	var signOnMistake error
	c.Serve.OIDC, signOnMistake = c.signOn()
	mistakes := []error{
		signOnMistake,
		setting("serve.session", &c.Serve.Session, 12*time.Hour, 365*day),
		setting("sql.max_rows", &c.SQL.MaxRows, c.policy().MaxRows, 1e9),
		setting("sql.max_result_mb", &c.SQL.MaxResultMB, 256, 1024),
		setting("sql.preview_rows", &c.SQL.PreviewRows, 200, 1e9),
		setting("sql.max_joins", &c.SQL.MaxJoins, c.policy().MaxJoins, 255),
		setting("sql.max_cost", &c.SQL.MaxCost, c.policy().MaxCost, 1e300),
		setting("sql.max_memory_mb", &c.SQL.MaxMemoryMB, 2048, 64*terabyte),
		setting("sql.timeout", &c.SQL.Timeout, 30*time.Second, day),
		setting("sql.max_concurrent", &c.SQL.MaxConcurrent, atOnce, engine.MostConnections-1),
		setting("python.max_concurrent", &c.Python.MaxConcurrent, atOnce, 256),
		setting("python.max_rows", &c.Python.MaxRows, 2_000_000, 1e9),
		setting("python.max_memory_mb", &c.Python.MaxMemoryMB, 512, 64*terabyte),
		setting("python.max_cpu_seconds", &c.Python.MaxCPUSeconds, 30, int64(day.Seconds())),
		setting("python.timeout", &c.Python.Timeout, max(time.Minute, 2*time.Duration(c.Python.MaxCPUSeconds)*time.Second), 2*day),
		setting("python.max_disk_mb", &c.Python.MaxDiskMB, 256, terabyte),
		setting("python.max_output_mb", &c.Python.MaxOutputMB, 128, 1024),
		setting("ask.max_steps", &c.Ask.MaxSteps, 25, 10_000),
		setting("ask.max_tokens", &c.Ask.MaxTokens, 500_000, 1e12),
		setting("ask.max_reply_tokens", &c.Ask.MaxReplyTokens, 8192, 1e6),
		setting("ask.timeout", &c.Ask.Timeout, 10*time.Minute, day),
		setting("serve.max_body_mb", &c.Serve.MaxBodyMB, 4, 1024),
		setting("serve.requests_per_second", &c.Serve.RequestsPerSecond, 1000, 1e6),
		setting("serve.max_wait", &c.Serve.MaxWait, 10*time.Second, day),
		setting("serve.drain", &c.Serve.Drain, time.Minute, day),
		setting("retention.interactive", &c.Retention.Interactive, 7*day, 36500*day),
	}
	for _, err := range mistakes {
		if err != nil {
			return c, err
		}
	}
	if c.FiscalYearStart < 0 || c.FiscalYearStart > 12 {
		return c, fault.New(fault.InvalidConfig, "fiscal_year_start is %d, and must be a month from 1 to 12", c.FiscalYearStart)
	}
	if c.Profile != "" && c.Profile != "default" && c.Profile != "strict" {
		return c, fault.New(fault.InvalidConfig, "there is no profile called %q", c.Profile).WithHint("Use default or strict.")
	}
	c.Python.MaxRetries = cmp.Or(c.Python.MaxRetries, new(2))
	if *c.Python.MaxRetries < 0 {
		return c, fault.New(fault.InvalidConfig, "python.max_retries must not be negative")
	}
	c.SQL.Samples = cmp.Or(c.SQL.Samples, new(3))
	if *c.SQL.Samples < 0 || *c.SQL.Samples > 20 {
		return c, fault.New(fault.InvalidConfig, "sql.samples must lie between 0 and 20")
	}
	c.SQL.Doubts = cmp.Or(c.SQL.Doubts, new(true))
	if c.SQL.DoubtBudget < 0 {
		return c, fault.New(fault.InvalidConfig, "sql.doubt_budget must not be negative")
	}
	c.SQL.MaxSpillMB = cmp.Or(c.SQL.MaxSpillMB, new(int64(8192)))
	if *c.SQL.MaxSpillMB < 0 || *c.SQL.MaxSpillMB > 64*terabyte {
		return c, fault.New(fault.InvalidConfig, "sql.max_spill_mb must lie between 0 and %d", 64*terabyte)
	}
	if c.MaskKey != "" && len(c.MaskKey) < evidence.ShortestKey {
		return c, fault.New(fault.InvalidConfig, "mask_key must have at least %d characters", evidence.ShortestKey)
	}
	if tier := c.Python.Tier; tier != "" && tier != confine.Namespaces && tier != confine.Landlock && tier != confine.Container {
		return c, fault.New(fault.InvalidConfig, "there is no sandbox tier called %q", tier).WithHint("Use namespaces, landlock or container.")
	}
	if c.Progress == nil {
		c.Progress = func(string) {}
	}
	return c.withFolders()
}

// setting fills in one default, and checks the value.
func setting[T ~int | ~int64 | ~float64](name string, value *T, standard, most T) error {
	*value = cmp.Or(*value, standard)
	if *value > 0 && *value <= most {
		return nil
	}
	return fault.New(fault.InvalidConfig, "%s is %v, and must be above 0 and at most %v", name, *value, most)
}

func (c Config) withFolders() (Config, error) {
	c.Store = cmp.Or(c.Store, os.Getenv("ROWSEAL_STORE"))
	if strings.Contains(c.Store, "://") {
		c.Blobs = cmp.Or(c.Blobs, os.Getenv("ROWSEAL_BLOBS"))
	}
	c.Cache = cmp.Or(c.Cache, os.Getenv("ROWSEAL_CACHE"))
	if c.Store == "" {
		folder, err := userDataDir()
		if err != nil {
			return c, noFolder(err)
		}
		c.Store = filepath.Join(folder, "rowseal")
	}
	if c.Cache == "" {
		folder, err := os.UserCacheDir()
		if err != nil {
			return c, noFolder(err)
		}
		c.Cache = filepath.Join(folder, "rowseal")
	}
	cache, err := filepath.Abs(c.Cache)
	if err != nil {
		return c, noFolder(err)
	}
	c.Cache = cache
	return c, nil
}

func noFolder(cause error) error {
	return fault.New(fault.InvalidConfig, "there is no folder for the store or the cache: %v", cause).
		WithHint("Set HOME, or ROWSEAL_STORE and ROWSEAL_CACHE.")
}

func userDataDir() (string, error) {
	if folder := os.Getenv("XDG_DATA_HOME"); folder != "" {
		return folder, nil
	}
	if runtime.GOOS != "linux" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}
