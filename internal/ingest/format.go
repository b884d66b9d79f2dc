package ingest

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/rowseal/rowseal/fault"
)

// Format is the public FileFormat, which describes its fields.
type Format struct {
	Encoding, Delimiter, Decimal, DateOrder string
	HeaderRow, SkipFooter                   *int
	Verbatim                                *bool
	Types                                   map[string]string
}

// Overlay returns f, with what it leaves unset taken from base.
func Overlay(f, base Format) Format {
	types := map[string]string{}
	maps.Copy(types, base.Types)
	maps.Copy(types, f.Types)
	return Format{
		Encoding: cmp.Or(f.Encoding, base.Encoding), Delimiter: cmp.Or(f.Delimiter, base.Delimiter), Decimal: cmp.Or(f.Decimal, base.Decimal),
		DateOrder: cmp.Or(f.DateOrder, base.DateOrder), HeaderRow: cmp.Or(f.HeaderRow, base.HeaderRow), SkipFooter: cmp.Or(f.SkipFooter, base.SkipFooter),
		Verbatim: cmp.Or(f.Verbatim, base.Verbatim), Types: types,
	}
}

func (f Format) verbatim() bool { return f.Verbatim != nil && *f.Verbatim }

func (f Format) delimiter() rune {
	r, _ := utf8.DecodeRuneInString(strings.NewReplacer(`\t`, "\t", "tab", "\t").Replace(f.Delimiter))
	return r
}

var decimalType = regexp.MustCompile(`^DECIMAL\((3[0-8]|[12]?\d), ?\d\d?\)$`)

// typeOf returns the type that a name under Types stands for, and its family.
func typeOf(name string) (sqlType string, of family) {
	name = strings.ToUpper(name)
	sqlType = cmp.Or(map[string]string{"TEXT": "VARCHAR", "STRING": "VARCHAR", "INTEGER": "BIGINT", "INT": "BIGINT", "FLOAT": "DOUBLE"}[name], name)
	if decimalType.MatchString(sqlType) {
		return sqlType, numbers
	}
	return sqlType, map[string]family{
		"VARCHAR": texts, "BOOLEAN": booleans, "BIGINT": numbers, "DOUBLE": numbers, "DATE": dates, "TIMESTAMP": dates, "TIME": clocks,
	}[sqlType]
}

// CheckFormat refuses a setting that has no meaning.
func CheckFormat(f Format) error {
	wrong := func(name string, value any, hint string) error {
		return fault.New(fault.InvalidConfig, "%s cannot be %q", name, value).WithHint("%s", hint)
	}
	switch _, err := htmlindex.Get(cmp.Or(f.Encoding, "utf-8")); {
	case err != nil:
		return wrong("encoding", f.Encoding, "Use a name such as utf-8, utf-16le, windows-1252, gb18030, big5, shift_jis or euc-kr.")
	case utf8.RuneCountInString(f.Delimiter) > 1 && f.delimiter() != '\t' || strings.ContainsAny(f.Delimiter, "\"\r\n\x00"):
		return wrong("delimiter", f.Delimiter, "Give one character, or tab.")
	case !slices.Contains([]string{"", "point", "comma"}, f.Decimal):
		return wrong("decimal", f.Decimal, "Use point for 1,234.5 or comma for 1.234,5.")
	case !slices.Contains([]string{"", "dmy", "mdy", "ymd"}, f.DateOrder):
		return wrong("date_order", f.DateOrder, "Use dmy, mdy or ymd.")
	case f.HeaderRow != nil && *f.HeaderRow < 0, f.SkipFooter != nil && (*f.SkipFooter < 0 || *f.SkipFooter > 10_000):
		return fault.New(fault.InvalidConfig, "header_row must not be negative, and skip_footer must lie between 0 and 10000")
	}
	for _, name := range f.Types {
		if _, of := typeOf(name); of == "" {
			return wrong("a column's type", name, "Use text, boolean, integer, double, decimal(P,S), date, timestamp or time.")
		}
	}
	return nil
}
