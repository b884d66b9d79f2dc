package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
)

var drawn = regexp.MustCompile(`(?i)\b(order\s+by|where|and)\s+rand(om)?\s*\(`)

// note words something about some values, in the report's language.
func (r *Report) note(code string, about []string, message string, values ...any) fault.Warning {
	if len(about) > 4 {
		about = append(about[:3:3], r.Say("%d more", len(about)-3))
	}
	return fault.Warning{Code: code, Message: r.Say("%.200s: %s.", strings.Join(about, "; "), r.Say(message, values...))}
}

// annotate writes what a reader must know of the values from one source.
func (r *Report) annotate(source *Source) {
	var all, written []string
	for _, c := range r.Citations {
		shown := cmp.Or(c.Text, r.Say("the table"))
		if c.Picture {
			shown = cmp.Or(c.Text, r.Say("the chart"))
		}
		if c.Ref != source.Ref || slices.Contains(all, shown) {
			continue
		}
		all = append(all, shown)
		// A round number is in the code by chance, as the 100 of a percentage is.
		if has, _ := source.codeHas(c.Value); has && len(strings.Trim(c.Value, "-0.")) > 1 && !yearLike.MatchString(c.Value) {
			written = append(written, shown)
		}
	}
	if source.Truncated {
		r.Notes = append(r.Notes, r.note("truncated", all, "from truncated data, which was cut at a cap and is only a part of the rows"))
	}
	drawsAtRandom := func(a *evidence.Artifact) bool { return drawn.MatchString(a.SQL) }
	if source.Warning(fault.Sampled) != nil || slices.ContainsFunc(source.Lineage, drawsAtRandom) {
		r.Notes = append(r.Notes, r.note(fault.Sampled, all, "from sampled data, and not from all the rows"))
	}
	if !slices.ContainsFunc(source.Reads, func(read evidence.Read) bool { return read.Table != "" }) {
		r.Notes = append(r.Notes, r.note("no_table", all, "depends on no table, and comes from the code alone"))
	} else if written != nil {
		r.Notes = append(r.Notes, r.note("in_code", written, "this number is also written in the code that gave it"))
	}
}
