package table

import (
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Meaning says how DuckDB gets a stored column's values back as its engine had them.
type Meaning struct {
	// SQL gives them, with %[1]s for the column. It is empty if Parquet has them as they are.
	SQL string
	// IsStandIn says that DuckDB has no such type, and gets their texts. Those would not sort or add up as the values do.
	IsStandIn bool
	// IsLabel says that two of those values are equal just if their texts are.
	IsLabel bool
}

var (
	textType = regexp.MustCompile(`^(VARCHAR|CHAR|TEXT|(TINY|MEDIUM|LONG)TEXT|NAME|JSONB?|XML|NULL|UNKNOWN|"char")(\(\d+\))?(\[\])*$`)
	// manySpellings matches the types that have several texts for one value, or that are written as numbers.
	manySpellings = regexp.MustCompile(`^(NUMERIC|DECIMAL|BIGNUM|U?HUGEINT|MONEY|INTERVAL|TIME|DATE|CITEXT|INET|CIDR|ANY|VARIANT|UNION|BIT|ARRAY|MAP|ROW)\b|RANGE$|\[\]`)
	// heldAsText matches what a list or a struct of DuckDB's may have within it that is stored as text.
	heldAsText = regexp.MustCompile(`\b(INTERVAL|ENUM|BIGNUM|BIT|TIME WITH TIME ZONE|UNION|VARIANT)\b`)
)

// MeaningOf takes a column's type in its engine, and its values.
func MeaningOf(engineType string, values arrow.Array) Meaning {
	switch t := values.DataType(); {
	case arrow.TypeEqual(t, WideInteger) && (engineType == "HUGEINT" || engineType == "UHUGEINT"):
		return Meaning{SQL: "CAST(%[1]s AS " + engineType + ")"}
	case IsWide(t):
		return Meaning{IsStandIn: true}
	case t.ID() == arrow.STRING:
		return meaningOfText(engineType, values)
	case t.ID() == arrow.LIST && strings.HasSuffix(engineType, "[]"):
		item := MeaningOf(strings.TrimSuffix(engineType, "[]"), values.(interface{ ListValues() arrow.Array }).ListValues())
		return Meaning{IsStandIn: item != Meaning{} && engineType != "UUID[]"}
	default:
		return Meaning{IsStandIn: arrow.IsNested(t.ID()) && heldAsText.MatchString(engineType)}
	}
}

func meaningOfText(engineType string, values arrow.Array) Meaning {
	switch {
	case textType.MatchString(engineType):
		return Meaning{}
	case engineType == "CHARACTER" || engineType == "BPCHAR":
		return Meaning{SQL: "rtrim(%[1]s)"} // its padding does not count
	case engineType == "UUID":
		return Meaning{SQL: "CAST(%[1]s AS UUID)"}
	case engineType == "INTERVAL" && allMatch(values, isoInterval):
		return Meaning{SQL: intervalSQL}
	default:
		return Meaning{IsStandIn: true, IsLabel: !manySpellings.MatchString(engineType)}
	}
}

// isoInterval leaves out infinity, and what is finer than a microsecond.
var isoInterval = regexp.MustCompile(`^P(-?\d+Y)?(-?\d+M)?(-?\d+D)?(T(-?\d+H)?(-?\d+M)?(-?\d+(\.\d{1,6})?S)?)?$`)

// intervalSQL spells out what [Interval] wrote, since DuckDB does not read ISO 8601.
const intervalSQL = `CAST(replace(replace(replace(split_part(substr(%[1]s, 2), 'T', 1), 'Y', ' years '), 'M', ' months '), 'D', ' days ') || ` +
	`replace(replace(replace(split_part(%[1]s, 'T', 2), 'H', ' hours '), 'M', ' minutes '), 'S', ' seconds') AS INTERVAL)`

func allMatch(texts arrow.Array, pattern *regexp.Regexp) bool {
	for i := range texts.Len() {
		if texts.IsValid(i) && !pattern.MatchString(texts.ValueStr(i)) {
			return false
		}
	}
	return true
}

// IsWide reports whether a type has numbers of over 38 digits, which DuckDB would read from Parquet as floats.
func IsWide(t arrow.DataType) bool {
	if nested, is := t.(arrow.NestedType); is {
		return slices.ContainsFunc(nested.Fields(), func(field arrow.Field) bool { return IsWide(field.Type) })
	}
	return t.ID() == arrow.DECIMAL256
}

// WideAsText returns the table with each column that [IsWide] as text.
func (t *Table) WideAsText() *Table {
	arrays := slices.Clone(t.Data.Columns())
	for c, values := range arrays {
		if !IsWide(values.DataType()) {
			continue
		}
		texts := array.NewStringBuilder(memory.DefaultAllocator)
		for i := range values.Len() {
			texts.AppendValues([]string{Text(Value(values, i))}, []bool{values.IsValid(i)})
		}
		arrays[c] = texts.NewArray()
	}
	return New(t.Columns, arrays)
}
