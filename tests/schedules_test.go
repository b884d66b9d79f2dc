package tests

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/testenv"
)

const review = `WITH weeks AS (
	SELECT sum(amount) FILTER (WHERE day >= as_of() - 7) AS this, sum(amount) FILTER (WHERE day < as_of() - 7) AS last
	FROM sales WHERE day >= as_of() - 14 AND day < as_of())
SELECT this, 1.0 * this / last - 1 AS change, as_of() - 1 AS ending,
	(SELECT sum(amount) FROM sales WHERE day >= (date_trunc('year', as_of() - 1 - INTERVAL '1 month') + INTERVAL '1 month')::date AND day < as_of()) AS fiscal
FROM weeks`

// hook takes what Slack and Teams would, and fails while isDown.
type hook struct {
	sync.Mutex
	isDown bool
	bodies []string
}

func (h *hook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.Lock()
	defer h.Unlock()
	if h.isDown {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	body, _ := io.ReadAll(r.Body)
	h.bodies = append(h.bodies, string(body))
}

// One review goes out for eight weeks, from two replicas. The direction flips, the fiscal year turns, one load is late, and one figure is retracted.
func TestAWeeklyReviewGoesOutForEightWeeks(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "postgres", "CREATE TABLE sales (day date, amount int)")
	berlin := must(time.LoadLocation("Europe/Berlin"))(t)
	monday := func(week int) time.Time { return time.Date(2026, 1, 12+7*week, 7, 0, 0, 0, berlin) }
	perDay := []int{100, 110, 99, 99, 120, 132, 66, 70, 77}
	load := func(from, to time.Time, amount int) {
		execute(t, "postgres", source, fmt.Sprintf("INSERT INTO sales SELECT d, %d FROM generate_series(date '%s', date '%s' - 1, '1 day') d", amount, from.Format(time.DateOnly), to.Format(time.DateOnly)))
	}
	load(monday(-2), monday(0), perDay[0])
	config := withRoles(rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Store: t.TempDir(), Timezone: "Europe/Berlin", FiscalYearStart: 2},
		map[string]rowseal.Role{"lead": {Tables: []string{"*"}}, "other": {Tables: []string{"*"}}})
	lead := on(open(t, config), "lead", "2026-01-12")
	first := publish(t, lead, strings.ReplaceAll("# Review & <!channel>\n\nIn the week to {{Q#0.ending}}, sales {{Q#0.change|sign:rose/fell/held}} by {{Q#0.change|abs.0%}}, to {{Q#0.this}}. "+
		"The fiscal year has {{Q#0.fiscal}}.", "Q", stored(t, lead, review)))

	box, posts := testenv.NewMailbox(t), &hook{}
	server := httptest.NewServer(posts)
	defer server.Close()
	config.Mail = rowseal.Mail{URL: box.URL, From: "rowseal@example.com"}
	config.Schedules = map[string]rowseal.Schedule{"monday": {
		Report: first.Ref, Cron: "0 7 * * 1", As: "lead", Owner: "data@example.com", Email: []string{"board@example.com"}, Webhook: server.URL + "/SECRET",
	}}
	replicas := []*rowseal.Service{open(t, config), open(t, config)}
	ticks := func(now time.Time, want string) {
		t.Helper()
		var both sync.WaitGroup
		for _, replica := range replicas {
			both.Go(func() {
				if err := replica.RunSchedules(t.Context(), now); err != nil {
					t.Error(err)
				}
			})
		}
		both.Wait()
		mails := box.Take()
		if len(mails) != min(len(want), 1) {
			t.Fatal(now, mails)
		}
		expect(t, strings.Join(mails, ""), want)
	}
	latest := func() rowseal.Delivery {
		return must(as(replicas[0], "lead").ListDeliveries(t.Context()))(t).Deliveries[0]
	}
	ticks(monday(0).Add(time.Hour), "")
	for week, want := range []string{
		1: "2026-01-18, sales rose by 10%, to 770. The fiscal year has 2170", 2: "2026-01-25, sales fell by 10%, to 693. The fiscal year has 2863",
		3: "2026-02-01, sales held by 0%, to 693. The fiscal year has 99", 4: "2026-02-08, sales rose by 21%, to 840. The fiscal year has 939",
		5: "2026-02-15, sales rose by 10%, to 924. The fiscal year has 1863", 6: "2026-02-22, sales fell by 50%, to 462. The fiscal year has 2325",
		7: "2026-03-01, sales fell by 30%, to 490. The fiscal year has 3053", 8: "2026-03-08, sales rose by 10%, to 539. The fiscal year has 3592",
	} {
		if week == 0 {
			continue
		}
		now, loaded := monday(week), monday(week)
		if week == 4 {
			loaded = now.AddDate(0, 0, -1)
		}
		load(monday(week-1), loaded, perDay[week])
		posts.isDown = week == 2
		ticks(now.Add(-time.Minute), "")
		if week == 4 {
			ticks(now, `^data@example.com \| Held: monday, 2026-02-09 .*sales.day has no rows for the last 1 days up to 2026-02-08`)
			must(lead.PublishEdition(t.Context(), first.Ref, now.Format(time.DateOnly)))(t) // someone looks into it
			ticks(now.Add(time.Hour), "")
			load(loaded, now, perDay[week])
			ticks(now.Add(90*time.Minute), "")
			now = now.Add(2 * time.Hour)
		}
		ticks(now, `^board@example.com \| Review & <!channel>, `+now.Format(time.DateOnly)+` \| [^>]*>\s+In the week to `+want+`\.\s+This is the edition[^>]*report.html$`)
		if week == 2 {
			expect(t, asJSON(latest()), `"failed".*"webhook: it answered with the status 502"`)
			posts.isDown = false
		}
		ticks(now.Add(time.Minute), "")
		if latest().Status != rowseal.DeliverySent {
			t.Fatal(latest())
		}
		if week == 6 {
			cited := must(lead.ReadReport(t.Context(), latest().Ref))(t).Cites[0]
			must(lead.Retract(t.Context(), cited, "A store is missing"))(t)
			ticks(now.Add(time.Hour), `^board@example.com \| Retracted: .*2026-02-23.*Do not rely on its figures\.\s*$`)
			replicas[1] = open(t, config)
			expect(t, latest().Status, "retracted")
			load(monday(5), monday(6), 34) // the missing store
			must(on(replicas[1], "lead", "2026-02-23").RunSchedule(t.Context(), "monday", false))(t)
			expect(t, strings.Join(box.Take(), ""), `^board@example.com \| Corrected: [^>]*>[^>]*>[^>]*fell by 24%, to 700`)
		}
	}
	reports := must(lead.ListArtifacts(t.Context(), rowseal.ListRequest{Reports: true}))(t)
	marked := lists.Filter(reports.Artifacts, func(a rowseal.ArtifactSummary) bool { return a.State+a.Caution != "" })
	if len(reports.Artifacts) != 11 || len(reports.Folded()) != 1 || len(marked) != 1 || len(posts.bodies) != 10 {
		t.Error(len(posts.bodies), asJSON(reports))
	}
	var body struct{ Text string }
	must(0, json.Unmarshal([]byte(posts.bodies[0]), &body))(t)
	expect(t, body.Text, `^Review &amp; &lt;!channel&gt;[^<]*$`)
	expect(t, posts.bodies[0], `application/vnd.microsoft.card.adaptive`)
	expect(t, string(codeOf(as(replicas[0], "other").RunSchedule(t.Context(), "monday", false))), "not_found")
}

