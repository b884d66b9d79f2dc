package sqltext

import "strings"

// Name returns token i without its quotes.
func (t *Text) Name(i int) string {
	word := t.Word(i)
	if word == "" || t.Tokens[i].Kind != Quoted {
		return word
	}
	closer := word[len(word)-1:]
	return strings.ReplaceAll(word[1:len(word)-1], closer+closer, closer)
}

// Dotted returns the names in the chain a.b.c that starts at token i.
func (t *Text) Dotted(i int) (names []string) {
	for ; i < len(t.Tokens) && t.Tokens[i].Kind != Symbol; i += 2 {
		names = append(names, t.Name(i))
		if !t.Is(i+1, ".") {
			break
		}
	}
	return names
}

// Span returns the text of the tokens [first, end).
func (t *Text) Span(first, end int) string { return t.SQL[t.Tokens[first].Start:t.Tokens[end-1].End] }

var (
	laterClauses = strings.Fields("where group having window qualify order limit offset fetch union except intersect")
	quantifiers  = strings.Fields("all distinct distinctrow straight_join sql_small_result sql_big_result sql_buffer_result sql_cache sql_no_cache")
)

func (t *Text) startsFrom(i int) bool { return t.Keyword(i, "from") && !t.Is(i-1, "distinct") }

func (t *Text) startsLaterClause(i int) bool {
	return t.Keyword(i, laterClauses...) && !t.Is(i-1, "within", "for")
}

// SelectItems returns the token ranges [first, end) of the items of every select list.
func (t *Text) SelectItems() (items [][2]int) {
	for i, token := range t.Tokens {
		if !t.Keyword(i, "select") {
			continue
		}
		first := i + 1
		for t.Is(first, quantifiers...) {
			first++
		}
		if t.Is(first, "on") {
			first = t.next(first, len(t.Tokens), token.Depth, ")") + 1
		}
		for at, more := first, true; more; at++ {
			if at < len(t.Tokens) && t.Tokens[at].Depth > token.Depth {
				continue
			}
			// Any of those words may be a column's name at the start of an item, except FROM.
			more = at < len(t.Tokens) && t.Tokens[at].Depth == token.Depth && !t.startsFrom(at) && !t.Keyword(at, "select") &&
				(at == first || !t.startsLaterClause(at))
			if !more || t.Is(at, ",") {
				if at > first {
					items = append(items, [2]int{first, at})
				}
				first = at + 1
			}
		}
	}
	return items
}

// TablePlaces returns each token at which the name of a table may start.
func (t *Text) TablePlaces() (places []int) {
	inFrom, expected := map[int]bool{}, false
	for i, token := range t.Tokens {
		here := expected
		expected = false
		switch {
		case t.Is(i, "("):
			inFrom[token.Depth+1], expected = here, here
		case t.Is(i, ","):
			expected = inFrom[token.Depth]
		case t.startsFrom(i):
			inFrom[token.Depth], expected = true, true
		case t.Keyword(i, "table"), t.Keyword(i, "join", "straight_join") && inFrom[token.Depth] && !t.Is(i-1, "for"):
			expected = true
		case t.Keyword(i, "select", "with", "values"), !here && t.startsLaterClause(i):
			inFrom[token.Depth] = false
		case here && token.Kind != Symbol:
			places = append(places, i)
		}
	}
	return places
}
