package rules

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
)

// reading is a way in which a text may hold a quantity.
type reading struct {
	noun  rule.Name
	parse func(string) (float64, error)
}

var (
	numbers  = reading{"numbers", asNumber}
	readings = []reading{numbers, dates("1/2/2006"), dates("2/1/2006"), dates("2.1.2006"), dates("2-1-2006"), dates("2006/1/2"), dates("2006-1-2")}
)

var plainNumber = regexp.MustCompile(`^ *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *$`)

func asNumber(text string) (float64, error) {
	if !plainNumber.MatchString(text) {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseFloat(strings.TrimSpace(text), 64)
}

// withoutSigns leaves 1200 of $1,200.
func withoutSigns(text string) string {
	return strings.Trim(strings.ReplaceAll(text, ",", ""), "$€£¥% ")
}

func dates(layout string) reading {
	return reading{"dates", func(text string) (float64, error) {
		day, _, _ := strings.Cut(text, " ")
		t, err := time.Parse(layout, day)
		return float64(t.Unix()), err
	}}
}

func (r reading) fits(text string) bool {
	_, err := r.parse(text)
	return err == nil
}

// readingOf returns the first that fits all of some texts.
func readingOf(texts []string) (_ reading, found bool) {
	for _, r := range readings {
		if lists.Every(texts, r.fits) {
			return r, true
		}
	}
	return reading{}, false
}

// quantity also takes a text that only another reading fits, as a query's bound may be. It is 0 for any other.
func (r reading) quantity(text string) float64 {
	for _, each := range append([]reading{r}, readings...) {
		if n, err := each.parse(text); err == nil {
			return n
		}
	}
	return 0
}
