package counted

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// A condition with over mostValues is left as SQL, of which longestSQL characters are kept.
const mostValues, longestSQL = 20, 300

var (
	mirrored = map[string]string{"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "<>": "<>"}
	negated  = map[string]string{
		"=": "<>", "<>": "=", "in": "not in", "is null": "is not null", "is not null": "is null", "between": "not between",
		"contains": "not contains", "starts with": "not starts with", "ends with": "not ends with",
	}
)

func unworded(e *shape.Expr) api.Condition {
	written := []rune(e.Written())
	if len(written) > longestSQL {
		return api.Condition{SQL: string(written[:longestSQL]) + "…"}
	}
	return api.Condition{SQL: string(written)}
}

// condition gives up on the whole if it cannot word a part.
func (s *selection) condition(e *shape.Expr) api.Condition {
	if c, isWorded := s.worded(e); isWorded {
		return c
	}
	return unworded(e)
}

func (s *selection) worded(e *shape.Expr) (c api.Condition, isWorded bool) {
	if flag, isSet := e.Flag(); flag != nil {
		name := s.nameOf(flag)
		return api.Condition{Column: name, Operator: "=", Values: []string{strconv.FormatBool(isSet)}}, name != ""
	}
	switch {
	case !e.Is(shape.Operator):
		return c, false
	case e.Name == "not":
		c, isWorded = s.worded(e.Args[0])
		c.Operator = negated[c.Operator]
		return c, isWorded && c.Operator != ""
	case e.Name == "and", e.Name == "or":
		c.Operator = e.Name
		c.Parts, isWorded = s.allWorded(e.Args)
		return c, isWorded
	default:
		return s.comparison(e)
	}
}

func (s *selection) allWorded(conditions []*shape.Expr) (all []api.Condition, areWorded bool) {
	for _, e := range conditions {
		c, isWorded := s.worded(e)
		if !isWorded || len(conditions) > mostValues {
			return nil, false
		}
		all = append(all, c)
	}
	return all, true
}

func (s *selection) comparison(e *shape.Expr) (c api.Condition, isWorded bool) {
	subject, values := e.Args[0].Meant(), e.Args[1:]
	c.Operator = e.Name
	if mirrored[e.Name] != "" && values[0].Is(shape.Column) {
		subject, values, c.Operator = values[0], e.Args[:1], mirrored[e.Name]
	}
	c.Column = s.nameOf(subject)
	if c.Column == "" || len(values) > mostValues {
		return c, false
	}
	if e.Is(shape.Operator, "in", "not in") && len(values) == 1 && values[0].Is(shape.Subquery) {
		return s.among(c, values[0].Query)
	}
	for _, value := range values {
		text, isLiteral := literal(value)
		if !isLiteral {
			return c, false
		}
		c.Values = append(c.Values, text)
	}
	switch e.Name {
	case "like", "ilike":
		return pattern(c)
	case "not like", "not ilike":
		c, isWorded = pattern(c)
		c.Operator = negated[c.Operator]
		return c, isWorded
	case "is not", "is distinct from":
		c.Operator = "<>"
		return c, true
	}
	return c, mirrored[e.Name] != "" || slices.Contains([]string{"in", "not in", "between", "not between", "is null", "is not null"}, e.Name)
}

// among words a subquery that takes one column from one table.
func (s *selection) among(c api.Condition, q *shape.Query) (_ api.Condition, isWorded bool) {
	b := q.Blocks[0]
	if len(q.Blocks) > 1 || q.Limit != 0 || !b.RunsAlone() || b.Grouped || len(b.From) != 1 || b.From[0].Table == nil || !b.OnlyOutput().Is(shape.Column) || s.OverResults {
		return c, false
	}
	c.Among = b.From[0].Table.Name + "." + b.OnlyOutput().Name
	c.Parts, isWorded = (&selection{reader: s.reader}).allWorded(b.Conditions())
	return c, isWorded
}

// pattern words one that has % at its ends alone.
func pattern(c api.Condition) (_ api.Condition, isWorded bool) {
	text, isOpenAtStart := strings.CutPrefix(c.Values[0], "%")
	text, isOpenAtEnd := strings.CutSuffix(text, "%")
	switch {
	case isOpenAtStart && isOpenAtEnd:
		c.Operator = "contains"
	case isOpenAtStart:
		c.Operator = "ends with"
	case isOpenAtEnd:
		c.Operator = "starts with"
	default:
		c.Operator = "="
	}
	c.Values = []string{text}
	return c, !strings.ContainsAny(text, `%_\`)
}

func literal(e *shape.Expr) (text string, isLiteral bool) {
	switch value := e.Literal(); {
	case e.Is(shape.Cast, "interval"):
		return "", false
	case value != nil:
		return value.Name, len(value.Name) <= longestSQL
	case e.Is(shape.Operator, "sign") && e.Args[0].Is(shape.Number):
		return e.Written(), true
	default:
		word := strings.ToLower(e.Written())
		return word, word == "true" || word == "false"
	}
}

// nameOf returns that of a stored column, with its table's if the selection has several. It is empty for anything computed.
func (s *selection) nameOf(e *shape.Expr) string {
	if !e.Is(shape.Column) || e.Home().Source.Table == nil || s.readsTwice {
		return ""
	}
	home := e.Home()
	if len(s.Tables) > 1 {
		return home.Source.Table.Name + "." + home.Name
	}
	return home.Name
}
