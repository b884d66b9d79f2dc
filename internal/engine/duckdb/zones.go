package duckdb

import (
	"bytes"
	"cmp"
	"encoding/base64"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// ArrowSchemaSQL is a query of the schema that pandas, Polars and other users of Arrow keep in a Parquet file.
func ArrowSchemaSQL(path string) string {
	return "SELECT decode(value) FROM parquet_kv_metadata(" + quotePath(path) + ") WHERE key = 'ARROW:schema'"
}

// ZonesIn returns the zones that such a schema gives its columns.
func ZonesIn(encoded string) (zones []string) {
	message, _ := base64.StdEncoding.DecodeString(encoded) // what is not understood names no zone
	reader, err := ipc.NewReader(bytes.NewReader(message))
	if err != nil {
		return nil
	}
	for _, field := range reader.Schema().Fields() {
		if t, isTime := field.Type.(*arrow.TimestampType); isTime && timezone.Load(t.TimeZone) != nil {
			zones = lists.Union(zones, t.TimeZone)
		}
	}
	return zones
}

// zoneFor is the setting, or else the zone that some files all name.
func (e *Files) zoneFor(files []File) string {
	var named []string
	for _, file := range files {
		named = append(named, file.Zones...)
	}
	return cmp.Or(e.limits.Zone, timezone.Common(named))
}
