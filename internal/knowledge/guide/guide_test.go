package guide

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, text string) (Guide, error) {
	path := t.TempDir() + "/guide.md"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read(path)
}

func TestOfALongGuideTheOpeningTheHeadingsAndWhatFits(t *testing.T) {
	text := "# Guide\nAmounts are in cents.\n\n```\n# no heading\n```\n"
	for i := range 30 {
		text += fmt.Sprintf("\n## Topic %c\n%s\n", 'A'+i, strings.Repeat("Something about warehouses. ", 20))
	}
	text += "\nRefunds\n-------\nThey are booked when paid.\n\n## 退款\n按到账日计。\n\n## Long\n" + strings.Repeat("A line about nothing.\n", 2000) + "Churn leaves trials out.\n"
	g, _ := read(t, text)
	for searched, want := range map[string]string{"how many refunds": "booked when paid", "退款多少": "按到账日计", "churn": "Churn leaves trials out", "": "## Topic A\nSomething", "zebra": "# no heading"} {
		got := g.For(searched)
		if !strings.HasPrefix(got, "# Guide\nAmounts are in cents.") || !strings.Contains(got, "## Topic Z") || !strings.Contains(got, want) || len(got) > 7000 {
			t.Errorf("%q, %d bytes: %s", searched, len(got), got)
		}
		if searched != "" && strings.Contains(got, "warehouses") {
			t.Errorf("%q: it has what does not fit", searched)
		}
	}
	g, _ = read(t, "Start here.\n"+strings.Repeat("A line about nothing.\n", 2000)+"Churn leaves trials out.\n")
	if got := g.For("churn"); !strings.HasPrefix(got, "Start here.") || !strings.Contains(got, "Churn leaves") || len(got) > 7000 {
		t.Error("with no headings:", len(got), got)
	}
}

func TestAGuideAsPeopleSaveIt(t *testing.T) {
	const clean = "# Café\nIn cents.\n\n## 退款\nWhen paid."
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{clean, "\ufeff" + clean + "\n\n", strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), wide} {
		if g, err := read(t, text); err != nil || g.For("") != clean {
			t.Errorf("%q: %q, %v", text, g.For(""), err)
		}
	}
	for text, want := range map[string]string{"Caf\xe9 au lait": "invalid UTF-8", strings.Repeat("a", MostBytes+1): "over 1048576 bytes"} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Error(want, err)
		}
	}
	if g, _ := read(t, "# Outline\n<!-- write here -->\n## Dates\n"); g.For("") != "" {
		t.Error("an empty outline is sent")
	}
}

func FuzzAnExcerptIsShortAndIsText(f *testing.F) {
	f.Add("Opening <!-- a note -->\n\nRevenue\n===\n\n## 退款\n\n```\n# no heading\n```\n- refunds count\n", "refund 退款", uint8(200))
	f.Fuzz(func(t *testing.T, text, searched string, times uint8) {
		if !utf8.ValidString(text) || len(text) > 1000 {
			return
		}
		excerpt := Guide{sections: sectionsOf(strings.Repeat(text, int(times)))}.For(searched)
		if len(excerpt) > wholeUpTo+forOpening || !utf8.ValidString(excerpt) {
			t.Errorf("%d bytes: %q", len(excerpt), excerpt)
		}
	})
}
