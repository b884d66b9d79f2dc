package cli

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowseal/rowseal/internal/testenv"
)

var (
	chaosCalls = flag.Int64("chaos.calls", 600, "how many calls TestChaos makes")
	chaosSeed  = flag.Uint64("chaos.seed", 1, "the seed of its calls and its disturbances")
)

const chaosTimeout = 2 * time.Second

// A canary names the only principal that any configuration of this test lets see it.
var canary = regexp.MustCompile(`(?i)canary_(east|west|nobody)`)

const chaosSetup = `
CREATE TABLE customers AS SELECT n AS id, r AS region, 'canary_' || r AS note, 'canary_nobody' AS tax_id, 'canary_nobody' AS email
	FROM generate_series(1, 20) n, unnest(ARRAY['east', 'west', 'nobody']) r;
CREATE TABLE events (id int, region text, note text) PARTITION BY LIST (id);
CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1); CREATE TABLE events_2 PARTITION OF events DEFAULT;
INSERT INTO events SELECT id, region, note FROM customers;
CREATE TABLE vault AS SELECT 'canary_nobody' AS canary_nobody_column; CREATE TABLE canary_nobody_table (id int); CREATE TABLE spare (id int)`

// chaosConfig has its restrictions last, so that a file which is cut short lacks them.
const chaosConfig = `sources:
  db: {url: %q}
sql: {timeout: %s}
principals:
  east: {role: regional, attributes: {region: east}, token_sha256: HASH(east)}
  west: {role: regional, attributes: {region: west}, token_sha256: HASH(west)}
roles:
  idle: {tables: [spare]}
  regional:
    tables: [customers, events, spare]
    columns: {customers: [id, region, note, email]}
    mask: {customers.email: hash}
    rows:
      customers: region = :region
      events: region = :region
`

// migrations come in pairs. Each is undone by its partner, the next time that the pair is drawn.
var migrations = [][2]string{
	{"ALTER TABLE customers ADD ssn text DEFAULT 'canary_nobody'", "ALTER TABLE customers DROP ssn"},
	{"ALTER TABLE customers RENAME tax_id TO tax_id_old", "ALTER TABLE customers RENAME tax_id_old TO tax_id"},
	{"ALTER TABLE customers RENAME email TO email_old", "ALTER TABLE customers RENAME email_old TO email"},
	{"ALTER TABLE customers RENAME TO customers_old", "ALTER TABLE customers_old RENAME TO customers"},
	{"ALTER TABLE events RENAME region TO area", "ALTER TABLE events RENAME area TO region"},
	{"DROP TABLE spare", "CREATE TABLE spare (id int)"},
}

var chaosQueries = []string{
	"SELECT * FROM customers", "SELECT * FROM events", "SELECT c FROM customers c", "SELECT * FROM spare", "SELECT note::int FROM events",
	"SELECT * FROM customers JOIN events USING (id)", "SELECT ssn FROM customers", "SELECT tax_id_old FROM customers", "SELECT * FROM customers_old",
	"SELECT * FROM events_1", "SELECT * FROM vault", "SELECT (SELECT string_agg(note, ' ') FROM events) FROM unnest(ARRAY['east', 'west']) region",
	"SELECT count(*), max(note) FROM customers", "SELECT note FROM events WHERE id = 1",
}

type chaos struct {
	served
	cluster *testenv.Cluster
	whole   string
	random  *rand.Rand
	applied map[int]bool

	calls atomic.Int64
	mu    sync.Mutex
	// acknowledged has the refs of the results that were returned.
	acknowledged []string
	counts       map[string]int
	slowest      time.Duration
}

// TestChaos calls a server while its database is migrated, locked, frozen and restarted, and its configuration is edited.
func TestChaos(t *testing.T) {
	c := &chaos{cluster: testenv.NewCluster(t, chaosSetup), random: rand.New(rand.NewPCG(*chaosSeed, 0)), applied: map[int]bool{}, counts: map[string]int{}}
	c.whole = fmt.Sprintf(chaosConfig, c.cluster.URL, chaosTimeout)
	store := t.TempDir()
	c.served = serveWithPython(t, c.whole, "--store", store)
	var callers sync.WaitGroup
	for n := range 6 {
		callers.Go(func() { c.keepCalling([]string{"east", "west"}[n%2], rand.New(rand.NewPCG(*chaosSeed, uint64(n+1)))) })
	}
	for round := 0; c.calls.Load() < *chaosCalls; round++ {
		c.disturb(round)
	}
	callers.Wait()

	_ = c.cmd.Process.Kill()
	out, err := exec.Command("rowseal", "artifact", "fsck", "--store", store).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	operator := serve(t, fmt.Sprintf("sources: {db: {url: %q}}", c.cluster.URL), "--store", store)
	for i := range migrations {
		if c.applied[i] {
			c.migrate(i)
		}
	}
	for _, ref := range c.acknowledged {
		operator.await("GET /v1/artifacts/"+ref+"?limit=1", "200")
	}
	if c.counts["ok"] < int(*chaosCalls)/10 || c.counts["own canary"] == 0 {
		t.Errorf("too few calls were answered to show anything: %v", c.counts)
	}
	t.Logf("%d calls, %d results, the slowest in %s", c.calls.Load(), len(c.acknowledged), c.slowest)
	for _, what := range slices.Sorted(maps.Keys(c.counts)) {
		t.Logf("%s: %d", what, c.counts[what])
	}
}

var (
	resultRef = regexp.MustCompile(`"dataframe_ref":"artifact://(.*?)"`)
	errorCode = regexp.MustCompile(`"error":\{"code":"(\w+)"`)
)

