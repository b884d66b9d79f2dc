package ingest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Notice is something that reading a file left out or left open. It says what it bears on, so that only such results carry it.
type Notice struct {
	Code, Message string
	// Name and Place are those of its file. Others counts the further files that have the same.
	Name   string
	Place  Place
	Others int
	// Lines says where, and Quote is a sentence with the file's own text.
	Lines, Quote string
	// Line is the first of those, or zero.
	Line int
	// Columns are those that it bears on, unless it bears on all. IsOfColumns makes them the subject of Message.
	Columns     []string
	IsOfColumns bool
	// Kept, if it is set, tells the rows that it bears on. LeftOut has every cell of rows that are not in the table.
	Kept    *Labels
	LeftOut []string
	Mend    Mend
	// MayRead says that whoever is told may read the file, and so can mend it with a call.
	MayRead bool `json:"-"`
}

// Labels are the values by which a column marks some rows.
type Labels struct {
	Column string
	Values []string
}

// Warning words the notice.
func (n Notice) Warning() fault.Warning {
	message := n.Name
	if n.Others > 0 {
		message += fmt.Sprintf(" and %d more", n.Others)
	}
	message += ": " + n.Sentence()
	if n.Lines != "" && !strings.Contains(n.Quote, "line ") {
		message += " (" + n.Lines + ")"
	}
	mend := n.Mend.Setting(n.Columns)
	if n.MayRead {
		mend = cmp.Or(n.Mend.Call(n.Place, n.Columns), n.showLine())
	}
	return fault.Warning{Code: n.Code, Message: message, Hint: strings.TrimSpace(n.Quote + " " + mend)}
}

// Sentence is the message with its subject.
func (n Notice) Sentence() string { return n.subject() + n.Message }

// showLine is the hint where no setting mends what a line has.
func (n Notice) showLine() string {
	if n.Line == 0 || strings.ContainsAny(n.Place.Path, "*{") {
		return ""
	}
	const around = 2
	request := api.FileRequest{Path: n.Place.Path, Source: n.Place.Source, Sheet: n.Place.Sheet, Offset: max(n.Line-1-around, 0), Limit: 1 + 2*around}
	return "To see it: " + spellCall(request, nil)
}

// at places a notice on some rows.
func (n *Notice) at(rows tally) {
	n.Line = rows.rows[0].line
	if n.Line > 0 {
		n.Lines = rows.String()
	}
}

func (n Notice) subject() string {
	const mostNamed = 6
	switch {
	case !n.IsOfColumns:
		return ""
	case len(n.Columns) == 1:
		return "the column " + n.Columns[0] + " "
	case len(n.Columns) <= mostNamed:
		return "each of the columns " + strings.Join(n.Columns, ", ") + " "
	default:
		return fmt.Sprintf("each of the columns %s and %d more ", strings.Join(n.Columns[:mostNamed], ", "), len(n.Columns)-mostNamed)
	}
}

func (n Notice) isLike(other Notice) bool {
	return n.Code == other.Code && n.Message == other.Message && n.Mend.Purpose == other.Mend.Purpose
}

// mergeColumns makes one notice of those that say the same of several columns of a table. One that quotes
// its column's cells stays apart, unless they are the same cells.
func mergeColumns(notices []Notice) (merged []Notice) {
	for _, n := range notices {
		i := slices.IndexFunc(merged, func(m Notice) bool { return n.IsOfColumns && m.isLike(n) && m.Quote == n.Quote })
		if i < 0 {
			merged = append(merged, n)
		} else {
			merged[i].Columns = slices.Concat(merged[i].Columns, n.Columns)
		}
	}
	return merged
}

// MergeFiles makes one notice of those that say the same of several files in a folder.
func MergeFiles(notices []Notice) (merged []Notice) {
	for _, n := range notices {
		i := slices.IndexFunc(merged, func(m Notice) bool {
			return m.isLike(n) && path.Dir(m.Place.Path) == path.Dir(n.Place.Path) && slices.Equal(m.Columns, n.Columns)
		})
		switch {
		case i < 0:
			merged = append(merged, n)
		case merged[i].Name != n.Name:
			merged[i].absorb(n)
		}
	}
	return merged
}

// mostKnown bounds the rows that a notice knows by their cells. One about more bears on every row.
const mostKnown = 50

func (n *Notice) absorb(other Notice) {
	n.Others += 1 + other.Others
	if n.LeftOut == nil || other.LeftOut == nil || len(n.LeftOut) > 10*mostKnown {
		n.LeftOut = nil
	} else {
		n.LeftOut = lists.Union(slices.Clip(n.LeftOut), other.LeftOut...)
	}
	if n.Kept == nil || other.Kept == nil || n.Kept.Column != other.Kept.Column || len(n.Kept.Values) > mostKnown {
		n.Kept = nil
	} else {
		n.Kept = &Labels{n.Kept.Column, lists.Union(slices.Clip(n.Kept.Values), other.Kept.Values...)}
	}
}
