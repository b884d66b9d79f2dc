package ingest

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/ingest/celltype"
)

// Format says how to read a file.
type Format api.FileFormat

// Overlay returns f, with what it leaves unset taken from base.
func Overlay(f, base Format) Format {
	types := map[string]string{}
	maps.Copy(types, base.Types)
	maps.Copy(types, f.Types)
	if f.Null == nil {
		f.Null = base.Null
	}
	return Format{
		Null: f.Null, Comment: cmp.Or(f.Comment, base.Comment), Escape: cmp.Or(f.Escape, base.Escape),
		FirstYear: cmp.Or(f.FirstYear, base.FirstYear), Pattern: cmp.Or(f.Pattern, base.Pattern),
		Encoding: cmp.Or(f.Encoding, base.Encoding), Delimiter: cmp.Or(f.Delimiter, base.Delimiter), Decimal: cmp.Or(f.Decimal, base.Decimal),
		DateOrder: cmp.Or(f.DateOrder, base.DateOrder), HeaderRow: cmp.Or(f.HeaderRow, base.HeaderRow), SkipFooter: cmp.Or(f.SkipFooter, base.SkipFooter),
		Verbatim: cmp.Or(f.Verbatim, base.Verbatim), Types: types, Range: cmp.Or(f.Range, base.Range),
	}
}

func (f Format) verbatim() bool { return f.Verbatim != nil && *f.Verbatim }

func (f Format) delimiter() rune {
	r, _ := utf8.DecodeRuneInString(strings.NewReplacer(`\t`, "\t", "tab", "\t", "none", string(noDelimiter)).Replace(f.Delimiter))
	return r
}

// isNull also takes -99.0 for the mark -99.
func (f Format) isNull(cell string) bool {
	return slices.ContainsFunc(f.Null, func(mark string) bool {
		rest, has := strings.CutPrefix(cell, mark)
		return has && (rest == "" || len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') && len(rest) != 4 && strings.Trim(rest[1:], "0") == "")
	})
}

func (f Format) isComment(r row) bool {
	return f.Comment != "" && strings.HasPrefix(r.first(), f.Comment)
}

// CheckFormat refuses a setting that has no meaning.
func CheckFormat(f Format) error {
	wrong := func(name string, value any, hint string) error {
		return fault.New(fault.InvalidConfig, "%s cannot be %q", name, value).WithHint("%s", hint)
	}
	switch _, err := htmlindex.Get(cmp.Or(f.Encoding, "utf-8")); {
	case err != nil:
		return wrong("encoding", f.Encoding, "Use a name such as utf-8, utf-16le, windows-1252, gb18030, big5, shift_jis or euc-kr.")
	case utf8.RuneCountInString(f.Delimiter) > 1 && f.delimiter() != '\t' && f.Delimiter != "none" || strings.ContainsAny(f.Delimiter, "\"\r\n\x00"):
		return wrong("delimiter", f.Delimiter, "Give one character, tab or none.")
	case len(f.Escape) > 1 || strings.ContainsAny(f.Escape, "\r\n\x00"):
		return wrong("escape", f.Escape, "Give one character, such as a backslash.")
	case strings.ContainsAny(f.Comment, "\"\r\n\x00,;|\t"):
		return wrong("comment", f.Comment, "Give how a comment starts, such as #. It cannot have a quote or a delimiter.")
	case f.FirstYear != 0 && (f.FirstYear < 1000 || f.FirstYear > 2900):
		return wrong("first_year", strconv.Itoa(f.FirstYear), "Give the first of the hundred years that two digits stand for, such as 1930.")
	case !isPattern(f.Pattern):
		return wrong("pattern", f.Pattern, "Give one such as sales_*.csv, or 2025/*.csv for files in a subfolder. It cannot leave the source's folder.")
	case !slices.Contains([]string{"", "point", "comma"}, f.Decimal):
		return wrong("decimal", f.Decimal, "Use point for 1,234.5 or comma for 1.234,5.")
	case !slices.Contains([]string{"", "dmy", "mdy", "ymd"}, f.DateOrder):
		return wrong("date_order", f.DateOrder, "Use dmy, mdy or ymd.")
	case f.HeaderRow != nil && *f.HeaderRow < 0, f.SkipFooter != nil && (*f.SkipFooter < 0 || *f.SkipFooter > 10_000):
		return fault.New(fault.InvalidConfig, "header_row must not be negative, and skip_footer must lie between 0 and 10000")
	}
	if _, err := parseArea(cmp.Or(f.Range, "1:")); err != nil {
		return wrong("range", f.Range, "Give one such as A3:D9, A3:D or 3:9.")
	}
	for _, name := range f.Types {
		if _, of := celltype.Named(name); of == "" {
			return wrong("a column's type", name, "Use text, boolean, integer, double, decimal(P,S), date, timestamp, time or duration.")
		}
	}
	return nil
}

func isPattern(pattern string) bool {
	_, err := filepath.Match(pattern, "")
	return pattern == "" || err == nil && filepath.IsLocal(pattern)
}
