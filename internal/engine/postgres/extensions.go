package postgres

import (
	"context"

	dialect "github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// extensionsSQL lists the pure functions of the extensions that are known. The guard sees only a name, so
// a name counts only if every function that has it, in any schema, is one of those.
//
// Pure means immutable and not procedural, so that none runs a text as SQL. PostGIS marks its output functions
// as stable, and TimescaleDB its gap filling as volatile, though they read only their arguments. A pipeline of PROJ's can name files.
const extensionsSQL = `
WITH pure AS MATERIALIZED (
	SELECT p.oid, p.proname FROM pg_extension x
	JOIN pg_depend d ON (d.refclassid, d.refobjid, d.classid, d.deptype) = ('pg_extension'::regclass, x.oid, 'pg_proc'::regclass, 'e')
	JOIN pg_proc p ON p.oid = d.objid JOIN pg_language l ON l.oid = p.prolang
	WHERE NOT p.prosecdef AND l.lanname IN ('c', 'sql', 'internal') AND CASE x.extname
		WHEN 'postgis' THEN p.proname ~ '^(st_|geometry$|geography$|geometrytype$|box[23]d$)' AND p.proname !~ 'pipeline|extent$' AND p.provolatile = 'i'
			OR p.proname ~ '^st_(as|(3d)?extent$)' AND p.provolatile <> 'v'
		WHEN 'timescaledb' THEN p.proname IN ('time_bucket', 'time_bucket_gapfill', 'locf', 'interpolate', 'first', 'last', 'histogram')
		ELSE x.extname IN ('vector', 'pg_trgm') AND p.provolatile = 'i' AND NOT 'internal'::regtype = ANY (p.proargtypes) END)
SELECT DISTINCT p.proname, n.nspname, pg_function_is_visible(p.oid) FROM pure JOIN pg_proc p USING (oid) JOIN pg_namespace n ON n.oid = p.pronamespace
WHERE NOT EXISTS (SELECT FROM pg_proc other WHERE other.proname = p.proname AND other.oid NOT IN (SELECT oid FROM pure)) ORDER BY 1, 2`

// pureFunctions names them as [guard.Policy.AllowFunctions] does.
func (e *Engine) pureFunctions(ctx context.Context) (names []string, _ error) {
	rows, err := e.rows(ctx, extensionsSQL)
	for _, row := range rows {
		if dialect.Dialect().Grammar().Functions.Decide(row[0], false).Class != facts.Undecided {
			continue
		}
		names = append(names, row[1]+"."+row[0])
		if row[2] == "t" {
			names = append(names, row[0])
		}
	}
	return names, err
}
