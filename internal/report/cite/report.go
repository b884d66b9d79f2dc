// Package cite finds the citations in a report's text, and fills them in from evidence. Start with [Parse] and [Report.Fill].
package cite

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/table"
)

// MediaType is that of a stored [Report].
const MediaType = "application/vnd.rowseal.report+json"

// The limits on a report.
const (
	MaxBytes     = 256 << 10
	MaxCitations = 2000
	MaxCited     = 100
)

// Report is a text with its citations. Its JSON is the stored form.
type Report struct {
	Question  string     `json:"question,omitempty"`
	Markdown  string     `json:"markdown"`
	Citations []Citation `json:"citations"`
	// Readings are the parts of the Markdown that follow the answer.
	Readings []Reading `json:"readings,omitempty"`
	// Counted has that of each query behind the cited results. A report of an earlier release has none.
	Counted []api.Counted `json:"counted,omitempty"`
	// IsScripted says that a script has worked on those rows, and may have left some out.
	IsScripted bool `json:"is_scripted,omitempty"`
	// Notes say what a reader must know of the cited values.
	Notes []fault.Warning `json:"notes"`
	// Explanations are by the refs that are cited.
	Explanations []api.Explanation `json:"explanations,omitempty"`

	// Previous is the version that a refresh made this one from, and Moved what differs from it.
	Previous        string     `json:"previous,omitempty"`
	PreviousVersion int        `json:"previous_version,omitempty"`
	Moved           []api.Move `json:"moved,omitempty"`

	// AsOf is the date of an edition, and EditionBefore the ref of the one before it.
	AsOf          string `json:"as_of,omitempty"`
	EditionBefore string `json:"edition_before,omitempty"`
	// Sources has each of [Report.Refs], once it has been filled in.
	Sources map[string]*Source `json:"-"`

	blanked, language string
	// ends holds the places of each kind of break in the prose.
	ends     map[*regexp.Regexp][][]int
	problems []*fault.Error
}

// Citation is the bytes [Start, End) of the Markdown, and what they stand for.
type Citation struct {
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Ref    string `json:"ref"`
	Path   string `json:"path,omitempty"`
	Format string `json:"format,omitempty"`
	// Value is exact, and Text is formatted. Labels are the cells that name the value's row.
	Value  string   `json:"value,omitempty"`
	Text   string   `json:"text,omitempty"`
	Labels []string `json:"labels,omitempty"`
	// Was has the Labels of the first version, if a refresh has put another row in that place.
	Was []string `json:"was,omitempty"`
	// Doubts are the places in the report's Notes of those on its result.
	Doubts []int `json:"doubts,omitempty"`
	// Notes are the places of the other notes that concern it.
	Notes []int `json:"notes,omitempty"`
	// Table, Picture or File is set for what is embedded. File is a name.
	Table   *Grid  `json:"table,omitempty"`
	Picture bool   `json:"picture,omitempty"`
	File    string `json:"file,omitempty"`
	// Metrics gives the agreed metric that a value is, under no key, or that each column of a table is, under its key.
	Metrics map[string]string `json:"metrics,omitempty"`
	// Given says that Text is the author's own figure. It then has no Ref.
	Given bool `json:"given,omitempty"`

	// Node is what the path leads to, and Parsed is the format. They are set by [Report.Fill].
	Node   *Node         `json:"-"`
	Parsed format.Format `json:"-"`
}

// Written is the citation as an author would write it.
func (c Citation) Written() string {
	return "{{" + strings.TrimSuffix(strings.TrimSuffix(c.Ref+"#"+c.Path, "#")+"|"+c.Format, "|") + "}}"
}

// Source is an artifact that may be cited, with its content.
type Source struct {
	*evidence.Artifact
	// Table is set if the content is one.
	Table *table.Table
	// Lineage is the artifact, and all that it came from.
	Lineage []*evidence.Artifact

	values *Node
	read   *code
}

var (
	citation = regexp.MustCompile(`\{\{\s*(artifact://[^\s#|{}\\]+)\s*(?:#([^|{}\n]*?))?\s*(?:\\?\|([^{}\n]*))?\}\}|!\[[^\]\n]*\]\((artifact://[^\s)]+)\)` +
		`|\{\{\s*given\s*[:：]([^{}\n]{1,60})\}\}`)
	strayBraces = regexp.MustCompile(`\{\{([^{}\n]*\}\})?`)
	title       = regexp.MustCompile(`(?m)^[# ]*(\S.*)$`)
)

// HowToCite is a hint for an author.
const HowToCite = "Write {{REF#value}} for a single value, {{REF#0.column}} or {{REF#country=Peru.column}} for a cell, {{REF#key}} for a named value, and {{REF}} for a table or a chart; REF is a whole ref, artifact://…."

