package report

import (
	"fmt"
	"regexp"
	"strings"
)

var markup = regexp.MustCompile("[\\\\*\\[\\]<>|~`]|\\b_|_\\b|^#|&#?\\w+;|://")

// inert keeps a value from being read as Markdown.
func inert(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

// Text is Markdown with the values filled in, and the notes after it.
func (r *Report) Text() string {
	text := strings.TrimSpace(r.replaced(func(_ int, c Citation) string {
		marks := ""
		for _, at := range c.Doubts {
			marks += fmt.Sprintf(" (doubt %d)", r.doubtNumber(at))
		}
		switch {
		case c.Picture:
			return "![chart](" + c.Ref + ")" + marks
		case c.Table != nil && marks != "":
			return c.Table.markdown() + "\n" + marks[1:] + "\n"
		case c.Table != nil:
			return c.Table.markdown()
		default:
			return inert(c.Text) + marks
		}
	}))
	for at, note := range r.Notes {
		kind := "Note"
		if note.Doubt {
			kind = fmt.Sprint("Doubt ", r.doubtNumber(at))
		}
		text += "\n\n> " + kind + ": " + inert(note.Message)
		if note.Explanation != "" {
			text += "\n>\n> The author says: " + inert(note.Explanation)
		}
	}
	return defuse(text)
}

var (
	tagStart = regexp.MustCompile(`\\\\|\\?<[A-Za-z/!?]`)
	lessThan = strings.NewReplacer(`\<`, "&lt;", "<", "&lt;")
	picture  = regexp.MustCompile(`!\[(?:chart\]\(artifact://[\w/.-]+\))?`)
	target   = regexp.MustCompile(`\](?:\(|:\s*)(?:(?:https?|artifact)://)?`)
)

// defuse leaves no HTML, no picture that a viewer would fetch, and no link but to the web. Viewers
// differ on what is code and on what a backslash escapes, so it parts the characters wherever they stand.
func defuse(text string) string {
	text = tagStart.ReplaceAllStringFunc(text, lessThan.Replace)
	unlessItHasAnAddress := func(found string) string {
		if strings.Contains(found, "://") {
			return found
		}
		return found[:1] + `\` + found[1:]
	}
	return target.ReplaceAllStringFunc(picture.ReplaceAllStringFunc(text, unlessItHasAnAddress), unlessItHasAnAddress)
}

func (g *Grid) markdown() string {
	text := "\n"
	for i, row := range append([][]string{g.Columns, g.Columns}, g.Rows...) {
		for c, cell := range row {
			cell = inert(cell)
			if i == 1 && g.Numeric[c] {
				cell = "--:"
			} else if i == 1 {
				cell = "---"
			}
			text += "| " + cell + " "
		}
		text += "|\n"
	}
	if len(g.Rows) < g.RowCount {
		text += "\n" + g.Caption() + "\n"
	}
	return text
}
