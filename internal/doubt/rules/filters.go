package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// valueFilter is a condition that names values of a column. no_such_value and other_spellings go by these.
type valueFilter struct {
	condition *shape.Expr
	// subject is the column, perhaps within lower, upper or trim.
	subject *shape.Expr
	home    *doubt.Home
	// operator is =, like or ilike, though the condition may be its opposite.
	operator string
	values   []*shape.Expr
	// named has the values of all the block's filters on the column, its own included.
	named []*shape.Expr
	// wasMet says that it has one value, and that the result shows a row to have that.
	wasMet bool
}

func valueFilters(p *doubt.Pass, b *shape.Block) (filters []*valueFilter) {
	for _, e := range b.Find(shape.Of(shape.Operator, "=", "<>", "in", "not in", "like", "not like", "ilike", "not ilike")) {
		if f := filterOf(p, e); f != nil && b.MetricOf(e) == nil {
			f.wasMet = len(f.values) == 1 && f.isPositive() && p.WasMet(b, e)
			filters = append(filters, f)
		}
	}
	for _, f := range filters {
		for _, other := range filters {
			if other.home.Same(f.home.Expr) && other.operator == f.operator {
				f.named = append(f.named, other.values...)
			}
		}
	}
	return filters
}

// looksLikeTime matches a text that starts as a date does. A day with no rows is no mistake.
var looksLikeTime = regexp.MustCompile(`^%?\d{4}[-/]\d\d`)

func filterOf(p *doubt.Pass, e *shape.Expr) *valueFilter {
	f := &valueFilter{condition: e, subject: e.Args[0].Meant(), operator: "=", values: e.Args[1:]}
	if f.subject.Is(shape.Text) && len(e.Args) == 2 {
		f.subject, f.values = e.Args[1].Meant(), e.Args[:1]
	}
	if strings.HasSuffix(e.Name, "like") {
		f.operator = strings.TrimPrefix(e.Name, "not ")
	}
	column := f.subject
	for column.Is(shape.Call, "lower", "upper", "trim") && len(column.Args) == 1 {
		column = column.Args[0]
	}
	f.values = lists.Filter(f.values, func(v *shape.Expr) bool {
		return v.Is(shape.Text) && v.Name != "" && !looksLikeTime.MatchString(v.Name)
	})
	f.home = p.HomeOf(column)
	if f.home == nil || f.values == nil || doubt.TypeHas(column, "DATE", "TIME") {
		return nil
	}
	return f
}

func (f *valueFilter) isPositive() bool {
	return f.condition.Is(shape.Operator, "=", "in", "like", "ilike")
}

// subjectAs writes the filter's subject with another text for its column.
func (f *valueFilter) subjectAs(column string) string {
	return f.subject.Rewrite(func(*shape.Expr) string { return column })
}

func (f *valueFilter) lookFor(p *doubt.Pass, value *shape.Expr) *probe.Answer {
	return p.Ask(f.home.Select("1", f.subjectAs(f.home.Column)+" "+f.operator+" "+value.SQL()) + " LIMIT 1")
}

// mostLookedFor is how many of a list's values are looked for. Each takes a probe.
const mostLookedFor = 20

// absent returns those of some values that no row has.
func (f *valueFilter) absent(p *doubt.Pass, values []*shape.Expr) []*shape.Expr {
	profile := p.Profile(f.home)
	return lists.Filter(values[:min(len(values), mostLookedFor)], func(value *shape.Expr) bool {
		isProfiled := profile != nil && f.subject.Is(shape.Column) && slices.Contains(profile.Values, any(value.Name))
		return !isProfiled && f.lookFor(p, value).IsEmpty()
	})
}

// profiledValues returns all of a column's values, if a profile has them.
func profiledValues(p *doubt.Pass, h *doubt.Home) (values []string, areAll bool) {
	profile := p.Profile(h)
	if profile == nil || int(profile.Distinct) != len(profile.Values) {
		return nil, false
	}
	return lists.Map(profile.Values, table.Text), true
}

func namesOf(literals []*shape.Expr) []string {
	return lists.Map(literals, func(e *shape.Expr) string { return e.Name })
}
