package main

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/mattn/go-sqlite3"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// answer is a result with each value spelled one way, whichever driver or format it came through.
type answer struct {
	names, rows []string
	truncated   bool
}

func (a *answer) add(row []any) { a.rows = append(a.rows, canonical(row)) }

func (a *answer) sorted() *answer {
	return &answer{names: a.names, rows: slices.Sorted(slices.Values(a.rows)), truncated: a.truncated}
}

func (a *answer) differs(b *answer) string {
	if !slices.Equal(a.names, b.names) || len(a.rows) != len(b.rows) || a.truncated != b.truncated {
		return fmt.Sprintf("%q with %d rows became %q with %d", a.names, len(a.rows), b.names, len(b.rows))
	}
	for i := range a.rows {
		if a.rows[i] != b.rows[i] {
			return fmt.Sprintf("row %d, %.100s, became %.100s", i, a.rows[i], b.rows[i])
		}
	}
	return ""
}

func (l *loaded) rawAnswer(ctx context.Context, sql string) (*answer, error) {
	conn, err := l.raw.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	a := &answer{}
	return a, conn.Raw(func(raw any) error {
		rows, err := raw.(driver.QueryerContext).QueryContext(ctx, sql, nil)
		if err != nil {
			return err
		}
		defer rows.Close()
		if sqlite, ok := rows.(*sqlite3.SQLiteRows); ok {
			clear(sqlite.DeclTypes()) // or the driver would reinterpret dates
		}
		a.names = rows.Columns()
		values, row := make([]driver.Value, len(a.names)), make([]any, len(a.names))
		for {
			err := rows.Next(values)
			if errors.Is(err, io.EOF) {
				return nil
			}
			a.truncated = int64(len(a.rows)) == (guard.Policy{}).Effective().MaxRows
			if err != nil || a.truncated {
				return err
			}
			for i, value := range values {
				row[i] = decoded(value, rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
			}
			a.add(row)
		}
	})
}

// decoded has pgx read the types that its database/sql driver leaves as text.
func decoded(value any, sqlType string) any {
	text, isText := value.(string)
	var interval pgtype.Interval
	var list []*string
	switch {
	case isText && sqlType == "INTERVAL" && interval.Scan(text) == nil:
		return duckdb.Interval{Months: interval.Months, Days: interval.Days, Micros: interval.Microseconds}
	case isText && strings.HasPrefix(sqlType, "_") && pgtype.NewMap().Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &list) == nil:
		encoded, _ := json.Marshal(list)
		return json.RawMessage(encoded)
	case sqlType == "FLOAT4" && value != nil:
		return float32(value.(float64))
	default:
		return value
	}
}

var (
	number  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,3})?$`)
	layouts = []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly}
)

// canonical spells a number as an exact fraction, and a date or time in UTC. It rounds nothing.
func canonical(value any) string {
	switch value := value.(type) {
	case nil:
		return "NULL"
	case string:
		if number.MatchString(value) {
			exact, _ := new(big.Rat).SetString(value)
			return exact.RatString()
		}
		for _, layout := range layouts {
			if t, err := time.Parse(layout, value); err == nil {
				return canonical(t)
			}
		}
		return strconv.Quote(value)
	case float32, float64:
		return canonical(strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(fmt.Sprint(value)))
	case []byte:
		return canonical(string(value))
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	case duckdb.Interval:
		return canonical(table.Interval(value.Months, value.Days, value.Micros))
	case json.RawMessage:
		var nested any
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.UseNumber()
		_ = decoder.Decode(&nested) // bad JSON shows as a difference
		return canonical(nested)
	case []any:
		return "[" + strings.Join(lists.Map(value, canonical), " ") + "]"
	case duckdb.OrderedMap:
		fields := map[string]any{}
		for i, key := range value.Keys() {
			fields[fmt.Sprint(key)] = value.Values()[i]
		}
		return canonical(fields)
	case map[string]any:
		var pairs []any
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pairs = append(pairs, key, value[key])
		}
		return canonical(pairs)
	default:
		return canonical(fmt.Sprint(value))
	}
}
