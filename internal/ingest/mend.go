package ingest

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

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

// HintOfFailure is that of a table which cannot be read, for a reader who may read its file.
func (r Report) HintOfFailure(failure *fault.Error) string {
	call := r.Mend.Call(r.Place, nil)
	if call == "" && (r.Place.Sheet != "" || kindOf(r.Place.Path).use() == HasLines) && !strings.ContainsAny(r.Place.Path, "*{") {
		call = "To see it as it is: " + r.Place.Show()
	}
	return strings.TrimSpace(failure.Hint + " " + call)
}
