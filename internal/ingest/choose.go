package ingest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// candidates returns the readings that fit every cell: one, if they agree on all of them.
func (c *column) candidates() []*reading {
	fitting := lists.Filter(c.all, func(r *reading) bool { return r.fits() && (r.hits > 0 || c.forced != "") })
	agrees := func(r *reading) bool { return r.sum == fitting[0].sum }
	if len(fitting) > 1 && (fitting[0].Family == celltype.Time || lists.Every(fitting, agrees)) {
		return fitting[:1]
	}
	return fitting
}

// mayBeCodes is true of 123.456.789 and 192.168.100.200, where all have one length.
func (r *reading) mayBeCodes() bool {
	return r.Name == "comma" && r.traits == celltype.Grouped|celltype.Bare && r.lengths&(r.lengths-1) == 0
}

// decisive returns the one reading of numbers or dates that a column admits, if it has ruled out another.
func (c *column) decisive() *reading {
	fitting := lists.Filter(c.all, func(r *reading) bool { return r.fits() && r.hits > 0 })
	if len(fitting) == 1 && (fitting[0].Family == celltype.Number || fitting[0].Family == celltype.Date) && !fitting[0].mayBeCodes() {
		return fitting[0]
	}
	return nil
}

// suggested is like decisive, for a column that some flagged cells or words keep text.
func (c *column) suggested() *reading {
	best := lists.Filter(c.all, func(r *reading) bool {
		return r.misses.count == c.untaken && r.hits > c.untaken && r.misses.count < patience
	})
	if len(best) == 1 && (best[0].Family == celltype.Number || best[0].Family == celltype.Date) && !best[0].mayBeCodes() {
		return best[0]
	}
	return nil
}

// usageIn names the readings of numbers and of dates that some columns call for. The surest evidence that there is counts.
func (s *sheet) usageIn(columns []*column) map[celltype.Family][]string {
	usage := map[celltype.Family][]string{}
	if s.isFurther {
		maps.Copy(usage, s.usage)
	}
	for _, evidence := range []func(*column) *reading{(*column).suggested, (*column).decisive} {
		found := map[celltype.Family][]string{}
		for _, c := range columns {
			r := evidence(c)
			isStoredNumber := r != nil && s.stored && r.Name == "point" && r.traits&celltype.Grouped == 0 // which says nothing of how texts are typed
			if r != nil && !isStoredNumber {
				found[r.Family] = lists.Union(found[r.Family], r.Name)
			}
		}
		maps.Copy(usage, found)
	}
	return usage
}

// choose gives each column its reading, and returns their names. Where a column's own cells leave
// two, the other columns settle it if they all agree. Otherwise it stays text.
func (s *sheet) choose(columns []*column, report *Report) (names []string, err error) {
	usage := s.usageIn(columns)
	typedCommas := s.stored && s.format.Decimal == "" && slices.Contains(usage[celltype.Number], "comma")
	if typedCommas { // its own numbers have points, whatever its texts have
		delete(usage, celltype.Number)
	}
	if !s.isFurther {
		s.usage = usage
	}
	for _, c := range columns {
		c.chosen = s.readingOf(c, usage, report)
		if r := c.chosen; typedCommas && r != nil && r.Name == "point" && r.traits&(celltype.Fraction|celltype.Pointed) == celltype.Fraction {
			n := report.warnOf(c.name, "ambiguous", "is read with a decimal point, but if it was typed as text its points may separate thousands")
			n.Mend = mendBy("If they do", "decimal", "comma")
		}
		if _, of := celltype.Named(c.forced); c.forced != "" && of != celltype.Text && (c.chosen == nil || c.forced == "BIGINT" && c.chosen.traits&celltype.Fraction != 0) {
			return nil, c.unfit()
		}
		names = append(names, "")
		if c.chosen != nil {
			names[len(names)-1] = c.chosen.Name
			c.explain(report)
			c.warnOfGuesses(s.format, report)
		}
	}
	return names, nil
}

// readingOf returns nil for a column that stays text.
func (s *sheet) readingOf(c *column, usage map[celltype.Family][]string, report *Report) *reading {
	ambiguous := func(message string, mend Mend) { report.warnOf(c.name, "ambiguous", "%s", message).Mend = mend }
	asNumbers := Mend{Purpose: "To read numbers", Type: "double"}
	fitting := c.candidates()
	settled := slices.IndexFunc(fitting, func(r *reading) bool { return slices.Equal(usage[r.Family], []string{r.Name}) })
	switch {
	case len(fitting) == 0:
		c.explainText(report)
	case len(c.padded) > 0 && c.forced == "" && fitting[0].Name == "point" && versionName.MatchString(c.name):
		report.note("%s is text, to keep 1.10 apart from 1.1", c.name)
	case len(fitting) == 1 && fitting[0].Name == "comma" && s.commas && len(usage[celltype.Number]) > 1 && c.forced == "":
		ambiguous("stays text: it has decimal commas or lists, where others have points", asNumbers)
	case len(fitting) == 1 && fitting[0].mayBeCodes() && c.forced+s.format.Decimal == "":
		ambiguous("stays text: it could be codes, or numbers with points between thousands", asNumbers)
	case len(fitting) == 1 || settled >= 0:
		r := fitting[max(settled, 0)]
		if r.Name == "comma" && s.commas && c.forced+s.format.Decimal == "" && (len(fitting) > 1 || r.traits&celltype.Grouped == 0) {
			ambiguous("is read with a decimal comma, which is unusual between commas", Mend{Purpose: "If it has lists", Type: "text"})
		}
		return r
	case fitting[0].Family == celltype.Date:
		ambiguous("stays text: its dates could be "+either(fitting), mendBy("For the first of those", "date_order", fitting[0].Name))
	case s.commas:
		ambiguous("is read with a decimal point, but would fit a decimal comma too", mendBy("If it has one", "decimal", "comma"))
		return fitting[0]
	default:
		ambiguous("stays text: its numbers could have a decimal "+either(fitting), mendBy("For the first of those", "decimal", fitting[0].Name))
	}
	return nil
}

