package sqltext

import (
	"strconv"
	"strings"
)

// Limits says how a dialect bounds the rows of a query.
type Limits struct {
	// Fetch admits FETCH FIRST n ROWS.
	Fetch bool
	// Merges says that clauses after a bracketed query join the clauses inside it.
	Merges bool
	// Clamp is an expression for the smaller of {count} and {cap}, where {count} may be NULL or
	// otherwise stand for no limit. Without one, a query whose limit is an expression is bracketed
	// and given a second limit.
	Clamp string
	// Unlimited lists the verbs of statements that take no LIMIT.
	Unlimited []string
	// BareValues says that a query which ends in VALUES takes no LIMIT.
	BareValues bool
}

// TakesLimit reports whether a LIMIT can stand at the end of the statement.
func (t *Text) TakesLimit(l Limits) bool {
	if t.Is(t.Verb(0), l.Unlimited...) {
		return false
	}
	if l.BareValues {
		for i := len(t.Tokens) - 1; i >= 0; i-- {
			if t.Tokens[i].Depth == 0 && t.Is(i, "select", "values") {
				return t.Is(i, "select")
			}
		}
	}
	return true
}

// Limit returns the statement with a root limit of at most rows. t must hold one statement and no
// comments. Applying Limit to its own result changes nothing.
func (t *Text) Limit(l Limits, rows int64) string {
	if !t.TakesLimit(l) {
		return t.SQL
	}
	most := strconv.FormatInt(rows, 10)
	first, end, found := t.rootCount(l, 0, len(t.Tokens), 0)
	switch {
	case !found:
		return t.SQL + " LIMIT " + most
	case first >= end: // FETCH FIRST ROW ONLY, or a clause that the parser will refuse
		return t.SQL
	}
	from, to := t.Tokens[first].Start, t.Tokens[end-1].End
	count := t.SQL[from:to]
	switch {
	case atMost(count, rows), clamped(count, l.Clamp, rows):
		return t.SQL
	case isDigits(count), strings.EqualFold(count, "all"):
		return t.SQL[:from] + most + t.SQL[to:]
	case l.Clamp == "":
		return "(" + t.SQL + ") LIMIT " + most
	default:
		clamp := strings.Replace(strings.ReplaceAll(l.Clamp, "{cap}", most), "{count}", count, 1)
		if t.Tokens[first-1].End == from {
			clamp = " " + clamp
		}
		return t.SQL[:from] + clamp + t.SQL[to:]
	}
}

func atMost(count string, rows int64) bool {
	n, err := strconv.ParseInt(count, 10, 64)
	return err == nil && isDigits(count) && n <= rows
}

// clamped recognises a count that Limit wrote itself. A caller can imitate the two ends around a
// larger count; the engine's cursor stops at the cap all the same.
func clamped(count, clamp string, rows int64) bool {
	prefix, suffix, ok := strings.Cut(strings.ReplaceAll(clamp, "{cap}", strconv.FormatInt(rows, 10)), "{count}")
	return ok && strings.HasPrefix(count, prefix) && strings.HasSuffix(count, suffix)
}

// rootCount finds the tokens that give the row count of the query in the tokens [from, to).
func (t *Text) rootCount(l Limits, from, to, depth int) (first, end int, found bool) {
	for i := to - 1; i >= from; i-- {
		if t.Tokens[i].Depth != depth {
			continue
		}
		if t.Keyword(i, "limit") {
			end = t.next(i+1, to, depth, "offset", "for", "into", "lock")
			if comma := t.next(i+1, end, depth, ","); comma < end {
				return comma + 1, end, true
			}
			return i + 1, end, true
		}
		if l.Fetch && t.Keyword(i, "fetch") && t.Is(i+1, "first", "next") {
			return i + 2, t.next(i+2, to, depth, "row", "rows"), true
		}
	}
	open := t.body(from, to, depth)
	if !t.Is(open, "(") {
		return 0, 0, false
	}
	closed := t.next(open+1, to, depth, ")")
	merged := l.Merges && t.Is(closed+1, "order", "offset")
	if closed == to-1 || merged {
		return t.rootCount(l, open+1, closed, depth+1)
	}
	return 0, 0, false
}

// body skips the WITH clause of a query whose body is bracketed.
func (t *Text) body(from, to, depth int) int {
	if !t.Is(from, "with") {
		return from
	}
	end := t.next(from, to, depth, "select", "from", "values", "table")
	for i := from + 1; i < end; i++ {
		if t.Tokens[i].Depth == depth && t.Is(i, "(") && t.Is(i-1, ")") {
			return i
		}
	}
	return end
}

// next returns the first of words at depth in the tokens [from, to), or to.
func (t *Text) next(from, to, depth int, words ...string) int {
	for i := from; i < to; i++ {
		if t.Tokens[i].Depth == depth && t.Is(i, words...) && (t.Tokens[i].Kind == Symbol || t.Keyword(i, words...)) {
			return i
		}
	}
	return to
}
