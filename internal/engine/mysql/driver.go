package mysql

import (
	"context"

	dialect "github.com/rowseal/rowseal/guard/mysql"
	"github.com/rowseal/rowseal/internal/engine"
)

// Driver is this engine's entry in package drivers.
var Driver = &engine.Driver{
	Title: "MySQL", Dialect: dialect.Dialect(), Schemes: []string{"mysql", "mariadb"},
	Lax: true, PlansByRunning: true, NullsFirst: "asc",
	Open: func(ctx context.Context, url string, options engine.Options) (engine.Engine, error) {
		e, err := Open(ctx, url, options.Zone)
		if err != nil {
			return nil, err
		}
		e.others = otherDatabases(url, options.Tables)
		return e, nil
	},
	Spelling: engine.Spelling{
		AsText: "CONVERT(%s USING utf8mb4)", TextType: "TEXT",
		Last4: "CASE WHEN char_length(%[1]s) <= 4 THEN '****' ELSE concat('****', right(%[1]s, 4)) END",
		Hash:  "left(sha2(concat(CAST(%s AS BINARY), CAST(%s AS BINARY)), 256), 32)",

		LabelAsText: "concat(%s)", AsBytes: "CAST(CONVERT(%s USING utf8mb4) AS BINARY)",
		Collated: "(CONVERT(%s USING utf8mb4) COLLATE utf8mb4_bin)", AsDecimal: "CAST(%s AS DECIMAL(65, 30))",
	},
}