func either(fitting []*reading) string {
	return strings.Join(lists.Map(fitting, func(r *reading) string { return r.Name }), " or ")
}

func (c *column) nearest() *reading {
	return slices.MaxFunc(c.all, func(a, b *reading) int { return a.hits - b.hits })
}

func (c *column) unfit() error {
	if r := c.nearest(); r.misses.count > 0 {
		return flawed("Correct the cell, or the column's entry under types.", "the column %s is not %s on line %d", c.name, c.forced, r.misses.rows[0].line)
	}
	if c.chosen != nil {
		return flawed("Give it the type double or decimal(P,S).", "the column %s has fractions, so it is not %s", c.name, c.forced)
	}
	return flawed("Change its entry under types, or set decimal or date_order.", "the column %s cannot be read as %s in just one way", c.name, c.forced)
}

// explainText says why a column that is nearly all numbers or dates is text.
func (c *column) explainText(report *Report) {
	if len(c.all) == 0 {
		return
	}
	var n *Notice
	switch r := c.nearest(); {
	case c.flagged > 0 && 2*(c.flagged+r.hits) > c.tried:
		n = report.warnOf(c.name, "mixed_column", "stays text: its numbers have flags or units beside them; take those off in the query")
		if r.misses.count > 0 {
			n.at(r.misses)
		}
	case r.hits == 0:
	case r.digits && r.Family == celltype.Number:
		report.note("%s is text, to keep every digit", c.name)
	case r.misses.count == 0:
		n = report.warnOf(c.name, "mixed_column", "stays text: it mixes units or time zones, or its numbers need over 38 digits")
		if r.Family == celltype.Number {
			n.Mend = Mend{Purpose: "To read numbers all the same", Type: "double"}
		}
	case r.misses.count <= max(r.hits, len(c.words)) && r.Family == celltype.Number, r.hits > 1 && r.misses.count <= 1+r.hits/10:
		n = report.warnOf(c.name, "mixed_column", "stays text: not every cell is a %s", r.Family)
		n.at(r.misses)
		if c.words != nil && !slices.ContainsFunc(c.words, numerals.MatchString) && !slices.ContainsFunc(c.words, isLong) {
			n.Mend = Mend{Purpose: "If that marks a missing value", Null: c.words}
		}
	}
	if n != nil && c.words != nil && !slices.ContainsFunc(c.words, isLong) {
		n.Quote = fmt.Sprintf("It has %s.", strings.Join(lists.Map(c.words, strconv.Quote), ", "))
	}
}

// isLong is true of a cell that is no mark or flagged number.
func isLong(cell string) bool { return len(cell) > 24 }

func (c *column) explain(report *Report) {
	r := c.chosen
	var found []string
	for _, trait := range []struct {
		has  bool
		text string
	}{
		{r.Name == "comma", "a decimal comma"},
		{r.traits&celltype.Grouped != 0, "thousands separators"},
		{r.traits&celltype.Percent != 0, "percentages, as fractions of 1"},
		{r.traits.Currency() != "", "the sign " + r.traits.Currency()},
		{r.Family == celltype.Date && r.traits&celltype.Ordered != 0, "dates in the order " + r.Name},
		{c.missing.count > 0, "marks for no value, read as NULL (" + c.missing.String() + ")"},
	} {
		if trait.has {
			found = append(found, trait.text)
		}
	}
	if found != nil {
		report.note("%s has %s", c.name, strings.Join(found, ", "))
	}
}

var versionName = regexp.MustCompile(`(?i)version|\b(ver|rev|release|build|firmware|section|clause)\b|版本`)

// warnOfGuesses tells of what the cells leave open, and the chosen reading has settled.
func (c *column) warnOfGuesses(format Format, report *Report) {
	if c.chosen.traits&celltype.ShortYear != 0 && format.FirstYear == 0 {
		n := report.warnOf(c.name, "ambiguous", "has years of two digits, which are taken to lie from %d to %d", celltype.UsualFirstYear, celltype.UsualFirstYear+99)
		n.Mend = mendBy("If they start earlier", "first_year", 1930)
	}
	if c.chosen.Family == celltype.Duration && c.forced == "" {
		report.warnOf(c.name, "in_hours", "has durations, and is read in hours, so 1:30 is 1.5").Mend = Mend{Purpose: "To read intervals", Type: "duration"}
	}
	for number := range c.padded {
		if c.plain[number] && c.forced == "" && c.chosen.Name == "point" {
			n := report.warnOf(c.name, "ambiguous", "is read as numbers, so cells that differ only in a last zero, as versions may, are equal")
			n.Mend = Mend{Purpose: "To keep them apart", Type: "text"}
			return
		}
	}
}
