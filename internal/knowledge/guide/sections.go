package guide

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// section is a heading with the text up to the next one. A file's first may have no heading.
type section struct {
	// heading is its line as it is written, and above has those of the sections that it lies within.
	heading, above string
	body           string
}

var comment = regexp.MustCompile(`(?s)<!--.*?-->`)

// sectionsOf leaves out the comments, which are notes for whoever edits the guide.
func sectionsOf(markdown string) (sections []section) {
	markdown = comment.ReplaceAllString(markdown, "")
	var open [7]string // the last heading of each level
	next, from := section{}, 0
	end := func(at int) {
		next.body = strings.TrimSpace(markdown[from:at])
		if next.heading != "" || next.body != "" {
			sections = append(sections, next)
		}
	}
	for node := goldmark.DefaultParser().Parse(text.NewReader([]byte(markdown))).FirstChild(); node != nil; node = node.NextSibling() {
		heading, isHeading := node.(*ast.Heading)
		if !isHeading || heading.Lines().Len() == 0 {
			continue
		}
		start := strings.LastIndexByte(markdown[:heading.Lines().At(0).Start], '\n') + 1
		end(start)
		line, _, _ := strings.Cut(markdown[start:], "\n")
		next, from = section{heading: line, above: strings.Join(open[2:max(heading.Level, 2)], " ")}, start+len(line)
		open[heading.Level] = line
		clear(open[heading.Level+1:])
	}
	end(len(markdown))
	return sections
}

// IsEmpty is true of an outline that nobody has filled in.
func (g Guide) IsEmpty() bool {
	return !slices.ContainsFunc(g.sections, func(s section) bool { return s.body != "" })
}
