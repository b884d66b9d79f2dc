package rules

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// cutsOfTexts is [cutsOf] for SQLite, which takes a day in UTC unless it is told 'localtime'. That matters only under another zone.
func cutsOfTexts(p *doubt.Pass, b *shape.Block) (cuts []cut) {
	if zone := p.View.Source.Zone(); zone == "" || zone == timezone.UTC {
		return nil
	}
	for _, e := range b.Find(func(e *shape.Expr) bool { return e.Is(shape.Call, "date", "strftime") || isStartOfDate(e) }) {
		columns := lists.Filter(e.Args, shape.Of(shape.Column))
		if len(columns) == 1 && len(e.Columns()) == 1 && !slices.ContainsFunc(e.Args, isOwnChoice) {
			cuts = append(cuts, cutBy(b, e, columns[0]))
		}
	}
	for _, c := range b.Comparisons() {
		isDay := c.Bound.Is(shape.Text) && isoDay.MatchString(c.Bound.Name) || c.Bound.Is(shape.Call, "date") && c.Bound.Columns() == nil
		if isDay && c.IsRange() && c.Subject.Is(shape.Column) {
			cuts = append(cuts, cut{c.Condition, c.Subject})
		}
	}
	return cuts
}

// isStartOfDate is true of substr(paid, 1, 7), and likewise for a year or a day.
func isStartOfDate(e *shape.Expr) bool {
	return e.Is(shape.Call, "substr", "substring") && len(e.Args) == 3 && e.Args[1].Is(shape.Number, "1") && e.Args[2].Is(shape.Number, "4", "7", "10")
}

// isOwnChoice is true of a modifier that chooses a zone or an offset, and of the format that gives seconds since 1970.
func isOwnChoice(e *shape.Expr) bool {
	word := strings.ToLower(e.Name)
	return e.Is(shape.Text) && (word == "localtime" || word == "utc" || word == "%s" || strings.Contains(word, " hour"))
}

// cutWithoutLocaltime asks whether a cut would differ for some row in the configured zone. A text that names no zone may be local already, and is left alone.
func cutWithoutLocaltime(p *doubt.Pass, b *shape.Block, c cut) rule.Verdict {
	h := p.HomeOf(c.column)
	local := c.at.Rewrite(func(own *shape.Expr) string { return "datetime(" + own.SQL() + ", 'localtime')" })
	hint := rule.Say("Write datetime(%s, 'localtime') in its place.", c.column)
	switch {
	case h == nil:
		return rule.Clear
	case c.at.Has(shape.Of(shape.Text, "unixepoch")):
		local = strings.Replace(c.at.SQL(), "'unixepoch'", "'unixepoch', 'localtime'", 1)
		hint = rule.Say("Add the modifier 'localtime' after 'unixepoch'.")
	case !namesZones(p, h):
		return rule.Clear
	}
	a := countMoved(p, b, c, "("+c.at.SQL()+") <> ("+local+")")
	if a.Count(0) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: b.Written(c.at).Span, Probe: a.SQL, Hint: hint,
		Message: a.Qualify(rule.Say("%s is not converted to %s time, in which another period would have %s", h.Label(), rule.Name(p.View.Source.Zone()), a.Count(0).Of("row"))),
	})
}

// namesZones reports whether a column has times that end in Z or an offset.
func namesZones(p *doubt.Pass, h *doubt.Home) bool {
	const aTime = " GLOB '????-??-???[0-9][0-9]:[0-9][0-9]*"
	isZoned := h.Column + aTime + "Z' OR " + h.Column + aTime + "[-+][0-9][0-9]:[0-9][0-9]'"
	return p.SeekFact(h.From, h.Select("1", isZoned)+probe.Limit(1)).HasRow()
}
