package publish

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report"
)

// pythonClock matches the usual ways in which a script asks for the date.
var pythonClock = regexp.MustCompile(`\.(now|utcnow|today)\(|\btime\.time\(|\(["'](now|today)["']`)

// checkDated refuses a report that would not move with its date, or that would also move with the day of its making.
func (e *edition) checkDated(ctx context.Context) error {
	lineage, err := e.Store.Ancestry(ctx, e.old.Artifact)
	if err != nil {
		return err
	}
	const hint = "Write each relative period from as_of(), and publish the report anew."
	for _, step := range lineage {
		if step.ReadsClock || pythonClock.MatchString(step.Code) && step.Chart == nil {
			return fault.New(fault.InvalidArgument, "%s reads the clock, so an edition would depend on the day of its making", step.Ref).WithHint(hint)
		}
		if step.Chart == nil {
			e.code += step.SQL + step.Code
		}
		e.charts += string(step.Chart)
	}
	if e.old.AsOf == "" {
		return fault.New(fault.InvalidArgument, "no query behind %s uses as_of(), so each edition would be the same", e.old.Ref).WithHint(hint)
	}
	for _, c := range e.old.Text.Citations {
		isDated := slices.ContainsFunc(lineage, func(a *evidence.Artifact) bool { return a.Ref == c.Ref && a.AsOf != "" })
		if day := report.DateOfRow(e.old.Text, c); isDated && day != "" && !strings.Contains(e.code, day) {
			return fault.New(fault.InvalidArgument, "the text picks a row by the date %s, so each edition would give that same row", day).
				At(e.old.Text.Markdown, c.Start, c.End).WithHint("Cite the row by its place, such as -1 for the last, and cite its date too. Then publish the report anew.")
		}
	}
	return nil
}

// typedDate returns a day near the report's own that its words or a chart's title spell out, and its code does not.
func (e *edition) typedDate() string {
	const daysBefore, daysAfter = 31, 7
	own, err := time.Parse(time.DateOnly, e.old.AsOf)
	if err != nil || e.date == e.old.AsOf {
		return ""
	}
	words := e.old.Text.Prose() + " " + e.charts
	for offset := -daysBefore; offset <= daysAfter; offset++ {
		day := own.AddDate(0, 0, offset)
		spellings := regexp.MustCompile(`\b(` + day.Format("2006-01-02|2 January|2 Jan|January 2|Jan 2") + `)\b|\b` + day.Format("1月2日"))
		if typed := spellings.FindString(words); typed != "" && !strings.Contains(e.code, day.Format(time.DateOnly)) {
			return typed
		}
	}
	return ""
}
