package shape

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Reach says which values of a result depend on something. The zero Reach has none.
type Reach struct {
	// Columns are places in the result.
	Columns []int
	// ChoosesRows says that it also decides which rows there are.
	ChoosesRows bool
	// Labels, if there are any, are the texts that its rows have in the column at LabelAt. It reaches no other row.
	Labels  []string
	LabelAt int
}

// IsNone reports whether no value depends on it.
func (r Reach) IsNone() bool { return r.Columns == nil && !r.ChoosesRows }

// ReachOf follows the expressions and sources at some places of the text. isKnown is false where any value may depend on them.
func (s *Statement) ReachOf(places []Span) (_ Reach, isKnown bool) {
	if !lists.Every(places, s.hasPartAt) {
		return Reach{}, false
	}
	return s.trace(&tracer{places: places})
}

// ReachOfTable follows some values of a table that the statement reads.
func (s *Statement) ReachOfTable(name string, own Reach) (_ Reach, isKnown bool) {
	reads := func(b *Block) bool {
		return slices.ContainsFunc(b.From, func(source *Source) bool { return source.Table != nil && source.Table.Name == name })
	}
	if !slices.ContainsFunc(s.Blocks, reads) {
		return Reach{}, false
	}
	return s.trace(&tracer{table: name, ofTable: own})
}

func (s *Statement) hasPartAt(place Span) bool {
	return place != Span{} && slices.ContainsFunc(s.Blocks, func(b *Block) bool {
		isSource := slices.ContainsFunc(b.From, func(source *Source) bool { return source.Span == place })
		return isSource || b.Find(func(e *Expr) bool { return e.Span == place }) != nil
	})
}

func (s *Statement) trace(t *tracer) (_ Reach, isKnown bool) {
	isUnknown := func(source *Source) bool { return source.Table == nil && source.Query == nil && source.Call == nil } // as a recursive CTE is to itself
	readsUnknown := slices.ContainsFunc(s.Blocks, func(b *Block) bool { return slices.ContainsFunc(b.From, isUnknown) })
	if s.Unread() != nil || readsUnknown || s.hasWords("by", "name") && len(s.Blocks) > 1 {
		return Reach{}, false
	}
	t.known = map[*Query]Reach{}
	return t.query(s.Query), true
}

// tracer follows what is at some places, or some values of a table.
type tracer struct {
	places  []Span
	table   string
	ofTable Reach
	known   map[*Query]Reach
}

func (t *tracer) query(q *Query) Reach {
	reach, isKnown := t.known[q]
	switch {
	case isKnown:
	case len(q.Blocks) == 1:
		reach = t.block(q.Blocks[0])
	default:
		reach = t.branches(q)
	}
	t.known[q] = reach
	return reach
}

// branches keeps to the rows of a UNION's own branches, if each branch names itself with a text.
func (t *tracer) branches(q *Query) (all Reach) {
	var reached []*Block
	for _, b := range q.Blocks {
		if reach := t.block(b); !reach.IsNone() {
			reached = append(reached, b)
			all.Columns, all.ChoosesRows = lists.Union(all.Columns, reach.Columns...), all.ChoosesRows || reach.ChoosesRows
		}
	}
	if reached == nil {
		return Reach{}
	}
	isOrderedBy := slices.ContainsFunc(q.Order, func(o Order) bool {
		place := q.placeOf(o)
		return place < 0 || slices.Contains(all.Columns, place)
	})
	if q.Limit != 0 || isOrderedBy || lists.Without(q.Operators, "union") != nil {
		return everything(q.Blocks[0])
	}
	for place := range q.Blocks[0].Outputs {
		own, others := labelsAt(place, reached), labelsAt(place, lists.Without(q.Blocks, reached...))
		if own != nil && others != nil && len(lists.Without(own, others...)) == len(own) {
			all.Labels, all.LabelAt = own, place
			break
		}
	}
	staysApart := len(all.Labels) == len(reached) && lists.Every(reached, (*Block).IsOneGroup)
	all.ChoosesRows = all.ChoosesRows || q.Merges && !staysApart
	return all
}

// placeOf finds the column that a UNION is ordered by, or returns -1.
func (q *Query) placeOf(o Order) int {
	for place, output := range q.Blocks[0].Outputs {
		if written := o.Written(); strings.EqualFold(written, output.Written) || written == strconv.Itoa(place+1) {
			return place
		}
	}
	return -1
}

