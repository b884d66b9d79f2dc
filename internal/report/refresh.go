package report

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
)

// Refresh returns the report on new artifacts, with what has Moved since its own version. was and renewed
// give each cited artifact and its successor, by the old ref. Its words are checked as a new report's are.
func (r *Report) Refresh(own *evidence.Record, was, renewed map[string]*Source) (*Report, error) {
	next, followed, err := r.filledFrom(renewed)
	if err != nil {
		return nil, err
	}
	next.Previous, next.PreviousVersion, next.Moved = own.Ref, own.Version, []api.Move{}
	for i, old := range r.Citations {
		now := &next.Citations[i]
		isRedrawn := (now.Picture || now.File != "") && renewed[old.Ref].ContentHash != was[old.Ref].ContentHash
		if now.Table != nil && old.Table != nil {
			next.Moved = append(next.Moved, next.compareTables(old, now, was[old.Ref], renewed[old.Ref])...)
		} else if move := next.compare(old, now, isRedrawn, followed[i]); move.Before != move.After {
			next.Moved = append(next.Moved, move)
		}
	}
	return next, nil
}

// Remake is [Report.Refresh] with no comparison, so that nothing of the old values is in it.
func (r *Report) Remake(renewed map[string]*Source) (*Report, error) {
	next, _, err := r.filledFrom(renewed)
	if err != nil {
		return nil, err
	}
	const message = "The version before was made from rows that its maker may no longer read, so this one is not compared with it."
	next.Moved, next.Notes = []api.Move{}, append(next.Notes, fault.Warning{Code: "not_compared", Message: next.Say(message)})
	return next, nil
}

func (r *Report) filledFrom(renewed map[string]*Source) (next *Report, followed map[int]bool, _ error) {
	markdown, followed, err := r.rewritten(renewed)
	if err != nil {
		return nil, nil, err
	}
	next, err = Parse(markdown, r.Question)
	if err != nil {
		return nil, nil, err
	}
	sources := map[string]*Source{}
	for _, source := range renewed {
		sources[source.Ref] = source
	}
	for _, e := range r.Explanations {
		next.Explanations = append(next.Explanations, api.Explanation{Ref: renewed[e.Ref].Ref, Code: e.Code, Reason: e.Reason})
	}
	next.fill(sources)
	for _, t := range next.unsupported() {
		next.question(t.span, next.Markdown[t.start:t.end], "this number was typed, and today's evidence no longer bears it out")
	}
	next.checkWords()
	if err := next.refusal(); err != nil {
		return nil, nil, fault.From(err).WithHint("The words no longer fit today's data. Write the report anew.")
	}
	return next, followed, nil
}

// rewritten returns the Markdown with the new refs. A row that the words name is followed to its new place.
func (r *Report) rewritten(renewed map[string]*Source) (markdown string, followed map[int]bool, lost error) {
	followed = map[int]bool{}
	markdown = r.replaced(func(i int, c Citation) string {
		if c.Given {
			return r.Markdown[c.Start:c.End]
		}
		source := renewed[c.Ref]
		followed[i] = strings.Contains(c.Path, "=")
		if names := r.namesOf(c); names != nil && !followed[i] {
			path, found := follow(source.root(), c, names)
			c.Path, followed[i] = path, true
			if !found && lost == nil {
				lost = fault.New(fault.NotFound, "the text speaks of %s, and today's result has no single row for that", strings.Join(names, ", ")).
					At(r.Markdown, c.Start, c.End).WithHint("Write the report anew.")
			}
		}
		c.Ref = source.Ref
		return c.written()
	})
	return markdown, followed, lost
}

// compare says how a citation has moved, and notes a change that its text does not show.
func (r *Report) compare(old Citation, now *Citation, isRedrawn, isFollowed bool) api.Move {
	move := api.Move{Line: r.line(now.Start), Ref: now.Ref, Path: now.Path, Labels: now.Labels, Before: old.Text, After: now.Text}
	if isSameValue(old.Value, now.Value) { // though an older release may have written it otherwise
		move.Before = move.After
	}
	if old.Was != nil {
		old.Labels = old.Was
	}
	switch {
	case isRedrawn && now.Picture:
		move.Before, move.After = r.Say("a chart"), r.Say("a different chart")
	case isRedrawn:
		move.Before, move.After = r.Say("a file"), r.Say("a new file")
	case !isFollowed && !slices.Equal(old.Labels, now.Labels) && !r.citesLabelOf(*now, paragraphEnd):
		now.Was = old.Labels
		r.Notes = append(r.Notes, r.note("row_changed", []string{now.Text},
			"now from the row of %s, and at first from that of %s", strings.Join(now.Labels, ", "), strings.Join(old.Labels, ", ")))
	}
	if before, _ := valueOf(old.Value); now.format.Abs && now.cell != nil && before*now.cell.value() < 0 {
		signed := now.format
		signed.Abs, signed.Plus = false, true
		move.Before, move.After = signed.Number(old.Value), signed.Number(now.Value)
		r.Notes = append(r.Notes, r.note("sign_changed", []string{now.Text},
			"its sign has changed, and the format hides that: it was %s, and is now %s", move.Before, move.After))
	}
	return move
}
