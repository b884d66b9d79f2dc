package ingest

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// warnOfTotal tells of a last row that is the sum of those above it, though no label says so.
// If its first cell is empty, one such column is enough. Otherwise every column of numbers must be one.
func (j *job) warnOfTotal(p *part, b *body) error {
	const most = 100
	numbers := lists.Filter(b.columns, func(c *column) bool { return c.chosen != nil && c.chosen.Family == celltype.Number })
	if numbers == nil || b.format.SkipFooter != nil {
		return nil
	}
	// The last row is among those counted, so two or three others must make up its sum.
	isSum := func(terms int, joint string) string {
		return strings.Join(lists.Map(numbers[:min(len(numbers), most)], func(c *column) string {
			return fmt.Sprintf(`coalesce(count(*) FILTER (%[1]s <> 0) > %[2]d
				AND abs(sum(%[1]s::DOUBLE) - 2 * arg_max_null(%[1]s::DOUBLE, rowid)) < 1e-9 * abs(sum(%[1]s::DOUBLE)), false)`,
				sqltext.QuoteName(c.name), terms)
		}), joint)
	}
	isUnlabelled, byFile := strconv.FormatBool(b.endsUnlabelled), ""
	if b.fixed != nil {
		isUnlabelled = "arg_max_null(" + sqltext.QuoteName(b.columns[0].name) + ", rowid) IS NULL"
		byFile = " GROUP BY " + sqltext.QuoteName(b.columns[b.width-1].name)
	}
	const test = "SELECT count(*) FILTER (found), count(*) FROM (SELECT if(%s, %s, %s) AS found FROM target.data%s)"
	var found, files int
	if err := j.db.QueryRow(fmt.Sprintf(test, isUnlabelled, isSum(2, " OR "), isSum(3, " AND "), byFile)).Scan(&found, &files); err != nil || found == 0 {
		return err
	}
	n := p.Report.warn("subtotals", "the last row is the sum of those above it, and is kept, so sums may count twice")
	n.Lines = fmt.Sprint("line ", b.last)
	if b.fixed != nil {
		n.Lines = fmt.Sprintf("in %d of %d files", found, files)
	}
	if found == files {
		n.Mend = mendBy("To leave it out", "skip_footer", b.footer.count+1)
	}
	return nil
}
