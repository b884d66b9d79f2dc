package ingest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/transform"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// largestObject bounds one row.
const largestObject = 100 << 20

// jsonTable says where the rows of a JSON file are.
type jsonTable struct {
	row *jsonShape
	// inArray says that the file is an array of them. under is the key of that array, in an object around it.
	inArray bool
	under   *string
	// namesUnder is set if each row is an array, and is the key of the array that names the columns.
	namesUnder *string
}

// loadJSON takes an array of objects, an object on each line, or one object around an array of them.
func (j *job) loadJSON(p *part) error {
	whole, count, zones := &jsonShape{}, 0, &celltype.Offsets{}
	err := j.eachJSON(func(in *jsontext.Decoder) error {
		count++
		return whole.add(in, zones)
	})
	if err != nil {
		return err
	}
	p.Zones = zones.Names
	t := jsonTable{row: whole}
	if _, extension := split(j.file.Name()); count == 1 && whole.is(array) {
		t = jsonTable{row: whole.item, inArray: true}
	} else if count == 1 && whole.is(object) && extension == ".json" {
		t = tableWithin(whole, &p.Report)
	}
	if t.namesUnder != nil {
		return j.loadArrays(p, t)
	}
	return j.storeJSON(p, t)
}

// eachJSON calls read for each value that stands by itself in the file.
func (j *job) eachJSON(read func(*jsontext.Decoder) error) error {
	content, err := j.open()
	if err != nil {
		return err
	}
	in := jsontext.NewDecoder(transform.NewReader(content, &strictJSON{}))
	for err == nil && in.PeekKind() != 0 {
		err = read(in)
	}
	if err == nil {
		_, err = in.ReadToken() // which says why there is no more
	}
	if wrong, is := errors.AsType[*jsontext.SyntacticError](err); is {
		return flawed("", "it is malformed JSON near byte %d: %v", wrong.ByteOffset, wrong.Err)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	if own, is := errors.AsType[*flaw](err); is {
		return own
	}
	return damage(err)
}

// tableWithin takes the one array of rows in an object. Where there is none, or several could be meant, the object is the only row.
func tableWithin(whole *jsonShape, report *Report) jsonTable {
	arraysOf := func(kind string) []string {
		return lists.Filter(whole.keys, func(key string) bool { return whole.fields[key].is(array) && whole.fields[key].item.is(kind) })
	}
	objects, arrays := arraysOf(object), arraysOf(array)
	all := objects
	if len(arrays) == 0 { // an array with an item for each key of another only describes that one
		describesAnother := func(key string) bool {
			return slices.ContainsFunc(all, func(other string) bool { return whole.fields[key].describes(whole.fields[other].item) && other != key })
		}
		objects = slices.DeleteFunc(slices.Clone(all), describesAnother)
	}
	var t jsonTable
	switch {
	case len(arrays) == 1:
		rows := whole.fields[arrays[0]]
		namesColumns := func(key string) bool { return whole.fields[key].items == rows.item.items }
		names := lists.Filter(slices.Concat(objects, arraysOf("VARCHAR")), namesColumns)
		if len(names) == 1 {
			t = jsonTable{under: &arrays[0], namesUnder: &names[0]}
		}
	case len(arrays) == 0 && len(objects) == 1 && whole.longestBeside(whole.fields[objects[0]]) <= whole.fields[objects[0]].items:
		t = jsonTable{row: whole.fields[objects[0]].item, under: &objects[0]}
	}
	if t.under == nil {
		if tables := slices.Concat(all, arrays); len(tables) > 0 {
			report.warn("other_table", "no one array is plainly its rows, so the whole object is one row; unnest the one that is meant, such as %s", tables[0])
		}
		return jsonTable{row: whole}
	}
	isEmptyArray := func(key string) bool { return whole.fields[key].is(array) && whole.fields[key].items == 0 }
	if i := slices.IndexFunc(whole.keys, isEmptyArray); i >= 0 && i < slices.Index(whole.keys, *t.under) {
		report.warn("other_table", "the rows are those under %s, since %s is empty; if that one is meant, there are none", *t.under, whole.keys[i])
	}
	report.note("the rows are those under %s", *t.under)
	if len(whole.keys) > 1 {
		report.LeftOut = []string{"what stands beside " + *t.under}
	}
	return t
}

// describes reports whether an array has an object for each of a row's keys, with its name and type.
func (s *jsonShape) describes(row *jsonShape) bool {
	return s.is(array) && s.items == len(row.keys) && (s.item.fields["name"] != nil || s.item.fields["id"] != nil) && s.item.fields["type"] != nil
}

// longestBeside is the length of the longest other array at any depth. Those of texts, and those that describe the rows, do not count.
func (s *jsonShape) longestBeside(rows *jsonShape) (longest int) {
	for _, field := range s.fields {
		if field != rows && field.is(array) && !field.item.is("VARCHAR") && !field.describes(rows.item) {
			longest = max(longest, field.items)
		}
		longest = max(longest, field.longestBeside(rows))
	}
	return longest
}

// eachUnder calls read for each item of the array that an object has under a key.
func eachUnder(in *jsontext.Decoder, key string, read func() error) error {
	return within(in, func() error {
		name, err := in.ReadToken()
		if err != nil {
			return err
		}
		if name.String() != key {
			return in.SkipValue()
		}
		return within(in, read)
	})
}

func (j *job) eachRow(t jsonTable, read func(*jsontext.Decoder) error) error {
	return j.eachJSON(func(in *jsontext.Decoder) error {
		switch next := func() error { return read(in) }; {
		case t.under != nil:
			return eachUnder(in, *t.under, next)
		case t.inArray:
			return within(in, next)
		default:
			return next()
		}
	})
}

// loadArrays is for rows that are arrays, beside an array of their columns' names.
func (j *job) loadArrays(p *part, t jsonTable) error {
	var names []string
	err := j.eachRow(jsonTable{under: t.namesUnder}, func(in *jsontext.Decoder) error {
		name, err := columnNameIn(in)
		names = append(names, name)
		return err
	})
	if err != nil {
		return err
	}
	t.row = &jsonShape{types: []string{object}, keys: distinctNames(names), fields: map[string]*jsonShape{}}
	for _, key := range t.row.keys {
		t.row.fields[key] = &jsonShape{}
	}
	err = j.eachRow(t, func(in *jsontext.Decoder) error {
		return t.eachCell(in, func(cell *jsonShape) error { return cell.add(in, &celltype.Offsets{}) })
	})
	if err != nil {
		return err
	}
	return j.storeJSON(p, t)
}

// columnNameIn reads a text, or an object that has one under name, or else under its first key.
func columnNameIn(in *jsontext.Decoder) (name string, _ error) {
	if in.PeekKind() != '{' {
		token, err := in.ReadToken()
		return token.String(), err
	}
	err := within(in, func() error {
		key, err := in.ReadToken()
		if err != nil {
			return err
		}
		if isWanted := name == "" || key.String() == "name"; !isWanted || in.PeekKind() != '"' {
			return in.SkipValue()
		}
		value, err := in.ReadToken()
		name = value.String()
		return err
	})
	return name, err
}

func (t jsonTable) eachCell(in *jsontext.Decoder, read func(*jsonShape) error) error {
	if in.PeekKind() != '[' {
		return in.SkipValue() // null
	}
	keys := t.row.keys
	return within(in, func() error {
		if len(keys) == 0 {
			return flawed("", "a row has more values than there are columns under %s", *t.namesUnder)
		}
		cell := t.row.fields[keys[0]]
		keys = keys[1:]
		return read(cell)
	})
}

// storeJSON writes an object for each row, and has DuckDB read those with the types that they call for.
func (j *job) storeJSON(p *part, t jsonTable) error {
	t.row.nameKeys(&p.Report)
	columns := lists.Map(t.row.keys, func(key string) *jsonShape { return t.row.fields[key] })
	isBare := t.row.scalarType() != "" || t.row.is(array)
	if isBare {
		t.row.name, columns = "json", []*jsonShape{t.row}
	}
	var types []string
	for _, c := range columns {
		c.forced, _ = celltype.Named(j.Own.Types[c.name])
		c.explain(&p.Report)
		types = append(types, sqltext.QuoteName(c.name)+": "+sqltext.QuoteString(c.sqlType()))
	}
	return j.throughScratch(func(file io.Writer) error {
		out := bufio.NewWriterSize(file, 256<<10)
		err := j.eachRow(t, func(in *jsontext.Decoder) error { return t.copyRow(in, out, isBare) })
		return errors.Join(err, out.Flush())
	}, func() error {
		const load = "CREATE TABLE target.data AS FROM read_json(%s, format = 'unstructured', records = true, auto_detect = false, hive_partitioning = false, maximum_object_size = %d, columns = {%s})"
		return j.exec(fmt.Sprintf(load, literal(j.scratch()), min(max(20*j.Size, 1<<20), largestObject), strings.Join(types, ", ")))
	})
}

// copyRow leaves any error in writing with out.
func (t jsonTable) copyRow(in *jsontext.Decoder, out *bufio.Writer, isBare bool) error {
	if !isBare && t.namesUnder == nil {
		defer out.WriteByte('\n') //nolint:errcheck // as above
		return t.row.copy(in, out)
	}
	before := "{"
	cell := func(c *jsonShape) error {
		_, _ = out.WriteString(before + quotedKey(c.name))
		before = ","
		return c.copy(in, out)
	}
	defer func() { _, _ = out.WriteString(strings.TrimPrefix(before, ",") + "}\n") }()
	if isBare {
		return cell(t.row)
	}
	return t.eachCell(in, cell)
}

func (s *jsonShape) explain(report *Report) {
	switch scalar := s.scalarType(); {
	case s.forced != "":
	case scalar == "VARCHAR" && s.isNumber():
		report.note("%s is text, to keep every digit", s.name)
	case scalar == "JSON" && len(s.types) > 1:
		report.warnOf(s.name, "mixed_column", "has values of several types, so it is JSON").Mend = Mend{Purpose: "To read it as text", Type: "text"}
	}
}
