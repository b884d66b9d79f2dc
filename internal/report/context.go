package report

import (
	"regexp"
	"slices"
	"sort"
	"strings"
)

// span is the bytes [Start, End) of the Markdown.
type span struct{ start, end int }

func (c *Citation) span() span { return span{c.Start, c.End} }

func (s span) has(other span) bool { return s.start <= other.start && other.end <= s.end }

var (
	sentenceEnd  = regexp.MustCompile(`[.!?;]\s|[。！？；\n]`)
	paragraphEnd = regexp.MustCompile(`\n\s*\n`)
	sectionEnd   = regexp.MustCompile(`\n#`)
	abbreviation = regexp.MustCompile(`\b(vs|No|St|e\.g|i\.e|approx)$`)
)

// around returns the sentence, paragraph or section that some bytes are in.
func (r *Report) around(at span, end *regexp.Regexp) span {
	if r.ends == nil {
		r.ends = map[*regexp.Regexp][][]int{}
		for _, kind := range []*regexp.Regexp{sentenceEnd, paragraphEnd, sectionEnd} {
			r.ends[kind] = slices.DeleteFunc(kind.FindAllStringIndex(r.prose(), -1), func(found []int) bool {
				return r.prose()[found[0]] == '.' && abbreviation.MatchString(r.prose()[max(found[0]-8, 0):found[0]])
			})
		}
	}
	ends, whole := r.ends[end], span{0, len(r.Markdown)}
	next := sort.Search(len(ends), func(i int) bool { return ends[i][0] >= at.end })
	if next < len(ends) {
		whole.end = ends[next][0]
	}
	if next > 0 {
		whole.start = min(ends[next-1][1], at.start)
	}
	return whole
}

// reach bounds the sentence that a check reads, each way, in bytes.
const reach = 400

func (r *Report) sentence(at span) span {
	whole := r.around(at, sentenceEnd)
	return span{max(whole.start, at.start-reach), min(whole.end, at.end+reach)}
}

var emphasis, citationsBlank = strings.NewReplacer("*", "", "_", "", "`", ""), regexp.MustCompile("\x00+")

// wordsOf gives some prose without its emphasis, and with one NUL for each citation.
func (r *Report) wordsOf(at span) string {
	if at.start >= at.end {
		return ""
	}
	return citationsBlank.ReplaceAllString(emphasis.Replace(r.prose()[at.start:at.end]), "\x00")
}

// before and after give the rest of the sentence on each side of some bytes.
func (r *Report) before(at span) string { return r.wordsOf(span{r.sentence(at).start, at.start}) }
func (r *Report) after(at span) string  { return r.wordsOf(span{at.end, r.sentence(at).end}) }

// citedIn returns the citations of single values within some bytes.
func (r *Report) citedIn(at span) (cited []*Citation) {
	first := sort.Search(len(r.Citations), func(i int) bool { return r.Citations[i].Start >= at.start })
	for i := first; i < len(r.Citations) && r.Citations[i].End <= at.end; i++ {
		if c := &r.Citations[i]; c.cell != nil && c.cell.child == nil {
			cited = append(cited, c)
		}
	}
	return cited
}

// measuresIn is [Report.citedIn] for the numbers that are no labels.
func (r *Report) measuresIn(at span) []*Citation {
	return slices.DeleteFunc(r.citedIn(at), func(c *Citation) bool { return !c.cell.isMeasure() })
}

func (r *Report) line(at int) int { return 1 + strings.Count(r.Markdown[:at], "\n") }
