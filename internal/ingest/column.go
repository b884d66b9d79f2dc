package ingest

import (
	"cmp"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// family is a kind of value. A family may be spelled in several ways, each of which is a reading.
type family string

const (
	texts     family = "text"
	booleans  family = "boolean"
	numbers   family = "number"
	dates     family = "date"
	clocks    family = "time"
	durations family = "duration"
)

// traits is what a reading found in a cell, or in any of a column's.
type traits uint32

const (
	// universal marks a cell that every reading of the family takes the same way.
	universal traits = 1 << iota
	fraction
	grouped
	// pointed marks a point that cannot be a thousands separator.
	pointed
	bare
	percent
	hasClock
	zoned
	unzoned
	// ordered marks a date whose day and month are told apart by their order alone.
	ordered
	shortYear
	// currency is the first of a bit for each of currencies.
	currency
)

// reading is one way to take a column's cells, with how it has fared.
type reading struct {
	family family
	name   string
	// parse returns the cell as DuckDB spells it, or nothing if the cell does not fit.
	parse  func(cell string) (string, traits)
	traits traits
	hits   int
	misses tally
	// altered says that some cell came out other than it went in.
	altered bool
	// sum is equal for readings of a family that took every cell the same way.
	sum uint64
	// digits says that the first miss was digits alone, as in 007.
	digits bool
	// lengths has a bit for each length of cell.
	lengths uint64
	// room is what its numbers need, and zones are those that its times name.
	room  digitCount
	zones offsets
	// anyRoom says that the configuration gives the type, so that digits may be lost.
	anyRoom bool
}

var seed = maphash.MakeSeed()

// patience is how many cells a reading may miss before it is no longer tried.
const patience = 50

func (r *reading) fits() bool {
	units := r.traits / currency
	mixed := units&(units-1) != 0 || r.traits&percent != 0 && (units != 0 || r.traits&bare != 0) || r.traits&zoned != 0 && r.traits&unzoned != 0
	return r.misses.count == 0 && !mixed && (r.traits&fraction == 0 || r.anyRoom || r.room.sqlType() != "VARCHAR")
}

func readings(s *sheet, only family) (all []*reading) {
	add := func(of family, name string, parse func(string) (string, traits)) {
		if only == "" || only == of || only == numbers && of == durations {
			all = append(all, &reading{family: of, name: name, parse: parse, anyRoom: only != ""})
		}
	}
	add(booleans, "boolean", parseBoolean)
	for _, decimal := range []string{"point", "comma"} {
		if cmp.Or(s.format.Decimal, decimal) == decimal {
			add(numbers, decimal, numberParser{comma: decimal == "comma", stored: s.stored && s.format.Decimal == "", zeros: only != ""}.parse)
		}
	}
	for _, order := range []string{"dmy", "mdy", "ymd"} {
		if cmp.Or(s.format.DateOrder, order) == order {
			add(dates, order, newDateParser(order, s.format).parse)
		}
	}
	add(clocks, "time", parseTime)
	if only == durations {
		add(durations, "duration", parseDuration)
	} else {
		add(durations, "hours", parseHours)
	}
	return all
}

func parseBoolean(cell string) (string, traits) {
	if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		return cell, universal
	}
	return "", 0
}

// familyOf judges one cell by itself.
func familyOf(cell string) family {
	if cell == "" {
		return texts
	}
	if !strings.ContainsFunc(cell, unicode.IsDigit) && len(cell) > len("-infinity") {
		return texts
	}
	for _, r := range readings(&sheet{}, "") {
		if value, _ := r.parse(cell); value == "" {
			continue
		}
		if r.family == durations {
			return clocks // 23:00 and 25:00 are alike
		}
		return r.family
	}
	if strings.Trim(cell, "0123456789") == "" {
		return numbers
	}
	return texts
}

// isMissing knows the marks that stand for no value in a column that is not text.
func isMissing(cell string) bool {
	switch cell {
	case "", "NA", "N/A", "n/a", "N/a", "na", "n.a.", "NaN", "nan", "NaT", "null", "NULL", "Null", "None", `\N`, "-", "--", "–", "—", "?",
		".", "..", "...", "…", ":", "*", "**", "***", "---", "/", "n.d.", "N.A.", "N.D.", "(NA)", "(X)", "(D)", "[x]", "[z]", "[c]",
		"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!":
		return true
	default:
		return false
	}
}

