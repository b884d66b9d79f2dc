package starter

import (
	_ "embed"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// GuideFile is the name under which a draft looks for its guide beside it.
const GuideFile = "data-guide.md"

//go:embed guide.md
var outline string

// mostOutlined is how many tables the outline names.
const mostOutlined = 50

// Guide returns an outline with only headings and comments, of which no model gets anything until it is filled in.
// The tables' names are in a comment, since every caller may see the guide, and not every caller may see them.
func Guide(tables []rowseal.Table) string {
	names := lists.Map(tables[:min(len(tables), mostOutlined)], func(t rowseal.Table) string { return strings.ReplaceAll(quote(t.Name), "-->", "") })
	return strings.Replace(outline, "TABLES", strings.Join(names, ", "), 1)
}