// Parse finds the citations in an answer and its readings.
func Parse(answer, question string, readings ...api.Reading) (*Report, error) {
	markdown, places, err := withReadings(answer, readings)
	switch {
	case err != nil:
		return nil, err
	case len(markdown)+len(question) > MaxBytes:
		return nil, fault.New(fault.InputTooLarge, "a report may be %d bytes long", MaxBytes).WithHint("Embed a table with {{REF}} instead of writing it out.")
	case strings.TrimSpace(answer) == "" || !utf8.ValidString(markdown) || strings.ContainsRune(markdown, 0):
		return nil, fault.New(fault.InvalidArgument, "the report is empty, or is not UTF-8 text")
	}
	r := &Report{Question: question, Markdown: markdown, Readings: places, Citations: []Citation{}, Notes: []fault.Warning{}}
	for _, part := range r.parts() {
		r.findCitations(part)
	}
	if len(r.Citations) > MaxCitations || len(r.Refs()) > MaxCited {
		return nil, fault.New(fault.InputTooLarge, "a report may have %d citations of %d artifacts", MaxCitations, MaxCited).
			WithHint("Embed tables with {{REF}}.")
	}
	for _, at := range strayBraces.FindAllStringIndex(r.Prose(), -1) {
		r.Refuse(fault.New(fault.InvalidArgument, "this is not a citation").WithHint(HowToCite), Span{Start: at[0], End: at[0] + 2})
		r.blanked = r.blanked[:at[0]] + strings.Repeat("\x00", at[1]-at[0]) + r.blanked[at[1]:]
		if len(r.problems) == MostProblems {
			break
		}
	}
	return r, nil
}

func (r *Report) findCitations(part Span) {
	text := r.Markdown[part.Start:part.End]
	for _, at := range citation.FindAllStringSubmatchIndex(text, MaxCitations+1) {
		group := func(n int) string { return strings.TrimSpace(text[max(at[2*n], 0):max(at[2*n+1], 0)]) }
		r.Citations = append(r.Citations, Citation{
			Start: part.Start + at[0], End: part.Start + at[1], Ref: group(1) + group(4), Path: group(2), Format: group(3),
			Text: group(5), Given: at[10] >= 0,
		})
	}
}

// Decode reads a stored report.
func Decode(content []byte) (*Report, error) {
	r := &Report{}
	return r, json.Unmarshal(content, r)
}

// Refs lists the artifacts that are cited, each once.
func (r *Report) Refs() (refs []string) {
	for _, c := range r.Citations {
		if !c.Given && !slices.Contains(refs, c.Ref) {
			refs = append(refs, c.Ref)
		}
	}
	return refs
}

// Replaced is a part of the Markdown, with each citation written as by fill.
func (r *Report) Replaced(part Span, fill func(i int, c Citation) string) string {
	var out strings.Builder
	from := part.Start
	for i, c := range r.Citations {
		if part.Has(c.Span()) {
			out.WriteString(r.Markdown[from:c.Start] + fill(i, c))
			from = c.End
		}
	}
	return out.String() + r.Markdown[from:part.End]
}

// relation matches the sign before a p-value, which "< 0.001" has for itself.
var relation = regexp.MustCompile(`[=<＝] ?\x00`)

// IsBoundOnP reports whether it is a p-value that is written as a bound.
func (c Citation) IsBoundOnP() bool { return c.Text == format.BelowP && format.IsNumber(c.Value) }

// Filled is [Report.Replaced] for a reader.
func (r *Report) Filled(part Span, fill func(i int, c Citation) string) string {
	text := r.Replaced(part, func(i int, c Citation) string {
		if c.IsBoundOnP() {
			return "\x00" + fill(i, c)
		}
		return strings.ReplaceAll(fill(i, c), "\x00", "")
	})
	return strings.ReplaceAll(relation.ReplaceAllString(text, ""), "\x00", "")
}

// Prose is the Markdown with NUL over the citations, so that all else keeps its place.
func (r *Report) Prose() string {
	if r.blanked == "" {
		r.blanked = r.Replaced(Span{End: len(r.Markdown)}, func(_ int, c Citation) string { return strings.Repeat("\x00", c.End-c.Start) })
	}
	return r.blanked
}

// Title is the first line of the text.
func (r *Report) Title() string {
	first := append(title.FindStringSubmatch(r.Filled(r.Answer(), func(_ int, c Citation) string { return c.Text })), "", "")[1]
	line := []rune(cmp.Or(strings.TrimSpace(marks.ReplaceAllString(first, "")), r.titleOfEmbedded()))
	if len(line) > 120 {
		return string(line[:120]) + "…"
	}
	return string(line)
}

// marks are those of emphasis and code, and the brackets of a picture that has no words.
var marks = regexp.MustCompile("\\*\\*|__|`|!?\\[[^]]*]\\(\\)")

// titleOfEmbedded names a report that has no words: by its chart's title, its question, or what it shows.
func (r *Report) titleOfEmbedded() string {
	question := r.Question[strings.LastIndexByte(r.Question, '\n')+1:]
	for _, c := range r.Citations {
		if c.Table != nil {
			return cmp.Or(question, strings.Join(c.Table.Columns, ", "))
		}
		for _, a := range cmp.Or(r.Sources[c.Ref], &Source{}).Lineage {
			var drawn struct{ Title, X, Y string }
			if json.Unmarshal(a.Chart, &drawn) == nil {
				return cmp.Or(drawn.Title, question, r.Say("%s by %s", drawn.Y, drawn.X))
			}
		}
	}
	return cmp.Or(question, r.Say("A chart"))
}

// Withhold takes out what a report keeps of its results beyond its text: the rest of each cited row, and the values of an earlier version.
func (r *Report) Withhold() {
	r.Previous, r.PreviousVersion, r.Moved = "", 0, nil
	r.Notes = evidence.WithoutReasons(r.Notes, r.Say(evidence.RetractionAlone))
	for i := range r.Citations {
		c := &r.Citations[i]
		c.Labels, c.Was = nil, nil
		if c.Table != nil {
			c.Table.Was = nil
		}
	}
}
