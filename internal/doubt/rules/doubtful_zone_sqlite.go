package rules

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// mend gives a cut in the configured zone. SQLite takes a day in UTC unless a modifier says otherwise.
type mend struct {
	localSQL string
	hint     rule.Text
	// isOfText says that the column has texts. One that names no zone may be local already, and is left alone.
	isOfText bool
}

var (
	startsAsDate = regexp.MustCompile(`^\d{4}-\d\d`)
	// toTheMinute matches a format of strftime that only respells a time, and makes no period of it.
	toTheMinute = regexp.MustCompile(`%[MSsfJRT]`)
	movesTime   = regexp.MustCompile(`(?i)^(localtime|utc)$| hour| minute|^[-+]\d\d:\d\d`)
	isUnixUnit  = shape.Of(shape.Text, "unixepoch", "auto")
)

// cutsOnSQLite finds none unless a zone other than UTC has been configured.
func cutsOnSQLite(p *doubt.Pass, b *shape.Block) (cuts []cut) {
	if zone := p.View.Source.Zone(); zone == "" || zone == timezone.UTC {
		return nil
	}
	for _, e := range b.Find(shape.Of(shape.Call, "date", "datetime", "strftime")) {
		if len(e.Columns()) != 1 || e.Has(choosesZone) {
			continue
		}
		if c := cutBy(b, e, e.Columns()[0]); makesPeriod(e) || c.at != e && e.Name == "datetime" {
			c.mend = withLocaltime(c.at, e)
			cuts = append(cuts, c)
		}
	}
	for _, e := range b.Find(readsStartOfDate) {
		cuts = append(cuts, asLocalText(b, cutBy(b, e, e.Args[0])))
	}
	for _, c := range lists.Filter(b.Comparisons(), func(c shape.Comparison) bool { return c.IsRange() && c.Subject.Is(shape.Column) }) {
		own := cut{at: c.Condition, column: c.Subject}
		switch {
		case len(c.Condition.Columns()) != 1:
		case isDateText(c.Bound), c.Bound.Is(shape.Call, "date"):
			cuts = append(cuts, asLocalText(b, own))
		case isUnixTimeOfDate(c.Bound):
			own.localSQL = strings.Replace(own.at.SQL(), c.Bound.SQL(), strings.TrimSuffix(c.Bound.SQL(), ")")+", 'utc')", 1)
			own.hint = rule.Say("End %s with the modifier 'utc', which converts from local time.", c.Bound)
			cuts = append(cuts, own)
		}
	}
	return cuts
}

// choosesZone is true of a modifier that moves a time within its day, and of seconds that are added to a Unix time.
func choosesZone(e *shape.Expr) bool {
	return e.Is(shape.Text) && movesTime.MatchString(e.Name) || e.Is(shape.Operator, "+", "-") && e.Columns() != nil
}

func makesPeriod(call *shape.Expr) bool {
	startsPeriod := func(e *shape.Expr) bool { return e.Is(shape.Text) && strings.HasPrefix(e.Name, "start of") }
	isCoarse := call.Name == "strftime" && len(call.Args) > 1 && !toTheMinute.MatchString(call.Args[0].Name)
	return call.Name == "date" || isCoarse || slices.ContainsFunc(call.Args, startsPeriod)
}

// isDateText leaves out an instant such as '2025-02-28T23:00:00Z', whose author has thought of the zone.
func isDateText(e *shape.Expr) bool {
	return e.Is(shape.Text) && startsAsDate.MatchString(e.Name) && strings.Trim(e.Name[min(len(e.Name), len(time.DateOnly)):], "T 0:%") == ""
}

func isUnixTimeOfDate(e *shape.Expr) bool {
	givesSeconds := e.Is(shape.Call, "unixepoch") || e.Is(shape.Call, "strftime") && slices.ContainsFunc(e.Args, shape.Of(shape.Text, "%s"))
	return givesSeconds && e.Has(isDateText) && !e.Has(choosesZone)
}

// readsStartOfDate is true of paid LIKE '2025-03%' and substr(paid, 1, 7), and likewise for a day.
func readsStartOfDate(e *shape.Expr) bool {
	if len(e.Args) < 2 || !e.Args[0].Is(shape.Column) {
		return false
	}
	isStart := len(e.Args) == 3 && e.Args[1].Is(shape.Number, "1") && e.Args[2].Is(shape.Number, "4", "7", "10")
	return e.Is(shape.Call, "substr", "substring") && isStart || e.Is(shape.Operator, "like") && isDateText(e.Args[1])
}

// asLocalText spells the local time as the block's bounds are spelt, since texts are compared and a space sorts before a T.
func asLocalText(b *shape.Block, c cut) cut {
	call := "datetime("
	if b.Find(func(e *shape.Expr) bool { return isDateText(e) && strings.Contains(e.Name, "T") }) != nil {
		call = "strftime('%Y-%m-%dT%H:%M:%S', "
	}
	c.mend = mend{
		localSQL: c.at.Rewrite(func(own *shape.Expr) string { return call + own.SQL() + ", 'localtime')" }),
		hint:     rule.Say("Write %s%s, 'localtime') in place of %[2]s.", rule.Name(call), c.column),
		isOfText: true,
	}
	return c
}

// withLocaltime adds that modifier to a call within an expression. It follows the time and its unit.
func withLocaltime(at, call *shape.Expr) mend {
	unit := slices.IndexFunc(call.Args, isUnixUnit)
	last := max(unit, slices.IndexFunc(call.Args, func(e *shape.Expr) bool { return e.Columns() != nil }))
	local := call.Name + "(" + strings.Join(slices.Insert(probe.SQLOf(call.Args), last+1, "'localtime'"), ", ") + ")"
	return mend{
		localSQL: strings.Replace(at.SQL(), call.SQL(), local, 1),
		hint:     rule.Say("Add the modifier 'localtime' after %s.", call.Args[last]),
		isOfText: unit < 0 || call.Args[unit].Name == "auto" && doubt.TypeHas(call.Columns()[0], "TEXT"),
	}
}

// cutWithoutLocaltime asks whether a cut would differ for some row in the configured zone.
func cutWithoutLocaltime(p *doubt.Pass, b *shape.Block, c cut) rule.Verdict {
	h := p.HomeOf(c.column)
	if h == nil || c.isOfText && !namesZones(p, h) {
		return rule.Clear
	}
	a := countMoved(p, b, c, "("+c.at.SQL()+") <> ("+c.localSQL+")")
	if a.Count(0) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: b.Written(c.at).Span, Probe: a.SQL, Hint: c.hint,
		Message: a.Qualify(rule.Say("%s is not converted to %s time, in which another period would have %s", h.Label(), rule.Name(p.View.Source.Zone()), a.Count(0).Of("row"))),
	})
}

// namesZones reports whether a column has times that end in Z or an offset.
func namesZones(p *doubt.Pass, h *doubt.Home) bool {
	const aTime = " GLOB '????-??-???[0-9][0-9]:[0-9][0-9]*"
	isZoned := h.Column + aTime + "Z' OR " + h.Column + aTime + "[-+][0-9][0-9]:[0-9][0-9]'"
	return p.SeekFact(h.From, h.Select("1", isZoned)+probe.Limit(1)).HasRow()
}
