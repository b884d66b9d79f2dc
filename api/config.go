package api

import (
	"bytes"
	"encoding/json"

	"go.yaml.in/yaml/v3"

	"github.com/rowseal/rowseal/internal/plumbing/configfile"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// FileFormat settles what is otherwise inferred from a file. docs/files.md describes its fields.
type FileFormat struct {
	// Encoding is that of text without a byte-order mark, by its WHATWG name. The default is utf-8.
	Encoding  string `yaml:"encoding" json:"encoding,omitempty"`
	Delimiter string `yaml:"delimiter" json:"delimiter,omitempty"`
	// Decimal is point or comma.
	Decimal string `yaml:"decimal" json:"decimal,omitempty"`
	// DateOrder is dmy, mdy or ymd.
	DateOrder string `yaml:"date_order" json:"date_order,omitempty"`
	// HeaderRow is the header's line, from 1, or 0 for a file that has none.
	HeaderRow *int `yaml:"header_row" json:"header_row,omitempty"`
	// Range is the part that has the table, such as A3:D9, A3:D or 3:9.
	Range string `yaml:"range" json:"range,omitempty"`
	// SkipFooter is how many rows at the end are not data. Blank ones do not count.
	SkipFooter *int `yaml:"skip_footer" json:"skip_footer,omitempty"`
	// Verbatim keeps the spaces around text, and its Unicode form.
	Verbatim *bool `yaml:"verbatim" json:"verbatim,omitempty"`
	// Types gives columns their types, by name.
	Types map[string]string `yaml:"types" json:"types,omitempty"`
	// Null lists the marks that stand for no value, in every column.
	Null []string `yaml:"null" json:"null,omitzero"`
	// Comment is how the lines start that are not data. Escape stands before a quote within quotes.
	Comment string `yaml:"comment" json:"comment,omitempty"`
	Escape  string `yaml:"escape" json:"escape,omitempty"`
	// FirstYear is the first of the hundred years that two digits stand for. The default is 1969.
	FirstYear int `yaml:"first_year" json:"first_year,omitempty"`
	// Pattern, for an entry of Files, makes one table of the files that it matches.
	Pattern string `yaml:"pattern" json:"pattern,omitempty"`
}

// Dataset is a logical table. With neither Table nor SQL it describes the table of its own name.
type Dataset struct {
	// Source is needed only where there are several.
	Source      string `yaml:"source"`
	Table       string `yaml:"table"`
	SQL         string `yaml:"sql"`
	Description string `yaml:"description"`
	// Columns gives descriptions, by column.
	Columns map[string]string `yaml:"columns"`
	// Key lists the columns that identify a row. References gives, by column, the table.column that it refers to.
	Key        []string          `yaml:"key"`
	References map[string]string `yaml:"references"`
	// Synonyms are other words by which a search finds it.
	Synonyms []string `yaml:"synonyms"`
}

// Example is a question with the SQL that answers it.
type Example struct {
	Question string `yaml:"question" json:"question"`
	SQL      string `yaml:"sql" json:"sql"`
	// Source is needed only where the SQL would run on several.
	Source string `yaml:"source" json:"source"`
	// Value, if it is set, is the one value that the SQL must give. It is for the daily test, and no model is shown it.
	Value string `yaml:"value" json:"value,omitempty"`
}

// Metric is an expression over a table or dataset, which a query writes as metric('id').
type Metric struct {
	Version string `yaml:"version"`
	// Source is needed only where several have the table.
	Source      string `yaml:"source"`
	Table       string `yaml:"table"`
	Expression  string `yaml:"expression"`
	Description string `yaml:"description"`
	// Synonyms are its other names. A column of a result that has one must be computed as the metric is.
	Synonyms []string `yaml:"synonyms"`
}

// Convention is what the company has agreed about a table. It raises a doubt, and never changes a query.
type Convention struct {
	// Source is needed only where several have the table, and it holds for one.
	Source string `yaml:"source" json:"source,omitempty"`
	Table  string `yaml:"table" json:"table"`
	// Require is a condition that each counted row must meet. Avoid, in its place, marks a table that should not be used.
	Require string `yaml:"require" json:"require,omitempty"`
	Avoid   bool   `yaml:"avoid" json:"avoid,omitempty"`
	Reason  string `yaml:"reason" json:"reason"`
}

// Role says what its principals see. A name that starts with SOURCE: holds in that source alone.
type Role struct {
	// Tables are tables and datasets, or * for all.
	Tables []string `yaml:"tables"`
	// Files are patterns, such as reports/**. They grant those files whole, with their tables.
	Files []string `yaml:"files" json:",omitempty"`
	// Columns gives, for a table, the only columns that are seen. One that it gains later is not.
	Columns map[string][]string `yaml:"columns"`
	// Hide and the keys of Mask are written table.column. A mask is hash, redact or last4.
	Hide []string          `yaml:"hide"`
	Mask map[string]string `yaml:"mask"`
	// Rows gives a table's filter: a condition in which :name is one of the principal's attributes.
	Rows map[string]string `yaml:"rows"`
	// Guide is a Markdown file, or a folder of them, that its principals get after the one for all.
	Guide string `yaml:"guide" json:"-"`
	// MayShare lets its principals share reports with other roles.
	MayShare bool `yaml:"may_share" json:"-"`
	// Within names other roles. A table is granted only if each of them grants it too. A file cannot set it.
	Within []string `yaml:"-"`
}

// Principal is someone on whose behalf tools are called.
type Principal struct {
	Role       string     `yaml:"role"`
	Attributes Attributes `yaml:"attributes"`
	// TokenSHA256 is the hash of the principal's bearer token, in hexadecimal.
	TokenSHA256 string `yaml:"token_sha256"`
	// Auditor may read everyone's entries in the audit log, and a server's figures.
	Auditor bool `yaml:"auditor"`
	// Curator may decide on the proposals of those whose grant it covers, and retract whatever it may read.
	Curator bool `yaml:"curator" json:",omitempty"`
}

// Attributes holds strings, ints, int64s, float64s and bools, and lists of those as []any.
type Attributes map[string]any

// UnmarshalYAML keeps the spelling of 007 and 2025-01-31, which YAML would read as 7 and as a time.
func (a *Attributes) UnmarshalYAML(node *yaml.Node) (err error) {
	*a, err = configfile.AsWritten(node)
	return err
}

// UnmarshalJSON gives a whole number as an int64, with all its digits.
func (a *Attributes) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode((*map[string]any)(a))
	*a = lists.MapValues(*a, withNumbers)
	return err
}

func withNumbers(value any) any {
	switch value := value.(type) {
	case []any:
		return append([]any{}, lists.Map(value, withNumbers)...)
	case json.Number:
		if whole, err := value.Int64(); err == nil {
			return whole
		}
		number, _ := value.Float64() // it has been parsed
		return number
	default:
		return value
	}
}
