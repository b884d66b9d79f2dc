package doubt

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// filter is a condition that names values of a column.
type filter struct {
	condition *shape.Expr
	// subject is the column, perhaps within lower, upper or trim.
	subject *shape.Expr
	home    *home
	// operator is =, like or ilike, though the condition may be its opposite.
	operator string
	values   []*shape.Expr
}

var namesValues = shape.Of(shape.Operator, "=", "<>", "in", "not in", "like", "not like", "ilike", "not ilike")

// looksLikeTime matches a text that starts as a date does. A day with no rows is no mistake.
var looksLikeTime = regexp.MustCompile(`^%?\d{4}[-/]\d\d`)

func (c *check) filterOf(e *shape.Expr) *filter {
	f := &filter{condition: e, subject: e.Args[0].Meant(), operator: "=", values: e.Args[1:]}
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
	f.values = slices.DeleteFunc(slices.Clone(f.values), func(v *shape.Expr) bool {
		return !v.Is(shape.Text) || v.Name == "" || looksLikeTime.MatchString(v.Name)
	})
	f.home = c.homeOf(column)
	if f.home == nil || len(f.values) == 0 || typeHas(column, "DATE", "TIME") {
		return nil
	}
	return f
}

// values finds a filter whose value the column never has, or also has in another spelling.
func (c *check) values(b *shape.Block) {
	var filters []*filter
	for _, e := range b.Find(namesValues) {
		if f := c.filterOf(e); f != nil && metricOf(b, e) == nil {
			filters = append(filters, f)
		}
	}
	for _, f := range filters {
		isMet := len(f.values) == 1 && f.isPositive() && c.wasMet(b, f.condition)
		if isMet && c.isLookup(f) {
			continue
		}
		present := f.values
		if !isMet {
			present = c.presentOf(f, f.values)
			c.absentValues(b, f, present, filters)
		}
		if f.operator == "=" && len(present) > 0 && isText(f.home.Expr) {
			c.otherSpellings(f, present, filters)
		}
	}
}

// namedBeside returns the values of all the filters on one's column, its own included.
func namedBeside(f *filter, all []*filter) (values []*shape.Expr) {
	for _, other := range all {
		if other.home.Same(f.home.Expr) && other.operator == f.operator {
			values = append(values, other.values...)
		}
	}
	return values
}

func (f *filter) isPositive() bool { return f.condition.Is(shape.Operator, "=", "in", "like", "ilike") }

// isLookup reports whether a filter that was met picks a row by its key, which is not worth a scan of the table.
func (c *check) isLookup(f *filter) bool {
	const large = 10_000
	t := f.home.Source.Table
	return isIdentity(f.home.Expr) || t != nil && t.Rows > large && c.Rows.Len() == 1 && !c.Statement.Query.Blocks[0].Grouped
}

// mostValues is how many of a list's are looked for, one by one.
const mostValues = 20

func (c *check) lookFor(f *filter, value *shape.Expr) *answer {
	return c.ask(f.home.query("1", f.home.sql(f.subject)+" "+f.operator+" "+value.SQL()) + " LIMIT 1")
}

// presentOf leaves out the values that no row is found to have.
func (c *check) presentOf(f *filter, values []*shape.Expr) (present []*shape.Expr) {
	p := c.profile(f.home)
	for i, value := range values {
		isProfiled := p != nil && f.subject.Is(shape.Column) && slices.Contains(p.Values, any(value.Name))
		if isProfiled || i >= mostValues || !c.lookFor(f, value).isEmpty() {
			present = append(present, value)
		}
	}
	return present
}

// absentValues doubts those of a filter's values that are not present.
func (c *check) absentValues(b *shape.Block, f *filter, present []*shape.Expr, all []*filter) {
	if len(present) == len(f.values) {
		return
	}
	// A list that is mostly right, or that labels or leaves out, may well name a value that has not come up yet.
	named := namedBeside(f, all)
	found := len(c.presentOf(f, named))
	selects := f.isPositive() && b.Where.Has(func(e *shape.Expr) bool { return e == f.condition })
	isPrecaution := found > 0 && (!selects || 3*found > 2*len(named))
	stored := c.storedValues(f.home)
	isRespelling := func(e *shape.Expr) bool {
		return respellings(e.Name, lists.Map(c.presentOf(f, named), func(e *shape.Expr) string { return e.Name })) != nil
	}
	isPrecaution = isPrecaution || f.operator != "=" && !f.isPositive()
	others := slices.DeleteFunc(slices.Clone(stored), func(value string) bool {
		return slices.ContainsFunc(named, func(e *shape.Expr) bool { return e.Name == value })
	})
	for _, value := range f.values {
		if slices.Contains(present, value) || len(stored) == 0 {
			continue
		}
		written := strings.Trim(value.Name, "%")
		near := respellings(written, others)
		if near == nil && (isPrecaution || isRespelling(value)) {
			continue
		}
		if near == nil {
			near = suggest.Nearest(written, others)
		}
		c.doubt(finding{fault.NoSuchValue, value.Span, c.lookFor(f, value), noSuchValue(f, value, len(stored)), valuesHint(f.home, near, stored)})
	}
}

