package shape

import (
	"maps"
	"slices"
	"time"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Outline is what others need to know of a query. Its JSON is stored in the record.
// It quotes only the query's own text, and never the definition of a dataset or a metric.
type Outline struct {
	Columns []Origin `json:"columns,omitempty"`
	// Filters are the conditions of each WHERE, HAVING and QUALIFY. Limited says that some SELECT has a limit.
	Filters []string `json:"filters,omitempty"`
	Limited bool     `json:"limited,omitempty"`
	// Literals are the numbers and texts of the query. Bounds are those of the numbers that something is compared with.
	Literals []string `json:"literals,omitempty"`
	Bounds   []string `json:"bounds,omitempty"`
	// Period has the filters that compare a column with a date.
	Period []DateBound `json:"period,omitempty"`
	// Drawn says that its rows are chosen or ordered at random.
	Drawn  bool     `json:"drawn,omitempty"`
	Unread []string `json:"unread,omitempty"`
}

// Origin says how a column of the result is made.
type Origin struct {
	Name string `json:"name"`
	// Expressions has the column's own, and then those that it uses from subqueries and CTEs. A column that is merely passed on has none.
	Expressions []string `json:"expressions,omitempty"`
	// From has each table and column that is behind it.
	From [][2]string `json:"from,omitempty"`
	// IsAverage says that each row has the average of a group. IsCount says that it has the number of a group's rows.
	IsAverage bool `json:"is_average,omitempty"`
	IsCount   bool `json:"is_count,omitempty"`
	// Metric is the ID of the one that it is, perhaps rounded.
	Metric string `json:"metric,omitempty"`
}

// DateBound is a condition such as placed >= 2025-01-01.
type DateBound struct {
	Subject  string `json:"subject"`
	Operator string `json:"operator"`
	Date     string `json:"date"`
}

// Outline sums the statement up. names are those of its result's columns.
func (s *Statement) Outline(names []string) *Outline {
	o := &Outline{Literals: literalsIn(s.Text), Unread: s.Unread()}
	for _, b := range s.Blocks {
		o.addFilters(b)
		o.addBounds(b)
	}
	o.Bounds = slices.Compact(slices.Sorted(slices.Values(o.Bounds)))
	if s.Query == nil || len(s.Query.Blocks) == 0 {
		return o
	}
	outputs := s.Query.Blocks[0].Outputs
	for i, output := range outputs {
		if len(names) == len(outputs) {
			output.Name = names[i]
		}
		o.Columns = append(o.Columns, originOf(output.Name, s.Given(i)))
	}
	return o
}

func (o *Outline) addFilters(b *Block) {
	o.Limited = o.Limited || b.Query.Limit != 0
	filters := slices.Concat(b.Where.Split("and"), b.Having.Split("and"), b.Qualify.Split("and"))
	o.Filters = append(o.Filters, lists.Map(filters, (*Expr).Written)...)
	for _, order := range b.Query.Order {
		filters = append(filters, order.Expr)
	}
	isRandom := func(e *Expr) bool { return e.Does(facts.IsRandom) }
	o.Drawn = o.Drawn || (&Expr{Args: filters}).Has(isRandom)
}

func (o *Outline) addBounds(b *Block) {
	required := map[*Expr]bool{}
	for _, condition := range b.Conditions() {
		required[condition] = true
	}
	for _, c := range b.Comparisons() {
		if day, isDay := c.Bound.Day(); isDay && required[c.Condition] {
			o.Period = append(o.Period, DateBound{c.Subject.Written(), c.Operator, day.Format(time.DateOnly)})
		}
		if c.Bound.Columns() != nil {
			continue
		}
		for _, number := range c.Bound.Find(Of(Number)) {
			o.Bounds = append(o.Bounds, number.Name)
		}
	}
}

// literalsIn goes by the tokens, so that it has those of a limit, a frame or an unread part too.
func literalsIn(text *sqltext.Text) []string {
	found := map[string]bool{}
	end := 0
	for i, token := range text.Tokens {
		switch first := text.SQL[token.Start]; {
		case token.Start < end: // the rest of a number
		case first == '\'':
			found[text.Name(i)] = true
		case isDigit(first), first == '.' && i+1 < len(text.Tokens) && isDigit(text.Word(i + 1)[0]):
			number := numberPattern.FindString(text.SQL[token.Start:])
			found[number], end = true, token.Start+len(number)
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// mostFollowed bounds the expressions that are looked into for one column.
const mostFollowed = 100

// originOf follows the expressions that give a column, through aliases, subqueries and CTEs, to the tables.
func originOf(name string, pending []*Expr) Origin {
	origin := Origin{Name: name, Metric: metricIn(pending)}
	if len(pending) == 1 {
		made := pending[0].Meant()
		if made.Is(Column) {
			made = made.Home().Definition()
		}
		origin.IsAverage, origin.IsCount = made.Has((*Expr).IsAverage), made.Is(Call, "count") && made.IsMeasure()
	}
	for i := 0; i < min(len(pending), mostFollowed); i++ {
		e := pending[i]
		if isAlias := e.Means != nil && e.Kind != Call; !isAlias && !e.Is(Column) {
			origin.Expressions = lists.Union(origin.Expressions, e.Written())
		}
		for _, part := range e.Find(func(*Expr) bool { return true }) {
			switch {
			case part.Is(Column) && part.Source.Table != nil:
				origin.From = lists.Union(origin.From, [2]string{part.Source.Table.Name, part.Name})
			case part.Means != nil && part.Kind != Call:
				pending = lists.Union(pending, part.Means)
			default:
				pending = lists.Union(pending, part.Givers()...)
			}
		}
	}
	return origin
}

// metricIn returns the ID of the metric that all of some expressions are, or nothing.
func metricIn(given []*Expr) string {
	given = slices.Clone(given)
	var ids []string
	for i := 0; i < len(given); i++ {
		switch e := given[i].Unwrapped(); {
		case e.Is(Call, "metric") && e.Means != nil:
			ids = lists.Union(ids, e.Args[0].Name)
		case e.Givers() != nil && i < mostFollowed:
			given = append(given, e.Givers()...)
		default:
			return ""
		}
	}
	if len(ids) != 1 {
		return ""
	}
	return ids[0]
}
