package guard

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// size is an estimate of rows. Where part of it is unknown, rows counts the known part alone.
type size struct {
	rows    float64
	unknown bool
}

func (s size) plus(other size) size { return size{s.rows + other.rows, s.unknown || other.unknown} }

// estimator works the cost out block by block, each block once however often a CTE is used.
type estimator struct {
	*review
	sizes map[*facts.Block]size
	total float64
	// worst is the unconnected join that costs most.
	worst     [2]*facts.Source
	worstCost float64
}

func (r *review) cost() *fault.Error {
	e := &estimator{review: r, sizes: map[*facts.Block]size{}}
	for _, block := range r.facts.Blocks {
		e.output(block)
	}
	r.query.cost = e.total
	switch {
	case e.total <= r.policy.MaxCost:
		return nil
	case e.worstCost > 0 && (e.worstCost > r.policy.MaxCost || e.total-e.worstCost <= r.policy.MaxCost):
		left, right := label(e.worst[0]), label(e.worst[1])
		refusal := fault.New(fault.CartesianJoin, "nothing connects %s with %s, so the join makes about %.3g rows; the cost cap is %.3g",
			left, right, e.worstCost, r.policy.MaxCost).
			WithHint("Add a condition on the columns of %s and %s that match, or aggregate one side first. If one side is a single row, put it in a subquery with LIMIT 1.", left, right)
		return r.at(refusal, e.worst[1].Span, e.worst[1].Name)
	default:
		return fault.New(fault.CostCap, "the query touches about %.3g rows, and the cost cap is %.3g", e.total, r.policy.MaxCost).
			WithHint("Read fewer or smaller tables, or ask the operator to raise sql.max_cost.")
	}
}

// output estimates the rows that a block returns, and adds the block's own work to the total.
func (e *estimator) output(block *facts.Block) size {
	if known, ok := e.sizes[block]; ok {
		return known
	}
	e.sizes[block] = size{unknown: true} // for a CTE that reaches itself
	out := size{rows: float64(max(block.Values, 1))}
	if len(block.Sources) > 0 {
		out = e.from(block)
	} else if len(block.Arms) > 0 {
		out = size{}
		for _, arm := range block.Arms {
			out = out.plus(e.output(arm))
		}
	}
	switch {
	case block.Grouped:
		out = size{unknown: true}
	case e.aggregated[block]:
		out = size{rows: 1}
	}
	if limit := float64(block.Limit); limit >= 0 && (limit < out.rows || limit <= 1) {
		out = size{rows: limit}
	}
	e.sizes[block] = out
	return out
}

func (e *estimator) from(block *facts.Block) size {
	labels := groups{0}
	if len(block.Sources) > 1 {
		labels = e.connections(block)
	}
	read := 0.0
	parts := make([]size, len(block.Sources)+1)
	for i, source := range block.Sources {
		rows := size{unknown: true}
		if source.Query != nil {
			rows = e.output(source.Query)
		} else if source.Table != nil {
			count := max(e.resolved[source.Table].Rows, 0)
			rows = size{float64(count), count == 0}
			read += rows.rows
		}
		parts[labels[i]] = parts[labels[i]].plus(rows)
	}

	// A group of one row multiplies nothing, so a join to a total or a constant is harmless.
	out := size{rows: 1}
	var many []*facts.Source
	for i, part := range parts {
		if part.rows > 1 || part.unknown {
			out = size{min(out.rows*max(part.rows, 1), math.MaxInt64), out.unknown || part.unknown}
			many = append(many, block.Sources[slices.Index(labels, i)])
		}
	}
	if len(many) > 1 {
		read = max(read, out.rows)
		if read > e.worstCost {
			e.worst, e.worstCost = [2]*facts.Source(many), read
		}
		if out.unknown && len(e.query.warnings) == 0 {
			e.query.warnings = append(e.query.warnings, fault.Warning{
				Code:    string(fault.CartesianJoin),
				Message: fmt.Sprintf("nothing connects %s with %s, so each row of one is paired with every row of the other", label(many[0]), label(many[1])),
			})
		}
	}
	e.total += read
	return out
}

func label(source *facts.Source) string { return cmp.Or(source.Name, "a subquery") }
