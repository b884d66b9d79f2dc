package doubt

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// texts finds numbers and dates that are treated as text, and text that is treated as a number.
func (c *check) texts(b *shape.Block) {
	for _, order := range b.Order() {
		c.orderedAsText(order.Expr, order.Expr, nil)
		c.orderedAsFormatted(b, order.Expr)
	}
	for _, e := range b.Find(shape.Of(shape.Call, "min", "max", "sum", "total", "avg")) {
		switch {
		case len(e.Args) != 1 || metricOf(b, e) != nil:
		case e.Args[0].Is(shape.Text) && e.Args[0].LooksLikeName:
			c.doubt(finding{
				fault.ComparedAsText, e.Args[0].Span, nil,
				fmt.Sprintf("%s is read as a text, and not as a column, so %s is worked out from that word", e.Args[0], e),
				c.columnsHint(b, e.Args[0].Name),
			})
		case e.Is(shape.Call, "min", "max"):
			c.orderedAsText(e, e.Args[0], nil)
		case c.driver.Lax:
			c.summedAsText(e)
		}
	}
	for _, k := range comparisonsOf(b) {
		isRange := k.operator != "=" && k.operator != "<>"
		if isRange && (k.bound.Is(shape.Text) || k.bound.Is(shape.Number) && c.driver.TypesByValue) {
			c.orderedAsText(k.condition, k.subject, k.bound)
		}
		if c.driver.TypesByValue {
			c.comparedAcrossTypes(k, isRange)
			c.datesSpelledApart(k, isRange)
		}
	}
	for _, e := range b.Find(shape.Of(shape.Operator, "in")) {
		if c.driver.TypesByValue && len(e.Args) > 1 {
			c.comparedAcrossTypes(comparison{e, e.Args[0].Meant(), e.Args[1], "="}, false)
		}
	}
}

// sampled is how many values show what a column of text holds.
const sampled = 1000

// sampleOf returns the first values of a column of text that are not blank.
func (c *check) sampleOf(column *shape.Expr) (*home, *answer) {
	h := c.homeOf(column)
	if h == nil || !isText(column) {
		return nil, nil
	}
	return h, c.ask(h.query(h.column, h.column+" <> ''") + " LIMIT " + strconv.Itoa(sampled))
}

// reading is a way in which a text may hold a quantity.
type reading struct {
	noun  string
	parse func(string) (float64, error)
}

var plainNumber = regexp.MustCompile(`^ *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *$`)

