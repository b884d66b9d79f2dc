package catalog

import (
	"cmp"
	"fmt"

	"github.com/rowseal/rowseal/internal/engine/sqlite"
)

// keyName is the parameter that holds the key of the hash mask.
const keyName = "rowseal_mask_key"

// masks writes each mask over a column that has been cast to text. NULL stays NULL. The hash is the
// same on every engine, and is cut to 128 bits, so that it cannot be extended.
var masks = map[string]func(dialect, text string) string{
	"redact": func(_, text string) string { return "CASE WHEN " + text + " IS NOT NULL THEN '***' END" },
	"last4": func(dialect, text string) string {
		return fmt.Sprintf(cmp.Or(map[string]string{
			"mysql":  "CASE WHEN char_length(%[1]s) <= 4 THEN '****' ELSE concat('****', right(%[1]s, 4)) END",
			"sqlite": "CASE WHEN length(%[1]s) <= 4 THEN '****' ELSE '****' || substr(%[1]s, -4) END",
			"trino":  "CASE WHEN length(%[1]s) <= 4 THEN '****' ELSE '****' || substr(%[1]s, -4) END",
		}[dialect], "CASE WHEN length(%[1]s) <= 4 THEN '****' ELSE '****' || right(%[1]s, 4) END"), text)
	},
	"hash": func(dialect, text string) string {
		return fmt.Sprintf(map[string]string{
			"duckdb":   "left(sha256(CAST(:%s AS VARCHAR) || %s), 32)",
			"postgres": "left(encode(sha256(convert_to(CAST(:%s AS text) || %s, 'UTF8')), 'hex'), 32)",
			"mysql":    "left(sha2(concat(CAST(:%s AS BINARY), CAST(%s AS BINARY)), 256), 32)",
			"trino":    "substr(lower(to_hex(sha256(to_utf8(CAST(:%s AS varchar) || %s)))), 1, 32)",
			"sqlite":   "substr(" + sqlite.Hash + "(:%s || %s), 1, 32)",
		}[dialect], keyName, text)
	},
}

func textType(dialect string) string {
	if dialect == "duckdb" || dialect == "trino" {
		return "VARCHAR"
	}
	return "TEXT"
}

// masked writes a column under one of the masks.
func masked(dialect, mask, column string) string {
	if dialect == "mysql" {
		return masks[mask](dialect, "CONVERT("+column+" USING utf8mb4)")
	}
	return masks[mask](dialect, "CAST("+column+" AS "+textType(dialect)+")")
}