// labelsAt returns nil unless each block has a text there.
func labelsAt(place int, blocks []*Block) (labels []string) {
	for _, b := range blocks {
		if place >= len(b.Outputs) || !b.Outputs[place].Expr.Is(Text) {
			return nil
		}
		labels = lists.Union(labels, b.Outputs[place].Expr.Name)
	}
	return labels
}

func everything(b *Block) Reach {
	all := Reach{ChoosesRows: true}
	for place := range b.Outputs {
		all.Columns = append(all.Columns, place)
	}
	return all
}

func (t *tracer) source(s *Source) Reach {
	var reach Reach
	switch {
	case slices.Contains(t.places, s.Span), s.Call != nil && t.touches(s.Call, s):
		return Reach{ChoosesRows: true}
	case s.Table != nil && s.Table.Name == t.table:
		reach = t.ofTable
	case s.Table == nil && s.Query != nil:
		reach = t.query(s.Query)
	}
	if reach.Labels != nil && picksOtherLabels(s, reach) {
		return Reach{}
	}
	return reach
}

// picksOtherLabels reports whether a source's block takes none of the rows that are reached.
func picksOtherLabels(s *Source, reach Reach) bool {
	isOther := func(e *Expr) bool {
		return e.Is(Text) && !slices.ContainsFunc(reach.Labels, func(label string) bool { return strings.EqualFold(label, e.Name) })
	}
	return slices.ContainsFunc(s.Block.Conditions(), func(e *Expr) bool {
		return e.Is(Operator, "=", "in") && e.Args[0].isAt(s, reach.LabelAt) && lists.Every(e.Args[1:], isOther)
	})
}

func (e *Expr) isAt(s *Source, place int) bool {
	return e.Is(Column) && e.Source == s && place < len(s.Columns) && e.Name == s.Columns[place].Name
}

// touches reports whether an expression depends on what is followed, other than by way of one source.
func (t *tracer) touches(e *Expr, but *Source) bool {
	return e.Has(func(part *Expr) bool {
		switch {
		case slices.Contains(t.places, part.Span):
			return true
		case part.Is(Subquery):
			return !t.query(part.Query).IsNone()
		case part.Is(Column) && part.Source != but:
			reach := t.source(part.Source)
			return reach.ChoosesRows || slices.ContainsFunc(reach.Columns, func(place int) bool { return part.isAt(part.Source, place) })
		default:
			return false
		}
	})
}

func (t *tracer) block(b *Block) Reach {
	reach := t.blockBut(b, nil)
	for _, s := range b.From {
		own := t.source(s)
		if own.Labels == nil || reach.IsNone() || !t.blockBut(b, s).IsNone() {
			continue
		}
		if place := slices.IndexFunc(b.Outputs, func(o Output) bool { return o.Expr.isAt(s, own.LabelAt) }); place >= 0 && t.keepsRowsApart(b, s, own) {
			reach.Labels, reach.LabelAt = own.Labels, place
		}
	}
	return reach
}

// keepsRowsApart reports whether each of a block's rows rests only on the rows of a source that have its label.
func (t *tracer) keepsRowsApart(b *Block, s *Source, own Reach) bool {
	ranksRows := slices.ContainsFunc(b.Order(), func(o Order) bool { return !o.Meant().isAt(s, own.LabelAt) && t.touches(o.Expr, nil) })
	crossesRows := b.Find(func(e *Expr) bool { return e.Window }) != nil
	return s.IsRequired() && !crossesRows && !ranksRows && b.Query.Limit == 0 && !b.IsOneGroup()
}

func (t *tracer) blockBut(b *Block, but *Source) (reach Reach) {
	touches := func(e *Expr) bool { return t.touches(e, but) }
	choosing, gathersOthers := slices.Concat(b.Keys, []*Expr{b.Where}), false
	for _, s := range b.From {
		choosing = append(choosing, s.On...)
		gathersOthers = gathersOthers || s != but && t.source(s).ChoosesRows
	}
	gathersOthers = gathersOthers || slices.ContainsFunc(choosing, touches)
	for place, output := range b.Outputs {
		if touches(output.Expr) || gathersOthers && output.Expr.Has((*Expr).IsAggregate) {
			reach.Columns = append(reach.Columns, place)
		}
	}
	isOrderedBy := slices.ContainsFunc(b.Order(), func(o Order) bool { return touches(o.Expr) })
	hasOneRow := b.IsOneGroup() && b.Having == nil
	if !hasOneRow && (gathersOthers || isOrderedBy || touches(b.Having) || touches(b.Qualify) || b.Distinct && reach.Columns != nil) {
		return everything(b)
	}
	return reach
}
