package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// citesLabelOf reports whether the text around c has the host fill in the name of c's row.
func (r *Report) citesLabelOf(c Citation, end *regexp.Regexp) bool {
	near := r.around(c.span(), end)
	return slices.ContainsFunc(r.Citations, func(other Citation) bool {
		return near.has(other.span()) && other.Ref == c.Ref && slices.Equal(other.Labels, c.Labels) && len(c.Labels) > 0 && c.Labels[0] == other.Value
	})
}

// namesOf returns the labels by which the words nearest to a citation name its row. With none, the
// row is meant by its place.
func (r *Report) namesOf(c Citation) (names []string) {
	if c.Was != nil || c.Labels == nil || !rowNumber.MatchString(c.Path) {
		return nil
	}
	for _, end := range []*regexp.Regexp{sentenceEnd, paragraphEnd, sectionEnd} {
		near := r.around(c.span(), end)
		for _, label := range c.Labels {
			if label != c.Value && isNamedIn(r.prose()[near.start:near.end], label) {
				names = append(names, label)
			}
		}
		if names != nil || r.citesLabelOf(c, end) {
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
func follow(root *node, c Citation, names []string) (path string, found bool) {
	places := rowNumber.FindAllStringIndex(c.Path, -1)
	at := places[len(places)-1]
	if root == nil {
		return "", false
	}
	list := root.find(c.Path[:at[0]])
	if list == nil || list.keys != nil { // a key is its own name
		return c.Path, true
	}
	for _, wanted := range [][]string{c.Labels, names} {
		var paths []string
		for i := range list.size {
			if labels := list.at(i).labels(); !slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(labels, name) }) {
				paths = append(paths, strings.Trim(c.Path[:at[0]]+"."+strconv.Itoa(i)+"."+c.Path[at[1]:], "."))
			}
		}
		if len(paths) == 1 {
			return paths[0], true
		}
	}
	return "", false
}
