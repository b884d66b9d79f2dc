package rowseal

import (
	"time"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
)

// Config says what may be read and within which limits. A limit left at zero has its default.
// docs/configuration.md describes each setting.
type Config struct {
	Sources  map[string]Source  `yaml:"sources"`
	Datasets map[string]Dataset `yaml:"datasets"`
	Metrics  map[string]Metric  `yaml:"metrics"`
	// Roles, once there is one, leaves a principal only what its own role grants.
	Roles      map[string]Role      `yaml:"roles"`
	Principals map[string]Principal `yaml:"principals"`
	// MaskKey is the secret of the hash mask. Without it, the store makes one.
	MaskKey string `yaml:"mask_key"`
	// Profile is empty, "default" or "strict".
	Profile   string          `yaml:"profile"`
	SQL       SQLConfig       `yaml:"sql"`
	Python    PythonConfig    `yaml:"python"`
	Ask       AskConfig       `yaml:"ask"`
	Serve     ServeConfig     `yaml:"serve"`
	Retention RetentionConfig `yaml:"retention"`
	// Playbooks is the folder of the operator's own playbooks.
	Playbooks string `yaml:"playbooks"`
	// Store is the folder of evidence, or a postgres:// URL. The default is $ROWSEAL_STORE, or else in the user's data folder.
	Store string `yaml:"store"`
	// Blobs is the s3:// URL at which a store in PostgreSQL keeps large content. The default is $ROWSEAL_BLOBS.
	Blobs string `yaml:"blobs"`
	// Cache holds what can be made again: the Python environment and converted files.
	Cache string `yaml:"cache"`
	// Progress, if set, receives a line for each stage of slow preparation, from any goroutine.
	Progress func(line string) `yaml:"-"`
	// Observe, if set, is told of each call once it is in the log, with what it stored, from any goroutine.
	Observe func(entry LogEntry, stored []*Record) `yaml:"-"`
}

// Source is one database: a server, a SQLite or DuckDB file, or data files and folders of them.
type Source struct {
	// URL starts with postgres://, mysql:// or trino://.
	URL string `yaml:"url"`
	// Path and Paths together form one database, with a table for each data file.
	Path  string   `yaml:"path"`
	Paths []string `yaml:"paths"`
	// Tables are the tables that may be read. Nil means all of them.
	Tables []string `yaml:"tables"`
	// FileFormat says how to read the data files. Files overrides it for one, by its name or its table's.
	FileFormat `yaml:",inline"`
	Files      map[string]FileFormat `yaml:"files"`
}

// The parts of the catalog. docs/catalog.md and docs/files.md describe their fields.
type (
	// Dataset is a logical table over a Table or a SELECT in SQL, with a Description of it and of its Columns.
	Dataset = catalog.Dataset
	// Metric is an Expression over a Table, with a Version and a Description.
	Metric = catalog.Metric
	// Role is the Tables that its principals see, with the only Columns to show, those to Hide or Mask, and filters on Rows.
	Role = catalog.Role
	// Principal is a Role with the Attributes that its filters use, a TokenSHA256, and whether it is an Auditor.
	Principal = catalog.Principal
	// FileFormat settles what is otherwise inferred from a file: its Encoding, Delimiter, Decimal,
	// DateOrder, HeaderRow, SkipFooter, Verbatim and Types.
	FileFormat = ingest.Format
)

// SQLConfig bounds a query.
type SQLConfig struct {
	MaxRows     int64   `yaml:"max_rows"`
	MaxResultMB int64   `yaml:"max_result_mb"`
	PreviewRows int     `yaml:"preview_rows"`
	MaxJoins    int     `yaml:"max_joins"`
	MaxCost     float64 `yaml:"max_cost"`
	MaxMemoryMB int64   `yaml:"max_memory_mb"`
	// MaxSpillMB bounds what a DuckDB query puts on disk when its memory is full. Nil means 8,192.
	MaxSpillMB *int64 `yaml:"max_spill_mb"`
	// Timeout bounds a query, with all that it waits for.
	Timeout        time.Duration `yaml:"timeout"`
	AllowFunctions []string      `yaml:"allow_functions"`
	// MaxConcurrent is how many queries one source runs at once.
	MaxConcurrent int `yaml:"max_concurrent"`
	// Samples is how many values of each column a list of tables shows. Nil means 3.
	Samples *int `yaml:"samples"`
}

