package ingest

import (
	"cmp"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// reading is one way to take a column's cells, with how it has fared.
type reading struct {
	celltype.Parser
	traits celltype.Traits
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
	room  celltype.Digits
	zones celltype.Offsets
	// anyRoom says that the configuration gives the type, so that digits may be lost.
	anyRoom bool
}

var seed = maphash.MakeSeed()

// patience is how many cells a reading may miss before it is no longer tried.
const patience = 50

func (r *reading) fits() bool {
	return r.misses.count == 0 && !r.traits.Mixed() && (r.traits&celltype.Fraction == 0 || r.anyRoom || r.room.SQLType() != "VARCHAR")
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
	// untaken counts those of them that no reading took.
	untaken int
	// padded holds the first numbers that end in a zero after the point, without it. plain holds the first others.
	padded, plain map[string]bool
}

var flaggedNumber = regexp.MustCompile(`^(?:(?:[<>≤≥~]|[A-Z]{1,3} ?[$€£]|[A-Z]{3} ) ?-?[\d.,]+` +
	`|-?\d[\d.,]*(?: ?[*†]+| \(?[\pL°/%]{1,4}\)?|[.,]\d+[kKMB]|[万亿])|\d+ ?h ?\d+ ?m(?:in)?)$`)

func newColumn(name string, s *sheet) *column {
	forced, of := celltype.Named(s.format.Types[name])
	c := &column{name: name, forced: forced, padded: map[string]bool{}, plain: map[string]bool{}}
	options := celltype.Options{Only: of, Decimal: s.format.Decimal, DateOrder: s.format.DateOrder, FirstYear: s.format.FirstYear, Stored: s.stored}
	c.all = lists.Map(celltype.Parsers(options), func(p celltype.Parser) *reading { return &reading{Parser: p, anyRoom: of != ""} })
	c.live = slices.Clone(c.all)
	return c
}

func (c *column) write(name string) {
	if i := slices.IndexFunc(c.all, func(r *reading) bool { return r.Name == name }); i >= 0 {
		c.written = c.all[i]
	}
}

func (c *column) add(cell string, line int) string {
	c.cells++
	if len(c.live) == 0 {
		return cell
	}
	out, trimmed := cell, strings.TrimSpace(cell)
	if celltype.IsMissing(trimmed) {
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
	var found celltype.Traits
	var previous *reading
	spent, taken := false, false
	for _, r := range c.live {
		if previous == nil || previous.Family != r.Family || found&celltype.Universal == 0 {
			value, found = r.Parse(trimmed)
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
		if r.Family == celltype.Number {
			r.room.Add(value)
		} else if found&celltype.Zoned != 0 {
			r.zones.Add(value)
		}
		r.lengths |= 1 << len(trimmed)
		if found&celltype.Universal == 0 {
			r.sum = 31*r.sum + maphash.String(seed, value)
		}
		if r == c.written {
			out = value
		}
	}
	if !taken {
		c.untaken++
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
	if r == nil {
		return "VARCHAR"
	}
	return celltype.SQLType(r.Family, r.traits, r.room)
}
