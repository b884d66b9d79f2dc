package prose

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/currency"

	"github.com/rowseal/rowseal/internal/report/cite"
)

// typed is a number in the prose, at the bytes of its Span, with the words around it on its line.
type typed struct {
	cite.Span
	digits        string
	before, after string
}

func (t typed) hasUnit() bool { return endsInCurrency(t.before) || measured.MatchString(t.after) }

const months = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b`

var (
	// notFindings matches addresses, dates and times of day.
	notFindings = regexp.MustCompile(`(?i)\b(?:https?|artifact)://[\w./#?=&%~:+-]+` +
		`|\b(?:19|20)\d\d(?:[-/.][01]?\d[-/.][0-3]?\d(?:T[\d:]+(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?|[-/–]\d\d|[- ]?[QH][1-4]|-W[0-5]\d)\b` +
		`|\b[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d\b|\b[0-2]?\d:[0-5]\d(?::[0-5]\d)?\b` +
		`|\b[0-3]?\d(?:st|nd|rd|th)?\.?(?: ?(?:[-–]|to|and) ?[0-3]?\d)? (?:of )?(?-i:[A-Z])[a-z]+\b` +
		`|\b` + months + `\.? [0-3]?\d(?:st|nd|rd|th)?(?:(?: ?[-–] ?| to | and )[0-3]?\d)?\b(?:[.,]\d|%)?` +
		`|\bFY ?\d\d(?:\d\d)?(?:[-/–]\d\d)?\b|\b[1-4][QH]\d\d\b| ['’]\d\d\b|\b[A-Z]2[A-Z]\b|\[\^\d\d?\]|\b(?:week|KW) [0-5]?\d\b(?:[.,]\d|%)?` +
		`|(?-i:\b(?:Step|Table|Figure|Chart|Section|Note) \d\d?(?::|\.(?:\s|$)|\)| shows| above| below))` +
		`|\b(?:19|20)\d\d ?年|\b(?:[01]?\d ?[-–至到] ?)?[01]?\d ?月(?: ?[0-3]?\d ?[日号])?|\b[1-4] ?季度`)
	// notDate matches what the above takes for a date, and is not.
	dayFirst, monthFirst = regexp.MustCompile(`^\d[^/:]* [A-Z][A-Za-z]+$`), regexp.MustCompile(`(?i)^(?:week|KW|` + months + `).*([.,]\d|%)$`)
	beyondMonth          = regexp.MustCompile(`(?i)(?:^| )3[2-9](?:\pL*\.? (?:of )?` + months + `)|^` + months + `\.? 3[2-9]`)
	endsInMonth          = regexp.MustCompile(`(?i) ` + months + `$`)

	number = regexp.MustCompile(`\p{Nd}+(?:,\p{Nd}{3})*(?:[.．]\p{Nd}+)?|[¼-¾⅐-⅞]|(?:百分之|[一二三四五六七八九两][十百千万亿])[一二三四五六七八九十百千万亿零点]*|十[一二三四五六七八九万亿]|[二三四五六七八九两]成` +
		`|(?i:\b(?:eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty` +
		`|(?:a|one|two|three|four|five|six|seven|eight|nine|ten) (?:hundred|thousand|[mb]illion|per ?cent))\b)`)

	// These are tried on the words before a number, and on those after it.
	listed, afterListed = regexp.MustCompile(`^[\s>#*_|(（-]*$`), regexp.MustCompile(`^(?:[.)）、]|\s*\|)`)
	inName              = regexp.MustCompile(`[A-Za-z]_?$|\b[A-Z]{2,}-$`)
	measured            = regexp.MustCompile(`(?i)^\s?(?:[%％$€£¥元万亿]|(?:k|m|bn?|x|pp|per ?cent|usd|eur|dollars|euros|yuan|thousand|[mb]illion)\b)`)
	counted             = regexp.MustCompile(`(?i)^ ?(?:(?:units|orders|customers|users|rows|items|people|transactions|times)\b|[个件单人次笔])`)
	temporal            = regexp.MustCompile(`(?i)\b(?:in|since|during|year|until|through|between|vs\.?)\s$|\b(?:year|fiscal)\b[^.]*(?:was|is|:)\s$`)
	relating            = regexp.MustCompile(`(?i)(?:^|\b(?:from|to|and|of|with|than|for|the|our|all|its)\s|[(,]\s?)$`)
	quantity            = regexp.MustCompile(`(?i)(?:\b(?:sold|lost|gained|had|has|have|reached|totall?ed|about|exactly|only|nearly|total of)\s|[达了共约=])$`)
	stated              = regexp.MustCompile(`(?i)(?:\b(?:was|were|is|are)\s|[为是:：]\s?)$`)
	choosing            = regexp.MustCompile(`(?i)(?:\b(?:top|bottom|first|last|next|past|previous|prior|latest|largest|biggest|best|worst|trailing|rolling|every|per|within|` +
		`than|above|below|over|under|least|most|day|week|month|quarter|step)[ -]|(?:[前后近第每<>≤≥]|过去|超过|低于|高于|至少) ?)[$€£¥]?$`)
	spanning = regexp.MustCompile(`(?i)^(?:-[a-z]{3}|(?:st|nd|rd|th)\b|%? (?:confidence|significance|interval|CI)\b|%? ?置信|` +
		` (?:day|week|month|year) [a-z]{3}| [a-z]+s with the (?:most|least|highest|lowest|largest)| (?:largest|biggest|smallest|highest|lowest|best|worst|top|most)\b| ?[天日周](?:内|均|留存|移动|滚动))`)
)

