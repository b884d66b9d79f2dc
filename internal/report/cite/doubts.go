package cite

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

const longestReason = 2000

// worthNoting are the plain warnings of a result that its reader should see too.
var worthNoting = []string{
	"partial_period", "tie_at_limit", "row_security", "files_differ",
	fault.RowsDropped, fault.ComparedAsText, fault.OtherSpellings, string(fault.Retracted),
}

// noteDoubts gives the report a note for each doubt on a source, and marks the citations of it.
func (r *Report) noteDoubts(source *Source) {
	for _, warning := range source.Warnings {
		if !warning.Doubt && !slices.Contains(worthNoting, warning.Code) {
			continue
		}
		warning = r.InLanguage(warning)
		warning.From = cmp.Or(warning.From, source.Ref)
		at := slices.IndexFunc(r.Notes, warning.Repeats)
		if at < 0 {
			at, r.Notes = len(r.Notes), append(r.Notes, warning)
		}
		for _, e := range r.Explanations {
			if concerns(e, source, warning) {
				r.Notes[at].Explanation = e.Reason
			}
		}
		for i, c := range r.Citations {
			if c.Ref == source.Ref && warning.Doubt {
				r.Citations[i].Doubts = append(r.Citations[i].Doubts, at)
			}
		}
	}
}

func concerns(e api.Explanation, source *Source, warning fault.Warning) bool {
	return e.Code == warning.Code && (e.Ref == source.Ref || e.Ref == warning.From)
}

// Explain sets the author's explanations, before [Report.Compose]. Each must be of a warning on a result that is cited.
func (r *Report) Explain(explanations []api.Explanation, sources map[string]*Source) error {
	if len(explanations) > MaxCited {
		return fault.New(fault.InputTooLarge, "a report may have %d explanations", MaxCited)
	}
	for _, e := range explanations {
		if strings.TrimSpace(e.Reason) == "" || len(e.Reason) > longestReason || !utf8.ValidString(e.Reason) {
			return fault.New(fault.InvalidArgument, "an explanation needs a reason, of at most %d bytes", longestReason)
		}
		doubts, known := []string{}, len(r.Explanations)
		for _, ref := range r.Refs() {
			for _, warning := range sources[ref].Warnings {
				if concerns(e, sources[ref], warning) {
					r.Explanations = append(r.Explanations, api.Explanation{Ref: ref, Code: e.Code, Reason: e.Reason})
				}
				doubts = lists.Union(doubts, ref+" "+warning.Code)
			}
		}
		if len(r.Explanations) == known {
			stray := fault.New(fault.InvalidArgument, "the report cites no result %.100q with the doubt %.40q", e.Ref, e.Code)
			return stray.WithChoices("Leave the explanation out, or make it one of", doubts)
		}
	}
	return nil
}

// RequireExplanations refuses a report that has a doubt with none.
func (r *Report) RequireExplanations() error {
	var bare []string
	for _, note := range r.Notes {
		if note.Doubt && note.Explanation == "" {
			bare = lists.Union(bare, note.From+" ("+note.Code+")")
		}
	}
	if bare == nil {
		return nil
	}
	return fault.New(fault.Doubted, "the data casts doubt on what the answer cites: %s", strings.Join(bare, ", ")).
		WithHint("Correct the query by the doubt's hint, and cite the new result. If it is right as it is, call publish_report with explanations. The reader sees any doubt that stays.")
}
