package shape

import (
	"slices"
	"strings"
)

func (b *Block) alias(name string) *Expr {
	for _, output := range b.Outputs {
		if output.Name != "" && strings.EqualFold(output.Name, name) {
			return output.Expr
		}
	}
	return nil
}

// resolve finds what a dotted name means, or returns nil.
func (b *Block) resolve(path []string) *Expr {
	name := path[len(path)-1]
	for scope := b; scope != nil; scope = scope.outer {
		for _, s := range scope.From {
			if len(path) > 1 && !strings.EqualFold(path[len(path)-2], s.Name) {
				continue
			}
			if column := s.Column(name); column != nil {
				b.dependOn(scope)
				return column
			}
		}
		if item := scope.alias(name); item != nil && len(path) == 1 && scope == b {
			return &Expr{Means: item}
		}
	}
	return nil
}

func (b *Block) dependOn(outer *Block) {
	for ; b != outer; b = b.outer {
		b.Correlated = true
	}
}

// knowsAllColumns reports whether a name that [Block.resolve] does not find is surely no column.
func (b *Block) knowsAllColumns() bool {
	for ; b != nil; b = b.outer {
		for _, s := range b.From {
			if s.Columns == nil || slices.ContainsFunc(s.Columns, func(c Output) bool { return c.Name == "" }) {
				return false
			}
		}
	}
	return true
}
