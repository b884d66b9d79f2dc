package ingest

import (
	"fmt"
	"strings"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// warnOfTotal tells of a last row that is the sum of those above it, though no label says so.
// If its first cell is empty, one such column is enough. Otherwise every column of numbers must be one.
func (j *job) warnOfTotal(p *part, b *body) error {
	// The last row is among those counted, so two or three others must make up its sum.
	terms, joint := 3, " AND "
	if b.endsUnlabelled {
		terms, joint = 2, " OR "
	}
	var tests []string
	for _, c := range b.columns {
		if c.chosen != nil && c.chosen.Family == celltype.Number {
			tests = append(tests, fmt.Sprintf(`coalesce(count(*) FILTER (%[1]s <> 0) > %[2]d
				AND abs(sum(%[1]s::DOUBLE) - 2 * arg_max_null(%[1]s::DOUBLE, rowid)) < 1e-9 * abs(sum(%[1]s::DOUBLE)), false)`,
				sqltext.QuoteName(c.name), terms))
		}
	}
	if tests == nil || b.format.SkipFooter != nil {
		return nil
	}
	var isTotal bool
	const most = 100
	row := j.db.QueryRow("SELECT " + strings.Join(tests[:min(len(tests), most)], joint) + " FROM target.data")
	if err := row.Scan(&isTotal); err != nil || !isTotal {
		return err
	}
	p.Report.warn("subtotals",
		"line %d is the sum of the rows above it, and was kept, so sums may count twice; set skip_footer to %d to leave it out, or to %d to agree",
		b.last, b.footer.count+1, b.footer.count)
	return nil
}
