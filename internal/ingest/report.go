package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Report says how a table was read.
type Report struct {
	api.FileReport
	Place Place
	// Notices are what was left out or left open.
	Notices []Notice
	// Mend is for a file that could not be read.
	Mend Mend
}

func reportOn(file, sheet string) Report {
	r := Report{FileReport: api.FileReport{Name: file}, Place: Place{Path: file}}
	if sheet != "" {
		r.Name += ", sheet " + sheet
		r.Place.Sheet = sheet
	}
	return r
}

func (r *Report) note(format string, args ...any) {
	r.Inferred = append(slices.Clip(r.Inferred), fmt.Sprintf(format, args...))
}

// warn adds a notice, which the caller may go on to fill in. Its message names no line, so that it is the same for like files.
func (r *Report) warn(code, format string, args ...any) *Notice {
	r.Notices = append(slices.Clip(r.Notices), Notice{Code: code, Message: fmt.Sprintf(format, args...), Name: r.Name, Place: r.Place})
	return &r.Notices[len(r.Notices)-1]
}

// warnOf is warn for one column. The message goes on from the column's name.
func (r *Report) warnOf(column, code, format string, args ...any) *Notice {
	n := r.warn(code, format, args...)
	n.Columns, n.IsOfColumns = []string{column}, true
	return n
}

// mostQuoted is how many rows of one kind are quoted.
const mostQuoted = 3

func quoted(rows []row) []string { return lists.Map(rows[:min(len(rows), mostQuoted)], row.quote) }

// leaveOut quotes some rows that are no data. Of many it has the last too, which above a header often has the units.
func (r *Report) leaveOut(rows []row) {
	if len(rows) > mostQuoted {
		rows = append(slices.Clone(rows[:mostQuoted-1]), rows[len(rows)-1])
	}
	r.LeftOut = append(slices.Clip(r.LeftOut), quoted(rows)...)
}

const rowsSkipped = "rows_skipped"

// IsOfRowsLeftOut reports whether the notice quotes text that is not in the table.
func (n Notice) IsOfRowsLeftOut() bool { return n.Code == rowsSkipped }

// warnOfLeaving is for rows that may have been data after all.
func (r *Report) warnOfLeaving(rows []row, message string) *Notice {
	r.leaveOut(rows)
	n := r.warn(rowsSkipped, "%s", message)
	n.Lines, n.Quote = tally{len(rows), rows}.String(), "Left out: "+strings.Join(quoted(rows), "; ")+"."
	if len(rows) <= mostKnown {
		for _, left := range rows {
			n.LeftOut = lists.Union(n.LeftOut, left.cells...)
		}
	}
	return n
}
