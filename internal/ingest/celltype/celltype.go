// Package celltype reads the text of one cell as a number, a date, a time, a duration or a boolean.
//
// Start with [Of], which judges a cell by itself. A cell such as 1.234 or 03/04/2025 can be read in several
// ways, so for a column, try each of [Parsers] on all of its cells, and give what one found to [SQLType].
package celltype

import (
	"cmp"
	"strings"
	"unicode"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Family is a kind of value. A family may be spelled in several ways, each of which has a [Parser].
type Family string

// The families.
const (
	Text     Family = "text"
	Boolean  Family = "boolean"
	Number   Family = "number"
	Date     Family = "date"
	Time     Family = "time"
	Duration Family = "duration"
)

// Traits is what a parser found in a cell, or in any of a column's.
type Traits uint32

// The traits.
const (
	// Universal marks a cell that every parser of the family takes the same way.
	Universal Traits = 1 << iota
	Fraction
	Grouped
	// Pointed marks a point that cannot be a thousands separator.
	Pointed
	Bare
	Percent
	hasClock
	Zoned
	unzoned
	// Ordered marks a date whose day and month are told apart by their order alone.
	Ordered
	ShortYear
	// currency is the first of a bit for each of currencies.
	currency
)

// Mixed reports whether some cells have several units, or times both with a zone and without.
func (t Traits) Mixed() bool {
	units := t / currency
	hasSeveralCurrencies := units&(units-1) != 0
	isPartlyPercent := t&Percent != 0 && (units != 0 || t&Bare != 0)
	isPartlyZoned := t&Zoned != 0 && t&unzoned != 0
	return hasSeveralCurrencies || isPartlyPercent || isPartlyZoned
}

// Parser reads one spelling of a family, such as numbers with a decimal comma.
type Parser struct {
	Family Family
	Name   string
	// Parse returns the cell as DuckDB spells it, or nothing if the cell does not fit. It is not safe for concurrent use.
	Parse func(cell string) (string, Traits)
}

// Options says what is known of a column beforehand. The zero value rules nothing out.
type Options struct {
	// Only is the family of the type that the configuration gives it.
	Only Family
	// Decimal, DateOrder and FirstYear are the settings of its file.
	Decimal, DateOrder string
	FirstYear          int
	// Stored marks a column of a workbook, whose own numbers have a point.
	Stored bool
}

// Parsers returns all that the options admit, with those of one family next to each other.
func Parsers(o Options) (all []Parser) {
	add := func(of Family, name string, parse func(string) (string, Traits)) {
		if o.Only == "" || o.Only == of || o.Only == Number && of == Duration {
			all = append(all, Parser{of, name, parse})
		}
	}
	add(Boolean, "boolean", parseBoolean)
	for _, decimal := range []string{"point", "comma"} {
		if cmp.Or(o.Decimal, decimal) == decimal {
			add(Number, decimal, numberParser{comma: decimal == "comma", stored: o.Stored && o.Decimal == "", zeros: o.Only != ""}.parse)
		}
	}
	for _, order := range []string{"dmy", "mdy", "ymd"} {
		if cmp.Or(o.DateOrder, order) == order {
			add(Date, order, newDateParser(order, o).parse)
		}
	}
	add(Time, "time", parseTime)
	if o.Only == Duration {
		add(Duration, "duration", parseDuration)
	} else {
		add(Duration, "hours", parseHours)
	}
	return all
}

func parseBoolean(cell string) (string, Traits) {
	if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		return cell, Universal
	}
	return "", 0
}

// judged has the families of the last cells, since finding a file's layout asks about each many times.
var judged, _ = lru.New[string, Family](4096) // its size is positive

// longestJudged keeps that cache small.
const longestJudged = 64

// Of judges one cell by itself.
func Of(cell string) Family {
	family, isKnown := judged.Get(cell)
	if !isKnown {
		family = judge(cell)
	}
	if !isKnown && len(cell) <= longestJudged {
		judged.Add(strings.Clone(cell), family)
	}
	return family
}

func judge(cell string) Family {
	if cell == "" {
		return Text
	}
	if !strings.ContainsFunc(cell, unicode.IsDigit) && len(cell) > len("-infinity") {
		return Text
	}
	for _, p := range Parsers(Options{}) {
		if value, _ := p.Parse(cell); value == "" {
			continue
		}
		if p.Family == Duration {
			return Time // 23:00 and 25:00 are alike
		}
		return p.Family
	}
	if strings.Trim(cell, "0123456789") == "" {
		return Number
	}
	return Text
}

// IsMissing knows the marks that stand for no value in a column that is not text.
func IsMissing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "N/a", "na", "n.a.", "NaN", "nan", "NaT", "null", "NULL", "Null", "None", `\N`, "-", "--", "–", "—", "?",
		".", "..", "...", "…", ":", "*", "**", "***", "---", "/", "n.d.", "N.A.", "N.D.", "(NA)", "(X)", "(D)", "[x]", "[z]", "[c]",
		"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!":
		return true
	default:
		return false
	}
}

// IsValue reports whether a cell is anything but text.
func IsValue(cell string) bool { return Of(strings.TrimSpace(cell)) != Text }
