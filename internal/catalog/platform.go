package catalog

import (
	"regexp"
	"slices"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// platformNames are schemas in which Supabase, Hasura, Timescale, Neon and their like keep accounts,
// keys and their own workings.
var platformNames = regexp.MustCompile(`^(supabase_\w+|pgsodium\w*|graphql_public|_realtime|_analytics|_supavisor|pgbouncer|hdb_\w+` +
	`|_?timescaledb_\w+|neon_auth|neon_migration|rdsadmin|aiven_extras|heroku_ext|pglogical|citus\w*|columnar_internal)$`)

// platformTables tells a platform's schema from the user's own where the name is an ordinary word.
var platformTables = map[string][]string{
	"auth": {"users", "identities", "sessions", "refresh_tokens"}, "storage": {"objects", "buckets"},
	"vault": {"secrets", "decrypted_secrets"}, "realtime": {"subscription", "schema_migrations"},
	"net": {"http_request_queue", "_http_response"}, "cron": {"job", "job_run_details"},
}

// platformSchemas finds those of a PostgreSQL database.
func platformSchemas(schema *engine.Schema) map[string]bool {
	found := map[string]bool{}
	if schema.Dialect.Grammar().Name != "postgres" {
		return found
	}
	for _, t := range schema.Tables {
		if t.NeedsSchema && (platformNames.MatchString(t.Schema) || slices.Contains(platformTables[t.Schema], t.Name)) {
			found[t.Schema] = true
		}
	}
	return found
}

// LeftOut names the schemas of platforms from which tables are left out, as nothing names them.
func (v *View) LeftOut() (schemas []string) {
	for _, e := range v.outline {
		if e.platform && v.operator.access.byName[e.String()] == nil {
			schemas = lists.Union(schemas, e.Schema)
		}
	}
	return schemas
}