// PythonConfig bounds a Python step.
type PythonConfig struct {
	MaxRows       int64         `yaml:"max_rows"`
	MaxMemoryMB   int64         `yaml:"max_memory_mb"`
	MaxCPUSeconds int64         `yaml:"max_cpu_seconds"`
	Timeout       time.Duration `yaml:"timeout"`
	MaxDiskMB     int64         `yaml:"max_disk_mb"`
	MaxOutputMB   int64         `yaml:"max_output_mb"`
	// MaxConcurrent is how many steps run at once.
	MaxConcurrent int `yaml:"max_concurrent"`
	// MaxRetries is how many repairs a step gets. Nil means 2.
	MaxRetries *int `yaml:"max_retries"`
	// AllowedImports adds to the modules that the audit admits.
	AllowedImports []string `yaml:"allowed_imports"`
	// Skills is a folder of Python files whose functions a script may call.
	Skills string `yaml:"skills"`
	// Tier is "namespaces", "landlock" or "container", to accept no other. Empty means the better of the first two on Linux, and the third elsewhere.
	Tier string `yaml:"tier"`
	// Interpreter names a Python that has the libraries. Without it, rowseal builds its own.
	Interpreter string `yaml:"interpreter"`
	// ContainerEngine is podman or docker, and BaseImage the image with Python on which rowseal builds its own.
	ContainerEngine string `yaml:"container_engine"`
	BaseImage       string `yaml:"base_image"`
}

// AskConfig chooses the model that answers questions, and bounds one question.
type AskConfig struct {
	// Model is openai:NAME, anthropic:NAME or script:FILE, and BaseURL its endpoint. Package agent takes a model as a value instead.
	Model   string `yaml:"model"`
	BaseURL string `yaml:"base_url"`
	// HideValues keeps every cell's value from the model.
	HideValues     bool          `yaml:"hide_values"`
	MaxSteps       int           `yaml:"max_steps"`
	MaxTokens      int64         `yaml:"max_tokens"`
	MaxReplyTokens int64         `yaml:"max_reply_tokens"`
	Timeout        time.Duration `yaml:"timeout"`
}

// ServeConfig is for the command serve.
type ServeConfig struct {
	Listen string `yaml:"listen"`
	// Hosts are the names by which clients reach the server, beside localhost and addresses.
	Hosts             []string `yaml:"hosts"`
	TLSCert           string   `yaml:"tls_cert"`
	TLSKey            string   `yaml:"tls_key"`
	MaxBodyMB         int64    `yaml:"max_body_mb"`
	RequestsPerSecond int      `yaml:"requests_per_second"`
	// MaxWait is each request's [RunOptions.MaxWait].
	MaxWait time.Duration `yaml:"max_wait"`
	// Drain is how long the requests under way get when the server is told to stop.
	Drain time.Duration `yaml:"drain"`
}

// RetentionConfig says how long results are kept.
type RetentionConfig struct {
	// Interactive is for a result that no report cites.
	Interactive time.Duration `yaml:"interactive"`
}

// policy has no table granted yet.
func (c Config) policy() guard.Policy {
	return guard.Policy{
		AllowFunctions: c.SQL.AllowFunctions, MaxRows: c.SQL.MaxRows, MaxJoins: c.SQL.MaxJoins, MaxCost: c.SQL.MaxCost,
		Strict: c.Profile == "strict",
	}.Effective()
}

func (c Config) environment() pyenv.Options {
	return pyenv.Options{Cache: c.Cache, Interpreter: c.Python.Interpreter, ContainerEngine: c.Python.ContainerEngine, BaseImage: c.Python.BaseImage}
}

func (p PythonConfig) limits() sandbox.Limits {
	return sandbox.Limits{
		MemoryMB: p.MaxMemoryMB, CPUSeconds: p.MaxCPUSeconds, WallTime: p.Timeout.Seconds(), DiskMB: p.MaxDiskMB, OutputMB: p.MaxOutputMB,
	}
}

func (c Config) catalog() catalog.Options {
	options := catalog.Options{
		Sources: map[string]catalog.Spec{}, Rules: catalog.Rules{Datasets: c.Datasets, Metrics: c.Metrics, Roles: c.Roles, Principals: c.Principals},
		Policy: c.policy(), ScriptRows: c.Python.MaxRows, Timeout: c.SQL.Timeout,
		MaxMemory: c.SQL.MaxMemoryMB << 20, MaxSpill: *c.SQL.MaxSpillMB << 20, Concurrent: c.SQL.MaxConcurrent, Cache: c.Cache, Progress: c.Progress,
	}
	for name, s := range c.Sources {
		if s.Path != "" {
			s.Paths = append([]string{s.Path}, s.Paths...)
		}
		options.Sources[name] = catalog.Spec{URL: s.URL, Paths: s.Paths, Tables: s.Tables, Format: s.FileFormat, Files: s.Files}
	}
	return options
}
