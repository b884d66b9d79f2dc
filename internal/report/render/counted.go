package render

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/words"
)

// Beneath is the definition of a dataset or a view beneath a Metric that the result Ref has used.
type Beneath struct {
	Ref    string `json:"ref"`
	Metric string `json:"metric"`
	api.Definition
}

// mostBriefs is how many queries a report's ending describes.
const mostBriefs = 8

// briefOf says what was counted, with a line for each query and one for each metric and convention.
func briefOf(r *cite.Report, say words.Speaker) (lines []string) {
	lines = lists.Without(lists.Union(nil, lists.Map(r.Counted, say.Brief)...), "")
	if len(lines) > mostBriefs+1 {
		lines = append(lines[:mostBriefs], say("%s.", say("%d more, which the evidence has", len(lines)-mostBriefs)))
	}
	for _, m := range metricsOf(r.Counted) {
		line := say("Computed with the agreed metric %s, version %s", m.MetricID, m.Version)
		if values := r.ValuesOf(m.MetricID, say); values != nil {
			line = say("%s: %s", say("Agreed metric %s, version %s", m.MetricID, m.Version), strings.Join(values, say("%s; %s", "", "")))
		}
		lines = lists.Union(lines, say("%s.", line))
	}
	lines = append(lines, lists.Map(worstOutcomes(r.Counted), say.Convention)...)
	if r.IsScripted {
		lines = append(lines, say(words.Scripted))
	}
	return lines
}

// worstOutcomes has each convention once. One that any query has broken is not also said to be met.
func worstOutcomes(all []api.Counted) (worst []api.CountedConvention) {
	order := []string{api.ConventionMet, api.ConventionSetAside, api.ConventionOpen, api.ConventionBroken}
	for _, counted := range all {
		for _, c := range counted.Conventions {
			i := slices.IndexFunc(worst, func(other api.CountedConvention) bool { return other.Name == c.Name })
			if i < 0 {
				worst = append(worst, c)
			} else if slices.Index(order, c.Outcome) > slices.Index(order, worst[i].Outcome) {
				worst[i] = c
			}
		}
	}
	return worst
}

func metricsOf(all []api.Counted) (metrics []api.CountedMetric) {
	for _, counted := range all {
		metrics = append(metrics, counted.Metrics...)
	}
	return metrics
}

// countedIn says in full what a source has counted, with the definitions beneath its metrics.
func (v *View) countedIn(source *cite.Source) (lines []words.Line) {
	for _, counted := range source.Counted() {
		lines = append(lines, words.Speaker(v.Say).Lines(counted)...)
	}
	for _, b := range v.Beneath {
		if b.Ref == source.Ref {
			lines = append(lines, words.Line{Label: v.Say("Definitions"), Text: v.Say("Beneath the metric %s: %s", b.Metric, b.Name), SQL: b.SQL})
		}
	}
	if lines != nil && source.IsScripted() {
		lines = append(lines, words.Line{Label: v.Say("Script"), Text: v.Say(words.Scripted)})
	}
	return lines
}

// CountedLines head the evidence.
func (p panel) CountedLines() []words.Line { return p.View.countedIn(p.Source) }

// definitionsMarkdown has each metric's expression and what lies beneath it, for a file that has no other evidence.
func (v *View) definitionsMarkdown() string {
	var items []string
	for _, m := range metricsOf(v.Counted) {
		items = lists.Union(items, v.Say("%s: %s", v.Say("Agreed metric %s, version %s", m.MetricID, m.Version), m.Expression))
	}
	for _, b := range v.Beneath {
		items = lists.Union(items, v.Say("%s: %s", v.Say("Beneath the metric %s: %s", b.Metric, b.Name), b.SQL))
	}
	return defuse(listUnder(v.Say("Definitions"), items))
}

// listUnder is empty if there are no items.
func listUnder(heading string, items []string) string {
	if items == nil {
		return ""
	}
	return "\n\n**" + heading + "**\n\n- " + strings.Join(lists.Map(items, inert), "\n- ")
}
