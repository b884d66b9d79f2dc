package ingest

import (
	"regexp"
	"slices"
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

// choose gives each column its reading, and returns their names. Where a column's own cells leave
// two, the other columns settle it if they all agree. Otherwise it stays text.
func (s *sheet) choose(columns []*column, report *Report) (names []string, err error) {
	usage := map[celltype.Family][]string{}
	for _, c := range columns {
		if r := c.decisive(); r != nil {
			usage[r.Family] = lists.Union(usage[r.Family], r.Name)
		}
	}
	typedCommas := s.stored && s.format.Decimal == "" && slices.Contains(usage[celltype.Number], "comma")
	if s.stored { // a workbook's own numbers say nothing of how its texts are typed
		usage[celltype.Number] = []string{s.format.Decimal}
	}
	for _, c := range columns {
		fitting := c.candidates()
		settled := slices.IndexFunc(fitting, func(r *reading) bool { return slices.Equal(usage[r.Family], []string{r.Name}) })
		c.chosen = nil
		switch {
		case len(fitting) == 0:
			c.explainText(report)
		case len(c.padded) > 0 && c.forced == "" && fitting[0].Name == "point" && versionName.MatchString(c.name):
			report.note("%s is text, to keep 1.10 apart from 1.1", c.name)
		case len(fitting) == 1 && fitting[0].Name == "comma" && s.commas && len(usage[celltype.Number]) > 1 && c.forced == "":
			report.warn("ambiguous", "the column %s stays text: it has decimal commas or lists, where others have points; set its type under types", c.name)
		case len(fitting) == 1 && fitting[0].mayBeCodes() && c.forced+s.format.Decimal == "":
			report.warn("ambiguous", "the column %s stays text: it could be codes, or numbers with points between thousands; set its type under types", c.name)
		case len(fitting) == 1 || settled >= 0:
			c.chosen = fitting[max(settled, 0)]
			if r := c.chosen; r.Name == "comma" && s.commas && c.forced+s.format.Decimal == "" && (len(fitting) > 1 || r.traits&celltype.Grouped == 0) {
				report.warn("ambiguous", "the column %s is read with a decimal comma, which is unusual between commas; set decimal to comma to agree", c.name)
			}
		case fitting[0].Family == celltype.Date:
			report.warn("ambiguous", "the column %s stays text: its dates could be %s; set date_order, or pass --date-order", c.name, either(fitting))
		case s.commas:
			c.chosen = fitting[0]
			report.warn("ambiguous", "the column %s is read with a decimal point, but every number in it would fit a decimal comma too; "+
				"set decimal to point or comma, or pass --decimal", c.name)
		default:
			report.warn("ambiguous", "the column %s stays text: its numbers could have a decimal %s; set decimal, or pass --decimal", c.name, either(fitting))
		}
		if r := c.chosen; typedCommas && r != nil && r.Name == "point" && r.traits&(celltype.Fraction|celltype.Pointed) == celltype.Fraction {
			report.warn("ambiguous", "the column %s is read with a decimal point, but if it was typed as text its points may separate thousands; "+
				"store it as numbers, or set decimal to point to agree", c.name)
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
	switch r := c.nearest(); {
	case c.flagged > 0 && 2*(c.flagged+r.hits) > c.tried:
		report.warn("mixed_column", "the column %s stays text: its numbers have flags or units beside them; take them off in the query, and set its type to text under types to agree", c.name)
	case r.hits == 0:
	case r.digits && r.Family == celltype.Number:
		report.note("%s is text, to keep every digit", c.name)
	case r.misses.count == 0:
		report.warn("mixed_column", "the column %s stays text: it mixes units or time zones, or its numbers need over 38 digits; set its type under types to read it all the same", c.name)
	case r.misses.count <= max(r.hits, len(c.words)) && r.Family == celltype.Number, r.hits > 1 && r.misses.count <= 1+r.hits/10:
		report.warn("mixed_column", "the column %s stays text: line %d is not a %s as others are; if it marks a missing value, list that under null, or else set the type to text under types",
			c.name, r.misses.rows[0].line, r.Family)
	}
}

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
		report.warn("ambiguous", "the column %s has years of two digits, which are taken to lie from %d to %d; set first_year to the first that they can mean",
			c.name, celltype.UsualFirstYear, celltype.UsualFirstYear+99)
	}
	if c.chosen.Family == celltype.Duration && c.forced == "" {
		report.warn("in_hours", "the column %s has durations, and is read in hours, so 1:30 is 1.5; under types, set it to double to agree, or to duration or text", c.name)
	}
	for number := range c.padded {
		if c.plain[number] && c.forced == "" && c.chosen.Name == "point" {
			report.warn("ambiguous", "the column %s is read as numbers, so cells that differ only in a last zero, as versions may, are equal; "+
				"under types, set it to double to agree, or to text", c.name)
			return
		}
	}
}
