package ingest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

func (b *body) describe(report *Report) {
	if b.stated != nil {
		b.stated.describe(b.own, report)
	}
	for _, rows := range []struct {
		what string
		tally
	}{{"blank", b.blank}, {"comments,", b.comments}, {"the header again,", b.repeated}} {
		if rows.count > 0 && b.area.Right == 0 { // beside a longer table, blank rows are no news
			report.note("%s and left out: %s", rows.what, rows.tally)
		}
	}
	if b.footer.count > 0 && b.format.SkipFooter == nil && !b.endsInNotes() {
		report.warnOfLeaving(b.footer.rows, "the last rows are left out as a note or a total").Mend = mendBy("To keep them", "skip_footer", 0)
	} else if b.footer.count > 0 {
		report.note("the footer, left out: %s", b.footer)
		report.leaveOut(b.footer.rows)
	}
	if b.totals.count > 0 {
		report.note("totals by their formulas, and left out: %s", b.totals)
		report.leaveOut(b.totals.rows)
	}
	b.tellOfSides(report)
	b.offerToDropSummary(report)
	if b.short.count > 0 {
		n := report.warn("short_rows", "some rows have fewer fields than the header, so their last columns are NULL")
		n.at(b.short)
		n.Quote = "One is " + b.short.rows[0].quote() + "."
		if mark, _ := utf8.DecodeRuneInString(b.short.rows[0].first()); strings.ContainsRune("#%/!*", mark) {
			n.Mend = mendBy("If they are remarks", "comment", string(mark))
		}
		n.Kept = b.labelsOf(b.short)
	}
	if b.subtotals.count > 0 && b.format.SkipFooter == nil {
		n := report.warn("subtotals", "rows that are labelled as totals are kept, so sums may count twice")
		n.at(b.subtotals)
		n.Quote = "Kept: " + strings.Join(quoted(b.subtotals.rows), "; ") + "."
		n.Kept = b.labelsOf(b.subtotals)
	}
}

// offerToDropSummary mends the columns that only the last rows keep text, if the first column is one of them.
func (b *body) offerToDropSummary(report *Report) {
	if len(b.columns[0].all) == 0 || b.fixed != nil {
		return
	}
	nearest := b.columns[0].nearest()
	last := nearest.misses
	if last.count == 0 || last.count > min(nearest.hits, longestFooter) || last.rows[0].line+last.count-1 != b.last {
		return
	}
	for i, n := range report.Notices {
		if n.Code == "mixed_column" && n.Line >= last.rows[0].line {
			report.Notices[i].Mend = mendBy("If the last rows are no data", "skip_footer", b.footer.count+last.count)
		}
	}
}

// endsInNotes reports whether the footer is texts that stand alone, apart from the table or saying what they are.
func (b *body) endsInNotes() bool {
	first := b.footer.rows[0]
	return b.width > 1 && lists.Every(b.footer.rows, isLone) && (first.line > b.last+1 || plainRemark.MatchString(first.first()))
}

// labelsOf returns the first cells of some rows, if those are in one column of text, or else nil.
func (b *body) labelsOf(t tally) *Labels {
	at := slices.Index(t.rows[0].cells, t.rows[0].first())
	labels := &Labels{Column: b.columns[at].name}
	for _, r := range t.rows {
		if t.count > mostKnown || b.columns[at].typed() || slices.Index(r.cells, r.first()) != at || b.format.isNull(r.first()) {
			return nil
		}
		labels.Values = lists.Union(labels.Values, r.first())
	}
	return labels
}
