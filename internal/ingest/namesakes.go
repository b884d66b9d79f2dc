package ingest

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// fewestMembers is the size of the smallest family.
const fewestMembers = 3

// namesakes are files whose names differ in one part: a number or a date, or else some words.
type namesakes struct {
	gap
	files []*File
}

// gap is a name without its extension, in lower case, less one part.
type gap struct {
	before, after string
	isNumber      bool
}

// nameWord matches a word, or a number with the letter or two that may stand beside it, as in Q1 and 3b.
var nameWord = regexp.MustCompile(`\p{Han}+|[\pL\pM]{3,}|\pL{0,2}\pN+(?:[a-z]{1,2}\b)?|[\pL\pM]+`)

// mostWords bounds the words of a name that its one part may have.
const mostWords = 6

// gapsIn calls use with each part that a file's name may differ in, and the number of words in it.
func gapsIn(f *File, use func(g gap, words int)) {
	stem, _ := split(f.Name)
	stem = strings.ToLower(stem)
	words := nameWord.FindAllStringIndex(strings.ReplaceAll(stem, "_", " "), -1)
	isNumber := func(i int) bool { return strings.ContainsFunc(stem[words[i][0]:words[i][1]], unicode.IsNumber) }
	for first := range words {
		for last := first; last < min(len(words), first+mostWords) && isNumber(last) == isNumber(first); last++ {
			if part := stem[words[first][0]:words[last][1]]; !isWhole(part) {
				use(gap{stem[:words[first][0]], stem[words[last][1]:], isNumber(first)}, last-first+1)
			}
		}
	}
}

// groupNames returns every set of namesakes that is large enough for a family, the largest first. A file may be in several.
func groupNames(files []*File) (groups []namesakes) {
	byGap, lengths := map[gap][]*File{}, map[gap][]int{}
	for _, f := range files {
		gapsIn(f, func(g gap, words int) {
			byGap[g], lengths[g] = append(byGap[g], f), lists.Union(lengths[g], words)
		})
	}
	for g, own := range byGap {
		// New York and Texas are one part, but sales_east and costs_west are two.
		isOnePart := g.isNumber || len(lengths[g]) > 1 || lengths[g][0] == 1
		if len(own) >= fewestMembers && isOnePart {
			groups = append(groups, namesakes{g, own})
		}
	}
	slices.SortFunc(groups, func(a, b namesakes) int {
		return cmp.Or(len(b.files)-len(a.files), len(b.before+b.after)-len(a.before+a.after), cmp.Compare(a.before, b.before), cmp.Compare(a.after, b.after),
			cmp.Compare(a.files[0].Name, b.files[0].Name))
	})
	return groups
}

// common returns what stands before and after the gap, as the first file spells it.
func (n namesakes) common() (before, after string) {
	stem, _ := split(n.files[0].Name)
	if len(stem) != len(strings.ToLower(stem)) {
		return n.before, n.after
	}
	return stem[:len(n.before)], stem[len(stem)-len(n.after):]
}

// escapeGlob makes a pattern that matches just a name.
var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, ",", `\,`).Replace

// glob returns a pattern for the files, which may match others too.
func (n namesakes) glob() string {
	before, after := n.common()
	_, extension := split(n.files[0].Name)
	if slices.ContainsFunc(n.files, func(f *File) bool { return gzipped(f.Name) }) {
		extension += "*"
	}
	return path.Join(escapeGlob(path.Dir(n.files[0].Name)), escapeGlob(before)+"*"+escapeGlob(after)+extension)
}

// exactPattern returns one that matches the files, and no others of their folder. It is empty if there is no short one.
func (n namesakes) exactPattern(folder []*File) string {
	listed := strings.Join(lists.Map(n.files, func(f *File) string { return escapeGlob(path.Base(f.Name)) }), ",")
	const longest = 300
	for _, pattern := range []string{n.glob(), path.Join(escapeGlob(path.Dir(n.files[0].Name)), "{"+listed+"}")} {
		matches := func(f *File) bool { return doublestar.MatchUnvalidated(pattern, f.Name) }
		if len(pattern) <= longest && len(n.files) <= MostAtOnce && slices.Equal(lists.Filter(folder, matches), n.files) {
			return pattern
		}
	}
	return ""
}

// So many files that are no tables are listed as one, if they are namesakes or merely of one format.
const fewestAlike, fewestOfAFormat = 5, 20

// Patterns gives a pattern for each of some files that is one of many alike: by its name or, in a folder of very many, by its format.
func Patterns(files []*File) map[*File]string {
	folders, patterns := map[string][]*File{}, map[*File]string{}
	for _, f := range files {
		key := path.Join(path.Dir(f.Name), "*"+path.Ext(f.Name)+f.Reason)
		folders[key] = append(folders[key], f)
	}
	for _, own := range folders {
		groups := lists.Filter(groupNames(own), func(n namesakes) bool { return len(n.files) >= fewestAlike && n.before+n.after != "" })
		if len(own) >= fewestOfAFormat || len(own) >= fewestAlike && own[0].Use == Closed {
			groups = []namesakes{{files: own}}
		}
		for _, n := range groups {
			if slices.ContainsFunc(n.files, func(f *File) bool { return patterns[f] != "" }) {
				continue
			}
			glob := n.glob()
			for _, f := range n.files {
				patterns[f] = glob
			}
		}
	}
	return patterns
}

// fits reports whether a file's name is that of the namesakes, but for their one part.
func (n namesakes) fits(f *File) (fits bool) {
	gapsIn(f, func(g gap, _ int) { fits = fits || g == n.gap })
	return fits
}

// nearlyFits is true of sales-2024 and sales_2025_final beside sales_2023.
func (n namesakes) nearlyFits(stem string) bool {
	start := plainName(n.before)
	rest, hasStart := strings.CutPrefix(plainName(strings.ToLower(stem)), start)
	hasEnd := strings.Contains(rest, plainName(n.after))
	next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, "_"))
	return n.isNumber && start != "" && hasStart && hasEnd && unicode.IsDigit(next)
}

// surrounds reports whether a name has all that the namesakes have in common, whatever stands between.
func (n namesakes) surrounds(stem string) bool {
	rest, hasStart := strings.CutPrefix(strings.ToLower(stem), n.before)
	part, hasEnd := strings.CutSuffix(rest, n.after)
	return hasStart && hasEnd && !isWhole(part)
}

// isWhole is true of the part of a name by which a file says that it has the others' rows again.
func isWhole(part string) bool { return part == "all" || mayBeTotal(part) }
