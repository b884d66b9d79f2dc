package cite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// code is what is known of the queries and scripts behind a source. A query is known by its outline, and a script by its text.
type code struct {
	// text has the scripts, the parameters and the queries' expressions.
	text string
	// numbers has those that are written, and says of each whether something is compared with it.
	numbers map[string]bool
	// definitions keeps what [Source.OwnDefinitionOf] has found.
	definitions map[string]string
}

var (
	pythonComment = regexp.MustCompile(`(?m)('[^'\n]*'|"[^"\n]*")|#.*$`)
	numeral       = regexp.MustCompile(`(?i)([<>=:]\s*-?)?(\d+(?:_\d{3})*(?:\.\d+)?(?:e[+-]?\d\d?\b)?|\B\.\d+)`)
	identifier    = regexp.MustCompile(`[\pL_][\pL\d_]*`)
)

// scriptOf returns the Python that an author chose, without its comments. A playbook's or a chart's own code is the same for every report.
func scriptOf(a *evidence.Artifact) string {
	switch {
	case a.Playbook != nil:
		return string(a.Playbook.Parameters)
	case a.Chart != nil:
		return ""
	default:
		return pythonComment.ReplaceAllString(a.Code, "$1")
	}
}

func (s *Source) code() *code {
	if s.read != nil {
		return s.read
	}
	s.read = &code{numbers: map[string]bool{}, definitions: map[string]string{}}
	for _, a := range s.Lineage {
		written := []string{scriptOf(a)}
		if a.Outline != nil {
			for _, column := range a.Outline.Columns {
				written = append(append(written, column.Name), column.Expressions...)
			}
			s.read.addNumbers(strings.Join(a.Outline.Literals, " "), false)
			s.read.addNumbers(strings.Join(a.Outline.Bounds, " "), true)
		}
		s.read.text += strings.Join(written, "\n") + "\n"
	}
	s.read.addNumbers(s.read.text, false)
	return s.read
}

func (c *code) addNumbers(text string, areBounds bool) {
	for _, match := range numeral.FindAllStringSubmatch(text, -1) {
		exact := format.Exact(strings.ReplaceAll(match[2], "_", ""))
		c.numbers[exact] = c.numbers[exact] || areBounds || match[1] != ""
	}
}

// Code returns the scripts behind the source, and the names and expressions of its queries' columns.
func (s *Source) Code() string { return s.code().text }

// CodeHas reports whether the code behind the source has a number, and whether it compares something with it.
func (s *Source) CodeHas(number string) (has, asBound bool) {
	asBound, has = s.code().numbers[format.Exact(strings.TrimPrefix(number, "-"))]
	return has, asBound
}

// OwnDefinitionOf returns the expression that the nearest query or script gives a name, or nothing.
// Any further lines have what a query makes that from.
func (s *Source) OwnDefinitionOf(name string) string {
	definition, isKnown := s.code().definitions[name]
	for i := 0; !isKnown && name != "" && definition == "" && i < len(s.Lineage); i++ {
		definition = definitionIn(s.Lineage[i], name)
	}
	s.code().definitions[name] = definition
	return definition
}

// definitionIn gives a query's expressions on a line each, the column's own first, and then the names of the columns behind them.
func definitionIn(a *evidence.Artifact, name string) string {
	if a.Outline == nil {
		return assignedIn(scriptOf(a), name)
	}
	i := slices.IndexFunc(a.Outline.Columns, func(column shape.Origin) bool { return column.Name == name })
	if i < 0 {
		return ""
	}
	parts := slices.Clone(a.Outline.Columns[i].Expressions)
	for _, from := range a.Outline.Columns[i].From {
		if from[1] != name {
			parts = append(parts, from[1])
		}
	}
	return strings.Join(parts, "\n")
}

// assignedIn returns the expression that a script last gives to a variable, a key or a column.
func assignedIn(script, name string) string {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
	places := regexp.MustCompile(`(?:["']`+quoted+`["']\]?\s*[:=]|(?:^|[\s(,])`+quoted+`\s*=)[^=]`).FindAllStringIndex(script, -1)
	if places == nil {
		return ""
	}
	rest, depth := script[places[len(places)-1][1]-1:], 0
	for end, character := range rest {
		switch {
		case depth == 0 && strings.ContainsRune(",)]}\n", character):
			return strings.ReplaceAll(rest[:end], "\n", " ")
		case strings.ContainsRune("([{", character):
			depth++
		case strings.ContainsRune(")]}", character):
			depth--
		}
	}
	return rest
}

// DefinitionOf adds those of the names that a definition uses. For a value with no name, it is all of the code.
func (s *Source) DefinitionOf(name string) string {
	if name == "" {
		return s.Code()
	}
	const mostFollowed = 30
	names, all := []string{name}, ""
	for i := 0; i < min(len(names), mostFollowed); i++ {
		own := s.OwnDefinitionOf(names[i])
		names, all = lists.Union(names, identifier.FindAllString(own, mostFollowed)...), all+" "+own
	}
	return all
}
