package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
)

// Check refuses a report that has a number of its author's own. It follows [Report.Fill]. others
// gives more artifacts in which to look for a value that the author may have meant.
func (r *Report) Check(sources map[string]*Source, others func() []*Source) error {
	excuses := r.excuses(sources)
	var cited []*Source
	for _, ref := range r.Refs() {
		cited = append(cited, sources[ref])
	}
	var unsupported []typed
	years := map[string]bool{}
	for _, t := range r.typedNumbers() {
		isValue := func() bool {
			if _, known := years[t.digits]; !known {
				years[t.digits] = len(r.matches(t, cited, true)) > 0
			}
			return years[t.digits]
		}
		if len(unsupported) < 10 && !excuses.cover(t, isValue) {
			unsupported = append(unsupported, t)
		}
	}
	if unsupported == nil {
		return nil
	}
	failure := fault.New(fault.UnsupportedNumber, "").At(r.Markdown, unsupported[0].start, unsupported[0].end)
	candidates := slices.Concat(cited, others())
	var places, advice []string
	for _, t := range unsupported {
		written := r.Markdown[t.start:t.end]
		places = append(places, fmt.Sprintf("%.40s on line %d", written, 1+strings.Count(r.Markdown[:t.start], "\n")))
		if matches := r.matches(t, candidates, false); matches != nil {
			if t.negative() { // the citation brings its own sign
				written = "-" + written
			}
			advice, failure.Matches = append(advice, fmt.Sprintf("For %s, write %s. ", written, strings.Join(matches, " or "))), append(failure.Matches, matches...)
		}
	}
	failure.Message = "a number must be cited from a result, and not typed: " + strings.Join(places, ", ")
	if len(advice) < len(places) {
		advice = append(advice, "Where no result has the number, compute it in SQL or Python first, or leave it out. "+howToCite)
	}
	return failure.WithHint("%s", strings.TrimSpace(strings.Join(advice, "")))
}

var minus = regexp.MustCompile(`(^|[\s(])-$`)

func (t typed) negative() bool { return minus.MatchString(t.before) }

// valuesSearched bounds the search for matches in one artifact.
const valuesSearched = 10_000

var unitWords = map[string]*regexp.Regexp{
	"%": regexp.MustCompile(`(?i)^ ?([%％]|per ?cent)`), "k": regexp.MustCompile(`(?i)^ ?(k|thousand)\b`), "M": regexp.MustCompile(`(?i)^ ?(m|million)\b`),
	"B": regexp.MustCompile(`(?i)^ ?(bn?|billion)\b`), "万": regexp.MustCompile(`^ ?万`), "亿": regexp.MustCompile(`^ ?亿`),
}

// matches returns up to three citations that would be written as t is.
func (r *Report) matches(t typed, sources []*Source, measuresOnly bool) (matches []string) {
	_, fraction, _ := strings.Cut(t.digits, ".")
	rounding := fmt.Sprint(".", len(fraction))
	if strings.Contains(r.Markdown[t.start:t.end], ",") {
		rounding = "," + rounding
	}
	formats := map[string]format{}
	for unit, words := range unitWords {
		if words.MatchString(t.after) {
			formats[rounding+unit] = format{unit: unit, decimals: len(fraction)}
		}
	}
	formats[rounding+"f"] = format{decimals: len(fraction)}
	for _, source := range sources {
		root, left := source.root(), valuesSearched
		if root == nil {
			continue
		}
		root.walk("", func(path string, value *node) bool {
			for spec, f := range formats {
				shown, negative := strings.CutPrefix(strings.TrimSuffix(f.apply(value, true), f.unit), "-")
				if shown != t.digits || measuresOnly && isLabel(path[strings.LastIndexByte(path, '.')+1:], value) {
					continue
				}
				if t.negative() && !negative && !measuresOnly {
					continue
				} else if negative && !t.negative() {
					spec = "abs" + spec
				}
				spec = "|" + spec
				if value.text == r.Markdown[t.start:t.end] {
					spec = ""
				}
				if path == "" {
					path = "value"
				}
				if match := "{{" + source.Ref + "#" + path + spec + "}}"; !slices.Contains(matches, match) && len(matches) < 3 {
					matches = append(matches, match)
				}
			}
			left--
			return left > 0 && len(matches) < 3
		})
	}
	return matches
}
