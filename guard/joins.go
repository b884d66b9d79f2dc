package guard

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

func (r *review) joinShape() *fault.Error {
	for _, block := range r.facts.Blocks {
		if joins := len(block.Sources) - 1; joins > r.policy.MaxJoins {
			extra := block.Sources[r.policy.MaxJoins+1]
			refusal := fault.New(fault.TooManyJoins, "one SELECT has %d joins, and the limit is %d", joins, r.policy.MaxJoins).
				WithHint("Join only the tables that you need, or aggregate some of them first in a CTE.")
			return r.at(refusal, extra.Span, extra.Name)
		}
		for _, join := range block.Joins {
			if r.policy.Strict && join.Kind != facts.On && join.Kind != facts.Using {
				right := block.Sources[join.Right]
				refusal := fault.New(fault.CartesianJoin, "the strict profile refuses a join without ON or USING").
					WithHint("Write JOIN … ON with the columns that match.")
				return r.at(refusal, right.Span, right.Name)
			}
		}
	}
	return nil
}

// groups gives each source of a block a label that it shares with the sources connected to it.
// One more element stands for the enclosing query, through which two sources can be connected too.
type groups []int

func separate(block *facts.Block) groups {
	g := make(groups, len(block.Sources)+1)
	for i := range g {
		g[i] = i
	}
	return g
}

func (g groups) connect(a, b int) {
	keep, drop := min(g[a], g[b]), max(g[a], g[b])
	for i := range g {
		if g[i] == drop {
			g[i] = keep
		}
	}
}

// connections groups the sources of a block by the joins and conditions that relate them.
func (r *review) connections(block *facts.Block) groups {
	g := separate(block)
	for _, condition := range block.Conditions {
		r.relate(block, condition, g)
	}
	for _, join := range block.Joins {
		if join.Kind == facts.Bare || join.Kind == facts.On {
			continue
		}
		if left, right, ok := r.matched(block, join); ok {
			g.connect(left, right)
		}
	}
	for i, source := range block.Sources {
		if i > 0 && (source.Lateral || r.looksOutward(source.Query)) {
			g.connect(i-1, i)
		}
	}
	return g
}

// looksOutward reports whether a subquery's conditions use a bare column that is not its own.
func (r *review) looksOutward(query *facts.Block) bool {
	var outward func(facts.Condition) bool
	outward = func(condition facts.Condition) bool {
		return slices.ContainsFunc(condition.Parts, outward) || slices.ContainsFunc(condition.Columns, func(column facts.Column) bool {
			return column.Source == nil && r.owners(query, column)[0] == len(query.Sources)
		})
	}
	return query != nil && slices.ContainsFunc(query.Conditions, outward)
}

func (r *review) relate(block *facts.Block, condition facts.Condition, g groups) {
	if condition.Or {
		r.relateEither(block, condition.Parts, g)
		return
	}
	for _, part := range condition.Parts {
		r.relate(block, part, g)
	}
	if len(condition.Columns) < 2 {
		return
	}
	first := -1
	for _, column := range condition.Columns {
		for _, owner := range r.owners(block, column) {
			if first < 0 {
				first = owner
			}
			g.connect(first, owner)
		}
	}
}

// relateEither connects what every branch of an OR connects: a.k = b.k OR true relates nothing.
func (r *review) relateEither(block *facts.Block, branches []facts.Condition, g groups) {
	common := make(groups, len(g))
	for _, branch := range branches {
		own := separate(block)
		r.relate(block, branch, own)
		labels := map[[2]int]int{}
		for i := range common {
			pair := [2]int{common[i], own[i]}
			if _, seen := labels[pair]; !seen {
				labels[pair] = i
			}
			common[i] = labels[pair]
		}
	}
	for i, label := range common {
		g.connect(i, label)
	}
}

// owners returns the sources that a column may belong to. In doubt it names them all, so that an
// honest join is never taken for an unconnected one.
func (r *review) owners(block *facts.Block, column facts.Column) []int {
	outer := []int{len(block.Sources)}
	if column.Source != nil {
		if column.Source.Block == block {
			return []int{column.Source.Index}
		}
		return outer
	}
	var possible []int
	for i, source := range block.Sources {
		if known := r.columns(source); known[strings.ToLower(column.Name)] {
			return []int{i}
		} else if len(known) == 0 {
			possible = append(possible, i)
		}
	}
	if possible == nil {
		return outer
	}
	return possible
}

// matched finds a pair of sources that a join by column names or by position relates.
func (r *review) matched(block *facts.Block, join facts.Join) (left, right int, ok bool) {
	for left := join.Right - 1; left >= join.Left; left-- {
		for right := join.Right; right < join.End; right++ {
			a, b := r.columns(block.Sources[left]), r.columns(block.Sources[right])
			if join.Kind != facts.Natural || len(a) == 0 || len(b) == 0 ||
				slices.ContainsFunc(r.resolved[block.Sources[left].Table].Columns, func(c string) bool { return b[strings.ToLower(c)] }) {
				return left, right, true
			}
		}
	}
	return 0, 0, false
}

func (r *review) columns(source *facts.Source) map[string]bool {
	if source.Table == nil {
		return nil
	}
	return r.resolved[source.Table].has()
}
