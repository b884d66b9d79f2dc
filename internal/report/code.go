package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/format"
)

var (
	comment = regexp.MustCompile(`(?m)('[^'\n]*'|"[^"\n]*")|(?:--|#).*$`)
	literal = regexp.MustCompile(`(?i)([<>=:]\s*-?|\b(?:between|and)\s+)?(\d+(?:_\d{3})*(?:\.\d+)?(?:e[+-]?\d\d?\b)?|\B\.\d+)`)
	// rankedName matches a name such as Top_Ten.
	rankedName = regexp.MustCompile(`(?i)(?:top|bottom|first|last)[_ ]?(\pL+)`)
)

// codes returns the SQL, the scripts and the parameters behind a source, nearest first and without their comments.
func (s *Source) codes() []string {
	if s.uncommented == nil {
		s.uncommented = []string{}
		for _, a := range s.Lineage {
			if a.Playbook != nil { // its own code is the same for every report
				s.uncommented = append(s.uncommented, string(a.Playbook.Parameters))
			} else if a.Chart == nil {
				s.uncommented = append(s.uncommented, comment.ReplaceAllString(a.SQL+" "+a.Code, "$1"))
			}
		}
	}
	return s.uncommented
}

func (s *Source) code() string { return strings.Join(s.codes(), "\n") }

// codeHas reports whether the code behind the source has a number, and whether it compares something with it.
func (s *Source) codeHas(number string) (has, asBound bool) {
	if s.literals == nil {
		s.literals = map[string]bool{}
		for _, match := range literal.FindAllStringSubmatch(s.code(), -1) {
			exact := format.Exact(strings.ReplaceAll(match[2], "_", ""))
			s.literals[exact] = s.literals[exact] || match[1] != ""
		}
		for _, match := range rankedName.FindAllStringSubmatch(s.code(), -1) {
			if value, isNumber := valueOf(match[1]); isNumber && !s.literals[fmt.Sprint(value)] {
				s.literals[fmt.Sprint(value)] = false
			}
		}
	}
	asBound, has = s.literals[format.Exact(strings.TrimPrefix(number, "-"))]
	return has, asBound
}

// ownDefinitionOf returns the expression that the nearest code gives a name, or nothing.
func (s *Source) ownDefinitionOf(name string) string {
	if known, has := s.definitions[name]; has || name == "" {
		return known
	}
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(name, ""))
	inSQL := regexp.MustCompile(`(?i)\sAS\s+["'\x60]?` + quoted + `(?:["'\x60\s,)]|$)`)
	inPython := regexp.MustCompile(`(?:["']` + quoted + `["']\]?\s*[:=]|(?:^|[\s(,])` + quoted + `\s*=)[^=]`)
	definition := ""
	for _, code := range s.codes() {
		if at := inSQL.FindAllStringIndex(code, -1); at != nil {
			definition = itemBefore(code[:at[len(at)-1][0]])
		} else if at := inPython.FindAllStringIndex(code, -1); at != nil {
			definition = itemAfter(code[at[len(at)-1][1]-1:])
		}
		if definition != "" {
			break
		}
	}
	if s.definitions == nil {
		s.definitions = map[string]string{}
	}
	s.definitions[name] = definition
	return definition
}

var identifier = regexp.MustCompile(`[\pL_][\pL\d_]*`)

// definitionOf adds those of the names that a definition uses. For a value with no name, it is all of the code.
func (s *Source) definitionOf(name string) string {
	if name == "" || s.Table != nil && len(s.Table.Columns) == 1 {
		return s.code()
	}
	const most = 30
	names, all := []string{name}, ""
	for i := 0; i < min(len(names), most); i++ {
		own := s.ownDefinitionOf(names[i])
		names, all = lists.Union(names, identifier.FindAllString(own, most)...), all+" "+own
	}
	return all
}

var startsItems = regexp.MustCompile(`(?is)^.*\bselect\b`)

// itemBefore returns the end of some SQL, back to the comma or the bracket before its last item.
func itemBefore(sql string) string {
	start := len(sql)
	for depth := 0; start > 0 && (depth > 0 || !strings.ContainsRune(",(", rune(sql[start-1]))); start-- {
		depth += strings.Count(sql[start-1:start], ")") - strings.Count(sql[start-1:start], "(")
	}
	if item := sql[start:]; !strings.HasSuffix(strings.TrimSpace(item), ")") {
		return startsItems.ReplaceAllString(item, "")
	}
	return sql[start:]
}

// itemAfter returns the start of some Python, up to the end of its first expression.
func itemAfter(code string) string {
	end := 0
	for depth := 0; end < len(code) && (depth > 0 || !strings.ContainsRune(",)]}\n", rune(code[end]))); end++ {
		if strings.ContainsRune("([{", rune(code[end])) {
			depth++
		} else if strings.ContainsRune(")]}", rune(code[end])) {
			depth--
		}
	}
	return code[:end]
}
