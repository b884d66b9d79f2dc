package rules

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   fault.OtherSpellings,
		Doc:    "some values differ only in case or spaces",
		Advice: "Compare lower(trim(…)) with the value in lower case.",
		Topic:  "other spellings of the values in filters",
		Order:  25,
		Check:  doubt.EachBlock(otherSpellings),
	})
}

func otherSpellings(p *doubt.Pass, b *shape.Block) rule.Verdict {
	missed := eachFilter(p, b, func(f *valueFilter) rule.Verdict { return missedSpellings(p, f) })
	if !p.Shows(b) {
		return missed
	}
	return rule.All(missed, splitGroups(p, b))
}

func plainly(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

// missedSpellings counts the rows that have one of a filter's values but for case and spaces, and that no filter names.
func missedSpellings(p *doubt.Pass, f *valueFilter) rule.Verdict {
	h, present := f.home, f.values
	if f.operator != "=" || !doubt.IsText(h.Expr) || namesKey(p, f) {
		return rule.Clear
	}
	isVariant := func(stored string) bool {
		return slices.ContainsFunc(present, func(v *shape.Expr) bool { return stored != v.Name && plainly(stored) == plainly(v.Name) })
	}
	hasVariant := func(stored []string) bool { return slices.ContainsFunc(stored, isVariant) }
	known := valuesOf(p, p.BaseOf(f.column), hasVariant)
	if known.areAll && !hasVariant(known.texts) {
		return rule.Clear
	}
	if !f.wasMet {
		present = lists.Without(f.values, f.absent(p, f.values)...)
	}
	if present == nil {
		return rule.Clear
	}
	a := seekSpellings(p, f, present)
	if !a.HasRow() && (a == nil || a.IsPartial()) {
		return uncountedSpellings(p, f, known.texts, isVariant)
	}
	if !a.HasRow() {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: f.condition.Span, Probe: a.SQL, Hint: spellingsHint(f, a.Texts()),
		Message: a.Qualify(rule.Say("%s misses %s of %s that differ only in case or spaces", f.condition, a.Count(1).Of("row"), h.Label())),
	})
}

func spellingsHint(f *valueFilter, others []string) rule.Text {
	return rule.Say("It also has %s. Compare lower(trim(%s)) with the value in lower case.", rule.Values(others, ", "), f.subject)
}

// seekSpellings searches the whole of a small table. Of a large one, it takes the rows that meet the block's other conditions.
func seekSpellings(p *doubt.Pass, f *valueFilter, present []*shape.Expr) *probe.Answer {
	alike := lists.Map(present, func(v *shape.Expr) string { return "lower(trim(" + v.SQL() + "))" })
	named := lists.Union(nil, probe.SQLOf(f.named)...)
	missed := probe.Where("lower(trim(v)) IN ("+strings.Join(alike, ", ")+")", f.subjectAs("v")+" NOT IN ("+strings.Join(named, ", ")+")")
	commonest := func(spellings string) string {
		return probe.Around("v, sum(n) OVER ()", spellings) + missed + " ORDER BY n DESC, v LIMIT 5"
	}
	h, b := f.home, f.block
	others := lists.Filter(b.Where.Split("and"), func(condition *shape.Expr) bool { return !condition.Contains(f.condition) })
	isInJoin := slices.ContainsFunc(b.From, func(s *shape.Source) bool { return (&shape.Expr{Args: s.On}).Contains(f.condition) })
	if !p.IsLarge(h.Source) || !b.RunsAlone() || others == nil || isInJoin || f.column.IsIndexed() {
		return p.SeekAt(h, h.With+commonest("SELECT "+h.Column+" AS v, count(*) AS n FROM "+h.From+probe.GroupBy(h.Column)), (*probe.Answer).HasRow)
	}
	spellings := probe.OverRows(b, f.column.SQL()+" AS v, count(*) AS n", probe.SQLOf(others)...) + probe.GroupBy(f.column.SQL())
	return p.SeekIn(b, commonest(spellings), (*probe.Answer).HasRow)
}

// uncountedSpellings is for a table whose rows cannot be counted. It goes by the values that were read, and by the server's statistics.
func uncountedSpellings(p *doubt.Pass, f *valueFilter, values []string, isVariant func(string) bool) rule.Verdict {
	if !f.subject.Is(shape.Column) || f.home.Source.Query != nil { // the values are of the table beneath
		return rule.Clear
	}
	othersIn := func(values []string) []string {
		return lists.Without(lists.Filter(values, isVariant), namesOf(f.named)...)
	}
	others, message := othersIn(values), rule.Say("%s misses values of %s that differ only in case or spaces", f.condition, f.home.Label())
	if statistics := p.Statistics(f.home); others == nil && statistics != nil {
		others, message = othersIn(statistics.Common), rule.Say("by the server's statistics, %s", message)
	}
	if others == nil || p.Driver.Lax && !slices.ContainsFunc(others, hasSpaces) { // whose comparisons may pass over case
		return rule.Clear
	}
	return rule.Found(rule.Finding{At: f.condition.Span, Message: message, Hint: spellingsHint(f, others)})
}

func hasSpaces(value string) bool { return value != strings.TrimSpace(value) }

// namesKey reports whether a filter picks rows by a key, whose other spellings are not worth a scan of the table.
func namesKey(p *doubt.Pass, f *valueFilter) bool {
	h, isList := f.home, !slices.ContainsFunc(p.Blocks, func(b *shape.Block) bool { return b.Grouped })
	if p.IsLookup() && f.column.IsIndexed() && p.IsLarge(h.Source) && (isList || doubt.NamesIdentifier(h.Name)) {
		return true
	}
	gaveOneRow := p.Rows.Len() == 1 && isList
	return f.wasMet && (doubt.IsIdentity(h.Expr) || gaveOneRow && h.Source.Table != nil && h.Source.Table.Rows > slowToScan)
}

// slowToScan is the number of rows from which a scan takes much longer than a lookup by an index.
const slowToScan = 10_000

// splitGroups warns of groups in the result whose keys differ only in case or spaces. Codes may do so rightly, so it is no doubt.
func splitGroups(p *doubt.Pass, b *shape.Block) (verdict rule.Verdict) {
	for i, output := range b.Outputs {
		if !output.Expr.Is(shape.Column) || !slices.ContainsFunc(b.Keys, output.Expr.Same) {
			continue
		}
		if pair := twoSpellings(p.Rows, i); pair != nil {
			verdict.Found = append(verdict.Found, rule.Finding{
				At: output.Expr.Span, Mild: true,
				Message: rule.Say("%s has separate groups for values that differ only in case or spaces", output.Expr),
				Hint:    rule.Say("It has %s. Group by lower(trim(%s)) if they are the same.", rule.Values(pair, " and "), output.Expr),
			})
		}
	}
	return verdict
}

func twoSpellings(rows *table.Table, column int) []string {
	spellings := map[string]string{}
	for row := range min(rows.Len(), doubt.RowsCompared) {
		value, isText := table.Value(rows.Data.Column(column), row).(string)
		if !isText {
			continue
		}
		if first, seen := spellings[plainly(value)]; seen && first != value {
			return []string{first, value}
		}
		spellings[plainly(value)] = value
	}
	return nil
}
