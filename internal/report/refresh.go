package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
)

// Move is a citation whose value is not what it was.
type Move struct {
	Line   int      `json:"line"`
	Ref    string   `json:"ref"`
	Path   string   `json:"path,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Before string   `json:"before"`
	After  string   `json:"after"`
}

// Refresh returns the report on new artifacts. renewed gives each by the ref that it takes the place
// of, and was gives the old content hashes.
func (r *Report) Refresh(renewed map[string]*Source, was map[string]string) (*Report, []Move, error) {
	sources, followed := map[string]*Source{}, map[int]bool{}
	var lost error
	next, err := Parse(r.replaced(func(i int, c Citation) string {
		source := renewed[c.Ref]
		sources[source.Ref] = source
		if names := r.namesOf(c); names != nil {
			path, found := follow(source.root(), c, names)
			c.Path, followed[i] = path, true
			if !found && lost == nil {
				lost = fault.New(fault.NotFound, "the text speaks of %s, and today's result has no single row for that", strings.Join(names, ", ")).
					At(r.Markdown, c.Start, c.End).WithHint("Write the report anew.")
			}
		}
		return "{{" + strings.TrimSuffix(strings.TrimSuffix(source.Ref+"#"+c.Path, "#")+"|"+c.Format, "|") + "}}"
	}), r.Question)
	if lost != nil {
		return nil, nil, lost
	}
	if err != nil {
		return nil, nil, err
	}
	for _, e := range r.Explanations {
		next.Explanations = append(next.Explanations, Explanation{renewed[e.Ref].Ref, e.Code, e.Reason})
	}
	if err := next.Fill(sources); err != nil {
		return nil, nil, err
	}
	moves := []Move{}
	for i, now := range next.Citations {
		old := r.Citations[i]
		move := Move{Line: 1 + strings.Count(r.Markdown[:old.Start], "\n"), Ref: now.Ref, Path: now.Path, Labels: now.Labels, Before: old.Text, After: now.Text}
		if old.Was != nil {
			old.Labels = old.Was
		}
		switch {
		case now.Picture && sources[now.Ref].ContentHash != was[old.Ref]:
			move.Before, move.After = "a chart", "a different chart"
		case now.Table != nil && old.Table != nil:
			move.Before, move.After = old.Table.differences(now.Table)
		case !followed[i] && !slices.Equal(old.Labels, now.Labels) && !next.citesLabelOf(now, paragraphEnd):
			next.Citations[i].Was = old.Labels
			next.Notes = append(next.Notes, fault.Warning{Code: "row_changed", Message: fmt.Sprintf("%s: now from the row of %s, and at first from that of %s.",
				now.Text, strings.Join(now.Labels, ", "), strings.Join(old.Labels, ", "))})
		}
		if move.Before != move.After {
			moves = append(moves, move)
		}
	}
	return next, moves, nil
}

// differences words how two tables differ, whatever the order of their rows. It gives nothing if they do not.
func (g *Grid) differences(now *Grid) (before, after string) {
	changed := 0
	for _, row := range now.Rows {
		if !slices.ContainsFunc(g.Rows, func(old []string) bool { return slices.Equal(old, row) }) {
			changed++
		}
	}
	if changed == 0 && g.RowCount == now.RowCount {
		return "", ""
	}
	return fmt.Sprintf("a table of %d rows", g.RowCount), fmt.Sprintf("%d rows, with %d changed among those shown", now.RowCount, changed)
}
