package listing

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/rowseal/rowseal/fault"
)

func TestAWarningIsMarkedOnlyAtItsOwnPlace(t *testing.T) {
	const text = "-- from\nSELECT '华东' AS order_1, \"select\" FROM t WHERE a < 2"
	start := strings.Index(text, "a < 2")
	own := fault.Warning{}.At(text, start, len(text))
	inherited, elsewhere := fault.Warning{From: "artifact://a/q1"}.At(text, 0, 2), fault.Warning{}.At("xx", 0, 2)
	got := strings.NewReplacer(`<span class="line">`, "|", `<span class="`, "[", `">`, " ", "</span>", "]").Replace(string(SQL(text, own, inherited, elsewhere)))
	want := "|[comment -- from]\n]|[keyword SELECT] [string &#39;华东&#39;] [keyword AS] order_1, &#34;select&#34; [keyword FROM] t [keyword WHERE] <mark>a &lt; </mark><mark>[number 2]</mark>]"
	if !strings.Contains(got, want) {
		t.Error(got)
	}
}

func TestAListingHasItsTextAndNoOtherMarkup(t *testing.T) {
	ownTags := regexp.MustCompile(`</?(pre|span|mark)( class="[a-z]+")?( tabindex="0")?>`)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(<script>|[<&'"#\n\\ 1é]|/\*|\*/|--|in|def)*`).Draw(t, "text")
		warning := fault.Warning{Line: 1, Column: rapid.IntRange(0, 50).Draw(t, "column"), Excerpt: &fault.Excerpt{At: "<"}}
		for _, listed := range []string{string(SQL(text, warning)), string(Python(text, warning))} {
			bare := ownTags.ReplaceAllString(listed, "")
			if strings.Contains(bare, "<") || html.UnescapeString(bare) != text {
				t.Fatal(listed)
			}
		}
	})
}
