// Package format writes numbers, dates and phrases for a reader. Start with [Parse], or with [Plain] where no format is given.
//
// A format rounds, scales and drops a sign, and can do nothing else to a number.
package format

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// LargestFraction is the greatest value that is still likely to be a fraction, as a growth of 1,000% is.
const LargestFraction = 10

// Format is how to write a value. The zero Format is none.
type Format struct {
	Given, Abs, Plus, Grouped bool
	Currency                  string
	// Unit is empty, or a key of [Units].
	Unit string
	// Style is empty, e for an exponent, or p for a p-value.
	Style string
	// Decimals is -1 for as many as [Plain] gives.
	Decimals int
	// Date is a pattern for strftime, in the place of all the rest.
	Date string
	// Words stand for a number above zero, below it and at it, in the place of all the rest. The last may be empty.
	Words [3]string
}

// IsSign reports whether it gives a word.
func (f Format) IsSign() bool { return f.Words[0] != "" }

// Units gives what one of each stands for.
var Units = map[string]*big.Rat{
	"%": big.NewRat(1, 100), "k": big.NewRat(1e3, 1), "M": big.NewRat(1e6, 1), "B": big.NewRat(1e9, 1), "万": big.NewRat(1e4, 1), "亿": big.NewRat(1e8, 1),
}

var (
	part      = regexp.MustCompile(`^(abs|\.\d\d?|[+$€£¥,fdep%kKMB万亿 |:])`)
	datePart  = regexp.MustCompile(`%-?[YybBmdjHMSaAe]`)
	hasDigits = regexp.MustCompile(`\p{N}`)
)

// Parse reads a format's parts in any order.
func Parse(text string) (Format, *fault.Error) {
	f := Format{Given: text != "", Decimals: -1}
	refusal := fault.New(fault.InvalidArgument, "%.40q is not a format", text).WithHint("Use, for example, ,.2f for 1,234.50; $,.0f; +.1f; " +
		".1%% for a fraction as a percentage; .1M for millions; abs,.0f to drop the sign; p for a p-value; .1e; or %%b %%Y for a date.")
	if words, isSign := strings.CutPrefix(strings.TrimSpace(text), "sign:"); isSign {
		return parseSign(words)
	}
	if datePart.MatchString(text) && !strings.HasPrefix(text, ".") {
		f.Date = text
		if _, err := f.layout(); err != nil || hasDigits.MatchString(text) || len(text) > 40 { // a digit there would be a typed number
			return Format{}, refusal
		}
		return f, nil
	}
	for rest := text; rest != ""; {
		next := part.FindString(rest)
		if next == "" || !f.take(next) {
			return Format{}, refusal
		}
		rest = rest[len(next):]
	}
	return f, nil
}

func parseSign(text string) (Format, *fault.Error) {
	const longest = 120
	words := lists.Map(strings.Split(text, "/"), strings.TrimSpace)
	if len(words) < 2 || len(words) > 3 || slices.Contains(words, "") || hasDigits.MatchString(text) || len(text) > longest {
		return Format{}, fault.New(fault.InvalidArgument, "sign:%.40s is not a format", text).
			WithHint("Give the words for above zero, below it and at it, with no digit: sign:rose/fell/held.")
	}
	f := Format{Given: true, Decimals: -1}
	copy(f.Words[:], words)
	return f, nil
}

// take adds one part, and reports whether it fits with the others.
func (f *Format) take(part string) (fits bool) {
	fits = true
	switch part {
	case " ", "|", ":", "f":
	case "abs":
		f.Abs = true
	case "+":
		f.Plus = true
	case ",":
		f.Grouped = true
	case "d":
		f.Decimals = max(f.Decimals, 0)
	case "$", "€", "£", "¥":
		fits, f.Currency = f.Currency == "", part
	case "e", "p":
		fits, f.Style = f.Style+f.Unit == "", part
	case "%", "k", "K", "M", "B", "万", "亿":
		fits, f.Unit = f.Style+f.Unit == "", strings.Replace(part, "K", "k", 1)
	default:
		fits = f.Decimals <= 0
		f.Decimals, _ = strconv.Atoi(part[1:])
	}
	return fits
}

// Spreadsheet gives the format as a workbook writes it, or nothing if one has no such format.
func (f Format) Spreadsheet() string {
	if f.Date != "" {
		return strings.NewReplacer("%Y", "yyyy", "%y", "yy", "%B", "mmmm", "%b", "mmm", "%m", "mm", "%-m", "m", "%d", "dd", "%-d", "d", "%e", "d",
			"%H", "hh", "%M", "mm", "%S", "ss", "%A", "dddd", "%a", "ddd").Replace(f.Date)
	}
	code := "0"
	if f.Grouped {
		code = "#,##0"
	}
	switch {
	case f.Style == "p":
		return "0.000"
	case f.Decimals > 0:
		code += "." + strings.Repeat("0", f.Decimals)
	case f.Decimals < 0:
		code += ".00"
	}
	if f.Style == "e" {
		return code + "E+00"
	}
	if f.Currency != "" {
		code = `"` + f.Currency + `"` + code
	}
	return code + map[string]string{"%": "%", "k": `,"k"`, "M": `,,"M"`, "B": `,,,"B"`}[f.Unit]
}
