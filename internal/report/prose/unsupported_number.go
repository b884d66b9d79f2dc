package prose

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  string(fault.UnsupportedNumber),
		Doc:   "a number is typed, and is no fact of the evidence",
		Order: 10,
		Check: unsupportedNumbers,
	})
}

func unsupportedNumbers(p *Pass) rule.Verdict {
	return rule.Each(p.typed, func(t typed) rule.Verdict {
		written := p.Markdown[t.Start:t.End]
		switch {
		case p.isSupported(t):
			return rule.Clear
		case p.isRefresh:
			return unverified(t.Span, written, rule.Say("this number was typed, and today's evidence no longer bears it out"))
		}
		found := rule.Finding{At: t.Span, Message: rule.Say("%.40s", written)}
		found.Hint = rule.Say("Cite it from a result, and compute it in SQL or Python first if none has it. " +
			"Write a figure of your own, such as a target, as {{given:95%%}}. " + cite.HowToCite)
		if !t.isSmallOrRound() {
			found.Fixes = p.matches(t, func(*cite.Node) bool { return true })
		}
		if t.isNegative() { // the citation brings its own sign
			written = "-" + written
		}
		if found.Fixes != nil {
			found.Hint = rule.Say("For %s, write %s, if that is the value that you mean.", written, strings.Join(found.Fixes, " or "))
		}
		return rule.Found(found)
	})
}

// isSupported reports whether a typed number is a fact of the evidence, or is excused by its wording.
func (p *Pass) isSupported(t typed) bool { return p.isExcused(t) || p.isVerified(t) }

// isSmallOrRound reports whether some value of a result is likely to equal a number by chance.
func (t typed) isSmallOrRound() bool {
	significant := strings.Trim(strings.ReplaceAll(t.digits, ".", ""), "0")
	return len(significant) < 2 || len(significant) == 2 && !strings.Contains(t.digits, ".")
}

var minus = regexp.MustCompile(`(^|[\s(])-$`)

func (t typed) isNegative() bool { return minus.MatchString(t.before) }

// valuesSearched bounds the search for matches in one artifact.
const valuesSearched = 10_000

const mostProposed = 3

// matches returns citations of some values of the cited results that would be written as t is.
func (p *Pass) matches(t typed, among func(*cite.Node) bool) (matches []string) {
	for _, ref := range p.Refs() {
		left := valuesSearched
		p.Sources[ref].Root().Walk("", func(path string, value *cite.Node) bool {
			if spec, gives := formatFor(value.Text, t, p.Markdown[t.Start:t.End]); gives && among(value) {
				matches = lists.Union(matches, cite.Citation{Ref: ref, Path: cmp.Or(path, "value"), Format: spec}.Written())
			}
			left--
			return left > 0 && len(matches) < mostProposed
		})
	}
	return matches[:min(len(matches), mostProposed)]
}

// formatFor returns the format under which a value gives a typed number, if there is one.
func formatFor(value string, t typed, written string) (spec string, gives bool) {
	_, fraction, _ := strings.Cut(t.digits, ".")
	for _, unit := range lists.Union([]string{""}, unitAt(t.after)) {
		shown, isNegative := strings.CutPrefix(strings.TrimSuffix(format.Format{Unit: unit, Decimals: len(fraction)}.Number(value), unit), "-")
		switch {
		case shown != t.digits, t.isNegative() && !isNegative:
			continue
		case value == written:
			return "", true
		}
		spec = fmt.Sprint(".", len(fraction), cmp.Or(unit, "f"))
		if strings.Contains(written, ",") {
			spec = "," + spec
		}
		if isNegative && !t.isNegative() {
			spec = "abs" + spec
		}
		return spec, true
	}
	return "", false
}
