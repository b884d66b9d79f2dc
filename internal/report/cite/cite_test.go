package cite

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
)

const ref = "artifact://run/py1"

// filled returns what each citation of a text gives, or else the refusal. @ opens a citation of one small result.
func filled(text string) string {
	a := &evidence.Artifact{Content: []byte(`{"total": 1234567.891, "none": null, "rows": [
		{"land": "St. Lucia", "day": "2026-01-01T00:00:00", "n": 110, "share": 0.4746},
		{"land": "Peru", "day": "2026-02-01T00:00:00", "n": 12345, "share": -0.0512}]}`)}
	a.Ref, a.MediaType, a.ResultType = ref, "application/json", api.ResultMetrics
	r, err := Parse(strings.ReplaceAll(text, "@", "{{"+ref+"#"), "")
	if err == nil {
		r.Fill(map[string]*Source{ref: {Artifact: a}})
		err = r.Refusal()
	}
	if err != nil {
		return err.Error() + " " + fault.From(err).Hint
	}
	return r.Filled(r.Answer(), func(_ int, c Citation) string {
		if c.Table != nil {
			return fmt.Sprint(c.Table.Columns, c.Table.Rows)
		}
		return c.Text
	})
}

func TestCitationsAreFilledIn(t *testing.T) {
	for text, want := range map[string]string{
		"@total}} @total|,.0f}} @total|$.1M}}":               "1234567.891 1,234,568 $1.2M",
		"@rows.-1.share|+.1%}} @rows.1.share|abs.0%}}":       "-5.1% 5%",
		`@rows.land="St. Lucia".n}} @rows.day=2026-02.n|,}}`: "110 12,345",
		"@rows.0.day}} @rows.0.day|%b %Y}} @none|.1f}}":      "2026-01-01 Jan 2026 NULL",
		"@rows|land; share=Share:.0%}}":                      "[land Share] [[St. Lucia 47%] [Peru -5%]]",
		"@rows|.1%}}":                                        "[land day n share] [[St. Lucia 2026-01-01 110 47.5%] [Peru 2026-02-01 12,345 -5.1%]]",
		"a goal of {{given:95%}}":                            "a goal of 95%",
	} {
		if got := filled(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestABadCitationIsToldWhy(t *testing.T) {
	for text, want := range map[string]string{
		"@totl}}":              "Did you mean total",
		"@rows.0.land|.1f}}":   "is not a number",
		"@total|%b}}":          "is not a date",
		"@total|*2}}":          "is not a format",
		"@rows|shar}}":         "Did you mean share",
		"{{q1#value}}":         "this is not a citation",
		"@total}},@rows.0.n}}": "run together into one number",
		" ":                    "the report is empty",
	} {
		if got := filled(text); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAPhraseIsSaidInTheReportsLanguage(t *testing.T) {
	for markdown, want := range map[string]string{"Sales": "The first 50 of 1,500 rows. 100% Evidence", "销售额": "前 50 行，共 1,500 行。 100% 证据"} {
		r := &Report{Markdown: markdown}
		if got := r.Say("The first %d of %d rows.", 50, 1500) + " " + r.Say("100%") + " " + r.Say("Evidence"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
