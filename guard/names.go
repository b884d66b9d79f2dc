package guard

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// keepQualifiedColumns rewrites schema.table.column for the tables that become subqueries, which
// have no schema. It returns a new name for each table that would then be confused with another.
func (e *expansion) keepQualifiedColumns() map[*granted]string {
	aliases := map[*granted]string{}
	clashes := func(table *granted, among []*facts.Source) {
		if slices.ContainsFunc(among, func(s *facts.Source) bool {
			return strings.EqualFold(s.Name, table.Name) && e.resolved[s.Table] != table
		}) {
			aliases[table] = table.Schema + "_" + table.Name
		}
	}
	var sources []*facts.Source
	for _, block := range e.facts.Blocks {
		sources = append(sources, block.Sources...)
	}
	isTable, unaliased := map[int]bool{}, map[*granted]bool{}
	for _, source := range e.facts.Names {
		if table := e.resolved[source.Table]; table != nil {
			isTable[e.tokenAt(source.Table.Span)] = true
			if table.Definition != nil && !source.Table.Aliased {
				unaliased[table] = true
				clashes(table, source.Block.Sources)
			}
		}
	}
	uses := map[*granted][]edit{}
	for i, token := range e.text.Tokens {
		if isTable[i] || e.text.Is(i-1, ".") || !e.text.Is(i+3, ".") {
			continue
		}
		path := e.text.Dotted(i)
		for n := range path {
			if e.grammar.LowersNames && e.text.Tokens[i+2*n].Kind == sqltext.Word {
				path[n] = facts.FoldASCII(path[n])
			}
		}
		for n := 2; n <= min(len(path), 3) && e.text.Is(i+2*n-1, "."); n++ {
			if table := e.lookup(path[:n]); unaliased[table] {
				uses[table] = append(uses[table], edit{start: token.Start, end: e.text.Tokens[i+2*n-2].End})
				break
			}
		}
	}
	for table, edits := range uses {
		name := table.Name
		clashes(table, sources)
		if aliases[table] != "" {
			name = aliases[table]
		}
		for _, change := range edits {
			change.before = " " + e.grammar.Quote(name)
			e.edits = append(e.edits, change)
		}
	}
	return aliases
}

// keepColumnNames gives an alias to each select item that an edit would rename: the ID of a metric
// that stands alone, or else the name that the engine gives the caller's own text.
func (e *expansion) keepColumnNames() {
	var starts []int
	for _, change := range e.edits {
		starts = append(starts, change.start)
	}
	slices.Sort(starts)
	for _, item := range e.text.SelectItems() {
		first, end := item[0], item[1]
		from, to := e.text.Tokens[first].Start, e.text.Tokens[end-1].End
		if i, _ := slices.BinarySearch(starts, from); i == len(starts) || starts[i] >= to {
			continue
		}
		var name string
		switch i := slices.IndexFunc(e.metrics, func(use metricUse) bool { return use.start == from && use.end == to }); {
		case i >= 0:
			name = e.metrics[i].ID
		case e.grammar.ColumnName != nil && e.takesAlias(first, end):
			name = e.grammar.ColumnName(e.text.Span(first, end), e.text.Tokens[first].Depth > 0)
		default:
			continue
		}
		e.edits = append(e.edits, edit{start: to, end: to, before: " AS " + e.grammar.Quote(name) + " "})
	}
}

// takesAlias reports whether a select item is an expression without one. Columns and stars name themselves.
func (e *expansion) takesAlias(first, end int) bool {
	chain := first + 2*len(e.text.Dotted(first))
	if chain > end || e.text.Is(first, "*", "columns") || e.text.Is(chain-1, ".") && e.text.Is(chain, "*") {
		return false
	}
	_, err := e.walk(sqltext.Scan("SELECT "+e.text.Span(first, end)+" AS x", e.grammar.Lexis))
	return err == nil
}
