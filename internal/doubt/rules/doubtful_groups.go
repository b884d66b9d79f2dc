package rules

import (
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.DoubtfulGroups,
		Doc:   "the groups are not what their aggregates take them for",
		Topic: "groups",
		Order: 130,
		Check: doubt.EachBlock(doubtfulGroups),
	})
}

func doubtfulGroups(p *doubt.Pass, b *shape.Block) rule.Verdict {
	switch {
	case !b.RunsAlone() || b.Keys == nil:
		return rule.Clear
	case len(b.From) == 1:
		return groupsOfOne(p, b)
	default:
		return namesakes(p, b)
	}
}

// groupsOfOne doubts a block that counts the rows of its groups, when each has one.
func groupsOfOne(p *doubt.Pass, b *shape.Block) rule.Verdict {
	s, counts := b.From[0], b.Find(func(e *shape.Expr) bool { return e.Is(shape.Call, "count") && !e.Window })
	seeksDuplicates := b.Having.Is(shape.Operator, ">", "<>") && b.Having.Args[1].Is(shape.Number, "1")
	if counts == nil || seeksDuplicates || s.Table == nil {
		return rule.Clear
	}
	names := doubt.NamesIn(s, b.Keys)
	isUnique := p.IsDeclaredUnique(s, names)
	if isClaimed := s.Table.Key != nil && lists.Without(s.Table.Key, names...) == nil; !isUnique && !isClaimed {
		return rule.Clear
	}
	showsEnough := func(a *probe.Answer) bool { return a.Count(1) > 1 || isUnique && a.Count(0) > 1 }
	a := p.SeekIn(b, probe.Around("count(*), max(n)", probe.OverGroups(b, "count(*) AS n")), showsEnough)
	groups, largest := a.Count(0), a.Count(1)
	if groups < 2 || largest > 1 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: b.Written(counts[0]).Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("%s cannot tell the groups apart: each of the %s has one row", counts[0], groups)),
		Hint:    rule.Say("Join the table whose rows are to be counted, or group by another column."),
	})
}

// nearlyUnique is the least share of distinct values at which a column names its rows. One with fewer names a category.
const nearlyUnique = 0.75

// namesakes doubts groups by a name that is nearly unique in its table, and merges a few rows that share it.
func namesakes(p *doubt.Pass, b *shape.Block) rule.Verdict {
	s := b.Keys[0].Source
	isName := func(key *shape.Expr) bool {
		return key.Is(shape.Column) && key.Source == s && strings.Contains(catalog.Words(key.Name), "name")
	}
	if !lists.Every(b.Keys, isName) || s.Table == nil {
		return rule.Clear
	}
	links := lists.Filter(doubt.LinksBothWays(b), func(l doubt.Link) bool { return l.From.Source == s && l.LeadsToChild() })
	if links == nil {
		return rule.Clear
	}
	all := p.Seek(doubt.Search{
		SQL:     probe.Around("sum(n), count(*)", "SELECT count(*) AS n FROM "+s.SQL+probe.GroupBy(probe.Keys(b)...)),
		Sampled: []string{s.SQL}, Shows: probe.Differ,
	})
	if rows, names := all.Count(0), all.Count(1); names == rows || float64(names)/float64(rows) < nearlyUnique {
		return rule.Clear
	}
	id := links[0].From
	a := p.SeekInOutput(b, probe.Around(probe.CountIf("n > 1")+", count(*)", probe.OverShown(b, "count(DISTINCT "+id.SQL()+") AS n")), probe.Counts(0))
	if a.Count(0) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: b.Keys[0].Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("%s of %s merge rows of %s that only share their %s", a.Count(0), a.Count(1).Of("group"), doubt.LabelOf(s), b.Keys[0])),
		Hint:    rule.Say("Group by %s too.", id),
	})
}