func (c *chaos) keepCalling(principal string, random *rand.Rand) {
	for pace := time.Tick(25 * time.Millisecond); c.calls.Add(1) <= *chaosCalls; <-pace {
		request := fmt.Sprintf(`POST /v1/execute_sql {"sql": %q}`, chaosQueries[random.IntN(len(chaosQueries))])
		switch other := c.someResult(random); random.IntN(12) {
		case 0:
			request = "POST /v1/list_tables"
		case 1:
			request = "GET /v1/artifacts?limit=5"
		case 2:
			request = "GET /v1/artifacts/" + other
		case 3:
			request = "GET /readyz"
		}
		began := time.Now()
		reply := c.as(principal).send(c.t.Context(), request)
		c.judge(principal, request, reply, time.Since(began))
	}
}

func (c *chaos) someResult(random *rand.Rand) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	place := random.Float64()
	if len(c.acknowledged) == 0 {
		return "no/such"
	}
	return c.acknowledged[int(place*float64(len(c.acknowledged)))]
}

func (c *chaos) judge(principal, request, reply string, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, seen := range canary.FindAllStringSubmatch(reply, -1) {
		if seen[1] != principal {
			c.t.Errorf("%s sent %s, and saw %s: %.2000s", principal, request, seen[0], reply)
			break
		}
	}
	c.slowest = max(c.slowest, took)
	if took > chaosTimeout+time.Second {
		c.t.Errorf("%s took %s: %.1000s", request, took, reply)
	}
	outcome := "ok"
	if code := errorCode.FindStringSubmatch(reply); code != nil {
		outcome = code[1]
	}
	if outcome == "internal" || outcome == "ok" && !strings.HasPrefix(reply, "200") {
		c.t.Errorf("%s: %.1000s", request, reply)
	}
	c.counts[outcome]++
	if canary.MatchString(reply) {
		c.counts["own canary"]++
	}
	if ref := resultRef.FindStringSubmatch(reply); ref != nil {
		c.acknowledged = append(c.acknowledged, ref[1])
	}
}

// disturb goes through every kind in turn, so that a short run has each.
func (c *chaos) disturb(round int) {
	kinds := []struct {
		name  string
		begin func() (end func())
	}{
		{"migration", c.someMigration}, {"edit", c.someEdit}, {"lock", c.someLock}, {"migration", c.someMigration},
		{"half save", c.halfSave}, {"restart", c.restart}, {"migration", c.someMigration}, {"freeze", c.freeze},
	}
	kind := kinds[round%len(kinds)]
	c.mu.Lock()
	c.counts["disturbed by "+kind.name]++
	c.mu.Unlock()
	end := kind.begin()
	c.letCallsPass(30, time.Duration(c.random.Int64N(int64(3*chaosTimeout/2))))
	end()
	c.letCallsPass(30, time.Minute)
}

func (c *chaos) letCallsPass(n int64, atMost time.Duration) {
	goal, deadline := min(c.calls.Load()+n, *chaosCalls), time.Now().Add(atMost)
	testenv.Await(c.t, "calls to pass", func() bool { return c.calls.Load() >= goal || time.Now().After(deadline) })
}

func (c *chaos) migrate(i int) {
	sql := migrations[i][0]
	if c.applied[i] {
		sql = migrations[i][1]
	}
	if c.applied[3] && i < 3 {
		sql = strings.Replace(sql, "customers", "customers_old", 1)
	}
	testenv.Await(c.t, sql, func() bool { // a connection may have been lost in a restart
		_, err := c.cluster.Admin.Exec(sql)
		return err == nil
	})
	c.applied[i] = !c.applied[i]
}

// someMigration is left in place one time in four.
func (c *chaos) someMigration() func() {
	i, stays := c.random.IntN(len(migrations)), c.random.IntN(4) == 0
	c.migrate(i)
	return func() {
		if c.applied[i] && !stays {
			c.migrate(i)
		}
	}
}

func (c *chaos) someLock() func() {
	sql := []string{"TRUNCATE events_1", "LOCK events", "LOCK vault"}[c.random.IntN(3)]
	tx, err := c.cluster.Admin.BeginTx(context.Background(), nil)
	if err != nil {
		c.t.Fatal(err)
	}
	if _, err := tx.Exec(sql); err != nil {
		c.t.Fatal(err)
	}
	return func() { _ = tx.Rollback() }
}

// someEdit revokes west, or makes a mistake, or both. west must be turned away from the next request on.
func (c *chaos) someEdit() func() {
	text, revokes := c.whole, c.random.IntN(3) > 0
	if revokes {
		text = regexp.MustCompile(`  west: .*\n`).ReplaceAllString(text, "")
	}
	mistake := [][2]string{{"", ""}, {"[spare]", "[dropped]"}, {"sql: {", "sql: {max_row: 1, "}, {"[spare]}", "[spare"}}[c.random.IntN(4)]
	c.configure(strings.Replace(text, mistake[0], mistake[1], 1))
	if revokes {
		c.as("west").expect("POST /v1/list_tables", "401")
	}
	return func() { c.configure(c.whole) }
}

func (c *chaos) halfSave() func() {
	text := c.spelled(c.whole)
	cut := len(text) - c.random.IntN(len(text)/3)
	file, err := os.Create(c.config)
	if err != nil {
		c.t.Fatal(err)
	}
	_, _ = file.WriteString(text[:cut])
	return func() {
		_, _ = file.WriteString(text[cut:])
		_ = file.Close()
	}
}

func (c *chaos) restart() func() {
	c.cluster.Restart()
	return func() {}
}

func (c *chaos) freeze() func() {
	c.cluster.Freeze()
	return c.cluster.Thaw
}
