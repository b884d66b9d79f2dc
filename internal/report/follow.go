package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/report/cite"
)

// citesLabelOf reports whether the text around c has the host fill in the name of c's row.
func citesLabelOf(r *cite.Report, c cite.Citation, end *regexp.Regexp) bool {
	near := r.Around(c.Span(), end)
	return slices.ContainsFunc(r.Citations, func(other cite.Citation) bool {
		return near.Has(other.Span()) && other.Ref == c.Ref && slices.Equal(other.Labels, c.Labels) && len(c.Labels) > 0 && c.Labels[0] == other.Value
	})
}

// namesOf returns the labels by which the words nearest to a citation name its row. With none, the
// row is meant by its place.
func namesOf(r *cite.Report, c cite.Citation) (names []string) {
	if c.Was != nil || c.Labels == nil || !cite.RowNumber.MatchString(c.Path) {
		return nil
	}
	for _, end := range []*regexp.Regexp{cite.SentenceEnd, cite.ParagraphEnd, cite.SectionEnd} {
		near := r.Around(c.Span(), end)
		for _, label := range c.Labels {
			if label != c.Value && isNamedIn(r.Prose()[near.Start:near.End], label) {
				names = append(names, label)
			}
		}
		if names != nil || citesLabelOf(r, c, end) {
			break
		}
	}
	return names
}

// isNamedIn looks for a label as whole words in any case, and for a month by its name.
func isNamedIn(prose, label string) bool {
	spellings := regexp.QuoteMeta(strings.ToValidUTF8(label, ""))
	if month, err := time.Parse("2006-01", strings.TrimSuffix(strings.TrimSuffix(label, "T00:00:00"), "-01")); err == nil {
		spellings += month.Format("|January|Jan|1月")
	}
	pattern := `(^|[^\p{Latin}\d])(` + spellings + `)($|[^\p{Latin}\d])`
	if len(label) > 2 { // one letter is a label only in its own case, or "a" would name the row of A
		pattern = "(?i)" + pattern
	}
	return label != "" && regexp.MustCompile(pattern).MatchString(prose)
}

// follow returns the path of a citation's cell in the one row that has all its labels, or else the one that has names.
func follow(root *cite.Node, c cite.Citation, names []string) (path string, found bool) {
	places := cite.RowNumber.FindAllStringIndex(c.Path, -1)
	at := places[len(places)-1]
	if root == nil {
		return "", false
	}
	list := root.Find(c.Path[:at[0]])
	if list == nil || list.Keys != nil { // a key is its own name
		return c.Path, true
	}
	for _, wanted := range [][]string{c.Labels, names} {
		var paths []string
		for i := range list.Size {
			if labels := list.At(i).Labels(); !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(labels, name) }) {
				paths = append(paths, strings.Trim(c.Path[:at[0]]+"."+strconv.Itoa(i)+"."+c.Path[at[1]:], "."))
			}
		}
		if len(paths) == 1 {
			return paths[0], true
		}
	}
	return "", false
}
