package shape

import (
	"cmp"
	"slices"
	"strings"
)

// Written returns the expression as the text has it, on one line.
func (e *Expr) Written() string {
	switch {
	case e.text == "" && e.Kind == Column:
		return strings.TrimPrefix(e.Source.Name+"."+e.Name, ".")
	case e.text == "":
		return e.Args[0].String() + " = " + e.Args[1].String()
	default:
		return strings.Join(strings.Fields(e.text[e.Start:e.End]), " ")
	}
}

// String is the start of [Expr.Written], for a message.
func (e *Expr) String() string {
	const longest = 80
	written := []rune(e.Written())
	if len(written) > longest {
		return string(written[:longest]) + "…"
	}
	return string(written)
}

// SQL returns the expression in a form that holds in any clause of its block: each column has
// its source's name before it, and each alias is written out.
func (e *Expr) SQL() string {
	return e.Rewrite(func(column *Expr) string {
		return strings.TrimPrefix(column.Source.Qualifier+"."+column.output.Written, ".")
	})
}

// longestSQL stops aliases that each use the last one twice. What is over it is no longer valid.
const longestSQL = 1 << 20

// Rewrite is [Expr.SQL], with another text in the place of each.
func (e *Expr) Rewrite(replace func(column *Expr) string) string {
	var out strings.Builder
	e.write(&out, replace)
	return out.String()
}

func (e *Expr) write(out *strings.Builder, replace func(*Expr) string) {
	switch {
	case out.Len() > longestSQL:
	case e.Kind == Column:
		out.WriteString(replace(e))
	case e.Means != nil && e.Kind != Call:
		out.WriteString("(")
		e.Means.write(out, replace)
		out.WriteString(")")
	case e.text == "": // an equality that USING or a simple CASE implies
		e.Args[0].write(out, replace)
		out.WriteString(" = ")
		e.Args[1].write(out, replace)
	default:
		from := e.Start
		for _, part := range e.writtenParts() {
			if part.Start >= from {
				out.WriteString(e.text[from:part.Start])
				part.write(out, replace)
				from = part.End
			}
		}
		out.WriteString(e.text[from:e.End])
	}
}

// writtenParts returns the parts that have a place in the text, in its order.
func (e *Expr) writtenParts() (parts []*Expr) {
	for _, part := range slices.Concat(e.Args, e.Extras) {
		if part.text == "" {
			parts = append(parts, part.Args...)
		} else {
			parts = append(parts, part)
		}
	}
	slices.SortStableFunc(parts, func(a, b *Expr) int { return cmp.Compare(a.Start, b.Start) })
	return parts
}

// FromSQL returns the block's FROM clause, less that word, with other texts in the places of some sources.
func (b *Block) FromSQL(replaced map[*Source]string) string {
	var out strings.Builder
	from := b.from.Start
	for _, s := range b.From {
		if text, is := replaced[s]; is {
			out.WriteString(b.text[from:s.Start] + text)
			from = s.End
		}
	}
	return out.String() + b.text[from:b.from.End]
}

// With returns the clause that a query needs before it to name the CTEs that this one can.
func (q *Query) With() string { return with(q.visible) }

// OwnWith is like [Query.With], but leaves out those of the queries around it.
func (q *Query) OwnWith() string { return with(q.visible[len(q.visible)-q.own:]) }

func with(ctes []*cte) string {
	if len(ctes) == 0 {
		return ""
	}
	word := "WITH "
	var definitions []string
	for _, c := range ctes {
		definitions = append(definitions, c.sql)
		if c.recursive {
			word = "WITH RECURSIVE "
		}
	}
	return word + strings.Join(definitions, ", ") + " "
}
