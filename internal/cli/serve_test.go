package cli

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/testenv"
)

// served is a running server, and a client of it.
type served struct {
	URL, Token string
	t          *testing.T
	cmd        *exec.Cmd
	config     string
	client     *http.Client
	log        *serverLog
	// preamble starts each configuration.
	preamble string
}

// serverLog keeps what a server has written to standard error.
type serverLog struct {
	sync.Mutex
	text []byte
}

func (l *serverLog) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	l.text = append(l.text, p...)
	return len(p), nil
}

func (l *serverLog) await(t *testing.T, text string) {
	t.Helper()
	testenv.Await(t, text, func() bool {
		l.Lock()
		defer l.Unlock()
		return strings.Contains(string(l.text), text)
	})
}

// serve starts a server that has no Python, since warming it takes seconds.
func serve(t *testing.T, config string, args ...string) served {
	return served{t: t, preamble: "python: {interpreter: /no/python}\n"}.start(config, args)
}

func serveWithPython(t *testing.T, config string, args ...string) served {
	testenv.Python(t)
	return served{t: t}.start(config, args)
}

func (s served) start(config string, args []string) served {
	testenv.Slow(s.t)
	t, folder := s.t, s.t.TempDir()
	s.config, s.client, s.log = folder+"/rowseal.yaml", http.DefaultClient, &serverLog{}
	s.configure(config)
	s.cmd = exec.Command("rowseal", append([]string{"serve", "--json", "--listen", "127.0.0.1:0", "--config", s.config}, args...)...)
	s.cmd.Env, s.cmd.Stderr = append(os.Environ(), "ROWSEAL_STORE="+folder, "ROWSEAL_CACHE="+testenv.OwnCache(t)), io.MultiWriter(t.Output(), s.log)
	out, _ := s.cmd.StdoutPipe()
	if err := s.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if err := json.NewDecoder(out).Decode(&s); err != nil || s.URL == "" {
		t.Fatal("the server did not start:", err)
	}
	t.Cleanup(func() {
		_ = s.cmd.Process.Signal(syscall.SIGTERM)
		_ = s.cmd.Wait()
	})
	return s
}

// spelled adds the example shop to a configuration without sources. HASH(x) stands for the hash of the token x.
func (s served) spelled(config string) string {
	if !strings.HasPrefix(config, "sources:") {
		shop, _ := filepath.Abs("../../examples/shop")
		config = "sources: {shop: {path: " + shop + "}}\n" + config
	}
	return regexp.MustCompile(`HASH\(\w+\)`).ReplaceAllStringFunc(s.preamble+config, func(call string) string { return strconv.Quote(auth.Hash(call[5 : len(call)-1])) })
}

func (s served) configure(config string) {
	if err := os.WriteFile(s.config, []byte(s.spelled(config)), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s served) as(token string) served { s.Token = token; return s }

// send gives the status, the headers and the body as one text. request is "METHOD PATH BODY".
func (s served) send(ctx context.Context, request string, headers ...string) string {
	parts := append(strings.SplitN(request, " ", 3), "")
	r, _ := http.NewRequestWithContext(ctx, parts[0], s.URL+parts[1], strings.NewReader(parts[2]))
	r.Header.Set("Authorization", "Bearer "+s.Token)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := s.client.Do(r)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", response.Header, " ", string(body))
}

// expect returns the pattern's last group.
func (s served) expect(request, want string, headers ...string) string {
	s.t.Helper()
	got := s.send(s.t.Context(), request, headers...)
	match := regexp.MustCompile("(?s)^" + want).FindStringSubmatch(got)
	if match == nil {
		s.t.Fatalf("%.200s\n\tgot  %.3000s\n\twant %s", request, got, want)
	}
	return match[len(match)-1]
}

func (s served) await(request, want string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && !regexp.MustCompile("(?s)^"+want).MatchString(s.send(s.t.Context(), request)); {
		time.Sleep(20 * time.Millisecond)
	}
	s.expect(request, want)
}

func (s served) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+s.Token)
	return http.DefaultTransport.RoundTrip(r)
}