// mostStored is how many of a column's values are searched for the nearest.
const mostStored = 5000

func (c *check) storedValues(h *home) []string {
	if p := c.profile(h); p != nil && int(p.Distinct) == len(p.Values) {
		return lists.Map(p.Values, table.Text)
	}
	a := c.ask(h.query("DISTINCT "+h.column, h.column+" IS NOT NULL") + " LIMIT " + strconv.Itoa(mostStored))
	if a == nil {
		return []string{""} // the value is absent all the same
	}
	return slices.Sorted(slices.Values(a.texts()))
}

func noSuchValue(f *filter, value *shape.Expr, stored int) string {
	verb, among := "is", ""
	if f.operator != "=" {
		verb = "is like"
	}
	if stored > 1 && stored < mostStored {
		among = fmt.Sprintf(", among its %s", count(stored).of("value"))
	}
	return fmt.Sprintf("no %s %s %s%s", f.home, verb, value, among)
}

func valuesHint(h *home, near, stored []string) string {
	const few = 8
	switch {
	case h.isMasked:
		return "This column is masked, so a filter sees only what the mask gives."
	case catalog.LookSecret(h.Name, stored) || slices.Equal(stored, []string{""}):
		return "Check the spelling, and that this is the right column."
	case len(near) > 0:
		return "Did you mean " + strings.Join(quoted(near), " or ") + "?"
	case len(stored) <= few:
		return "Its values are " + strings.Join(quoted(stored), ", ") + ". If none is meant, search for the value with list_tables."
	default:
		return "Its values are such as " + strings.Join(quoted(stored[:3]), ", ") + ". Search for the value with list_tables: another column may have it."
	}
}

func quoted(values []string) []string {
	const longest = 60
	return lists.Map(values, func(value string) string {
		if characters := []rune(value); len(characters) > longest {
			value = string(characters[:longest]) + "…"
		}
		return sqltext.QuoteString(value)
	})
}

// respellings returns up to three stored values that are a written one but for case, a slip or an abbreviation.
func respellings(written string, stored []string) (near []string) {
	word := suggest.Fold(written)
	squeezed := strings.ReplaceAll(word, " ", "")
	for _, value := range stored {
		folded := suggest.Fold(value)
		isShort := abbreviates(squeezed, folded) || abbreviates(folded, word)
		if folded == word || isShort || suggest.IsSlip(word, folded) {
			near = append(near, value)
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return cmp.Compare(distance(word, a), distance(word, b)) })
	return near[:min(len(near), 3)]
}

func distance(folded, value string) int {
	return levenshtein.ComputeDistance(folded, suggest.Fold(value))
}

// abbreviates reports whether a word is the initials of some others, perhaps with one letter more or less: US and USA, for United States.
func abbreviates(word, words string) bool {
	letters := initials(words)
	if len(letters) == 1 && len(words) == 3 {
		return word == words[:2]
	}
	return len(word) > 1 && len(letters) > 1 && len(word)-len(letters) <= 1 && strings.HasPrefix(word, letters)
}

func initials(words string) (letters string) {
	for word := range strings.FieldsSeq(words) {
		if word != "of" && word != "and" {
			letters += string([]rune(word)[:1])
		}
	}
	return letters
}

func plainly(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

// otherSpellings counts the rows that have one of a filter's values but for case and spaces, and that no filter names.
func (c *check) otherSpellings(f *filter, values []*shape.Expr, all []*filter) {
	isVariant := func(stored any) bool {
		return slices.ContainsFunc(values, func(v *shape.Expr) bool { return stored != v.Name && plainly(table.Text(stored)) == plainly(v.Name) })
	}
	if p := c.profile(f.home); p != nil && int(p.Distinct) == len(p.Values) && !slices.ContainsFunc(p.Values, isVariant) {
		return
	}
	named := lists.Union(nil, sqlOf(namedBeside(f, all))...)
	h := f.home
	alike := lists.Map(values, func(v *shape.Expr) string { return "lower(trim(" + v.SQL() + "))" })
	spellings := "SELECT " + h.column + " AS v, count(*) AS n FROM " + h.from + groupBy(h.column)
	conditions := where("lower(trim(v)) IN ("+strings.Join(alike, ", ")+")",
		f.subject.Rewrite(func(*shape.Expr) string { return "v" })+" NOT IN ("+strings.Join(named, ", ")+")")
	a := c.ask(h.with + around("v, sum(n) OVER ()", spellings) + conditions + " ORDER BY n DESC, v LIMIT 5")
	if !a.hasRow() {
		return
	}
	c.doubt(finding{
		fault.OtherSpellings, f.condition.Span, a,
		fmt.Sprintf("%s misses %s of %s that differ only in case or spaces", f.condition, a.count(1).of("row"), h),
		fmt.Sprintf("It also has %s. Compare lower(trim(%s)) with the value in lower case.", strings.Join(quoted(a.texts()), ", "), f.subject),
	})
}
