package celltype

import (
	"cmp"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

var currencies = []string{"$", "€", "£", "¥", "元", "₹", "₩", "₽"}

// Currency returns the sign that was found, or nothing.
func (t Traits) Currency() string {
	if t < currency {
		return ""
	}
	return currencies[bits.Len32(uint32(t/currency))-1]
}

// numberParser reads numbers as people write them. What looks like a code, such as 007, is no number.
type numberParser struct {
	comma bool
	// stored says that 1.234 is a workbook's own number, and zeros that 007 is wanted as 7.
	stored, zeros bool
}

func digits(text string) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func onlyDigits(r rune) rune {
	if r < '0' || r > '9' {
		return -1
	}
	return r
}

func (p numberParser) parse(cell string) (string, Traits) {
	// Nearly every number is plain, and is known without taking it apart.
	unsigned := strings.TrimPrefix(cell, "-")
	if n := digits(unsigned); n > 0 && n <= 15 && (unsigned[0] != '0' || n == 1) {
		if n == len(unsigned) {
			return cell, Universal | Bare
		}
		if rest := unsigned[n+1:]; !p.comma && unsigned[n] == '.' && digits(rest) == len(rest) && rest != "" {
			if len(rest) == 3 && n <= 3 && unsigned[0] != '0' {
				return cell, Fraction | Bare
			}
			return cell, Fraction | Bare | Pointed
		}
	}
	sign, body, found := unwrap(width.Fold.String(cell))
	if lower := strings.ToLower(body); lower == "inf" || lower == "infinity" {
		return sign + "inf", found | Fraction | Universal
	}
	mark, group := ".", ","
	if p.comma {
		mark, group = group, mark
	}
	exponent := ""
	if i := strings.IndexAny(body, "eE"); i >= 0 {
		// Without a mark or a sign, 12E3 is as likely to be a code.
		body, exponent = body[:i], body[i:]
		if !exponentForm.MatchString(exponent) || found&Percent != 0 ||
			digits(exponent[1:]) > 0 && !strings.Contains(body, mark) && (len(body) > 1 || exponent[0] == 'E') {
			return "", 0
		}
	}
	whole, part, marked := strings.Cut(body, mark)
	if digits(whole) < len(whole) {
		if !grouping[group].MatchString(whole) || p.stored && p.comma && !marked && strings.Count(whole, ".") == 1 {
			return "", 0
		}
		whole, found = strings.Map(onlyDigits, whole), found|Grouped
	}
	code := !p.zeros && (len(whole) > 1 && whole[0] == '0' || cell[0] == '+' && !marked && len(whole) >= 7)
	if code || digits(part) < len(part) || whole+part == "" || marked && part == "" && p.comma {
		return "", 0
	}
	value := sign + whole
	if marked {
		value += "." + cmp.Or(part, "0")
	}
	if found&Percent != 0 {
		exponent = "e-2"
	}
	_, err := strconv.ParseFloat(value+exponent, 64)
	if marked || exponent != "" {
		found |= Fraction
	} else if !p.zeros {
		_, err = strconv.ParseInt(value, 10, 64)
	}
	if err != nil {
		return "", 0
	}
	return value + exponent, found
}

var (
	exponentForm = regexp.MustCompile(`^[eE][+-]?\d{1,3}$`)
	// grouping admits threes, and the Indian twos before the last three.
	grouping = map[string]*regexp.Regexp{
		",": regexp.MustCompile(`^[1-9](\d{0,2}((,\d{3})+|([ \x{202f}\x{2009}'’]\d{3})+)|\d?(,\d\d)+,\d{3})$`),
		".": regexp.MustCompile(`^[1-9]\d{0,2}((\.\d{3})+|([ \x{202f}\x{2009}'’]\d{3})+)$`),
	}
)

// unwrap takes off a number's sign and its unit, in the orders that accountants and spreadsheets use.
func unwrap(text string) (sign, body string, found Traits) {
	for signed, before := false, ""; text != before; {
		before = text
		for _, form := range [][2]string{{"-", ""}, {"−", ""}, {"–", ""}, {"(", ")"}, {"", "-"}, {"+", ""}} {
			if !signed && len(text) > len(form[0])+len(form[1]) && strings.HasPrefix(text, form[0]) && strings.HasSuffix(text, form[1]) {
				text, signed = text[len(form[0]):len(text)-len(form[1])], true
				if form[0] != "+" {
					sign = "-"
				}
			}
		}
		if rest, ok := strings.CutSuffix(text, "%"); ok && found == 0 {
			text, found = strings.TrimSpace(rest), Percent
		}
		for i := 0; i < len(currencies) && found == 0; i++ {
			if rest := strings.TrimSuffix(strings.TrimPrefix(text, currencies[i]), currencies[i]); rest != text {
				text, found = strings.TrimSpace(rest), currency<<i
			}
		}
	}
	if found == 0 {
		found = Bare
	}
	return sign, text, found
}
