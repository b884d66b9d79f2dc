package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// valueFilter is a condition that names values of a column. no_such_value and other_spellings go by these.
type valueFilter struct {
	block     *shape.Block
	condition *shape.Expr
	// subject is the column, perhaps within lower, upper or trim.
	subject, column *shape.Expr
	home            *doubt.Home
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
			f.block = b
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
	f.column, f.home = column, p.HomeOf(column)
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

// eachFilter joins the verdicts on a block's.
func eachFilter(p *doubt.Pass, b *shape.Block, check func(*valueFilter) rule.Verdict) rule.Verdict {
	return rule.Each(valueFilters(p, b), func(f *valueFilter) rule.Verdict {
		return p.About(f.condition.Span, func() rule.Verdict { return check(f) })
	})
}

func (f *valueFilter) searchFor(h *doubt.Home, value *shape.Expr) string {
	return h.Select("1", f.subjectAs(h.Column)+" "+f.operator+" "+value.SQL()) + probe.Limit(1)
}

// isShownAbsent reports whether the result shows that no row has the filter's values, since nothing else can have emptied it.
func (f *valueFilter) isShownAbsent(p *doubt.Pass) bool {
	b := f.block
	isAlone := b.Where == f.condition && f.isPositive() && len(b.From) == 1 && b.From[0] == f.home.Source && b.RunsAlone()
	return isAlone && p.IsRoot(b) && p.Rows.Len() == 0 && b.Having == nil && b.Qualify == nil && b.Query.Limit >= 0 && !p.WantsNoRows
}

// mostLookedFor is how many of a list's values are looked for. Each takes a probe.
const mostLookedFor = 20

// absent returns those of some values that no row is known to have. Of a large table, that may rest on a sample.
func (f *valueFilter) absent(p *doubt.Pass, values []*shape.Expr) []*shape.Expr {
	values = values[:min(len(values), mostLookedFor)]
	if f.isShownAbsent(p) {
		return values
	}
	present := f.valuesAtHand(p, values)
	return lists.Filter(values, func(value *shape.Expr) bool {
		return !slices.Contains(present, value.Name) && f.lookFor(p, value).IsEmpty()
	})
}

// valuesAtHand returns some that the column has. Those of a large table or of a file are remembered, whichever of them a query names.
func (f *valueFilter) valuesAtHand(p *doubt.Pass, wanted []*shape.Expr) []string {
	switch profile := p.Profile(f.home); {
	case !f.subject.Is(shape.Column) || f.operator != "=":
		return nil
	case profile != nil:
		return lists.Map(profile.Values, table.Text)
	case (p.Driver.Immutable || p.IsLarge(f.home.Source)) && f.home.Source.Query == nil && doubt.IsText(f.column):
		return valuesOf(p, f.home, func(stored []string) bool { return lists.Without(namesOf(wanted), stored...) == nil }).texts
	default:
		return nil
	}
}

// lookFor finds a row that has a value. A view has none where the table beneath it has none, and that may be far smaller.
func (f *valueFilter) lookFor(p *doubt.Pass, value *shape.Expr) *probe.Answer {
	if base := p.BaseOf(f.column); base.From != f.home.From && p.IsLarge(f.home.Source) {
		if a := p.SeekFact(base.From, f.searchFor(base, value)); a.IsEmpty() && !a.IsPartial() {
			return a
		}
	}
	return p.SeekAt(f.home, f.searchFor(f.home, value), (*probe.Answer).HasRow)
}

// columnValues are distinct values of a column, in order.
type columnValues struct {
	texts []string
	// areAll is false for those of a sample, and for the first few thousand of more.
	areAll bool
}

// mostStored is how many of a column's values are read. A sample with manyValues shows a column to have more than that.
const mostStored, manyValues = 5000, 1000

// valuesOf reads what it can afford of a column's values. It is content with a sample for which isEnough holds.
func valuesOf(p *doubt.Pass, h *doubt.Home, isEnough func([]string) bool) columnValues {
	if values, areAll := profiledValues(p, h); areAll {
		return columnValues{values, true}
	}
	a := p.Seek(doubt.Search{
		SQL: h.Select("DISTINCT "+h.Column) + probe.Limit(mostStored), Sampled: []string{h.From}, Optional: true,
		Shows: func(a *probe.Answer) bool { return a.Len() >= manyValues || isEnough(a.Texts()) },
	})
	return columnValues{slices.Sorted(slices.Values(a.Texts())), a != nil && !a.IsPartial() && a.Len() < mostStored}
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