func (s served) mcp() client {
	transport := &mcp.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: s}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(), transport, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _ = session.Close() })
	return client{session, s.t}
}

const (
	team = `
roles: {regional: {tables: [customers], rows: {customers: "region = :region"}}, all: {tables: ["*"]}}
principals:
  east: {role: regional, attributes: {region: East China}, token_sha256: HASH(east)}
  boss: {role: all, auditor: true, token_sha256: HASH(boss)}
  tokenless: {role: all}
`
	small      = `POST /v1/execute_sql {"sql": "SELECT count(DISTINCT region) FROM customers"}`
	endlessSQL = `POST /v1/execute_sql {"sql": "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1"}`
)

func TestTheAPI(t *testing.T) {
	t.Parallel()
	s := serveWithPython(t, "", "--model", "script:../../examples/decline.jsonl")
	q := s.expect(`POST /v1/execute_sql {"sql": "SELECT name, 9007199254740993 AS n FROM products LIMIT 2"}`, `200.*"artifact://(.*?)".*"9007199254740993"`)
	for request, want := range map[string]string{
		`POST /v1/list_tables`:                                            `200.*"name":"orders"`,
		`POST /v1/validate_sql {"sql": "DROP TABLE orders"}`:              `403.*\{"ok":false,"error":\{"code":"not_select"`,
		`POST /v1/execute_sql {"sql": "SELECT nope FROM orders"}`:         `422.*column_not_found`,
		`POST /v1/list_tables {"limit": 1}`:                               `400.*there is no argument called`,
		`POST /v1/execute_sql {"sql":`:                                    `400.*invalid_argument`,
		`POST /v1/execute_sql ` + strings.Repeat(" ", 4<<20) + `{}`:       `413.*input_too_large`,
		`GET /v1/execute_sql`:                                             `405.*Allow:\[POST\]`,
		`POST /v1/shell`:                                                  `404.*not_found`,
		`GET /v1/artifacts?limit=x`:                                       `400`,
		`GET /v1/artifacts/no/such`:                                       `404`,
		`GET /v1/artifacts/` + q + `?offset=1`:                            `200.*"offset":1`,
		`GET /v1/artifacts/` + q + `/content?format=parquet`:              `200.*attachment.*PAR1`,
		`GET /v1/artifacts/` + q + `/lineage`:                             `200.*"kind":"query"`,
		`POST /v1/artifacts/` + q + `/replay`:                             `200.*"same":true`,
		`POST /v1/ask {"question": "Why?"}`:                               `200.*application/json.*"report_ref".*22.1%`,
		`GET /openapi.json`:                                               `200.*"/v1/run_playbook"`,
		`GET /metrics`:                                                    `200.*rowseal_artifacts_total\{kind="query"\}`,
		`POST /v1/publish_report {"markdown": "It is 5 million in all."}`: `422.*unsupported_number`,
	} {
		s.expect(request, want)
	}
	report := s.expect(`POST /v1/ask {"question": "Why?"}`, `200.*event-stream.*event: progress\ndata: \{"doing":"looking.*event: answer\ndata: \{"ok":true,"report_ref":"artifact://(.*?)"`, "Accept", "text/event-stream")
	s.expect(`POST /v1/reports/`+report+`/refresh`, `200.*"version":2`)
	s.expect(`GET /v1/reports/`+report, `200.*"latest"`)
	s.expect(`POST /v1/artifacts/`+q+`/retract {"reason": "wrong"}`, `200.*retracted`)
	s.expect(`GET /v1/artifacts/`+q+`/content?format=csv`, `200.*-retracted\.csv.*Rowseal-Warnings:\[retracted`)

	// Each request is a run of its own, and can still repair what an earlier one got wrong.
	failed := s.expect(`POST /v1/run_python {"code": "result = ("}`, `422.*"ref":"(.*?)"`)
	page := s.expect(`POST /v1/run_python {"repair": "`+failed+`", "code": "execute_sql_query('FROM products').to_html('a.html')\nresult = 1"}`, `200.*"a.html","artifact_ref":"artifact://(.*?)"`)
	s.expect(`GET /v1/artifacts/`+page+`/content?format=html`, `200.*attachment.*sandbox.*application/octet-stream.*nosniff`)
	s.expect(`POST /v1/run_python {"code": "result = execute_sql_query('FROM products')[:2]", "expect": [{"check": "total", "column": "list_price"}]}`, `422.*check_failed`)
	s.expect(`GET /metrics`, `200.*rowseal_refusals_total\{code="not_select"\} 1\n.*rowseal_total_mismatches_total 1\n`)

	c := s.mcp()
	ref, _ := c.call("execute_sql", `{"sql": "SELECT category, count(*) AS n FROM products GROUP BY 1"}`, `"dataframe_ref":"(.*?)"`)
	if _, made := c.call("make_chart", `{"ref": "`+ref+`", "mark": "bar", "x": "category", "y": "n"}`, `"ok":true`); len(made.Content) != 2 {
		t.Error("the chart did not come back as an image")
	}
}

