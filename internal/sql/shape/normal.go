package shape

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Normal spells an expression over the tables' own columns, whatever its aliases, its brackets and the order of a sum.
// Two that are spelled alike compute the same from the same rows.
func (e *Expr) Normal() string {
	left := mostSpelled
	return e.normal(&left)
}

// mostSpelled bounds the parts of aliases that each use the last one twice.
const mostSpelled = 2000

func (e *Expr) normal(left *int) string {
	e = e.Meant()
	*left--
	switch {
	case *left < 0, e.Window, e.Is(Subquery) && e.Query.Correlated(), e.Is(Column) && e.Source.Table == nil && e.Definition() == nil:
		return fmt.Sprintf("%p", e) // like no other
	case e.Is(Column) && e.Definition() != nil:
		return e.Definition().normal(left)
	case e.Is(Column):
		return strconv.Quote(e.Source.Table.Name + "." + e.Name)
	case e.Is(Text):
		return "'" + strconv.Quote(e.Name)
	case e.Is(Other) && e.Args == nil && !strings.Contains(e.Written(), "'"):
		return strings.ToLower(e.Written())
	case e.Is(Other), e.Is(Subquery), e.Is(Cast, "interval"):
		return e.Written()
	}
	parts := lists.Map(slices.Concat(e.Args, e.Extras), func(part *Expr) string { return part.normal(left) })
	if e.Is(Operator, "+", "*", "=", "<>", "and", "or") {
		slices.Sort(parts)
	}
	return fmt.Sprint(e.Kind, e.Name, e.Distinct, parts)
}

// NormalCondition is [Expr.Normal], and also spells alike the ways to test that a flag is set, or that it is not.
func (e *Expr) NormalCondition() string {
	if flag, isSet := e.Flag(); flag != nil {
		return fmt.Sprint(flag.Normal(), isSet)
	}
	return e.Normal()
}

// Flag returns the column of a condition such as is_test, NOT is_test or is_test = false, or else nil.
func (e *Expr) Flag() (column *Expr, isSet bool) {
	switch {
	case e.Is(Column):
		return e, true
	case e.Is(Operator, "not") && e.Args[0].Is(Column):
		return e.Args[0], false
	case !e.Is(Operator, "=", "is") || !e.Args[0].Is(Column) || !e.Args[1].Is(Other):
		return nil, false
	}
	value := strings.ToLower(e.Args[1].Written())
	if value != "true" && value != "false" {
		return nil, false
	}
	return e.Args[0], value == "true"
}

// Behind returns the columns that an expression reads, and all those that they are made from, within subqueries and views too.
func (e *Expr) Behind() (columns []*Expr) {
	pending, seen := []*Expr{e}, map[*Expr]bool{nil: true}
	for i := 0; i < len(pending); i++ {
		if seen[pending[i]] {
			continue
		}
		seen[pending[i]] = true
		for _, part := range pending[i].Find(func(part *Expr) bool { return part.Is(Column) || part.Is(Subquery) }) {
			if part.Is(Column) {
				columns, pending = append(columns, part), append(append(pending, part.Definition()), part.Givers()...)
				continue
			}
			for _, b := range part.Query.Blocks {
				pending = slices.Concat(pending, b.Items(), b.Conditions())
			}
		}
	}
	return columns
}

// Unwrapped passes over an alias, a cast, rounding, and a zero in the place of NULL. It stops at the call of a metric.
func (e *Expr) Unwrapped() *Expr {
	isZeroForNull := e.Is(Call, "coalesce", "ifnull") && len(e.Args) == 2 && e.Args[1].IsZero()
	switch {
	case e.Means != nil && e.Kind != Call:
		return e.Means.Unwrapped()
	case e.Is(Cast), e.Is(Call, "round") && e.Args != nil, isZeroForNull:
		return e.Args[0].Unwrapped()
	default:
		return e
	}
}

// IsZero reports whether the expression is written as 0 or 0.0.
func (e *Expr) IsZero() bool { return e.Is(Number) && strings.Trim(e.Name, "0.") == "" }

// Choice takes apart CASE WHEN condition THEN value END, with no ELSE but NULL or zero. For any other expression, both are nil.
func (e *Expr) Choice() (condition, value *Expr) {
	if !e.Is(Case) && !e.Is(Call, "if", "iif") || len(e.Args) < 2 || len(e.Args) > 3 {
		return nil, nil
	}
	if otherwise := e.Args[len(e.Args)-1]; len(e.Args) == 3 && !otherwise.IsZero() && !otherwise.Is(Null) {
		return nil, nil
	}
	return e.Args[0], e.Args[1]
}

// IsLink reports whether a condition is that a column of one source equals a column of another.
func (e *Expr) IsLink() bool {
	return e.Is(Operator, "=") && e.Args[0].Is(Column) && e.Args[1].Is(Column) && e.Args[0].Source != e.Args[1].Source
}
