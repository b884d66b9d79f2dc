package ingest

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// jsonShape is all that was met at one place of a JSON file. DuckDB's own inference takes codes for dates,
// rounds numbers and confuses keys, so it is only told the types.
type jsonShape struct {
	// types has that of each kind of value met, in DuckDB's words.
	types  []string
	digits celltype.Digits
	// keys are an object's, in the order met. item is an array's, of which one array had so many at most.
	keys   []string
	fields map[string]*jsonShape
	item   *jsonShape
	items  int
	// name is what its key is called as a column. forced is its type under Types.
	name, forced string
	// scalar and key spare [jsonShape.copy] working out the type and the quoted name for each value.
	scalar *string
	key    string
}

// The kinds of value that have no type of their own.
const object, array = "object", "array"

// deepestJSON is how deep values are given types. What lies deeper stays JSON, since DuckDB takes twice as long for each list within a list.
const deepestJSON = 20

func (s *jsonShape) note(typeName string) { s.types = lists.Union(s.types, typeName) }

func (s *jsonShape) is(typeName string) bool { return len(s.types) == 1 && s.types[0] == typeName }

// add reads one value. zones gets the offsets that its times name.
func (s *jsonShape) add(in *jsontext.Decoder, zones *celltype.Offsets) error {
	switch kind := in.PeekKind(); {
	case (kind == '{' || kind == '[') && in.StackDepth() > deepestJSON:
		s.note("JSON")
		return in.SkipValue()
	case kind == '{':
		s.note(object)
		return within(in, func() error { return s.addMember(in, zones) })
	case kind == '[':
		s.note(array)
		if s.item == nil {
			s.item = &jsonShape{}
		}
		count := 0
		return within(in, func() error {
			count++
			s.items = max(s.items, count)
			return s.item.add(in, zones)
		})
	}
	value, err := in.ReadValue()
	switch {
	case err != nil:
		return err
	case value.Kind() == '0':
		s.addNumber(string(value))
	case bytes.HasPrefix(value, []byte(`"`+notANumber)):
		s.note("DOUBLE")
		s.digits.AddNonFinite()
	case value.Kind() == '"':
		s.note(celltype.SQLTypeOfJSON(value[1:len(value)-1], zones))
	case value.Kind() != 'n':
		s.note("BOOLEAN")
	}
	return nil
}

