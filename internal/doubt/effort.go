package doubt

import (
	"math"
	"slices"
	"time"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Effort is what the probes of one query may cost.
type Effort struct {
	// Took is the query's own time.
	Took time.Duration
	// Budget is the operator's time for the probes, if there is one.
	Budget time.Duration
	// Settles is set when a result is published, to the time of its making. The probes then have all the time of their
	// context, and nothing that was learnt before then is trusted.
	Settles time.Time
}

const (
	// factsLast is how long a fact of a large table is trusted, where the data can change.
	factsLast = 5 * time.Minute

	// A probe of up to smallTable rows is sent without more thought. For a lookup, one of up to a sample's rows is.
	smallTable = 250_000
	// A query that is quick has read few rows, so a probe of the same rows is quick too.
	// A range of an index is a lookup only if it is read in an instant.
	quick, instant = 100 * time.Millisecond, 10 * time.Millisecond

	// The probes of large tables may take a share of the query's time. On a server, a query that scans may also learn
	// facts of its tables, which later ones reuse: for twice its own time, up to mostForFacts.
	share, mostForFacts = 0.2, 4 * time.Second
	// slack is how long after thrice the allowance a probe is stopped, since its estimate was wrong.
	slack = 3 * time.Second

	// No probe is taken to read a row faster than this, however fast the query was: a LIMIT may have ended that early.
	fastestRow, fastestColumnarRow = 60 * time.Nanosecond, 50 * time.Nanosecond
	// columnsPerRow is how many values of one column a columnar engine scans in the time that it joins a row.
	columnsPerRow = 40

	free, forever time.Duration = 0, math.MaxInt64
)

// allot sets the allowance, and returns the time after which a probe is stopped.
func (p *prober) allot() (limit time.Duration) {
	p.small, p.left = smallTable, time.Duration(share*float64(p.Took))
	if !p.View.Source.Driver.Columnar {
		p.left = max(p.left, min(2*p.Took, mostForFacts))
	}
	limit = 3*p.left + slack
	if p.Budget > 0 {
		p.left, limit = p.Budget, p.Budget
	}
	if !p.Settles.IsZero() {
		p.left = forever
		return forever
	}
	p.isLookup = p.Took < quick && p.picksByIndex(p.Query)
	if p.isLookup || p.neverScans() {
		p.small, p.left = sampleRows, 0
	}
	return limit
}

func (p *prober) neverScans() bool { return p.View.Source.Driver.ScansCost && p.Budget == 0 }

// since is the time from which on a remembered answer is trusted.
func (p *prober) since() time.Time {
	if lately := time.Now().Add(-factsLast); lately.After(p.Settles) {
		return lately
	}
	return p.Settles
}

// picksByIndex reports whether a query, or a subquery that it reads, names some rows by an indexed column.
func (p *prober) picksByIndex(q *shape.Query) bool {
	picks := func(e *shape.Expr) bool { return usesIndex(e) && (p.Took < instant || e.Is(shape.Operator, "=", "in")) }
	picksEitherWay := func(condition *shape.Expr) bool { return lists.Every(condition.Split("or"), picks) }
	readsLookup := func(s *shape.Source) bool { return s.Table == nil && s.Query != nil && p.picksByIndex(s.Query) }
	return slices.ContainsFunc(q.Blocks, func(b *shape.Block) bool {
		return slices.ContainsFunc(b.Conditions(), picksEitherWay) || slices.ContainsFunc(b.From, readsLookup)
	})
}

// usesIndex reports whether a condition compares an indexed column with values that are the same for every row.
func usesIndex(condition *shape.Expr) bool {
	isComparison := condition.Is(shape.Operator, "=", "in", "<", "<=", ">", ">=", "between")
	columns := condition.Columns()
	return isComparison && len(columns) == 1 && columns[0].IsIndexed() && slices.Contains(condition.Args, columns[0]) && !condition.Has(IsBeyondRow)
}

// costOf foretells how long a probe would take.
func (p *prober) costOf(s Search) time.Duration {
	readsOwnRows := s.In != nil && p.readAllOf(s.In)
	isColumnar := p.View.Source.Driver.Columnar
	if s.IsByIndex || readsOwnRows && p.Took < quick && !isColumnar && !p.neverScans() {
		return free
	}
	work := p.workOf(p.View.ShapeThroughViews(p.ctx, s.SQL))
	switch {
	case work <= p.small:
		return free
	case p.neverScans():
		return forever
	}
	switch planned := p.View.Work(p.ctx, s.SQL); {
	case planned > p.small:
		return p.timeFor(planned)
	case planned > 0:
		return free
	case readsOwnRows:
		return p.Took*3/2 + 1 // since it also groups them
	default:
		return p.timeFor(work)
	}
}

// readAllOf reports whether the query has read all the rows of a block, so that its time says what they cost.
func (p *prober) readAllOf(b *shape.Block) bool {
	endedByItself := !p.IsTruncated && (p.Limit == 0 && !p.WantsNoRows || p.Rows.Len() < p.Limit)
	if b.IsOneGroup() {
		endedByItself = b.Find((*shape.Expr).IsMeasure) != nil // an index gives a min or a max at once
	}
	return b.Query == p.Query && endedByItself
}

// timeFor goes by the pace of the query itself.
func (p *prober) timeFor(work float64) time.Duration {
	fastest := fastestRow
	if p.View.Source.Driver.Columnar {
		fastest = fastestColumnarRow
	}
	if least := work * float64(fastest); least > float64(p.left) {
		return forever
	}
	ownWork := p.View.Work(p.ctx, p.SQL)
	if ownWork == 0 {
		ownWork = p.rowsRead(p.Query)
	}
	pace := max(float64(fastest), float64(p.Took)/max(ownWork, p.small))
	return time.Duration(min(work*pace, float64(time.Hour)))
}
