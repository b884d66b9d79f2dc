package rules

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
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
	return rule.Each(valueFilters(p, b), func(f *valueFilter) rule.Verdict {
		if f.wasMet {
			return rule.Clear
		}
		return rule.Each(f.absent(p, f.values), func(value *shape.Expr) rule.Verdict { return noSuchValue(p, b, f, value) })
	})
}

// noSuchValue judges one that no row has.
func noSuchValue(p *doubt.Pass, b *shape.Block, f *valueFilter, value *shape.Expr) rule.Verdict {
	stored, isKnown := storedValues(p, f.home)
	if isKnown && len(stored) == 0 {
		return rule.Clear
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
	message := rule.Say("no %s is %s", f.home.Label(), value)
	if f.operator != "=" {
		message = rule.Say("no %s is like %s", f.home.Label(), value)
	}
	if len(stored) > 1 && len(stored) < mostStored {
		message = rule.Say("%s, among its %s", message, rule.Count(len(stored)).Of("value"))
	}
	return rule.Found(rule.Finding{At: value.Span, Probe: f.lookFor(p, value).SQL, Message: message, Hint: valuesHint(f.home, near, stored)})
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

// mostStored is how many of a column's values are searched for the nearest.
const mostStored = 5000

func storedValues(p *doubt.Pass, h *doubt.Home) (values []string, isKnown bool) {
	if values, areAll := profiledValues(p, h); areAll {
		return values, true
	}
	a := p.Ask(h.Select("DISTINCT "+h.Column, h.Column+" IS NOT NULL") + probe.Limit(mostStored))
	return slices.Sorted(slices.Values(a.Texts())), a != nil
}

func valuesHint(h *doubt.Home, near, stored []string) rule.Text {
	const mostListed, examples = 8, 3
	switch {
	case h.IsMasked:
		return rule.Say("This column is masked, so a filter sees only what the mask gives.")
	case stored == nil || catalog.LookSecret(h.Name, stored):
		return rule.Say("Check the spelling, and that this is the right column.")
	case len(near) > 0:
		return rule.Say("Did you mean %s?", rule.Values(near, " or "))
	case len(stored) <= mostListed:
		return rule.Say("Its values are %s. If none is meant, search for the value with list_tables.", rule.Values(stored, ", "))
	default:
		return rule.Say("Its values are such as %s. Search for the value with list_tables: another column may have it.", rule.Values(stored[:examples], ", "))
	}
}
