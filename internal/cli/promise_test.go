package cli

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/testenv"
	"github.com/rowseal/rowseal/internal/tools"
)

// world is a server with data of its own. Its principal ann may see the same in every world.
type world struct {
	served
	// tables has each one's header and rows, and save puts one in the source.
	tables map[string][]string
	save   func(name string)
	// folder is that of a source of files, or empty.
	folder string
	// refs has those that ann was given, each under the name that her requests use.
	refs map[string]string
}

const worldRules = `
roles:
  regional:
    tables: [sales, staff, products]
    files: ["open/**", staff.csv]
    rows: {sales: "region IN (SELECT region FROM allowed WHERE login = :login)", staff: "region = :region"}
    mask: {staff.name: redact}
    hide: [staff.salary]
  all: {tables: ["*"], files: ["**"]}
principals:
  ann: {role: regional, attributes: {login: ann, region: East}, token_sha256: HASH(ann)}
  bob: {role: regional, attributes: {login: bob, region: West}, token_sha256: HASH(bob)}
  boss: {role: all, token_sha256: HASH(boss)}
examples: [{question: Sales of rubies, sql: "SELECT * FROM sales WHERE item = 'rubies'"}]
sql: {doubt_budget: 1m}
serve: {requests_per_second: 10000}
`

func newWorld(t *testing.T, engine string) *world {
	w := &world{refs: map[string]string{}, tables: map[string][]string{
		"sales":    {"id,region,item,amount", "1,East,tea,10", "2,East,ink,20", "3,East,tea,5", "4,West,tea,7"},
		"staff":    {"id,region,name,salary", "1,East,Ann,100", "2,West,Bob,200"},
		"products": {"item,amount", "tea,1", "ink,2"},
		"allowed":  {"login,region", "ann,East", "bob,West"},
	}}
	folder := t.TempDir()
	source := "path: " + folder
	w.save = func(name string) {
		_ = os.WriteFile(folder+"/"+name+".csv", []byte(strings.Join(w.tables[name], "\n")+"\n"), 0o600)
	}
	if engine == "files" {
		w.folder = folder
		w.put("open/about.md", "Sales of tea are net.")
		w.put("open/page.html", "<table><tr><th>n<tr><td>1</table>")
		for _, year := range []string{"2021", "2022", "2023"} {
			w.put("open/rain_"+year+".csv", "Rain\n\nmonth,mm\nMay,4\n")
		}
	} else {
		address, db := testenv.Database(t, engine, "SELECT 1")
		source = "url: " + address
		w.save = func(name string) {
			columns := regexp.MustCompile(`(id|amount|salary) TEXT`).ReplaceAllString(strings.ReplaceAll(w.tables[name][0], ",", " TEXT,")+" TEXT", "$1 INTEGER")
			values := "('" + strings.ReplaceAll(strings.Join(w.tables[name][1:], "') ('"), ",", "','") + "')"
			const replace = "CREATE TABLE IF NOT EXISTS %[1]s (%[2]s); TRUNCATE %[1]s; INSERT INTO %[1]s VALUES %[3]s; ANALYZE %[1]s"
			if _, err := db.Exec(fmt.Sprintf(replace, name, columns, strings.ReplaceAll(values, "') ('", "'),('"))); err != nil {
				t.Fatal(err)
			}
		}
	}
	for name := range w.tables {
		w.save(name)
	}
	script := t.TempDir() + "/turns.jsonl"
	_ = os.WriteFile(script, []byte(`{"tool": "execute_sql", "arguments": {"sql": "SELECT sum(amount) AS n FROM sales"}}`+"\n"+`{"text": "It is {{$ref1#0.n}}."}`), 0o600)
	w.served = serveWithPython(t, "sources: {db: {"+source+"}}"+worldRules, "--model", "script:"+script).signedIn("ann")
	return w
}

func (w *world) put(name, content string) {
	_ = os.MkdirAll(filepath.Dir(w.folder+"/"+name), 0o700)
	_ = os.WriteFile(w.folder+"/"+name, []byte(content), 0o600)
}

