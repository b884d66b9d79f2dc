package shape

import (
	"regexp"
	"slices"
	"strings"
)

// itemForEachColumn reads an item. One that has DuckDB's COLUMNS(…) is read once for each column that this chooses.
func (p *parser) itemForEachColumn(b *Block, first, end int) (outputs []Output) {
	columns := p.chosenIn(b, first, end)
	if columns == nil {
		return []Output{p.item(b, first, end)}
	}
	outer := p.chosen
	for _, column := range columns {
		p.chosen = column.Expr
		output := p.item(b, first, end)
		if output.Name == "" {
			output.Name, output.Written = column.Name, column.Written
		}
		outputs = append(outputs, output)
	}
	p.chosen = outer
	return outputs
}

// chosenIn returns the columns that an item's COLUMNS(…) chooses, or nil if it has none or they cannot be told.
func (p *parser) chosenIn(b *Block, first, end int) []Output {
	for i := first; i < end && p.isDuckDB(); i++ {
		if p.Is(i, "select", "from", "unpack") {
			return nil
		}
		if !p.Is(i, "columns") || !p.Is(i+1, "(") {
			continue
		}
		isUnpacked := p.Is(i-1, "*") && p.Is(i-2, "(", "[", ",")
		chooses := p.chooser(i+2, p.after(i+1)-1)
		if isUnpacked || chooses == nil || !b.knowsAllColumns() {
			return nil
		}
		all := &Block{From: b.From}
		all.star("")
		return slices.DeleteFunc(all.Outputs, func(column Output) bool { return !chooses(column.Name) })
	}
	return nil
}

// chooser reads the argument of COLUMNS: *, * EXCLUDE (…), a list of names or a regular expression. It returns nil for any other.
func (p *parser) chooser(first, end int) func(name string) bool {
	switch {
	case p.Is(first, "*") && end == first+1:
		return func(string) bool { return true }
	case p.Is(first, "*") && p.Is(first+1, "exclude") && p.after(first+2) == end:
		return func(name string) bool { return !p.hasName(first+2, end, name) }
	case p.Is(first, "[") && p.after(first) == end:
		return func(name string) bool { return p.hasName(first, end, name) }
	case end == first+1 && strings.HasPrefix(p.Word(first), "'"):
		if pattern, err := regexp.Compile(p.Name(first)); err == nil {
			return pattern.MatchString
		}
	}
	return nil
}

func (p *parser) hasName(first, end int, name string) bool {
	for i := first; i < end; i++ {
		if strings.EqualFold(p.Name(i), name) {
			return true
		}
	}
	return false
}
