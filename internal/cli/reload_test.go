package cli

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestARevocationHoldsThoughTheFileIsRejected(t *testing.T) {
	t.Parallel()
	s := serve(t, team)
	east, boss := s.as("east"), s.as("boss")
	withoutEast := regexp.MustCompile(`  east: .*\n`).ReplaceAllString(team, "")
	for _, mistake := range []string{"sql: {max_row: 5}", "  late: {role: none}", "  late: {role: [", "datasets: {lost: {table: dropped}}"} {
		s.configure(withoutEast + mistake)
		east.expect(small, "401")
		boss.expect(small, "200")
		s.await("GET /readyz", `200.*"config_broken":true`)
		s.configure(team + "# " + mistake + " is mended\n")
		east.expect(small, `200.*"rows":\[\[1\]\]`)
	}
	s.configure(team + "  late: {role: all, token_sha256: HASH(late)}\nsql: {max_row: 5}")
	s.as("late").expect(small, "401")
}

func TestAHalfSavedFileDoesNotGoLive(t *testing.T) {
	t.Parallel()
	const head = "principals:\n  p: {role: r, token_sha256: HASH(p)}\nroles:\n  r:\n    tables: [customers]\n"
	const rest = "    hide: [customers.city]\n"
	const hidden = `POST /v1/execute_sql {"sql": "SELECT city FROM customers"}`
	s := serve(t, head+rest).as("p")
	s.expect(hidden, "422.*column_not_found") // the first query loads the files, which must not use up the seconds that a cut file waits

	// The editor has closed the file, as after a save that a full disk cut short.
	for _, cut := range []string{head, strings.Replace(head, "[customers]", "[customers, products]", 1)} {
		s.configure(cut)
		s.expect(hidden, "422.*column_not_found")
	}

	// It still has the file open, and has also changed the part that it has written.
	s.configure(strings.Replace(head, "[customers]", "[customers, orders]", 1))
	file, err := os.OpenFile(s.config, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	s.expect(hidden, "422.*column_not_found")
	_, _ = file.WriteString("# and it has stalled\n")
	_ = os.Chtimes(s.config, time.Time{}, time.Now().Add(-time.Hour))
	s.expect(hidden, "422.*column_not_found")
	_, _ = file.WriteString(rest)
	_ = file.Close()
	s.await(`POST /v1/execute_sql {"sql": "SELECT count(*) FROM orders"}`, "200")
	s.expect(hidden, "422.*column_not_found")
}

func TestLimitsHoldAcrossAReload(t *testing.T) {
	t.Parallel()
	const limits = "sql: {max_concurrent: 1, timeout: 1h}\nserve: {max_wait: 100ms}\n"
	s := serve(t, limits)
	go s.send(t.Context(), endlessSQL)
	s.awaitWork()
	s.configure(limits + "ask: {max_steps: 9}\n")
	s.expect(small, `429.*"code":"busy"`)
}

func TestEveryRefusalThatIsCountedCanBeListed(t *testing.T) {
	t.Parallel()
	s := serve(t, team+"serve: {max_body_mb: 1}")
	east, boss := s.as("east"), s.as("boss")
	s.as("wrong").expect(small, "401")
	east.expect(small, "403", "Origin", "http://other.example")
	east.expect(small+strings.Repeat(" ", 1<<20), "413")
	east.expect(`POST /v1/execute_sql {"sql":`, "400")
	east.expect(`POST /v1/validate_sql {"sql": "DROP TABLE customers"}`, "403")
	east.expect(`POST /v1/execute_sql {"sql": "FROM orders"}`, "403")
	counted := map[string]int{}
	for _, match := range regexp.MustCompile(`rowseal_refusals_total\{code="(\w+)"\} (\d+)`).FindAllStringSubmatch(boss.expect("GET /metrics", "200.*"), -1) {
		counted[match[1]], _ = strconv.Atoi(match[2])
	}
	if counted["unauthenticated"] != 1 || counted["not_select"] != 1 {
		t.Fatal(counted)
	}
	log := boss.expect("GET /v1/log?refusals=true", "200.*")
	for code, count := range counted {
		if listed := strings.Count(log, fmt.Sprintf(`"code":%q`, code)); listed != count {
			t.Errorf("%s: %d counted, and %d listed", code, count, listed)
		}
	}
}
