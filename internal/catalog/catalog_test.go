package catalog

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/testenv"
)

func TestAQueryDefinesOnlyItsOwnTables(t *testing.T) {
	t.Parallel()
	var setup []string
	role := api.Role{Tables: []string{"*"}, Mask: map[string]string{}}
	for i := range 300 {
		setup = append(setup, fmt.Sprintf("CREATE TABLE t%d (id, email)", i))
		role.Mask[fmt.Sprintf("t%d.email", i)] = "hash"
	}
	options := onSQLite(t, strings.Join(setup, ";"))
	options.Roles, options.Principals = map[string]api.Role{"r": role}, map[string]api.Principal{"p": {Role: "r"}}
	var definitions atomic.Int64
	options.MaskKey = func(context.Context) (string, error) {
		definitions.Add(1)
		return "the key of the hash mask", nil
	}
	c := opened(t, options)
	for range 3 {
		view, query, err := c.Review(t.Context(), c.Sources["db"], "p", "SELECT t7.email FROM t7 JOIN t8 USING (id)", false)
		if err != nil || !strings.Contains(query.SQL(), "substr") || len(view.Tables(t.Context())) != 300 {
			t.Fatal(query, err)
		}
		if _, err := c.Sources["db"].connection.readNow(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if definitions.Load() != 2 {
		t.Errorf("%d definitions were made for two tables of a schema that has not changed", definitions.Load())
	}
}

func TestABrokenMetricIsBlamedOnlyWhereItIsCalled(t *testing.T) {
	t.Parallel()
	options := onSQLite(t, "CREATE TABLE t (n)")
	options.Metrics = map[string]api.Metric{"gmv": {Version: "1", Table: "t", Expression: "sum(gone)"}}
	c := opened(t, options)
	for sql, want := range map[string]fault.Code{
		"SELECT metric('gmv') FROM t":                      fault.InvalidConfig,
		"SELECT nosuch(n), 'gmv' FROM t":                   fault.FunctionNotAllowed,
		"SELECT metric('other'), 'metric(''gmv'')' FROM t": fault.FunctionNotAllowed,
	} {
		if _, _, err := c.Review(t.Context(), c.Sources["db"], "", sql, false); err == nil || fault.From(err).Code != want {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		}
	}
}

func TestADatasetsSQLIsOnlyForWhoHasItsTables(t *testing.T) {
	t.Parallel()
	const definition = "SELECT n FROM pay"
	options := onSQLite(t, "CREATE TABLE pay (n)")
	options.Datasets = map[string]api.Dataset{"totals": {SQL: definition}}
	options.Roles = map[string]api.Role{"wide": {Tables: []string{"pay", "totals"}}, "narrow": {Tables: []string{"totals"}}}
	options.Principals = map[string]api.Principal{"wide": {Role: "wide"}, "narrow": {Role: "narrow"}}
	c := opened(t, options)
	for principal, want := range map[string]string{"wide": definition, "narrow": ""} {
		view, _, err := c.Review(t.Context(), c.Sources["db"], principal, "SELECT n FROM totals", false)
		if err != nil {
			t.Fatal(err)
		}
		if got := view.datasetSQL(view.Granted("totals")); got != want {
			t.Errorf("%s: %q", principal, got)
		}
	}
}

// slowOnce times out on its first query that has a word.
type slowOnce struct {
	engine.Engine
	word  string
	spent *atomic.Bool
}

func (e slowOnce) Query(ctx context.Context, query *guard.Query, maxBytes int64) (*engine.Result, error) {
	if strings.Contains(query.SQL(), e.word) && !e.spent.Swap(true) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return e.Engine.Query(ctx, query, maxBytes)
}

func TestAProbeThatTimedOutIsNotRemembered(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	options := onSQLite(t, "SELECT 1")
	options.Sources, options.Timeout = map[string]Spec{"db": {Paths: []string{"../../examples/shop"}}}, 4*time.Second
	options.MaxMemory = 2 << 30
	c := opened(t, options)
	view, err := c.View(t.Context(), c.Sources["db"], "")
	if err != nil {
		t.Fatal(err)
	}
	view.engine = slowOnce{view.engine, "AND count(*) > 0", new(atomic.Bool)}
	products, _ := view.Table(t.Context(), "products")
	if keys := view.Describe(t.Context(), products).Keys; keys.PrimaryKey != nil {
		t.Fatalf("a key without an answer: %v", keys)
	}
	if keys := view.Describe(t.Context(), products).Keys; fmt.Sprint(keys.PrimaryKey) != "[product_id]" {
		t.Errorf("the second time, the keys are %v", keys)
	}
}

func TestWhatNamesASecret(t *testing.T) {
	t.Parallel()
	for _, name := range strings.Fields("password_hash api_key APIKey encrypted_password refresh_token clientSecret pwd pwhash userpass AuthTokens tokenvalue auth otp recovery_codes 密码") {
		if !NamesSecret(name) {
			t.Errorf("%s is a secret", name)
		}
	}
	for _, name := range strings.Fields("passenger author prompt_tokens compass order_key token_count password_changed_at has_password shipping spin") {
		if NamesSecret(name) {
			t.Errorf("%s is no secret", name)
		}
	}
}
