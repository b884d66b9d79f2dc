package table

import "regexp"

// labelled matches an enum or a set with its labels, as DuckDB and MySQL write it in the name of a type.
var labelled = regexp.MustCompile(`(?is)\b(enum|set)\('(?:[^']|''|', ?')*'\)`)

// HasLabels reports whether the name of a type lists the values that it can have.
func HasLabels(typeName string) bool { return labelled.MatchString(typeName) }

// WithoutLabels returns the name of a type with a bare ENUM or SET in the place of each that lists its values.
func WithoutLabels(typeName string) string { return labelled.ReplaceAllString(typeName, "$1") }

// LabelsAsText returns the type that has a text in the place of each enum, such as VARCHAR[] for a list of them.
func LabelsAsText(typeName, textType string) string {
	return labelled.ReplaceAllString(typeName, textType)
}
