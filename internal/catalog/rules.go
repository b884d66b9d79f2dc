package catalog

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// bindable returns value as the guard takes it, or nil if it cannot.
func bindable(value any, inList bool) any {
	switch value := value.(type) {
	case string, int64, float64, bool:
		return value
	case int:
		return int64(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = bindable(item, true)
		}
		if !inList && !slices.Contains(list, nil) {
			return list
		}
	}
	return nil
}

// Rules is all that the operator says of meaning and of access.
type Rules struct {
	Datasets    map[string]api.Dataset
	Metrics     map[string]api.Metric
	Roles       map[string]api.Role
	Principals  map[string]api.Principal
	Guide       string
	Terms       map[string]string
	Examples    []api.Example
	Conventions map[string]api.Convention
}

// GuidesOf returns the paths of the guide for all, and of some roles' own.
func (r Rules) GuidesOf(roles ...string) []string {
	paths := []string{r.Guide}
	for _, role := range roles {
		paths = lists.Union(paths, r.Roles[role].Guide)
	}
	return lists.Without(paths, "")
}

// DescribeMetric gives one as a caller is shown it.
func (r Rules) DescribeMetric(id string) api.TableMetric {
	m := r.Metrics[id]
	return api.TableMetric{
		MetricVersion: api.MetricVersion{MetricID: id, Version: m.Version}, Expression: m.Expression, Description: m.Description, Synonyms: m.Synonyms,
	}
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidConfig, format, args...)
}

func sorted[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

var (
	metricID  = regexp.MustCompile(`^[\pL\d_.-]+$`)
	tokenHash = regexp.MustCompile(`^([0-9a-fA-F]{64})?$`)
)

// check finds the mistakes that show without opening a source.
func (r Rules) check(sources []string) error {
	stray := func(source string) bool { return source != "" && !slices.Contains(sources, source) }
	for _, name := range sorted(r.Datasets) {
		switch d := r.Datasets[name]; {
		case stray(d.Source) || d.Source == "" && len(sources) > 1:
			return invalid("the dataset %s must name one of the sources", name).WithHint("Set its source to one of: %s.", strings.Join(sources, ", "))
		case d.Table != "" && d.SQL != "":
			return invalid("the dataset %s has both table and sql", name).WithHint("Keep one.")
		}
	}
	for _, id := range sorted(r.Metrics) {
		switch m := r.Metrics[id]; {
		case !metricID.MatchString(id) || utf8.RuneCountInString(id) > 63:
			return invalid("%q cannot be a metric's ID", id).WithHint("Use up to 63 letters, digits, dots, hyphens and underscores.")
		case m.Version == "" || m.Table == "" || m.Expression == "":
			return invalid("the metric %s needs a version, a table and an expression", id)
		case stray(m.Source):
			return invalid("the metric %s names the source %s, and there is none such", id, m.Source)
		}
	}
	for _, name := range sorted(r.Conventions) {
		c := r.Conventions[name]
		if err := CheckConvention(name, c); err != nil {
			return err
		}
		if stray(c.Source) {
			return invalid("the convention %s names the source %s, and there is none such", name, c.Source)
		}
	}
	for i, e := range r.Examples {
		switch {
		case e.Question == "" || e.SQL == "":
			return invalid("example %d, %q, needs a question and its sql", i+1, e.Question)
		case stray(e.Source):
			return invalid("the example %q names the source %s, and there is none such", e.Question, e.Source)
		}
	}
	for _, name := range sorted(r.Roles) {
		if err := CheckRole(name, r.Roles[name]); err != nil {
			return err
		}
		for _, other := range r.Roles[name].Within {
			if outer, known := r.Roles[other]; !known || outer.Within != nil {
				return invalid("the role %s must lie within roles that exist, and that lie within no other", name)
			}
		}
	}
	holders := map[string]string{}
	for _, name := range sorted(r.Principals) {
		p := r.Principals[name]
		if err := r.CheckPrincipal(name, p); err != nil {
			return err
		}
		if other := holders[strings.ToLower(p.TokenSHA256)]; other != "" && p.TokenSHA256 != "" {
			return invalid("the principals %s and %s have the same token", other, name).WithHint("`rowseal token` makes one for each.")
		}
		holders[strings.ToLower(p.TokenSHA256)] = name
	}
	return nil
}

// CheckConvention finds the mistakes in one that show without opening a source.
func CheckConvention(name string, c api.Convention) *fault.Error {
	switch {
	case !metricID.MatchString(name) || utf8.RuneCountInString(name) > 63:
		return invalid("%q cannot be a convention's name", name).WithHint("Use up to 63 letters, digits, dots, hyphens and underscores.")
	case c.Table == "" || c.Reason == "" || c.Avoid == (strings.TrimSpace(c.Require) != ""):
		return invalid("the convention %s needs a table, a reason, and either require or avoid", name)
	default:
		return nil
	}
}

// CheckPrincipal finds the mistakes in one principal.
func (r Rules) CheckPrincipal(name string, p api.Principal) error {
	if _, known := r.Roles[p.Role]; name == "" || p.Role != "" && !known {
		return invalid("the principal %q needs a name, and a role that exists", name).
			WithHint("%sThe roles are: %s.", suggest.Question(suggest.Nearest(p.Role, sorted(r.Roles))), strings.Join(sorted(r.Roles), ", "))
	}
	if !tokenHash.MatchString(p.TokenSHA256) {
		return invalid("the token_sha256 of the principal %s is not 64 hexadecimal digits", name)
	}
	for _, key := range sorted(p.Attributes) {
		if bindable(p.Attributes[key], false) == nil {
			return invalid("the attribute %s of the principal %s must be a text, a number, true, false, or a list of those", key, name)
		}
	}
	return nil
}

// CheckRole finds the mistakes in a role that show without opening a source.
func CheckRole(name string, r api.Role) error {
	if r.Tables == nil && r.Files == nil {
		return invalid("the role %s does not say which tables it sees", name).WithHint(`List them under tables, or write tables: ["*"] for all.`)
	}
	for _, pattern := range r.Files {
		if !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(pattern) || path.Clean(pattern) != pattern {
			return invalid("the role %s has %q under files", name, pattern).WithHint("Give a pattern within the source, such as reports/** or *.md.")
		}
	}
	for _, column := range sorted(r.Mask) {
		if masks[r.Mask[column]] == nil {
			return invalid("the role %s masks %s with %q", name, column, r.Mask[column]).WithHint("Use hash, redact or last4.")
		}
	}
	for _, table := range sorted(r.Columns) {
		if len(r.Columns[table]) == 0 {
			return invalid("the role %s lists no columns of %s", name, table).WithHint("List those that it may see, or leave the table out of tables.")
		}
	}
	for _, table := range sorted(r.Rows) {
		if strings.TrimSpace(r.Rows[table]) == "" {
			return invalid("the role %s has an empty filter for %s", name, table).WithHint("Write a condition, or leave the table out of rows.")
		}
	}
	return nil
}

// OneOfEachRole gives the first principal of each role that has one.
func (r Rules) OneOfEachRole() map[string]string {
	first := map[string]string{}
	for _, name := range sorted(r.Principals) {
		if role := r.Principals[name].Role; role != "" && first[role] == "" {
			first[role] = name
		}
	}
	return first
}
