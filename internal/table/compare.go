package table

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Difference is how two tables with the same columns differ, whatever the order of their rows.
type Difference struct {
	// Lost has the places of the rows that only the first has, and Gained of those that only the second has, in order.
	Lost, Gained []int
	// Rounded says that some floats count as equal, and are not quite.
	Rounded bool
}

// Compare allows floats that were summed the error of adding them up in another order.
func Compare(a, b *Table, summed bool) (d Difference) {
	groups := map[string]*[2][]placed{}
	for side, t := range []*Table{a, b} {
		for i := range t.Len() {
			key, floats := t.split(i)
			if !summed {
				key, floats = fmt.Sprint(key, floats), nil
			}
			if groups[key] == nil {
				groups[key] = &[2][]placed{}
			}
			groups[key][side] = append(groups[key][side], placed{i, floats})
		}
	}
	for _, group := range groups {
		d.match(group[0], group[1])
	}
	slices.Sort(d.Lost)
	slices.Sort(d.Gained)
	return d
}

// placed is the floats of the row at a place.
type placed struct {
	at     int
	floats []inexact
}

// inexact is a float with the share of itself by which it may be off.
type inexact struct{ value, tolerance float64 }

func (x inexact) near(y inexact) bool {
	return math.Abs(x.value-y.value) <= max(x.tolerance*math.Abs(x.value), 1e-9)
}

// split parts a row into its floats, nested ones too, and a key for all the rest.
func (t *Table) split(row int) (string, []inexact) {
	var key []byte
	var floats []inexact
	for _, values := range t.Data.Columns() {
		tolerance := 1e-11
		if values.DataType().ID() == arrow.FLOAT32 {
			tolerance = 1e-5
		}
		switch value := Value(values, row).(type) {
		case float64:
			key, floats = append(key, '~'), append(floats, inexact{value, tolerance})
		case json.RawMessage:
			tokens := json.NewDecoder(bytes.NewReader(value))
			tokens.UseNumber()
			for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
				if number, ok := token.(json.Number); ok && bytes.ContainsAny([]byte(number), ".e") {
					parsed, _ := number.Float64()
					token, floats = '~', append(floats, inexact{parsed, tolerance})
				}
				key = fmt.Appendf(key, "%#v,", token)
			}
		case nil:
			key = append(key, '-')
		default:
			key = strconv.AppendQuote(key, Text(value))
		}
	}
	return string(key), floats
}

// lookAhead bounds the search for a row's partner. Rounding can swap rows whose first floats nearly tie.
const lookAhead = 1000

func (d *Difference) match(old, now []placed) {
	order := func(a, b placed) int {
		return slices.CompareFunc(a.floats, b.floats, func(x, y inexact) int { return cmp.Compare(x.value, y.value) })
	}
	slices.SortFunc(old, order)
	slices.SortFunc(now, order)
	for _, row := range old {
		floats := row.floats
		for len(now) > 0 && len(floats) > 0 && now[0].floats[0].value < floats[0].value && !floats[0].near(now[0].floats[0]) {
			d.Gained, now = append(d.Gained, now[0].at), now[1:]
		}
		i := slices.IndexFunc(now[:min(len(now), lookAhead)], func(other placed) bool { return slices.EqualFunc(floats, other.floats, inexact.near) })
		if i < 0 {
			d.Lost = append(d.Lost, row.at)
			continue
		}
		d.Rounded = d.Rounded || !slices.Equal(floats, now[i].floats)
		copy(now[1:], now[:i])
		now = now[1:]
	}
	for _, row := range now {
		d.Gained = append(d.Gained, row.at)
	}
}

// Head returns the first n rows.
func (t *Table) Head(n int) *Table {
	return &Table{Columns: t.Columns, Data: t.Data.NewSlice(0, int64(min(n, t.Len())))}
}

// Named returns the table with other names for its columns.
func (t *Table) Named(names []string) *Table {
	named, fields := *t, t.Data.Schema().Fields()
	named.Columns = slices.Clone(t.Columns)
	for i := range min(len(names), len(fields)) {
		named.Columns[i].Name, fields[i].Name = names[i], names[i]
	}
	named.Data = array.NewRecordBatch(arrow.NewSchema(fields, nil), t.Data.Columns(), t.Data.NumRows())
	return &named
}
