package cite

import (
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/rowseal/rowseal/internal/rule"
)

// Span is the bytes [Start, End) of the Markdown.
type Span = rule.Span

// Span is its place in the Markdown.
func (c *Citation) Span() Span { return Span{Start: c.Start, End: c.End} }

// The breaks in a text, for [Report.Around].
var (
	SentenceEnd  = regexp.MustCompile(`[.!?;]\s|[。！？；\n]`)
	ParagraphEnd = regexp.MustCompile(`\n\s*\n`)
	SectionEnd   = regexp.MustCompile(`\n#`)
	abbreviation = regexp.MustCompile(`\b(vs|No|St|e\.g|i\.e|approx)$`)
)

// Around returns the sentence, paragraph or section that some bytes are in.
func (r *Report) Around(at Span, end *regexp.Regexp) Span {
	if r.ends == nil {
		r.ends = map[*regexp.Regexp][][]int{}
		for _, kind := range []*regexp.Regexp{SentenceEnd, ParagraphEnd, SectionEnd} {
			r.ends[kind] = slices.DeleteFunc(kind.FindAllStringIndex(r.Prose(), -1), func(found []int) bool {
				return r.Prose()[found[0]] == '.' && abbreviation.MatchString(r.Prose()[max(found[0]-8, 0):found[0]])
			})
		}
	}
	ends, whole := r.ends[end], Span{Start: 0, End: len(r.Markdown)}
	next := sort.Search(len(ends), func(i int) bool { return ends[i][0] >= at.End })
	if next < len(ends) {
		whole.End = ends[next][0]
	}
	if next > 0 {
		whole.Start = min(ends[next-1][1], at.Start)
	}
	return whole
}

// reach bounds the sentence that a check reads, each way, in bytes.
const reach = 400

// Sentence returns the one that some bytes are in.
func (r *Report) Sentence(at Span) Span {
	whole := r.Around(at, SentenceEnd)
	return Span{Start: max(whole.Start, at.Start-reach), End: min(whole.End, at.End+reach)}
}

var emphasis, citationsBlank = strings.NewReplacer("*", "", "_", "", "`", ""), regexp.MustCompile("\x00+")

// WordsOf gives some prose without its emphasis, and with one NUL for each citation.
func (r *Report) WordsOf(at Span) string {
	if at.Start >= at.End {
		return ""
	}
	return citationsBlank.ReplaceAllString(emphasis.Replace(r.Prose()[at.Start:at.End]), "\x00")
}

// Before gives the start of the sentence, up to some bytes.
func (r *Report) Before(at Span) string {
	return r.WordsOf(Span{Start: r.Sentence(at).Start, End: at.Start})
}

// After gives the rest of the sentence.
func (r *Report) After(at Span) string {
	return r.WordsOf(Span{Start: at.End, End: r.Sentence(at).End})
}

// CitedIn returns the citations of single values within some bytes.
func (r *Report) CitedIn(at Span) (cited []*Citation) {
	first := sort.Search(len(r.Citations), func(i int) bool { return r.Citations[i].Start >= at.Start })
	for i := first; i < len(r.Citations) && r.Citations[i].End <= at.End; i++ {
		if c := &r.Citations[i]; c.Node != nil && c.Node.child == nil {
			cited = append(cited, c)
		}
	}
	return cited
}

// MeasuresIn is [Report.CitedIn] for the numbers that are no labels.
func (r *Report) MeasuresIn(at Span) []*Citation {
	return slices.DeleteFunc(r.CitedIn(at), func(c *Citation) bool { return !c.Node.IsMeasure() || c.Parsed.IsSign() })
}

// Line returns the number of the line that a byte is on.
func (r *Report) Line(at int) int { return 1 + strings.Count(r.Markdown[:at], "\n") }
