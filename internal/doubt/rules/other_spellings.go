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
		Topic:  "the values in filters",
		Order:  25,
		Check:  doubt.EachBlock(otherSpellings),
	})
}

func otherSpellings(p *doubt.Pass, b *shape.Block) rule.Verdict {
	missed := rule.Each(valueFilters(p, b), func(f *valueFilter) rule.Verdict { return missedSpellings(p, f) })
	if !p.Shows(b) {
		return missed
	}
	return rule.All(missed, splitGroups(p, b))
}

func plainly(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

// missedSpellings counts the rows that have one of a filter's values but for case and spaces, and that no filter names.
func missedSpellings(p *doubt.Pass, f *valueFilter) rule.Verdict {
	h, present := f.home, f.values
	if f.operator != "=" || !doubt.IsText(h.Expr) || f.wasMet && isLookup(p, h) {
		return rule.Clear
	}
	if !f.wasMet {
		present = lists.Without(f.values, f.absent(p, f.values)...)
	}
	isVariant := func(stored string) bool {
		return slices.ContainsFunc(present, func(v *shape.Expr) bool { return stored != v.Name && plainly(stored) == plainly(v.Name) })
	}
	if stored, areAll := profiledValues(p, h); present == nil || areAll && !slices.ContainsFunc(stored, isVariant) {
		return rule.Clear
	}
	alike := lists.Map(present, func(v *shape.Expr) string { return "lower(trim(" + v.SQL() + "))" })
	named := lists.Union(nil, probe.SQLOf(f.named)...)
	spellings := "SELECT " + h.Column + " AS v, count(*) AS n FROM " + h.From + probe.GroupBy(h.Column)
	missed := probe.Where("lower(trim(v)) IN ("+strings.Join(alike, ", ")+")", f.subjectAs("v")+" NOT IN ("+strings.Join(named, ", ")+")")
	a := p.Ask(h.With + probe.Around("v, sum(n) OVER ()", spellings) + missed + " ORDER BY n DESC, v LIMIT 5")
	if !a.HasRow() {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: f.condition.Span, Probe: a.SQL,
		Message: rule.Say("%s misses %s of %s that differ only in case or spaces", f.condition, a.Count(1).Of("row"), h.Label()),
		Hint:    rule.Say("It also has %s. Compare lower(trim(%s)) with the value in lower case.", rule.Values(a.Texts(), ", "), f.subject),
	})
}

// slowToScan is the number of rows from which a scan takes much longer than a lookup by an index.
const slowToScan = 10_000

// isLookup reports whether a filter that was met picks a row by its key, which is not worth a scan of the table.
func isLookup(p *doubt.Pass, h *doubt.Home) bool {
	isLarge := h.Source.Table != nil && h.Source.Table.Rows > slowToScan
	gaveOneRow := p.Rows.Len() == 1 && !p.Query.Blocks[0].Grouped
	return doubt.IsIdentity(h.Expr) || isLarge && gaveOneRow
}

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