func TestAnEditionWithAContradictionOrANewDoubtIsHeldUntilItIsReleased(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", `CREATE TABLE moves (day DATE, change INTEGER, is_test BOOLEAN);
		INSERT INTO moves SELECT DATE '2026-01-01' + i::INT, CASE WHEN i = 19 THEN -5 ELSE 5 END, i = 20 FROM range(30) r(i)`)
	config := rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Store: t.TempDir()}
	config.Conventions = map[string]rowseal.Convention{"real": {Table: "moves", Require: "NOT is_test", Reason: "No tests"}}
	run := on(open(t, config), "", "2026-01-15")
	first := publish(t, run, "Sales rose by {{"+stored(t, run, "SELECT sum(change) AS change FROM moves WHERE day = as_of()")+"#0.change|abs}}.")
	expect(t, fault.From(failure(run.PublishEdition(t.Context(), first.Ref, "2026-01-20"))).Hint, "sign:rose/fell")

	box := testenv.NewMailbox(t)
	config.Mail = rowseal.Mail{URL: box.URL, From: "rowseal@example.com"}
	config.Schedules = map[string]rowseal.Schedule{"daily": {Report: first.Ref, Cron: "30 2 * * *", Owner: "data@example.com", Email: []string{"a@example.com", "b@example.com"}}}
	service := open(t, config)
	runs := func(date string, release bool, status, mails string) {
		t.Helper()
		expect(t, must(on(service, "", date).RunSchedule(t.Context(), "daily", release))(t).Status, status)
		expect(t, strings.Join(box.Take(), "\n"), mails)
	}
	expect(t, string(codeOf(as(service, "").RunSchedule(t.Context(), "daily", true))), "not_found")
	runs("2026-01-20", false, "held", `^data@[^@]*the text says "rose by"[^@]*$`)
	box.Refuse("b@example.com")
	runs("", true, "failed", `^a@[^@]*The data contradicts the words[^@]*$`)
	box.Refuse("")
	runs("", false, "sent", `^b@[^@]*$`)
	runs("2026-01-20", false, "sent", `^$`)
	runs("2026-01-21", false, "held", `^data@[^@]*a new doubt: .*No tests[^@]*$`)
	runs("2026-01-22", false, "sent", `^a@.*b@`)
}

func TestALateLoadIsSeenHoweverThePeriodIsTaken(t *testing.T) {
	t.Parallel()
	// The shop is shut on Sundays, and once for three days. Its rows end on Thursday 19 March.
	source, _ := database(t, "duckdb", `CREATE TABLE sales AS SELECT d::DATE AS day, 1 AS amount FROM range(DATE '2026-01-01', DATE '2026-03-20', INTERVAL 1 DAY) r(d)
		WHERE dayofweek(d) <> 0 AND d NOT BETWEEN DATE '2026-02-17' AND DATE '2026-02-19'`)
	run := on(open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}}), "", "2026-03-05")
	for _, ref := range []string{
		stored(t, run, "SELECT sum(amount) FROM sales WHERE day >= as_of() - 7 AND day < as_of()"),
		must(over(t, run, "SELECT sum(amount) FROM a WHERE day >= as_of() - 7 AND day < as_of()", "a", stored(t, run, "SELECT day, amount FROM sales")))(t).Ref,
	} {
		first := publish(t, run, "It is {{"+ref+"#value}}.").Ref
		for _, c := range [][2]string{{"2026-03-16", "^$"}, {"2026-03-23", "no rows for the last 3 days up to 2026-03-22"}} {
			expect(t, said(must(run.PublishEdition(t.Context(), first, c[0]))(t).Warnings), c[1])
		}
	}
}

func TestAnEditionThatIsTheFirstToBeCutIsHeld(t *testing.T) {
	t.Parallel()
	config := rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Store: t.TempDir(), SQL: rowseal.SQLConfig{MaxRows: 500}}
	early := on(open(t, config), "", "2025-01-20")
	first := publish(t, early, "Orders: {{"+stored(t, early, "FROM orders WHERE ordered_on < as_of()")+"#row_count}}")
	config.Mail = rowseal.Mail{URL: testenv.NewMailbox(t).URL, From: "rowseal@example.com"}
	config.Schedules = map[string]rowseal.Schedule{"monday": {Report: first.Ref, Cron: "0 7 * * 1", Owner: "data@example.com", Email: []string{"board@example.com"}}}
	expect(t, asJSON(must(on(open(t, config), "", "2025-06-02").RunSchedule(t.Context(), "monday", false))(t)), `"held".*truncated data`)
}
