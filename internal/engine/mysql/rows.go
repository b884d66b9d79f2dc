package mysql

import (
	"bytes"
	"database/sql"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/table"
)

var kinds = map[string]table.Kind{
	"TINYINT": table.KindInteger, "SMALLINT": table.KindInteger, "MEDIUMINT": table.KindInteger, "INT": table.KindInteger,
	"BIGINT": table.KindInteger, "YEAR": table.KindInteger, "BIT": table.KindInteger,
	"FLOAT": table.KindFloat32, "DOUBLE": table.KindFloat64, "DECIMAL": table.KindDecimal,
	"DATE": table.KindDate, "TIME": table.KindTime, "DATETIME": table.KindTimestamp, "TIMESTAMP": table.KindTimestamp,
	"BINARY": table.KindBytes, "VARBINARY": table.KindBytes, "TINYBLOB": table.KindBytes, "BLOB": table.KindBytes,
	"MEDIUMBLOB": table.KindBytes, "LONGBLOB": table.KindBytes, "GEOMETRY": table.KindBytes, "VECTOR": table.KindBytes,
}

// collect reads rows up to the caps. unfinished says that the server is still sending.
func collect(rows *sql.Rows, maxRows, maxBytes int64, zone string) (result *engine.Result, unfinished bool, err error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, false, err
	}
	collector := engine.NewCollector(len(types), maxRows, maxBytes)
	row, targets := make([][]byte, len(types)), make([]any, len(types))
	for i := range row {
		targets[i] = (*sql.RawBytes)(&row[i])
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, true, err
		}
		if !collector.Add(row) {
			unfinished = rows.Next()
			break
		}
	}
	result = collector.Result(func(i int, texts *array.String) (table.Column, arrow.Array) {
		name := types[i].DatabaseTypeName()
		if name == "BIT" {
			if allDigits(texts) {
				err = fault.New(fault.QueryFailed, "the server does not say whether it sends the BIT column %s as bits or as digits", types[i].Name()).
					WithHint("Add + 0 to it.")
			}
			texts = table.Rewrite(texts, func(s string) string { return new(big.Int).SetBytes([]byte(s)).String() })
		}
		values := table.Parse(kinds[strings.TrimPrefix(name, "UNSIGNED ")], texts)
		if clocks, isTime := values.(*array.Timestamp); isTime && name == "TIMESTAMP" && zone != "" { // it arrives without its offset
			values = table.AsInstants(clocks, zone)
		}
		return table.Column{Name: types[i].Name(), Type: name}, values
	})
	result.Table.Zone = zone
	if rows.Err() != nil {
		err = rows.Err()
	}
	return result, unfinished, err
}

// allDigits is true of what a server sends for some expressions over a BIT column, such as its max.
func allDigits(texts *array.String) bool {
	return len(texts.ValueBytes()) > 0 && len(bytes.Trim(texts.ValueBytes(), "0123456789")) == 0
}
