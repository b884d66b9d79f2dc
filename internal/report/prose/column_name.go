package prose

import (
	"strings"

	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "column_name",
		Doc:   "the words call a value by the name of another column",
		Order: 30,
		Check: eachMeasure(otherColumnsName),
	})
}

var nextWord = words(`^ ?(?:([a-z]{3,})|(\p{Han}))`)

// otherColumnsName is for "52,306 orders", where that is the revenue.
func otherColumnsName(p *Pass, c *cite.Citation) rule.Verdict {
	row, own := c.Node.Parent, c.Node.Name()
	isNamed := func(key, text string) bool {
		return placesOf(strings.ToLower(spaced(key)), "", strings.ToLower(text)) != nil
	}
	if own == "" || c.Parsed.Unit != "" || isNamed(own, p.sentenceOf(c)) || len(p.measuresBeside(c.Span())) > 1 {
		return rule.Clear
	}
	noun := nextWord.group(p.After(c.Span()))
	for i, key := range row.Keys {
		if row.At(i).IsMeasure() && isNamed(key, noun) {
			return unverified(c.Span(), c.Text, rule.Say("the text speaks of %s, and the value is that of %s", key, own))
		}
	}
	return rule.Clear
}