// within reads the brackets of an object or an array, and calls next for each thing between them.
func within(in *jsontext.Decoder, next func() error) error {
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != '}' && in.PeekKind() != ']' {
		err = next()
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}

func (s *jsonShape) addMember(in *jsontext.Decoder, zones *celltype.Offsets) error {
	token, err := in.ReadToken()
	if err != nil {
		return err
	}
	key := token.String()
	if s.fields == nil {
		s.fields = map[string]*jsonShape{}
	}
	if s.fields[key] == nil {
		s.keys, s.fields[key] = append(s.keys, key), &jsonShape{}
	}
	return s.fields[key].add(in, zones)
}

func (s *jsonShape) addNumber(number string) {
	s.digits.Add(number)
	if strings.ContainsAny(number, ".eE") {
		s.note("DOUBLE")
	} else if _, err := strconv.ParseInt(number, 10, 64); err == nil {
		s.note("BIGINT")
	} else {
		s.note("HUGEINT")
	}
}

func (s *jsonShape) hasOnly(types ...string) bool {
	return len(s.types) > 0 && len(lists.Without(s.types, types...)) == 0
}

func (s *jsonShape) isNumber() bool { return s.hasOnly("BIGINT", "HUGEINT", "DOUBLE") }

// scalarType is empty for objects and for arrays.
func (s *jsonShape) scalarType() string {
	const digitsOf64Bits = 20
	switch {
	case s.forced != "":
		return s.forced
	case s.is(object) && s.keys != nil, s.is(array):
		return ""
	case s.hasOnly("BIGINT", "HUGEINT") && !s.is("BIGINT"):
		if s.digits.Whole > digitsOf64Bits {
			return "VARCHAR"
		}
		return "HUGEINT"
	case s.isNumber() && !s.is("BIGINT"):
		return s.digits.SQLType()
	case len(s.types) == 1 && !s.is(object):
		return s.types[0]
	case s.hasOnly("DATE", "TIMESTAMP"):
		return "TIMESTAMP"
	case s.hasOnly("DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIME", "UUID", "VARCHAR"):
		return "VARCHAR"
	default:
		return "JSON"
	}
}

func (s *jsonShape) sqlType() string {
	switch scalar := s.scalarType(); {
	case scalar != "":
		return scalar
	case s.is(array):
		return s.item.sqlType() + "[]"
	default:
		return "STRUCT(" + strings.Join(lists.Map(s.keys, func(key string) string {
			return sqltext.QuoteName(s.fields[key].name) + " " + s.fields[key].sqlType()
		}), ", ") + ")"
	}
}

// nameKeys gives each key at any depth a name of its own, as DuckDB compares them.
func (s *jsonShape) nameKeys(report *Report) {
	if s.is(array) {
		s.item.nameKeys(report)
	}
	if !s.is(object) {
		return
	}
	first := map[string]string{}
	for i, name := range distinctNames(s.keys) {
		key := s.keys[i]
		if other, isRepeated := first[facts.FoldASCII(key)]; isRepeated {
			report.warn("ambiguous", "the keys %s and %s differ in case alone, which SQL ignores, so either name gives %[1]s; %[2]s is called %s", other, key, name)
		} else {
			first[facts.FoldASCII(key)] = key
		}
		s.fields[key].name, s.fields[key].key = name, quotedKey(name)
		s.fields[key].nameKeys(report)
	}
}

// copy reads one value, and writes it as DuckDB is to read it: with the names of its keys, and with a number in quotes
// where DuckDB would pass it through a float.
func (s *jsonShape) copy(in *jsontext.Decoder, out *bufio.Writer) error {
	if s.scalar == nil {
		s.scalar = new(s.scalarType())
	}
	scalar, kind := *s.scalar, in.PeekKind()
	if scalar == "" && (kind == '{' || kind == '[') {
		return s.copyParts(in, out, kind)
	}
	value, err := in.ReadValue()
	if err != nil {
		return err
	}
	const noSeconds = len(`"2006-01-02T15:04`)
	switch {
	case kind == '0' && scalar != "DOUBLE" && scalar != "BIGINT" && scalar != "JSON":
		value = fmt.Appendf(nil, `"%s"`, []byte(value))
	case kind == '"' && scalar == "TIMESTAMPTZ" && value[noSeconds] != ':': // DuckDB wants them before an offset
		value = slices.Concat(value[:noSeconds], []byte(":00"), value[noSeconds:])
	case bytes.Contains(value, []byte(notANumber)):
		value = bytes.ReplaceAll(value, []byte(notANumber), nil)
	}
	_, _ = out.Write(value) // the writer keeps its first error
	return nil
}

func (s *jsonShape) copyParts(in *jsontext.Decoder, out *bufio.Writer, kind jsontext.Kind) error {
	brackets, comma := "[]", ""
	if kind == '{' {
		brackets = "{}"
	}
	_, _ = out.WriteString(brackets[:1])
	defer out.WriteString(brackets[1:]) //nolint:errcheck // the writer keeps its first error
	return within(in, func() error {
		_, _ = out.WriteString(comma)
		comma = ","
		if kind == '[' {
			return s.item.copy(in, out)
		}
		key, err := in.ReadToken()
		if err != nil {
			return err
		}
		field := s.fields[key.String()]
		if field == nil {
			return fmt.Errorf("a key has appeared: %w", errMoved)
		}
		_, _ = out.WriteString(field.key)
		return field.copy(in, out)
	})
}

func quotedKey(name string) string {
	quoted, _ := jsontext.AppendQuote(nil, name) // the file has been found to be UTF-8
	return string(quoted) + ":"
}