var (
	bareFraction = regexp.MustCompile(`[\s<>=≤≥]\.$`)
	noClaim      = words(`{no-claim}`)
	// claimsAllTheSame matches what noClaim does only to see where a number ends: a fraction, or more digits than it allows.
	claimsAllTheSame = words(`/\d+ of$|^(?:per|each|every|每)\D*1[0,]*[1-9.]|^out of (?:5|100?)[.,]?\d*[1-9]|^out of (?:50|1000|5000?)|^{named-part} \d(?:[.,]?\d+|%)$|^(?:ex|in|co|cr|sp|不|包)\D* ?0\.?\d+$`)
)

var (
	dayAndMonth = regexp.MustCompile(`(?i)\b([0-3]?\d) ` + months)
	leadsToDay  = words(`\b(?:on|since|by|from|until|till|through|to|and|after|before|the|of) $|\d ?[-–] ?$`)
	namesThings = words(`^ {things}`)
)

// withCountsOfMonths unmasks a number that only looks like a day, as in "we won 25 May customers".
func withCountsOfMonths(prose, masked string) string {
	for _, at := range dayAndMonth.FindAllStringSubmatchIndex(prose, -1) {
		if namesThings.in(prose[at[1]:min(at[1]+fewWords, len(prose))]) && !leadsToDay.in(prose[max(at[0]-fewWords, 0):at[0]]) {
			masked = masked[:at[2]] + prose[at[2]:at[3]] + masked[at[3]:]
		}
	}
	return masked
}

var (
	currencySign  = regexp.MustCompile(`(?i)(?:[$€£¥￥₹]|\b(?:usd|eur|gbp|cny|rmb|jpy|x|(?-i:Rs|Rp|RM|Ksh|KSh|[Kk]r|S?Fr|Tk|Bs|Dhs?|lei|Ft))\.?)\s?$`)
	lettersBefore = regexp.MustCompile(`\b[A-Z]{3} ?$`)
)

// endsInCurrency reports whether some words make the number after them an amount of money.
func endsInCurrency(before string) bool {
	code := strings.TrimSpace(lettersBefore.FindString(before))
	_, err := currency.ParseISO(code)
	return currencySign.MatchString(before) || err == nil && code != "TOP" && code != "ALL" // which are mostly words
}

// fewWords is how many bytes on each side of a number are read with it.
const fewWords = 40

// mostMatches bounds those of one pattern in a text.
const mostMatches = 300

// blank gives as many NULs as a text has bytes, so that all around it keeps its place.
func blank(text string) string { return strings.Repeat("\x00", len(text)) }

// withoutNonClaims blanks the dates, the addresses and the phrases that claim nothing.
func withoutNonClaims(prose string) string {
	masked := notFindings.ReplaceAllStringFunc(prose, func(found string) string {
		lacksMonth := dayFirst.MatchString(found) && !endsInMonth.MatchString(found)
		if lacksMonth || monthFirst.MatchString(found) || beyondMonth.MatchString(found) {
			return found
		}
		return blank(found)
	})
	return noClaim().ReplaceAllStringFunc(withCountsOfMonths(prose, masked), func(found string) string {
		if claimsAllTheSame.in(found) {
			return found
		}
		return blank(found)
	})
}

// typedNumbers finds the numbers of the prose, less its dates and the numbering of its lists.
func typedNumbers(prose string) (all []typed) {
	lastItem := 0
	for _, at := range number.FindAllStringIndex(withoutNonClaims(prose), -1) {
		t := typedAt(prose, at[0], at[1])
		major, _, _ := strings.Cut(t.digits, ".")
		if item, _ := strconv.Atoi(major); item >= 1 && item <= lastItem+1 && t.numbersAnItem(prose) {
			lastItem = max(lastItem, item)
		} else {
			all = append(all, t)
		}
	}
	return all
}

func typedAt(prose string, start, end int) typed {
	before, after := prose[max(start-fewWords, 0):start], prose[end:min(end+fewWords, len(prose))]
	t := typed{Span: span(start, end), digits: plainDigits(prose[start:end]), before: before[strings.LastIndexByte(before, '\n')+1:]}
	t.after, _, _ = strings.Cut(after, "\n")
	if bareFraction.MatchString(t.before) { // as in p < .001
		t.Start, t.digits, t.before = t.Start-1, "0."+t.digits, strings.TrimSuffix(t.before, ".")
	}
	return t
}

// numbersAnItem reports whether a number stands where that of a heading or of a list's item would.
func (t typed) numbersAnItem(prose string) bool {
	switch startsLine := listed.MatchString(t.before); {
	case startsLine && strings.HasPrefix(t.before, "#") && !measured.MatchString(t.after) && !counted.MatchString(t.after):
		return true
	case strings.Contains(t.digits, "."):
		return false
	case startsLine && afterListed.MatchString(t.after):
		return true
	default: // "we (1) look, and (2) fix"
		isBracketed := strings.HasSuffix(t.before, " (") && strings.HasPrefix(t.after, ") ")
		return isBracketed && strings.Contains(prose, "(2) ")
	}
}
