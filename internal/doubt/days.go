package doubt

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// comparison is a condition turned so that its subject comes first, with BETWEEN as two.
type comparison struct {
	condition      *shape.Expr
	subject, bound *shape.Expr
	operator       string
}

var mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "<>": "<>"}

func comparisonsOf(b *shape.Block) (all []comparison) {
	for _, e := range b.Find(shape.Of(shape.Operator, "<", "<=", ">", ">=", "=", "<>", "between")) {
		left, right := e.Args[0].Meant(), e.Args[1].Meant()
		switch {
		case metricOf(b, e) != nil:
		case e.Name == "between":
			all = append(all, comparison{e, left, right, ">="}, comparison{e, left, e.Args[2], "<="})
		case literalIn(left) != nil:
			all = append(all, comparison{e, right, left, mirrored[e.Name]})
		default:
			all = append(all, comparison{e, left, right, e.Name})
		}
	}
	return all
}

// literalIn returns the text or number that an expression is, perhaps within a cast, or nil.
func literalIn(e *shape.Expr) *shape.Expr {
	if e.Is(shape.Cast) || e.Is(shape.Call, "date") && len(e.Args) == 1 {
		e = e.Args[0]
	}
	if e.Is(shape.Text) || e.Is(shape.Number) {
		return e
	}
	return nil
}

func dayIn(e *shape.Expr) (time.Time, bool) {
	if literalIn(e) == nil {
		return time.Time{}, false
	}
	day, err := time.Parse(time.DateOnly, literalIn(e).Name)
	return day, err == nil
}

// days finds a date that is the last value that a column of times may have.
func (c *check) days(b *shape.Block) {
	for _, k := range comparisonsOf(b) {
		day, isDay := dayIn(k.bound)
		if k.subject.Is(shape.Call, "datetime") && len(k.subject.Args) == 1 {
			k.subject = k.subject.Args[0]
		}
		h := c.homeOf(k.subject)
		if !isDay || h == nil || k.operator != "<=" && k.operator != "=" || k.subject.Type() == "DATE" && !c.driver.TypesByValue {
			continue
		}
		next := strings.Replace(k.bound.SQL(), day.Format(time.DateOnly), day.AddDate(0, 0, 1).Format(time.DateOnly), 1)
		later := func(column string) []string { return []string{column + " > " + k.bound.SQL(), column + " < " + next} }
		probe := h.query("count(*)", later(h.column)...)
		if runsAlone(b) && slices.Contains(b.Where.Split("and"), k.condition) {
			probe = b.Query.With() + overRows(b, "count(*)", append(filtersOf(b, k.condition), later(k.subject.SQL())...)...)
		}
		a := c.ask(probe)
		if a.count(0) == 0 {
			continue
		}
		hint := fmt.Sprintf("End with %s < %s.", k.subject, next)
		if k.operator == "=" {
			hint = fmt.Sprintf("Write %s >= %s AND %[1]s < %[3]s.", k.subject, k.bound, next)
		}
		message := fmt.Sprintf("%s leaves out %s whose %s is on that day, with a time", k.bound, a.count(0).of("row"), k.subject)
		c.doubt(finding{fault.DayCutShort, k.condition.Span, a, message, hint})
	}
}