func TestWhoComesIn(t *testing.T) {
	t.Parallel()
	s := serveWithPython(t, team, "--host", "data.example")
	east, boss := s.as("east"), s.as("boss")
	for _, request := range []string{small, "POST /mcp {}", "GET /metrics", "GET /openapi.json", "GET /v1/reports", "GET /", "GET /runs", "GET /a/a/b/file", "POST /ask", "GET /signin?token=boss"} {
		for _, token := range []string{"", "wrong", auth.Hash("boss")} {
			s.as(token).expect(request, "401")
		}
	}
	s.expect(small, "401", "Cookie", "rowseal"+s.URL[strings.LastIndex(s.URL, ":")+1:]+"=boss")
	s.expect("GET /healthz", "200")
	s.expect("GET /", `401.*Content-Security-Policy:\[default-src 'none';`)
	s.expect("GET /readyz", `200.*"config_broken":false`)
	boss.expect(small, "403", "Host", "rebound.example")
	boss.expect(small, "200", "Host", "data.example", "Origin", "https://data.example")
	for _, origin := range []string{"http://other.example", "null", "http://127.0.0.1:1"} {
		boss.expect(small, "403", "Origin", origin)
		boss.expect("GET /v1/reports", "403", "Origin", origin)
	}
	s.expect("POST /signin token=boss", "403", "Content-Type", "application/x-www-form-urlencoded", "Sec-Fetch-Site", "cross-site")

	theirs := boss.expect(`POST /v1/execute_sql {"sql": "FROM customers -- SECRET"}`, `200.*"artifact://(.*?)"`)
	own := east.expect(small, `200.*"artifact://(.*?)".*"rows":\[\[1\]\]`)
	east.mcp().call("read_artifact", `{"ref": "artifact://`+theirs+`"}`, `"forbidden"`)
	for _, path := range []string{"/v1/artifacts/" + theirs, "/v1/artifacts/" + theirs + "/content?format=csv", "/metrics"} {
		east.expect("GET "+path, "403")
	}
	boss.expect("GET /v1/log", `200.*"principal":"east".*SECRET`)
	if strings.Contains(east.expect("GET /v1/log", "200.*DISTINCT.*"), "SECRET") {
		t.Error("east read another's call")
	}

	// A mistake takes only its own part out of use. A sound file holds from the next request, and ends what is under way.
	s.configure(strings.Replace(team, "region = ", "regoin = ", 1))
	east.expect(small, "503.*invalid_config")
	boss.expect(small, "200")
	s.await("GET /readyz", `200.*"config_broken":true`)
	s.configure(team + "  broken: {role: none}")
	s.expect("GET /readyz", `200.*"config_broken":true`)
	s.configure(team + "# mended")
	east.expect(`POST /v1/run_python {"code": "raise ValueError(execute_sql_query('FROM customers').region[0])"}`, "422.*East China")
	if strings.Contains(boss.expect("GET /v1/log", "200.*python_error.*"), "East China") {
		t.Error("an auditor read a value in another's error")
	}
	running := make(chan string)
	go func() { running <- east.send(t.Context(), endlessSQL) }()
	s.awaitWork()
	s.configure(strings.Replace(team, "East China", "Nowhere", 1) + "# moved")
	if got := <-running; !strings.Contains(got, `"cancelled"`) {
		t.Error(got)
	}
	east.expect(small, `200.*"rows":\[\[0\]\]`)
	east.expect("GET /v1/artifacts/"+own, "403")
	s.configure("")
	boss.expect(small, "401")
	s.as("").expect(small, "401")
}