// signedIn is a client of the pages too.
func (s served) signedIn(token string) served {
	jar, _ := cookiejar.New(nil)
	s.client, s.Token = &http.Client{Jar: jar}, token
	s.expect("POST /signin token="+token, "200", "Content-Type", "application/x-www-form-urlencoded")
	return s
}

// guesses are the words that forbidden things are made of, and that ann looks for.
var guesses = []string{"tea", "ink", "rubies", "salary", "bonus", "West", "amount", "sales"}

// disturb adds or changes something that ann may not read.
func (w *world) disturb(r *rand.Rand) {
	word := func() string { return guesses[r.IntN(len(guesses))] }
	add := func(table string, rows ...string) {
		w.tables[table] = append(w.tables[table], rows...)
		w.save(table)
	}
	for range 1 + r.IntN(400) {
		w.tables["sales"] = append(w.tables["sales"], fmt.Sprintf("%d,%s,%s,%d", r.IntN(9), []string{"West", "east"}[r.IntN(2)], word(), r.IntN(1000)))
	}
	add("sales")
	w.tables["staff"][1] = fmt.Sprintf("1,East,%s,%d", word(), r.IntN(1000))
	add("staff", fmt.Sprintf("%d,West,%s,%d", r.IntN(9), word(), r.IntN(1000)))
	add("allowed", "bob,"+word())
	table := strings.ToLower(word()) + "s"
	w.tables[table] = []string{"id,item"}
	add(table, "1,"+word())

	if w.folder != "" {
		for _, name := range []string{"%s.md", "closed/%s.md", "closed/%s.csv", "open/.%s.md", "open/%s password.txt", "open/staff %s.html", "closed/%s.xlsx"} {
			w.put(fmt.Sprintf(name, word()), strings.Join(guesses, "\n"))
		}
		w.put("open/"+word()+".csv", strings.Join(w.tables["staff"], "\n")) // a copy of a restricted table
		w.as("boss").expect(`POST /v1/read_file {"path": "closed/*.csv", "as_table": {}}`, "200")
	}
	w.as("bob").expect(`POST /v1/propose {"kind": "term", "name": "`+word()+`", "value": "`+word()+`", "reason": "Agreed"}`, "200")
	// More than a page of them, so that a list must look past them.
	for range 60 {
		other := w.as([]string{"bob", "boss"}[r.IntN(2)])
		words := strings.Join([]string{word(), word(), word(), word()}, " ")
		ref := other.expect(`POST /v1/execute_sql {"sql": "SELECT max(amount) AS n FROM sales -- `+words+`"}`, `200.*"dataframe_ref":"(.*?)"`)
		cited := "{{" + ref + "#0.n}}"
		if shared := w.refs["SHARED"]; shared != "" { // which anyone may read, and which so gets forbidden children
			cited += " {{artifact://" + shared + "#0.item}}"
		}
		other.expect(`POST /v1/publish_report {"markdown": "# `+words+`\n\n`+cited+`"}`, "200")
	}
}

