package celltype

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	// floatDigits is how many a float always keeps, and decimalDigits how many a decimal has.
	floatDigits, decimalDigits = 15, 38
)

// Digits is the room that a column's numbers need.
type Digits struct {
	// Whole is the most digits before the point, and scale the most after it.
	Whole int
	scale int
	// beyondFloat says that one of them is not how any float is written.
	beyondFloat bool
	// scientific says that one has a power of ten too large for a decimal, as only floats are written.
	scientific bool
}

// Add takes a number as DuckDB spells it.
func (d *Digits) Add(number string) {
	unsigned, shift := strings.TrimPrefix(number, "-"), 0
	if i := strings.IndexAny(unsigned, "eE"); i >= 0 {
		shift, _ = strconv.Atoi(unsigned[i+1:])
		unsigned, d.scientific = unsigned[:i], d.scientific || max(shift, -shift) > floatDigits
	}
	whole, part, _ := strings.Cut(unsigned, ".")
	d.Whole, d.scale = max(d.Whole, len(whole)+shift), max(d.scale, len(part)-shift)
	if len(whole)+len(part) > floatDigits && !d.beyondFloat {
		d.beyondFloat = !isFloat(number, strings.Trim(whole+part, "0"))
	}
}

// AddNonFinite takes a NaN or an infinity, which no decimal has.
func (d *Digits) AddNonFinite() { d.scale = decimalDigits + 1 }

// isFloat reports whether a number's significant digits are those of a float, rounded to so many.
func isFloat(number, significant string) bool {
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || len(significant) <= floatDigits {
		return err == nil
	}
	has := func(places int) bool {
		written, _, _ := strings.Cut(strconv.FormatFloat(value, 'e', places, 64), "e")
		return strings.Replace(strings.TrimPrefix(written, "-"), ".", "", 1) == significant
	}
	return has(-1) || has(len(significant)-1)
}

// SQLType keeps every digit of numbers with fractions.
func (d Digits) SQLType() string {
	switch {
	case !d.beyondFloat, d.scientific && d.Whole+d.scale > decimalDigits:
		return "DOUBLE"
	case d.Whole+d.scale <= decimalDigits:
		return fmt.Sprintf("DECIMAL(%d,%d)", decimalDigits, d.scale)
	default:
		return "VARCHAR"
	}
}
