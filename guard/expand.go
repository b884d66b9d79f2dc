package guard

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// slot holds a parameter's place in a fragment. No SQL that was reviewed has this byte.
const slot = "\x00"

// fragment is reviewed SQL, with all that a parser should find in it.
type fragment struct {
	text   string
	values []any
	// reads has an entry for each use of a table, and calls one or more for each function.
	reads, calls []string
}

func pathKey(path []string) string { return strings.Join(path, slot) }

// edit replaces the bytes [start, end) by before, the fragment, and after.
type edit struct {
	start, end    int
	before, after string
	fragment
	private bool
}

// expansion is a reviewed text with the edits that write out its definitions and metrics.
type expansion struct {
	*review
	edits []edit
	// kept lists the uses of tables that no edit touches.
	kept []string
}

// form is a way of writing private tables.
type form uint8

const (
	plain form = iota
	emptied
	fenced
)

func (r *review) expand() (*Query, error) {
	if len(r.metrics) == 0 && !slices.ContainsFunc(r.query.tables, func(t Table) bool { return t.Definition != nil }) {
		return &r.query, nil
	}
	if len(r.facts.Rebinds) > 0 {
		return nil, r.at(refusalFor(facts.Finding{Kind: facts.Unsupported, What: "a column named true or false", Hint: "Give it another name."}),
			r.facts.Rebinds[0], "")
	}
	e, err := r.plan(r.grammar.FullNames)
	if err != nil {
		return nil, err
	}
	return e.query(plain)
}

// plan works the edits out. With fullNames, it also gives every other table its full name.
func (r *review) plan(fullNames bool) (*expansion, error) {
	e := &expansion{review: r}
	aliases := e.keepQualifiedColumns()
	for _, ref := range r.facts.Tables {
		table := r.resolved[ref]
		if table.Definition == nil && !fullNames {
			e.kept = append(e.kept, pathKey(ref.Path))
			continue
		}
		first, end := r.tokensOf(ref)
		if first < 0 {
			return nil, notReplaceable(r.query.tables)
		}
		change := edit{start: r.text.Tokens[first].Start, end: r.text.Tokens[end-1].End, before: " ", after: " ", fragment: r.fullName(table.Table)}
		if table.Definition != nil {
			change.before, change.fragment, change.after, change.private = "(", table.Definition.fragment, ") ", table.Private
			if !ref.Aliased && !r.text.Keyword(first-1, "in") {
				change.after += "AS " + r.grammar.Quote(cmp.Or(aliases[table], ref.Path[len(ref.Path)-1]))
			}
			if r.text.Keyword(first-1, "table") {
				change.start, change.before = r.text.Tokens[first-1].Start, "SELECT * FROM ("
			} else if r.text.Keyword(first-1, "describe", "desc", "summarize", "show") {
				change.before = " SELECT * FROM ("
			}
		}
		e.edits = append(e.edits, change)
	}
	for _, use := range r.metrics {
		e.edits = append(e.edits, use.edit(r.grammar.Quote(cmp.Or(aliases[r.resolved[use.source.Table]], use.source.Name))))
	}
	e.keepColumnNames()
	return e, nil
}

// tokenAt returns the token that starts at a span, or -1.
func (r *review) tokenAt(span facts.Span) int {
	i, found := slices.BinarySearchFunc(r.text.Tokens, span.Start, func(t sqltext.Token, start int) int { return t.Start - start })
	if !found || span == (facts.Span{}) {
		return -1
	}
	return i
}

// tokensOf returns the tokens [first, end) that spell a table's name. first is -1 if they are not found.
func (r *review) tokensOf(ref *facts.TableRef) (first, end int) {
	first = r.tokenAt(ref.Span)
	if first < 0 || len(r.text.Dotted(first)) != len(ref.Path) {
		return -1, 0
	}
	return first, first + 2*len(ref.Path) - 1
}

func notReplaceable(tables []Table) *fault.Error {
	var names []string
	for _, t := range tables {
		if t.Definition != nil {
			names = append(names, t.String())
		}
	}
	return fault.New(fault.UnsupportedSyntax, "this form of query cannot be used on a dataset or a restricted table (%s)", strings.Join(names, ", ")).
		WithHint("Name the table plainly in FROM, without ONLY, TABLESAMPLE, PARTITION or a hint about indexes.")
}

func (e *expansion) write(f form) (fragment, error) {
	edits := slices.Clone(e.edits)
	slices.SortStableFunc(edits, func(a, b edit) int { return a.start - b.start })
	all := fragment{reads: slices.Clone(e.kept)}
	for _, call := range e.facts.Calls {
		all.calls = append(all.calls, call.Schema+"."+call.Name)
	}
	var out strings.Builder
	from := 0
	for _, change := range edits {
		switch {
		case change.start < from:
			return all, notReplaceable(e.review.query.tables)
		case change.private && f == emptied:
			change.text, change.values = "SELECT * FROM ("+change.text+") AS t WHERE 1 = 0 LIMIT 0", make([]any, len(change.values))
		case change.private && f == fenced:
			change.text = "SELECT * FROM (" + change.text + ") AS t " + e.grammar.Fence
		}
		out.WriteString(e.text.SQL[from:change.start] + change.before + change.text + change.after)
		from = change.end
		all.values, all.reads, all.calls = append(all.values, change.values...), append(all.reads, change.reads...), append(all.calls, change.calls...)
		if out.Len() > maxExpandedBytes || len(all.values) > maxValues {
			return all, tooLongWrittenOut()
		}
	}
	slices.Sort(all.calls)
	all.text, all.calls = out.String()+e.text.SQL[from:], slices.Compact(all.calls)
	return all, nil
}

func tooLongWrittenOut() *fault.Error {
	const message = "with its tables and metrics written out, the SQL is over %d bytes, %d words and symbols, or %d values"
	return fault.New(fault.InputTooLarge, message, maxExpandedBytes, maxExpandedTokens, maxValues).WithHint("Read each table once, in a WITH clause.")
}

// query writes the text to send, and reviews it once more, trusting nothing about the edits: it must
// have just the tables, parameters and limit of its parts, and no other function.
func (e *expansion) query(f form) (*Query, error) {
	all, err := e.write(f)
	if err != nil {
		return nil, err
	}
	pieces := strings.Split(all.text, slot)
	for i := range pieces[1:] {
		if e.grammar.NumbersParameters {
			pieces[i] += "$" + strconv.Itoa(i+1)
		} else {
			pieces[i] += "?"
		}
	}
	text := sqltext.Scan(strings.Join(pieces, ""), e.grammar.Lexis)
	if len(text.Tokens) > maxExpandedTokens {
		return nil, tooLongWrittenOut()
	}
	found, err := e.walk(text)
	if err != nil || found.Statements != 1 || len(found.Findings)+len(text.Comments) > 0 || len(found.Parameters) != len(all.values) {
		return nil, notReplaceable(e.review.query.tables)
	}
	var reads []string
	for _, ref := range found.Tables {
		reads = append(reads, pathKey(ref.Path))
	}
	slices.Sort(reads)
	slices.Sort(all.reads)
	foreign := func(call facts.Call) bool { return !slices.Contains(all.calls, call.Schema+"."+call.Name) }
	if !slices.Equal(reads, all.reads) || slices.ContainsFunc(found.Calls, foreign) || found.Blocks[0].Limit != e.facts.Blocks[0].Limit {
		return nil, notReplaceable(e.review.query.tables)
	}
	query := e.review.query
	query.sql, query.values, query.expansion = text.SQL, all.values, e
	return &query, nil
}
