package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// oneQuery admits one statement that only reads, and that the dialect understood whole.
func (r *review) oneQuery() *fault.Error {
	if r.facts.Statements > 1 {
		return multipleStatements(r.facts.Statements)
	}
	for _, span := range r.facts.Parameters {
		r.facts.Unsupported("a parameter", "Write the value in the SQL.", span)
	}
	if len(r.facts.Findings) > 0 {
		finding := slices.MinFunc(r.facts.Findings, func(a, b facts.Finding) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.Span.Start-b.Span.Start, cmp.Compare(a.What, b.What))
		})
		word, _, _ := strings.Cut(finding.What, " ")
		return r.at(refusalFor(finding), finding.Span, word)
	}
	if r.facts.Statements != 1 || len(r.facts.Blocks) == 0 {
		return refusalFor(facts.Finding{Kind: facts.NotQuery, What: "this statement"})
	}
	return nil
}

func (r *review) stablePages() *fault.Error {
	for _, block := range r.facts.Blocks {
		if block.Skips && !block.Ordered {
			refusal := fault.New(fault.UnstablePagination, "OFFSET without ORDER BY skips different rows each time").
				WithHint("Add ORDER BY, on columns that identify a row, before LIMIT and OFFSET.")
			return r.at(refusal, block.OffsetSpan, "offset")
		}
	}
	return nil
}

// sampling refuses nothing. It warns, so that a sample's total does not pass for the table's.
func (r *review) sampling() *fault.Error {
	for i, token := range r.text.Tokens {
		if token.End-token.Start >= len("sample") && (r.text.Keyword(i, "tablesample") || r.text.Is(i, "sample") && r.text.Is(i-1, "using")) {
			r.query.warnings = append(r.query.warnings,
				fault.Warning{Code: fault.Sampled, Message: "the query reads a sample, so the result does not cover all the rows"})
			break
		}
	}
	return nil
}

func multipleStatements(n int) *fault.Error {
	return fault.New(fault.MultipleStatements, "there are %d statements, and only one may be sent", n).
		WithHint("Send each query alone, or join the steps with WITH.")
}

func refusalFor(finding facts.Finding) *fault.Error {
	switch finding.Kind {
	case facts.NotQuery:
		return fault.New(fault.NotSelect, "%s is not a query, and only queries may run", finding.What).
			WithHint("Write a SELECT. To see tables and columns, use " + suggest.ListTables + ".")
	case facts.Write:
		return fault.New(fault.WriteInQuery, "the query contains %s, and nothing may be changed", finding.What).
			WithHint("Use only SELECT, in every CTE and subquery too.")
	case facts.Into:
		return fault.New(fault.SelectInto, "SELECT with INTO stores its result in a table, file or variable").
			WithHint("Leave out INTO. The result is kept as an artifact, which can be exported.")
	case facts.Lock:
		return fault.New(fault.LockingClause, "%s locks the rows that it reads", finding.What).
			WithHint("Leave out the locking clause.")
	default:
		return fault.New(fault.UnsupportedSyntax, "%s is not supported", finding.What).
			WithHint("%s", cmp.Or(finding.Hint, "Write the query without it."))
	}
}