// column tries every reading on each of its cells.
type column struct {
	name string
	// forced is the type that the configuration gives it.
	forced    string
	all, live []*reading
	// written is the reading that add returns cells in, and chosen the one that all of them call for. Nil is text.
	written, chosen *reading
	cells           int
	missing         tally
	// words are the first few different cells that no reading took. However often they come, they rule none out for good.
	words []string
	// flagged counts the cells such as "12.3 p" and "<0.5", and tried all that were tried.
	flagged, tried int
	// padded holds the first numbers that end in a zero after the point, without it. plain holds the first others.
	padded, plain map[string]bool
}

var flaggedNumber = regexp.MustCompile(`^(?:(?:[<>≤≥~]|[A-Z]{1,3} ?[$€£]|[A-Z]{3} ) ?-?[\d.,]+` +
	`|-?\d[\d.,]*(?: ?[*†]+| \(?[\pL°/%]{1,4}\)?|[.,]\d+[kKMB]|[万亿])|\d+ ?h ?\d+ ?m(?:in)?)$`)

func newColumn(name string, s *sheet) *column {
	forced, of := typeOf(s.format.Types[name])
	c := &column{name: name, forced: forced, all: readings(s, of), padded: map[string]bool{}, plain: map[string]bool{}}
	c.live = slices.Clone(c.all)
	return c
}

func (c *column) write(name string) {
	if i := slices.IndexFunc(c.all, func(r *reading) bool { return r.name == name }); i >= 0 {
		c.written = c.all[i]
	}
}

func (c *column) add(cell string, line int) string {
	c.cells++
	if len(c.live) == 0 {
		return cell
	}
	out, trimmed := cell, strings.TrimSpace(cell)
	if isMissing(trimmed) {
		c.missing.add(row{line: line})
		if c.written != nil {
			return ""
		}
		return cell
	}
	if slices.Contains(c.words, trimmed) {
		return cell
	}
	c.tried++
	c.noteSpelling(trimmed)
	var value string
	var found traits
	var previous *reading
	spent, taken := false, false
	for _, r := range c.live {
		if previous == nil || previous.family != r.family || found&universal == 0 {
			value, found = r.parse(trimmed)
		}
		previous = r
		if value == "" {
			r.digits = r.digits || r.misses.count == 0 && strings.Trim(trimmed, "+0123456789") == ""
			r.misses.add(row{line: line})
			spent = spent || r.misses.count == patience
			continue
		}
		r.hits, r.traits, r.altered = r.hits+1, r.traits|found, r.altered || value != cell
		taken = true
		if r.family == numbers {
			r.room.add(value)
		} else if found&zoned != 0 {
			r.zones.add(value)
		}
		r.lengths |= 1 << len(trimmed)
		if found&universal == 0 {
			r.sum = 31*r.sum + maphash.String(seed, value)
		}
		if r == c.written {
			out = value
		}
	}
	if !taken && flaggedNumber.MatchString(trimmed) {
		c.flagged++
	}
	if !taken && len(c.words) < 3 {
		c.words = append(c.words, strings.Clone(trimmed))
	}
	if spent {
		c.live = slices.DeleteFunc(c.live, func(r *reading) bool { return r.misses.count == patience })
	}
	return out
}

// noteSpelling keeps what would show that 1.10 is a version, and not the number 1.1.
func (c *column) noteSpelling(cell string) {
	point := strings.IndexByte(cell, '.')
	if c.tried > trialRows || point < 0 {
		return
	}
	if short := strings.TrimRight(cell, "0"); short != cell && len(short) > point+1 {
		c.padded[short] = true
	} else {
		c.plain[cell] = true
	}
}

// typed reports whether the cells so far are something other than text.
func (c *column) typed() bool {
	return slices.ContainsFunc(c.live, func(r *reading) bool { return r.fits() && r.hits > 0 })
}

// miswritten reports whether the chosen reading would have written any cell differently.
func (c *column) miswritten() bool {
	altered := func(r *reading) bool { return r != nil && r.altered }
	return c.written != c.chosen && (altered(c.written) || altered(c.chosen) || c.missing.count > 0)
}

func (c *column) sqlType() string { return cmp.Or(c.forced, c.chosen.sqlType()) }

func (r *reading) sqlType() string {
	switch {
	case r == nil:
		return "VARCHAR"
	case r.traits&zoned != 0:
		return "TIMESTAMPTZ"
	case r.traits&hasClock != 0:
		return "TIMESTAMP"
	case r.traits&fraction != 0:
		return r.room.sqlType()
	default:
		return map[family]string{booleans: "BOOLEAN", numbers: "BIGINT", dates: "DATE", clocks: "TIME", durations: "INTERVAL"}[r.family]
	}
}