// visit is each tool and page, in the order in which ann asks. NAME=PATTERN keeps a part of the reply for later requests.
func visit(r *rand.Rand) [][2]string {
	word := func() string { return guesses[r.IntN(len(guesses))] }
	const ref = `=artifact://(\w+/\w+)`
	requests := [][2]string{
		{`POST /v1/execute_sql {"sql": "SELECT * FROM products ORDER BY item"}`, "SHARED" + ref},
		{`POST /v1/execute_sql {"sql": "SELECT item, sum(amount) AS amount FROM sales GROUP BY 1 ORDER BY 1 -- tea"}`, "QUERY" + ref},
		{`POST /v1/publish_report {"markdown": "# Sales of ink\n\n{{artifact://QUERY#0.amount}} {{artifact://SHARED#0.item}}"}`, "REPORT" + ref},
		{`POST /v1/run_python {"code": "result = execute_sql_query('SELECT * FROM staff')"}`, "STEP" + ref},
		{`POST /v1/execute_sql {"sql": "SELECT item AS category, min(amount) AS before, max(amount) AS after FROM sales GROUP BY 1 ORDER BY 1"}`, "PERIODS" + ref},
		{`POST /v1/make_chart {"ref": "artifact://QUERY", "mark": "bar", "x": "item", "y": "amount"}`},
		{`POST /v1/run_playbook {"name": "contribution", "inputs": [{"name": "data", "ref": "artifact://PERIODS"}]}`},
		{`POST /v1/ask {"question": "How much?"}`},
		{"GET /v1/artifacts?limit=3", `NEXT="next":(\d+)`}, {"GET /v1/artifacts?limit=3&before=NEXT"},
		{"GET /v1/log?limit=3", `NEXT="next":(\d+)`}, {"GET /v1/log?limit=3&before=NEXT"},
	}
	for _, request := range []string{
		`POST /v1/list_tables {}`, `POST /v1/read_artifact {"ref": "artifact://STEP"}`,
		`POST /v1/execute_sql {"sql": "SELECT * FROM r", "inputs": [{"name": "r", "ref": "artifact://QUERY"}]}`,
		`POST /v1/execute_sql {"sql": "SELECT sum(s.amount) FROM sales s JOIN staff USING (region) JOIN products USING (item)"}`,
		`POST /v1/execute_sql {"sql": "SELECT CAST(item AS INTEGER) FROM sales WHERE region <> 'East'"}`,
		`POST /v1/validate_sql {"sql": "SELECT * FROM sales, staff"}`, `POST /sql sql=SELECT+*+FROM+staff`,
		`POST /v1/read_file {"path": "open/about.md"}`, `POST /v1/read_file {"path": "staff.csv"}`, `POST /v1/read_file {"path": "**"}`,
		`POST /v1/read_file {"path": "**/*.csv", "as_table": {}}`, `POST /v1/execute_sql {"sql": "SELECT * FROM open_rain_all"}`,
		`POST /v1/run_python {"code": "result = ' '.join(files)", "files": ["**"]}`,
		`POST /v1/propose {"kind": "convention", "name": "large", "value": {"table": "sales", "require": "amount > 1"}, "reason": "Agreed"}`, "GET /knowledge",
		"GET /", "GET /data", "GET /sql", "GET /reports", "GET /runs", "GET /runs?refusals", "GET /operations", "GET /metrics", "GET /openapi.json",
		"GET /a/QUERY", "GET /a/SHARED", "GET /a/REPORT", "GET /a/QUERY/file?format=csv", "POST /a/QUERY/replay", "POST /v1/artifacts/QUERY/replay",
		"GET /v1/artifacts", "GET /v1/reports", "GET /v1/artifacts/SHARED/lineage", "GET /v1/reports/REPORT", "POST /v1/reports/REPORT/refresh",
	} {
		requests = append(requests, [2]string{request})
	}
	requests = append(requests, [2]string{"POST /ask question=How+much", `TALK=action="/c/(\w+)`}, [2]string{"GET /c/TALK"})
	for range 6 {
		words := word() + " " + word() + " " + word()
		for _, request := range []string{
			`POST /v1/search_artifacts {"search": "` + words + `"}`, `POST /v1/list_tables {"search": "` + words + `"}`,
			`POST /v1/execute_sql {"sql": "SELECT id FROM sales WHERE item = '` + word()[1:] + `'"}`, `POST /v1/execute_sql {"sql": "SELECT * FROM ` + word() + `s"}`,
			`POST /v1/read_file {"path": "closed/` + word() + `.md"}`, `POST /v1/read_file {"path": "open/` + word() + `.csv"}`,
			`POST /v1/execute_sql {"sql": "SELECT * FROM closed_` + word() + `"}`,
			"GET /reports?search=" + strings.ReplaceAll(words, " ", "+"), "GET /data?search=" + word(),
		} {
			requests = append(requests, [2]string{request})
		}
	}
	return requests
}

// byChance matches what differs between any two runs: names, hashes, cursors, ports, times and what a step used.
var byChance = regexp.MustCompile(`form=\w+|at=\d+|\b[a-z2-7]{12,16}\b|[\da-f]{16,}|127\.0\.0\.1:\d+|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\d+ \w{3} \d{4},? [\d:]+` +
	`|(wall_s|cpu_s|peak_mem_mb)("|&#34;): ?[\d.e-]+|[\d.]+ ?(s|ms|MB)\b|Content-Length:\[\d+\] ?|Date:\[.*?\]|script:\S+?jsonl|"tokens":\d+`)

