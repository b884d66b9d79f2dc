package ingest

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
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

// Place is where a table lies. Settings are those that a call needs to find the same table in its sheet.
type Place struct {
	Source, Path, Sheet string
	Settings            Settings
}

// Settings are some of those that as_table takes.
type Settings map[string]json.RawMessage

// Mend is another way to read a table.
type Mend struct {
	// Purpose says when to use it, as the start of a sentence.
	Purpose  string
	Settings Settings
	// Type is for each of a notice's columns, and Null lists marks for no value.
	Type string
	Null []string
	// IsElsewhere says that it reads another table of the sheet.
	IsElsewhere bool
}

func mendBy(purpose, setting string, value any) Mend {
	return Mend{Purpose: purpose, Settings: Settings{setting: jsontext.Of(value)}}
}

// settingsFor keeps the types and the marks of earlier settings, which are our own JSON.
func (m Mend) settingsFor(columns []string, earlier Settings) Settings {
	settings := Settings{}
	maps.Copy(settings, m.Settings)
	if m.Type != "" {
		types := map[string]string{}
		_ = json.Unmarshal(earlier["types"], &types)
		for _, column := range columns {
			types[column] = m.Type
		}
		settings["types"] = jsontext.Of(types)
	}
	if m.Null != nil {
		var marks []string
		_ = json.Unmarshal(earlier["null"], &marks)
		settings["null"] = jsontext.Of(lists.Union(marks, m.Null...))
	}
	return settings
}

// Call spells the call that mends a table, or nothing.
func (m Mend) Call(at Place, columns []string) string {
	if m.Purpose == "" {
		return ""
	}
	settings := Settings{}
	maps.Copy(settings, at.Settings)
	if m.IsElsewhere {
		for _, name := range []string{"range", "header_row", "skip_footer", "types"} {
			delete(settings, name)
		}
	}
	maps.Copy(settings, m.settingsFor(columns, settings))
	if at.Sheet != "" {
		settings["sheet"] = jsontext.Of(at.Sheet)
	}
	return m.Purpose + ": " + spellCall(api.FileRequest{Path: at.Path, Source: at.Source}, settings)
}

// Setting is [Mend.Call] for a reader who may not read the file.
func (m Mend) Setting(columns []string) string {
	if m.Purpose == "" || m.Settings["range"] != nil {
		return ""
	}
	return fmt.Sprintf("%s, the operator can set %s for it under files.", m.Purpose, jsontext.Of(m.settingsFor(columns, nil)))
}

// Show spells the call that gives the lines of a file or a sheet.
func (p Place) Show() string {
	return spellCall(api.FileRequest{Path: p.Path, Sheet: p.Sheet, Source: p.Source}, nil)
}

func spellCall(request api.FileRequest, asTable Settings) string {
	return "read_file " + string(jsontext.Of(struct {
		api.FileRequest
		AsTable Settings `json:"as_table,omitzero"`
	}{request, asTable}))
}

// Warning words the notice.
func (n Notice) Warning() fault.Warning {
	message := n.Name
	if n.Others > 0 {
		message += fmt.Sprintf(" and %d more", n.Others)
	}
	message += ": " + n.Sentence()
	if n.Lines != "" && n.Quote == "" {
		message += " (" + n.Lines + ")"
	}
	mend := n.Mend.Setting(n.Columns)
	if n.MayRead {
		mend = n.Mend.Call(n.Place, n.Columns)
	}
	return fault.Warning{Code: n.Code, Message: message, Hint: strings.TrimSpace(n.Quote + " " + mend)}
}

// Sentence is the message with its subject.
func (n Notice) Sentence() string { return n.subject() + n.Message }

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
