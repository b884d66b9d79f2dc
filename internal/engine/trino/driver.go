package trino

import (
	"context"

	dialect "github.com/rowseal/rowseal/guard/trino"
	"github.com/rowseal/rowseal/internal/engine"
)

// Driver is this engine's entry in package drivers.
var Driver = &engine.Driver{
	Title: "Trino", Dialect: dialect.Dialect(), Schemes: []string{"trino"},
	DividesIntegers: true, ScansCost: true, ZoneByValue: true,
	Open: func(_ context.Context, url string, options engine.Options) (engine.Engine, error) {
		return Open(url, options.Zone, options.MaxCost)
	},
	Spelling: engine.Spelling{
		AsText: "CAST(%s AS VARCHAR)", TextType: "VARCHAR",
		Last4: "CASE WHEN length(%[1]s) <= 4 THEN '****' ELSE '****' || substr(%[1]s, -4) END",
		Hash:  "substr(lower(to_hex(sha256(to_utf8(CAST(%s AS varchar) || %s)))), 1, 32)",
	},
}