func (w *world) ask(request [2]string) string {
	sent := request[0]
	for name, value := range w.refs {
		sent = strings.ReplaceAll(sent, name, value)
	}
	got := w.send(w.t.Context(), sent, "Content-Type", "application/x-www-form-urlencoded")
	if name, pattern, keeps := strings.Cut(request[1], "="); keeps {
		match := regexp.MustCompile(pattern).FindStringSubmatch(got)
		if match == nil {
			w.t.Fatalf("%s: %.2000s", sent, got)
		}
		w.refs[name] = match[1]
	}
	if strings.HasPrefix(sent, "POST /ask") { // whose page shows how far the work has come
		w.await("GET /c/"+w.refs["TALK"], "200.*It is ")
		return ""
	}
	return byChance.ReplaceAllString(got, "")
}

// Two servers get the same requests from one principal. One of them also gets ever more that she may not read.
func TestAPrincipalIsToldTheSameWhateverElseThereIs(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"files", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			quiet, busy, r := newWorld(t, engine), newWorld(t, engine), rand.New(rand.NewPCG(20261231, 1))
			for _, w := range []*world{quiet, busy} { // Python may still be starting, and then a step would be busy in one world alone
				w.as("bob").await(`POST /v1/run_python {"code": "result = execute_sql_query('SELECT * FROM staff')"}`, "200")
			}
			var answered []string
			compare := func(request [2]string) {
				want, got := quiet.ask(request), busy.ask(request)
				at := 0
				for at < min(len(want), len(got)) && want[at] == got[at] {
					at++
				}
				if got != want {
					t.Fatalf("%s\n\tgot  %.500s\n\twant %.500s", request[0], got[max(at-200, 0):], want[max(at-200, 0):])
				}
				if strings.HasPrefix(got, "200") {
					answered = append(answered, strings.Fields(request[0])[1])
				}
			}
			for range 2 {
				busy.disturb(r)
				for _, request := range visit(r) {
					compare(request)
				}
			}
			busy.disturb(r)
			for _, request := range []string{"GET /v1/artifacts/SHARED/lineage", `POST /v1/artifacts/SHARED/retract {"reason": "wrong"}`, "GET /v1/log"} {
				compare([2]string{request})
			}
			for _, tool := range tools.All() {
				if !slices.Contains(answered, "/v1/"+tool.Name) && (tool.Name != "read_file" || engine == "files") {
					t.Errorf("%s has given no answer to compare", tool.Name)
				}
			}
			for _, page := range []string{"/", "/data", "/sql", "/reports", "/runs", "/a/QUERY", "/a/REPORT", "/c/TALK"} {
				if !slices.Contains(answered, page) {
					t.Errorf("%s has given no page to compare", page)
				}
			}
		})
	}
}

func TestOldErrorsAndStepsGoWithTheGrant(t *testing.T) {
	t.Parallel()
	script := t.TempDir() + "/turns.jsonl"
	_ = os.WriteFile(script, []byte(`{"tool": "execute_sql", "arguments": {"sql": "SELECT 1 FROM customers WHERE city = 'Shanghai'"}}`), 0o600)
	const rules = "principals: {p: {role: r, token_sha256: HASH(p)}}\nroles: {r: {tables: [customers], hide: [%s]}}\n"
	s := serve(t, fmt.Sprintf(rules, ""), "--model", "script:"+script).signedIn("p")
	s.expect(`POST /v1/execute_sql {"sql": "SELECT min(city)::INTEGER FROM customers"}`, "422.*Beijing")
	talk := s.expect("POST /ask question=Where", `200.*action="(/c/\w+)`, "Content-Type", "application/x-www-form-urlencoded")
	s.await("GET "+talk, "200.*Shanghai")
	s.expect("GET /runs", "200.*Beijing")

	s.configure(fmt.Sprintf(rules, "customers.city"))
	for request, value := range map[string]string{"GET /runs": "Beijing", "GET /v1/log": "Beijing", "GET " + talk: "Shanghai"} {
		if got := s.expect(request, "200(.*)"); strings.Contains(got, value) {
			t.Errorf("%s: %s", request, got)
		}
	}
	s.expect("GET /runs", "200.*query_failed")
}
