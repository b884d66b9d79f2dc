package rowseal

import (
	"time"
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
	// Guide is a Markdown file, or a folder of them, that a model gets with each list of tables. Every caller may see it.
	Guide string `yaml:"guide"`
	// Conventions are checked on each query's rows.
	Conventions map[string]Convention `yaml:"conventions"`
	// Terms says what the words of the business mean. Every caller may see them.
	Terms map[string]string `yaml:"terms"`
	// Examples are shown to the callers that could run them.
	Examples []Example `yaml:"examples"`
	// Timezone, such as Europe/Berlin or +05:30, is the zone that queries run in and that instants are shown in.
	// Without it, that is a server's own, or the one that the files name, or else UTC.
	Timezone string `yaml:"timezone"`
	// FiscalYearStart is the month, from 1, in which the fiscal year starts.
	FiscalYearStart int `yaml:"fiscal_year_start"`
	// MaskKey is the secret of the hash mask. Without it, the store makes one.
	MaskKey string `yaml:"mask_key"`
	// Profile is empty, "default" or "strict".
	Profile   string          `yaml:"profile"`
	SQL       SQLConfig       `yaml:"sql"`
	Python    PythonConfig    `yaml:"python"`
	Ask       AskConfig       `yaml:"ask"`
	Serve     ServeConfig     `yaml:"serve"`
	Retention RetentionConfig `yaml:"retention"`
	// Schedules are run by a server, which sends their e-mail by Mail.
	Schedules map[string]Schedule `yaml:"schedules"`
	Mail      Mail                `yaml:"mail"`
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

	// file is the one that it was read from, if any.
	file string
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
	// Subfolders, if it is false, reads only the top of each folder.
	Subfolders *bool `yaml:"subfolders"`
	// Extensions, such as .epw, are those of further formats of data as text, which a caller may then read as they are.
	Extensions []string `yaml:"extensions"`
	// DBT is the path of a dbt manifest, whose descriptions and tests describe the tables.
	DBT string `yaml:"dbt"`
	// Timezone takes the place of [Config.Timezone] for this source.
	Timezone string `yaml:"timezone"`
	// FileFormat says how to read the data files. Files overrides it for one, by its name or its table's.
	FileFormat `yaml:",inline"`
	Files      map[string]FileFormat `yaml:"files"`
}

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
	// Doubts tests each query against its data. Nil means true.
	Doubts *bool `yaml:"doubts"`
	// DoubtBudget is the time for one query's probes. Zero leaves that to rowseal, which then sends none to Trino.
	DoubtBudget time.Duration `yaml:"doubt_budget"`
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
	// ExtraBody has fields that are added to each request to the model, such as a reasoning effort.
	ExtraBody *map[string]any `yaml:"extra_body"`
}

// ServeConfig is for the command serve.
type ServeConfig struct {
	Listen string `yaml:"listen"`
	// URL is where people reach the server. Without it, a report's page is at the address that its request came to.
	URL string `yaml:"url"`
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
	// Session is how long a browser stays signed in.
	Session time.Duration `yaml:"session"`
	// OIDC, if it is set, lets people sign on who are not listed under principals.
	OIDC *OIDCConfig `yaml:"oidc"`
}

// RetentionConfig says how long results are kept.
type RetentionConfig struct {
	// Interactive is for a result that no report cites.
	Interactive time.Duration `yaml:"interactive"`
}
