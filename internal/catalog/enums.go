package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/table"
)

// An enum's labels are the values of its column, whatever rows they stand in. The type itself gives them away: by its
// name, by functions, and by which texts it refuses. So where a role may not know them, the column is a text.

// asText returns the type that takes the place of an enum's, or of one that is made of an enum. It is empty for any other.
func (snap *snapshot) asText(typeName string) string {
	textType := snap.source.Driver.TextType
	switch {
	case table.HasLabels(typeName):
		return table.LabelsAsText(typeName, textType)
	case !slices.ContainsFunc(snap.schema.Enums, func(e engine.Enum) bool { return e.Type == typeName }):
		return ""
	case strings.HasSuffix(typeName, "[]"):
		return textType + "[]"
	default:
		return textType
	}
}

// labelsOf is the same for an enum and for a list of it.
func labelsOf(typeName string) string { return strings.TrimRight(typeName, "[]") }

// castToText writes a column that has labels as a type that has none.
func (snap *snapshot) castToText(column, textType string) string {
	if textType == snap.source.Driver.TextType {
		return fmt.Sprintf(snap.source.Driver.LabelAsText, column)
	}
	return "CAST(" + column + " AS " + textType + ")"
}

// storedColumns is nil for a dataset that has SQL or a table of its own.
func (snap *snapshot) storedColumns(e *entry) []table.Column {
	if e.dataset != nil && snap.describesOnly(e) {
		return e.beneath.Columns
	}
	return e.Columns
}

// findHiddenLabels notes the enums of the columns that the role's rules hold rows or values of back.
func (a *access) findHiddenLabels(beneathRules map[*entry]bool) {
	a.hiddenLabels = map[string]bool{}
	for _, e := range a.outline {
		if a.rules[e] == nil && !beneathRules[e] {
			continue
		}
		for _, column := range a.storedColumns(e) {
			if a.asText(column.Type) != "" && (a.rules[e] == nil || a.rules[e].holdsBack(column.Name)) {
				a.hiddenLabels[labelsOf(column.Type)] = true
			}
		}
	}
}

// coverSharedLabels gives a rule to each table that has no other, and shares one of those enums.
func (a *access) coverSharedLabels() {
	isHidden := func(column table.Column) bool { return a.hiddenLabels[labelsOf(column.Type)] }
	for _, e := range a.outline {
		if len(a.hiddenLabels) > 0 && a.rules[e] == nil && slices.ContainsFunc(a.storedColumns(e), isHidden) {
			a.rules[e] = &rule{isImplied: true}
		}
	}
}

// unseenEnums names those that no granted column has, and so a query may not name.
func (a *access) unseenEnums() (names []string) {
	if len(a.schema.Enums) == 0 {
		return nil
	}
	seen := map[string]bool{}
	for _, e := range a.granted {
		columns := a.outlined[e].Columns
		if a.rules[e] == nil {
			columns = a.storedColumns(e)
		}
		for _, column := range columns {
			seen[labelsOf(column.Type)] = true
		}
	}
	for _, enum := range a.schema.Enums {
		if !seen[labelsOf(enum.Type)] {
			names = append(names, enum.Name)
		}
	}
	return names
}
