package proposal

import (
	"bytes"
	"maps"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Grant is what someone could read at one time. Rules is nil for all there is: for the operator, and where there are no roles.
type Grant struct {
	Role       string         `json:"role,omitempty"`
	Attributes api.Attributes `json:"attributes,omitempty"`
	Rules      *api.Role      `json:"rules,omitempty"`
}

// IsWhole reports whether it has everything.
func (g Grant) IsWhole() bool { return g.Rules == nil }

// Is reports whether two are those of the same people, however their role has been edited.
func (g Grant) Is(other Grant) bool {
	return g.IsWhole() == other.IsWhole() && g.Role == other.Role && g.hasAttributesOf(other)
}

func (g Grant) hasAttributesOf(other Grant) bool {
	return maps.EqualFunc(g.Attributes, other.Attributes, func(a, b any) bool { return bytes.Equal(jsontext.Of(a), jsontext.Of(b)) })
}

// Covers reports whether g surely lets through all that another does. It goes by the text of their rules, and so may miss a case.
// hasTable tells whether g's wildcard grants a table that the other names.
func (g Grant) Covers(other Grant, hasTable func(name string) bool) bool {
	if g.IsWhole() || other.IsWhole() {
		return g.IsWhole()
	}
	own, theirs := *g.Rules, *other.Rules
	isGranted := func(name string) bool { return slices.Contains(own.Tables, "*") && hasTable(name) }
	hasFiles := slices.Contains(own.Files, "**") || lists.Without(theirs.Files, own.Files...) == nil
	return hasFiles && lists.Every(lists.Without(theirs.Tables, own.Tables...), isGranted) && g.hidesNoMore(other) && g.filtersNoMore(other)
}

func (g Grant) hidesNoMore(other Grant) bool {
	own, theirs := g.Rules, other.Rules
	for column, mask := range own.Mask {
		if theirs.Mask[column] != mask && !slices.Contains(theirs.Hide, column) {
			return false
		}
	}
	for table, columns := range own.Columns {
		if theirs.Columns[table] == nil || lists.Without(theirs.Columns[table], columns...) != nil {
			return false
		}
	}
	return lists.Without(own.Hide, theirs.Hide...) == nil && lists.Without(own.Within, theirs.Within...) == nil
}

func (g Grant) filtersNoMore(other Grant) bool {
	for table, filter := range g.Rules.Rows {
		if other.Rules.Rows[table] != filter || !g.hasAttributesOf(other) {
			return false
		}
	}
	return true
}
