package doubt

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// FanOut says that Own rows of some Tables became Joined rows, in so many Groups, by the join to another source.
type FanOut struct {
	Tables              []string
	By                  rule.Name
	Joined, Own, Groups rule.Count
	// IsEven says that within each group, every row is repeated as often as the others.
	IsEven bool
	// Probe is empty if it has the definition of a view or a dataset, which is not for every reader of the result.
	// Within then names that, and no table beneath it is named.
	Probe  string
	Within rule.Name

	answer *probe.Answer
}

// Of names the tables whose rows are repeated.
func (f *FanOut) Of() rule.Name { return rule.Name(strings.Join(f.Tables, " and ")) }

// Told ends a sentence such as "it counts each row …".
func (f *FanOut) Told() rule.Text {
	excess := float64(f.Joined-f.Own) / float64(f.Own)
	digits := max(1, int(math.Ceil(-math.Log10(excess)))) // enough to show that it is over 1
	times := fmt.Sprintf("%.*f times on average", digits, 1+excess)
	own := f.Own.Of("row")
	if f.Groups > 1 {
		own = rule.Say("%s, counted group by group,", own)
	}
	return f.Qualify(rule.Say("%s: %s became %s in the join to %s", rule.Name(times), own, f.Joined, f.By))
}

// Qualify adds to a message that its counts are of a sample, if they are.
func (f *FanOut) Qualify(message rule.Text) rule.Text { return f.answer.Qualify(message) }

// FanOutOf measures whether a block repeats the rows that some columns are of, among those that meet some conditions.
// If it does, judge gives the verdict.
func (p *Pass) FanOutOf(b *shape.Block, columns []*shape.Expr, conditions []string, judge func(*FanOut) rule.Verdict) rule.Verdict {
	verdict := p.measureFanOut(b, columns, conditions, judge)
	if slices.ContainsFunc(columns, p.mayRepeatInBranch) {
		return rule.All(CannotFollow("a join within a UNION"), verdict)
	}
	if part := unreadJoinBehind(columns); part != "" {
		return rule.All(CannotFollow(part), verdict)
	}
	return verdict
}

// mayRepeatInBranch reports whether a column comes from a UNION, and a join in one of its branches may repeat its rows.
func (p *Pass) mayRepeatInBranch(column *shape.Expr) bool {
	stored := column.Stored()
	union := stored.Source.Query
	if union == nil || len(union.Blocks) < 2 || union.Merges {
		return false
	}
	place := slices.IndexFunc(stored.Source.Columns, func(o shape.Output) bool { return o.Name == stored.Name })
	return slices.ContainsFunc(union.Blocks, func(b *shape.Block) bool {
		if b.Grouped || b.Distinct || place >= len(b.Outputs) {
			return false
		}
		own := ValueColumns(b.Outputs[place].Expr)
		return own != nil && p.repeaters(b, own, nil) != nil
	})
}

// unreadJoinBehind names what keeps a subquery with a join from being looked into, if some columns take their rows from one.
func unreadJoinBehind(columns []*shape.Expr) string {
	for _, column := range columns {
		inner := column.Source.Inner()
		if inner == nil || inner.Grouped || inner.Distinct || !inner.HasJoin() {
			continue
		}
		if part := cmp.Or(inner.Unsupported, unreadJoinBehind(ValueColumns(column.Definition()))); part != "" {
			return part
		}
	}
	return ""
}

func (p *Pass) measureFanOut(b *shape.Block, columns []*shape.Expr, conditions []string, judge func(*FanOut) rule.Verdict) rule.Verdict {
	by := p.repeaters(b, columns, b.Keys)
	switch {
	case by == nil:
		return rule.Clear
	case b.Unsupported != "":
		return CannotFollow(b.Unsupported)
	case b.Correlated:
		return CannotFollow("a join in a correlated subquery")
	}
	marker := &marker{Pass: p}
	from, ids := marker.mark(b, columns, nil)
	if ids == nil {
		return CannotFollow("the rows of " + columns[0].Source.Label())
	}
	keys, items, names := probe.Keys(b), []string{"count(*) AS n"}, []string(nil)
	for i, key := range keys {
		names = append(names, fmt.Sprint("key", i+1))
		items = append(items, key+" AS "+names[i])
	}
	conditions = slices.Concat(probe.Filters(b), conditions, []string{ids[0] + " IS NOT NULL"})
	byRow := "SELECT " + strings.Join(items, ", ") + " FROM " + from + probe.Where(conditions...) + probe.GroupBy(slices.Concat(keys, ids)...)
	byGroup := probe.Around("sum(n) AS joined_rows, count(*) AS own_rows, max(n) - min(n) AS spread", byRow) + probe.GroupBy(names...)
	verdictOn := func(a *probe.Answer) rule.Verdict {
		if !probe.Differ(a) {
			return rule.Clear
		}
		return judge(marker.fanOut(a, by[0]))
	}
	search := Search{
		SQL: b.Query.With() + probe.Around("sum(joined_rows), sum(own_rows), count(*), max(spread)", byGroup),
		In:  b, Sampled: slices.Concat(marker.marked, marker.beside),
		Shows: func(a *probe.Answer) bool { return verdictOn(a).Found != nil },
	}
	if p.HasLookedEnough(func(p *Pass) bool { return p.repeaters(b, columns, b.Keys) == nil }) {
		search.Sampled = nil
	}
	return verdictOn(p.Seek(search))
}

func (m *marker) fanOut(a *probe.Answer, by *shape.Source) *FanOut {
	f := &FanOut{Tables: m.tables, By: LabelOf(by), Joined: a.Count(0), Own: a.Count(1), Groups: a.Count(2), IsEven: a.Count(3) == 0, answer: a}
	if m.definition == nil {
		f.Probe = a.SQL
		return f
	}
	f.Tables = []string{m.definition.Label()}
	if !slices.Contains(m.Blocks, by.Block) {
		f.Within = LabelOf(m.definition)
		f.Tables, f.By = []string{"underlying"}, "a table within "+f.Within
	}
	return f
}

// repeaters returns the sources that may repeat the rows of some columns, in their block or in one that it reads.
func (p *Pass) repeaters(b *shape.Block, columns, keys []*shape.Expr) (by []*shape.Source) {
	sources := SourcesOf(columns)
	if len(p.Undetermined(b, sources, keys)) > 0 {
		return p.likeliestFirst(b, p.Undetermined(b, sources, nil))
	}
	for _, s := range sources {
		if inner, innerColumns := p.Inside(s, columns); inner != nil {
			by = append(by, p.repeaters(inner, innerColumns, nil)...)
		}
	}
	return by
}

// likeliestFirst starts with a source that is reached by a column which is not its key. The others may only be looked up from it.
func (p *Pass) likeliestFirst(b *shape.Block, open []*shape.Source) []*shape.Source {
	for _, s := range open {
		for _, l := range LinksBothWays(b) {
			isReached := l.To.Source == s && !slices.Contains(open, l.From.Source)
			if isReached && !IsIdentity(l.To) && !p.IsDeclaredUnique(s, []string{l.To.Name}) {
				return []*shape.Source{s}
			}
		}
	}
	return p.LargestFirst(open)
}
