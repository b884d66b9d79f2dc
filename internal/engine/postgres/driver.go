package postgres

import (
	"context"

	dialect "github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/engine"
)

// Driver is this engine's entry in package drivers.
var Driver = &engine.Driver{
	Title: "PostgreSQL", Dialect: dialect.Dialect(), Schemes: []string{"postgres", "postgresql"},
	DividesIntegers: true, NullsFirst: "desc",
	Open: func(ctx context.Context, url string, options engine.Options) (engine.Engine, error) {
		return Open(ctx, url, options.Zone)
	},
	Spelling: engine.Spelling{
		AsText: "CAST(%s AS TEXT)", TextType: "TEXT",
		Last4: "CASE WHEN length(%[1]s) <= 4 THEN '****' ELSE '****' || right(%[1]s, 4) END",
		Hash:  "left(encode(sha256(convert_to(CAST(%s AS text) || %s, 'UTF8')), 'hex'), 32)",

		LabelAsText: "CAST(%s AS TEXT)", AsBytes: `(CAST(%s AS TEXT) COLLATE "C")`,
	},
}
