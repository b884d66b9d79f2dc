package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/mattn/go-sqlite3"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/table"
)

// class is a set of what a column's values were. In SQLite each value has a type of its own.
type class uint8

const (
	integer class = 1 << iota
	// long is an integer that a float cannot hold.
	long
	float
	text
	blob
)

// Each cell is collected behind a byte of its class, which the column's type decides the fate of.
func tagged(cell []byte, value driver.Value) []byte {
	switch value := value.(type) {
	case int64:
		if value > 1<<53 || value < -1<<53 {
			return strconv.AppendInt(append(cell, byte(long)), value, 10)
		}
		return strconv.AppendInt(append(cell, byte(integer)), value, 10)
	case float64:
		return strconv.AppendFloat(append(cell, byte(float)), value, 'g', -1, 64)
	case string:
		if !utf8.ValidString(value) {
			return append(append(cell, byte(blob)), value...)
		}
		return append(append(cell, byte(text)), value...)
	case []byte:
		return append(append(cell, byte(blob)), value...)
	default:
		return nil
	}
}

func collect(statement *sqlite3.SQLiteStmt, request worker.Request) (*engine.Result, error) {
	rows, err := statement.QueryContext(context.Background(), bound(request.Values)) // the host ends a query by ending the process
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	// The driver turns the values of columns declared as dates or booleans into its own, and loses
	// those that do not parse. It goes by this very slice.
	declarations := rows.(*sqlite3.SQLiteRows).DeclTypes()
	declared, names := slices.Clone(declarations), rows.Columns()
	clear(declarations)

	collector := engine.NewCollector(len(names), request.MaxRows, request.MaxBytes)
	values, row := make([]driver.Value, len(names)), make([][]byte, len(names))
	for more := true; more; more = collector.Add(row) {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for i, value := range values {
			row[i] = tagged(row[i][:0], value)
		}
	}
	return collector.Result(func(i int, cells *array.String) (table.Column, arrow.Array) {
		name, values := typed(cells, strings.ToUpper(declared[i]))
		return table.Column{Name: names[i], Type: name}, values
	}), nil
}

// typed gives a column the one type that holds all its values. If none does, its type is ANY and
// its values are text, with a blob written as a SQL literal.
func typed(cells *array.String, declared string) (string, arrow.Array) {
	var found class
	for i := range cells.Len() {
		if cells.IsValid(i) {
			found |= class(cells.Value(i)[0])
		}
	}
	untagged := table.Rewrite(cells, func(cell string) string {
		if class(cell[0]) == blob && found != blob {
			return "x'" + hex.EncodeToString([]byte(cell[1:])) + "'"
		}
		return cell[1:]
	})
	found = cmp.Or(found, affinity(declared))
	switch found {
	case integer, long, integer | long:
		return "INTEGER", table.Parse(table.KindInteger, untagged)
	case float, integer | float:
		return "REAL", table.Parse(table.KindFloat64, untagged)
	case text:
		return "TEXT", untagged
	case blob:
		return "BLOB", table.Parse(table.KindBytes, untagged)
	default:
		return "ANY", untagged
	}
}

// affinity types a column that has no value, by SQLite's rules for its declared type.
func affinity(declared string) class {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(declared, part) })
	}
	switch {
	case has("INT"):
		return integer
	case has("CHAR", "CLOB", "TEXT", "DATE", "TIME"):
		return text
	case has("BLOB"):
		return blob
	case has("REAL", "FLOA", "DOUB", "NUM", "DEC"):
		return float
	default:
		return 0
	}
}
