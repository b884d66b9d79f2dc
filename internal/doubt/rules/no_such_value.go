package rules

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   fault.NoSuchValue,
		Doc:    "a filter names a value that its column never has",
		Advice: "Try another spelling, or compare in lower case with LIKE.",
		Topic:  "the values in filters",
		Order:  20,
		Check:  doubt.EachBlock(noSuchValues),
	})
}

func noSuchValues(p *doubt.Pass, b *shape.Block) rule.Verdict {
	return eachFilter(p, b, func(f *valueFilter) rule.Verdict {
		if f.wasMet {
			return rule.Clear
		}
		return rule.Each(f.absent(p, f.values), func(value *shape.Expr) rule.Verdict { return noSuchValue(p, b, f, value) })
	})
}

// noSuchValue judges one that no row has.
func noSuchValue(p *doubt.Pass, b *shape.Block, f *valueFilter, value *shape.Expr) rule.Verdict {
	known := valuesOf(p, f.home, func([]string) bool { return false })
	if known.areAll && len(known.texts) == 0 {
		return rule.Clear
	}
	message, probeSQL := rule.Say("no %s is %s", f.home.Label(), value), f.searchFor(f.home, value)
	if f.operator != "=" {
		message = rule.Say("no %s is like %s", f.home.Label(), value)
	}
	stored := known.texts
	if !f.isShownAbsent(p) && f.lookFor(p, value).IsPartial() {
		if !isLikelyAbsent(p, f, value, known) {
			return rule.Clear
		}
		message = f.lookFor(p, value).Qualify(message)
	} else if known.areAll && len(stored) > 1 {
		message = rule.Say("%s, among its %s", message, rule.Count(len(stored)).Of("value"))
	}
	present := namesOf(lists.Without(f.named, f.absent(p, f.named)...))
	written, others := strings.Trim(value.Name, "%"), lists.Without(stored, namesOf(f.named)...)
	near := suggest.Respellings(written, others)
	if near == nil && (isPrecaution(b, f, len(present)) || suggest.Respellings(value.Name, present) != nil) {
		return rule.Clear
	}
	if near == nil {
		near = suggest.Nearest(written, others)
	}
	return rule.Found(rule.Finding{At: value.Span, Probe: probeSQL, Message: message, Hint: valuesHint(f.home, near, known)})
}

// fewValues is the most at which a sample's values are taken for a fixed list, such as the states of an order.
const fewValues = 20

// isLikelyAbsent judges a value that a sample lacks, where the rest cannot be searched. Publishing searches it.
func isLikelyAbsent(p *doubt.Pass, f *valueFilter, value *shape.Expr, known columnValues) bool {
	values := known.texts
	if statistics := p.Statistics(f.home); statistics != nil {
		values = lists.Union(slices.Clone(values), statistics.Common...)
	}
	isNamed := func(stored string) bool {
		return stored == value.Name || !f.subject.Is(shape.Column) && plainly(stored) == plainly(value.Name)
	}
	if f.operator != "=" || values == nil || len(values) > fewValues || slices.ContainsFunc(values, isNamed) {
		return false
	}
	choosesRows := f.isPositive() && f.block.Where.Contains(f.condition)
	if choosesRows && p.HasRows(f.block) { // the value may be among them
		return false
	}
	// A rare value may well be left out, or be missing from a few rows.
	return choosesRows && !p.IsLookup() || suggest.Respellings(value.Name, values) != nil
}

// mostlyRight is the share of a list's values that must be there, for the rest to pass as values that have not come up yet.
const mostlyRight = 2.0 / 3

// isPrecaution reports whether a filter may well name a value that is not there: it leaves out or labels, or is mostly right.
func isPrecaution(b *shape.Block, f *valueFilter, present int) bool {
	switch {
	case f.condition.Is(shape.Operator, "not like", "not ilike"):
		return true
	case f.isPositive() && b.Where.Contains(f.condition):
		return float64(present)/float64(len(f.named)) > mostlyRight
	default:
		return present > 0
	}
}

func valuesHint(h *doubt.Home, near []string, known columnValues) rule.Text {
	const mostListed, examples = 8, 3
	stored := known.texts
	switch {
	case h.IsMasked:
		return rule.Say("This column is masked, so a filter sees only what the mask gives.")
	case stored == nil || catalog.LookSecret(h.Name, stored):
		return rule.Say("Check the spelling, and that this is the right column.")
	case len(near) > 0:
		return rule.Say("Did you mean %s?", rule.Values(near, " or "))
	case known.areAll && len(stored) <= mostListed:
		return rule.Say("Its values are %s. If none is meant, search for the value with list_tables.", rule.Values(stored, ", "))
	default:
		return rule.Say("Its values are such as %s. Search for the value with list_tables: another column may have it.", rule.Values(stored[:min(len(stored), examples)], ", "))
	}
}
