// Package words says what a query has counted, for a reader who knows no SQL. Start with [Speaker.Lines] or [Speaker.Brief].
package words

import (
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Speaker is [fmt.Sprintf] in a language.
type Speaker func(english string, values ...any) string

// Line is one thing that was counted by, under a heading.
type Line struct {
	Label, Text string
	// SQL is what Text could not put into words, or a metric's expression.
	SQL string
}

// Lines says all that is known.
func (say Speaker) Lines(c api.Counted) (lines []Line) {
	for _, s := range c.Selections {
		lines = append(lines, Line{Label: say("Rows of"), Text: say.tables(s)})
		for _, p := range s.Periods {
			lines = append(lines, Line{Label: say("Period"), Text: say.period(p, c.Timezone)})
		}
		for _, condition := range s.Conditions {
			lines = append(lines, Line{Label: say("Condition"), Text: say.scoped(condition), SQL: condition.SQL})
		}
		if s.Limit != 0 {
			lines = append(lines, Line{Label: say("Limit"), Text: say.limit(s.Limit)})
		}
	}
	if c.IsPartial {
		lines = append(lines, Line{Label: say("Condition"), Text: say(partial)})
	}
	for _, m := range c.Metrics {
		text := say("%s, version %s", m.MetricID, m.Version)
		if m.Description != "" {
			text = say("%s (%s)", text, m.Description)
		}
		lines = append(lines, Line{Label: say("Metric"), Text: text, SQL: m.Expression})
	}
	for _, convention := range c.Conventions {
		lines = append(lines, Line{Label: say("Agreed"), Text: say.Convention(convention)})
	}
	return lines
}

const partial = "a part of the query cannot be put into words, and may choose rows too"

// Scripted is said once for all the queries that a script has worked on.
const Scripted = "A Python step then worked on these rows. What it left out cannot be put into words."

var outcomes = map[string]string{
	api.ConventionMet:      "Convention met: %s (%s).",
	api.ConventionBroken:   "Convention not met: %s (%s).",
	api.ConventionSetAside: "Convention not applied, since such rows were asked for: %s (%s).",
	api.ConventionOpen:     "Convention not checked: %s (%s).",
}

// Convention says what became of one. Its reason comes first, since that is what a reader can follow.
func (say Speaker) Convention(c api.CountedConvention) string {
	return say(outcomes[c.Outcome], strings.TrimRight(c.Reason, ".。 \n"), c.Name)
}

// Brief says it in one line, without SQL. The metrics and the conventions are left to lines of their own.
func (say Speaker) Brief(c api.Counted) string {
	var sentences []string
	for _, s := range c.Selections {
		parts := lists.Map(s.Periods, func(p api.Period) string { return say.period(p, c.Timezone) })
		parts = lists.Union(parts, lists.Map(s.Conditions, say.scoped)...)
		if s.Limit != 0 {
			parts = append(parts, say.limit(s.Limit))
		}
		if parts == nil && !c.IsPartial {
			parts = []string{say("no filter in the query")}
		}
		sentences = append(sentences, strings.TrimSuffix(say("%s: %s", say.tables(s), strings.Join(parts, say("%s; %s", "", ""))), say("%s: %s", "", "")))
	}
	if c.IsPartial {
		sentences = append(sentences, say(partial))
	}
	return strings.Join(lists.Map(sentences, func(sentence string) string { return say("%s.", sentence) }), " ")
}

func (say Speaker) tables(s api.Selection) string {
	if s.OfResults {
		return say("Of that result")
	}
	return strings.Join(s.Tables, say("%s, %s", "", ""))
}

func (say Speaker) limit(rows int) string {
	switch {
	case rows < 0:
		return say("only some of the result's rows")
	case rows == 1:
		return say("only the result's first row")
	default:
		return say("at most %d rows of the result", rows)
	}
}

func (say Speaker) period(p api.Period, zone string) (text string) {
	switch {
	case p.From == p.To:
		text = say("%s on %s", p.Column, p.From)
	case p.To == "":
		text = say("%s from %s on", p.Column, p.From)
	case p.From == "":
		text = say("%s up to and including %s", p.Column, p.To)
	default:
		text = say("%s from %s to %s", p.Column, p.From, p.To)
	}
	switch {
	case zone != "" && p.InZone:
		return say("%s (%s time)", text, zone)
	case zone != "" && zone != "UTC" && !p.IsDate:
		return say("%s (as stored, and not converted to %s time)", text, zone)
	default:
		return text
	}
}