func TestWhoComesInOnceThereIsARole(t *testing.T) {
	t.Parallel()
	const role = "roles: {regional: {tables: [customers]}}"
	s := serve(t, "")
	s.expect(small, "200")
	s.configure(role)
	s.expect(small, "401")
	if token := serve(t, role).Token; token != "" {
		t.Error("the operator's token would take a model round the role")
	}
}

// processes returns those of the server's own children whose command line has a word.
func (s served) processes(word string) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", s.cmd.Process.Pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for _, field := range strings.Fields(string(text)) {
			if line, _ := os.ReadFile("/proc/" + field + "/cmdline"); strings.Contains(string(line), word) {
				pid, _ := strconv.Atoi(field)
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// awaitWork returns once a DuckDB worker has used a third of a second of processor time.
func (s served) awaitWork() {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		for _, pid := range s.processes("duckdb") {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
			fields := append(strings.Fields(string(stat)), make([]string, 14)...)
			if ticks, _ := strconv.Atoi(fields[13]); ticks >= 30 { // far more than a worker takes to start
				return
			}
		}
	}
	s.t.Fatal("no query is running")
}

func TestUnderLoad(t *testing.T) {
	t.Parallel()
	s := serveWithPython(t, "sql: {max_concurrent: 1, timeout: 1h}\nserve: {max_wait: 100ms}")
	for _, request := range []string{endlessSQL, `POST /mcp {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "execute_sql", "arguments": ` + endlessSQL[len("POST /v1/execute_sql"):] + `}}`} {
		ctx, leave := context.WithCancel(t.Context())
		go s.send(ctx, request, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		s.awaitWork()
		s.expect(small, `429.*Retry-After:\[2\].*"code":"busy"`)
		leave()
		s.await(small, "200")
	}

	const step = `POST /v1/run_python {"code": "result = len(execute_sql_query('FROM products'))"}`
	s.await(step, `200.*"value":18`)
	workers := append(s.processes("rowseal_worker"), s.processes("duckdb")...)
	for _, pid := range workers {
		if worker, err := os.FindProcess(pid); err != nil || worker.Kill() != nil || len(workers) < 2 {
			t.Fatal("cannot kill", workers)
		}
	}
	s.await(step, `200.*"value":18`)

	s.configure("serve: {requests_per_second: 1}")
	s.await("GET /v1/nothing", `429.*make 1 a second`)

	// The token of the start ends for good with the first principal.
	s.configure(team)
	s.as("boss").expect("GET /metrics", `200.*rowseal_calls_total\{code="busy",tool="http"\}`)
	s.configure("")
	s.expect(small, "401")
}

func TestStoppingFinishesWhatIsUnderWay(t *testing.T) {
	t.Parallel()
	s, answer := serveWithPython(t, "sql: {timeout: 6s}"), make(chan string)
	go func() { answer <- s.send(t.Context(), endlessSQL) }()
	s.awaitWork()
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	if got := <-answer; !strings.Contains(got, `"code":"timeout"`) || s.cmd.Wait() != nil {
		t.Error(got, s.cmd.ProcessState)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	lender, file := httptest.NewTLSServer(nil), t.TempDir()+"/both.pem"
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := errors.Join(err, os.WriteFile(file, both, 0o600)); err != nil {
		t.Fatal(err)
	}
	s := serve(t, "", "--tls-cert", file, "--tls-key", file)
	s.client = lender.Client()
	s.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	s.expect("GET /signin?token="+s.Token, "303.*HttpOnly; Secure; SameSite=Lax")
	s.expect("POST /signin next=//other.example&token="+s.Token, `303.*Location:\[/\]`, "Content-Type", "application/x-www-form-urlencoded")
}