func asNumber(text string) (float64, error) {
	if !plainNumber.MatchString(text) {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseFloat(strings.TrimSpace(text), 64)
}

func asDate(layout string) reading {
	return reading{"dates", func(text string) (float64, error) {
		day, _, _ := strings.Cut(text, " ")
		t, err := time.Parse(layout, day)
		return float64(t.Unix()), err
	}}
}

var readings = []reading{
	{"numbers", asNumber},
	asDate("1/2/2006"), asDate("2/1/2006"), asDate("2.1.2006"), asDate("2-1-2006"), asDate("2006/1/2"), asDate("2006-1-2"),
}

// orderedAsText doubts the order of a column that holds quantities, or its comparison with a bound.
func (c *check) orderedAsText(at, column, bound *shape.Expr) {
	if !column.Is(shape.Column) || c.showsWords(column) {
		return
	}
	h, a := c.sampleOf(column)
	values := slices.Compact(slices.Sorted(slices.Values(a.texts())))
	i := slices.IndexFunc(readings, func(r reading) bool {
		return !slices.ContainsFunc(values, func(value string) bool { _, err := r.parse(value); return err != nil })
	})
	if i < 0 || len(values) == 0 {
		return
	}
	quantity := func(text string) float64 {
		for _, r := range slices.Concat(readings[i:], readings) {
			if n, err := r.parse(text); err == nil {
				return n
			}
		}
		return 0
	}
	byQuantity := func(x, y string) int { return cmp.Compare(quantity(x), quantity(y)) }
	var misplaced [][2]string
	for j, value := range values {
		other := values[max(j-1, 0)]
		if bound != nil {
			other = bound.Name
		}
		if byQuantity(other, value)*strings.Compare(other, value) < 0 {
			misplaced = append(misplaced, [2]string{min(other, value), max(other, value)})
		}
	}
	isRightAnyway := at.Is(shape.Call, "min") && slices.MinFunc(values, byQuantity) == values[0] ||
		at.Is(shape.Call, "max") && slices.MaxFunc(values, byQuantity) == values[len(values)-1]
	if misplaced == nil || isRightAnyway {
		return
	}
	pair := quoted(misplaced[0][:])
	c.doubt(finding{
		fault.ComparedAsText, at.Span, a,
		fmt.Sprintf("%s holds %s as text, so %s goes by their characters: %s of %s read are out of place",
			h, readings[i].noun, at, count(len(misplaced)), count(len(values)).of("value")),
		fmt.Sprintf("As text, %s comes before %s. Convert %s to %s first.", pair[0], pair[1], column, readings[i].noun),
	})
}

// showsWords reports whether the result's first row has a column, with a value that is no quantity.
func (c *check) showsWords(column *shape.Expr) bool {
	root := c.Statement.Query.Blocks[0]
	for i, output := range root.Outputs {
		if c.Rows.Len() > 0 && len(root.Outputs) == len(c.Rows.Columns) && output.Expr.Is(shape.Column) && output.Expr.Home().Same(column.Home()) {
			text, _ := c.Rows.Row(0)[i].(string)
			return text != "" && !strings.ContainsAny(text[:1], "0123456789-+. ")
		}
	}
	return false
}

// summedAsText doubts a sum or an average of texts that are not plain numbers, which count as their leading digits or as 0.
func (c *check) summedAsText(e *shape.Expr) {
	h, a := c.sampleOf(e.Args[0])
	odd := slices.DeleteFunc(a.texts(), plainNumber.MatchString)
	// A few marks for a missing value leave a sum right, and an average nearly so.
	onlyMarks := 20*len(odd) < len(a.texts()) && !slices.ContainsFunc(odd, func(text string) bool { return strings.ContainsAny(text, "123456789") })
	if len(odd) == 0 || onlyMarks && e.Name != "avg" {
		return
	}
	hint := "Take out any separators and signs with replace(), or leave those rows out."
	if !catalog.LookSecret(h.Name, odd) {
		hint = "One is " + quoted(odd[:1])[0] + ". " + hint
	}
	message := fmt.Sprintf("%s is text, and %s of %s read are not plain numbers, so %s takes them for their first digits, or for 0",
		h, count(len(odd)), count(a.Len()).of("value"), e)
	c.add(finding{fault.ComparedAsText, e.Span, a, message, hint}, !onlyMarks)
}

// orderedAsFormatted doubts an order by numbers that the query has made texts of.
func (c *check) orderedAsFormatted(b *shape.Block, key *shape.Expr) {
	if !key.Meant().Is(shape.Call, "printf", "format", "to_char") || !runsAlone(b) {
		return
	}
	a := c.askIn(b, overOutput(b, key.SQL()+" AS v")+" LIMIT "+strconv.Itoa(sampled))
	values := slices.Sorted(slices.Values(a.texts()))
	numbers := lists.Map(values, func(text string) float64 {
		n, _ := asNumber(strings.Trim(strings.ReplaceAll(text, ",", ""), "$€£¥% "))
		return n
	})
	if !slices.Contains(numbers, 0) && !slices.IsSorted(numbers) {
		message := fmt.Sprintf("%s makes texts of %s, so they are ordered by their characters", key, count(len(values)).of("number"))
		c.doubt(finding{fault.ComparedAsText, key.Span, a, message, "Order by the number itself."})
	}
}
