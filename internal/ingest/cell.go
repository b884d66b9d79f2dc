package ingest

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// The built-in formats that reduceFormats leaves: hh:mm:ss for a date, hh:mm for a time of day, and 0% for a duration.
const dateMark, clockMark, durationMark = 21, 20, 9

var (
	literalParts     = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i)general|e[+-]`)
	duration         = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
	fractionOfSecond = regexp.MustCompile(`s[.,]0+`)
	// zeroPadded is the format of a postal code or the like, which a workbook stores as a number.
	zeroPadded = regexp.MustCompile(`^000+(\\?-0+)*$`)
)

// reduceFormats reduces the workbook's formats, in memory, to what tells a date or a code from a
// number. A row that is read as a stream shows its formats in no other way.
func (b *workbook) reduceFormats() {
	if b.Styles == nil || b.Styles.CellXfs == nil {
		return
	}
	codes := map[int]string{}
	if b.Styles.NumFmts != nil {
		for _, format := range b.Styles.NumFmts.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
	}
	for i, style := range b.Styles.CellXfs.Xf {
		id, mark := *cmp.Or(style.NumFmtID, new(0)), 0
		code, custom := codes[id]
		switch letters := strings.ToLower(literalParts.ReplaceAllString(code, "")); {
		case duration.MatchString(code), !custom && id == 46:
			mark = durationMark
		case zeroPadded.MatchString(code):
			mark = id
		case strings.ContainsAny(fractionOfSecond.ReplaceAllString(letters, ""), "0#?"): // a number, whatever letters stand beside it
		case strings.ContainsAny(letters, "yd"), strings.Contains(letters, "mmm"):
			mark = dateMark
		case strings.ContainsAny(letters, "hs"), !custom && (id >= 18 && id <= 21 || id == 45 || id == 47):
			mark = clockMark
		case !custom && (id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 50 && id <= 58):
			mark = dateMark
		}
		b.Styles.CellXfs.Xf[i].NumFmtID = &mark
	}
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

func (b *workbook) value(stored, shown string) string {
	if shown == "TRUE" || shown == "FALSE" {
		return shown
	}
	if stored != "" && len(shown) > len(stored) && isDigits(stored) &&
		strings.TrimLeft(strings.ReplaceAll(shown, "-", ""), "0") == strings.TrimLeft(stored, "0") {
		return shown
	}
	if days, err := strconv.ParseFloat(stored, 64); err == nil && strings.HasSuffix(shown, "%") {
		return spellDuration(days)
	}
	colons := strings.Count(shown, ":")
	if colons == 0 {
		return stored
	}
	serial, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	if colons == 1 && serial >= 0 && serial < 1 {
		return time.Time{}.Add(time.Duration(serial * float64(24*time.Hour))).Round(time.Millisecond).Format("15:04:05.999")
	}
	t, err := excelize.ExcelDateToTime(serial, b.from1904)
	if err != nil {
		return stored
	}
	return strings.TrimSuffix(t.Round(time.Millisecond).Format("2006-01-02 15:04:05.999"), " 00:00:00")
}

// spellDuration is for a workbook's number of days.
func spellDuration(days float64) string {
	millis, sign := int64(math.Round(math.Abs(days)*86_400_000)), ""
	if days < 0 {
		sign = "-"
	}
	return fmt.Sprintf("%s%d:%02d:%02d.%03d h", sign, millis/3_600_000, millis/60_000%60, millis/1000%60, millis%1000)
}
