package prose

import (
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "label",
		Doc:   "the words give a value to another row than its own",
		Order: 20,
		Check: eachMeasure(wrongLabel),
	})
}

var (
	isCompared = words(`{against}( the| that of| those of| an? \w+)? ?$`)
	// These are around the value in "With 100 orders, Kenya …".
	opensWith, leadsToSubject = words(`^\W*(with|at) {currency}?$`), words(`^( \w+){0,2}, (the )?$`)
	isShifted                 = words(`{shifted}`)
	// linksTo stands between a value and a label that follows it, as in "100 in 2024".
	linksTo, linksToTime = words(`^\)? ?(\w+ ){0,2}(in|for|from|at) (the )?$`), words(`^\)? ?(\w+ )?(in|for|during) (FY ?|fiscal )?$`)
)

var isInTurn = words(`respectively|分别`)

// pairing is a sentence's citations from one list, with its mentions of one of that list's dimensions.
type pairing struct {
	*Pass
	cited    []*cite.Citation
	mentions []mention
}

func wrongLabel(p *Pass, c *cite.Citation) rule.Verdict {
	row := c.Node.Row()
	if row == nil {
		return rule.Clear
	}
	cited := lists.Filter(p.measuresBeside(c.Span()), func(other *cite.Citation) bool {
		return other.Node.Row() != nil && other.Node.Row().Parent == row.Parent
	})
	names := row.Names()
	for _, dimension := range slices.Sorted(maps.Keys(names)) {
		mentions := lists.Filter(p.mentions(row.Parent, p.Sentence(c.Span())), func(m mention) bool { return m.dimension == dimension })
		given := pairing{p, cited, mentions}.wrongMention(c, names)
		switch {
		case given == nil:
			continue
		case given.isAlias:
			return unverified(c.Span(), c.Text, rule.Say("the text speaks of %s, and the value is that of %s", p.shown(given.Span), names[dimension]))
		default:
			return contradicted(c.Span(),
				rule.Say("the text gives %s to %s, and it is from the row of %s", c.Text, p.shown(given.Span), strings.Join(row.Labels(), ", ")),
				rule.Say("Cite the row by its key, as in {{REF#column=value.measure}}, or cite its label too."))
		}
	}
	return rule.Clear
}

// wrongMention returns the one that the words give to a citation, if that is none of its row's names.
func (p pairing) wrongMention(c *cite.Citation, names map[string]string) *mention {
	given := p.labelOf(c)
	inTurn := isInTurn.in(p.sentenceOf(c)) && len(p.mentions) == len(p.cited)
	if inTurn {
		given = &p.mentions[slices.Index(p.cited, c)]
	}
	if given == nil || slices.Contains(slices.Collect(maps.Values(names)), given.value) || strings.Contains(c.Node.Name(), given.value) {
		return nil
	}
	const fewWords = 30 // bytes, enough for "the year before"
	nearby := p.WordsOf(span(min(given.End, c.Start), min(c.End+fewWords, p.Sentence(c.Span()).End)))
	if isShifted.in(nearby) || !inTurn && p.hasOtherReading(c, names[given.dimension], given) {
		return nil
	}
	return given
}

// labelOf returns the mention that the words give to a citation, or nil.
func (p pairing) labelOf(c *cite.Citation) *mention {
	var nearest *mention
	for i, m := range p.mentions {
		if p.follows(c, m) {
			return &p.mentions[i]
		}
		if m.End <= c.Start && !isCompared.in(p.Before(m.Span)) {
			nearest = &p.mentions[i]
		}
	}
	if nearest == nil {
		return p.subjectAfter(c)
	}
	for _, other := range p.cited {
		isBetween := other.Start >= nearest.End && other.End <= c.Start && other.Node.Row().Index != c.Node.Row().Index
		if isBetween || p.follows(other, *nearest) { // it is that one's
			return nil
		}
	}
	return nearest
}

// follows is for "100 in 2024" and "100 from Kenya".
func (p pairing) follows(c *cite.Citation, m mention) bool {
	between := p.WordsOf(span(c.End, m.Start))
	if m.isOfTime() {
		return linksToTime.in(between)
	}
	return linksToTime.in(between) || linksTo.in(between)
}

// subjectAfter is for "With 100 orders, Kenya …".
func (p pairing) subjectAfter(c *cite.Citation) *mention {
	if len(p.mentions) != 1 || len(p.cited) != 1 {
		return nil
	}
	if opensWith.in(p.Before(c.Span())) && leadsToSubject.in(p.WordsOf(span(c.End, p.mentions[0].Start))) {
		return &p.mentions[0]
	}
	return nil
}

// hasOtherReading reports whether a citation may belong to its own label all the same, as in "A and B had x and y".
func (p pairing) hasOtherReading(c *cite.Citation, own string, given *mention) bool {
	labelOfRow := func(other *cite.Citation) string { return other.Node.Row().Names()[given.dimension] }
	ofOwn := lists.Filter(p.mentions, func(m mention) bool { return m.value == own })
	if ofOwn == nil { // in "2023 fell from x to y", the label is that of y
		return slices.ContainsFunc(p.cited, func(other *cite.Citation) bool { return labelOfRow(other) == given.value })
	}
	isTaken := func(m mention) bool {
		return slices.ContainsFunc(lists.Without(p.cited, c), func(other *cite.Citation) bool {
			label := p.labelOf(other)
			return label != nil && *label == m && labelOfRow(other) != own
		})
	}
	return !lists.Every(ofOwn, isTaken)
}

// shown gives some bytes as the reader sees them.
func (p *Pass) shown(at cite.Span) string {
	if cited := p.CitedIn(at); cited != nil {
		return cited[0].Text
	}
	return p.Markdown[at.Start:at.End]
}
