package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sandbox/confine"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
	"github.com/rowseal/rowseal/internal/table"
	"github.com/rowseal/rowseal/internal/testenv"
)

var testLimits = Limits{MemoryMB: 256, CPUSeconds: 20, WallTime: 60, DiskMB: 8, OutputMB: 4}

// tier is the one under test. Every test of this package runs in each.
var tier string

// common serves the tests of a tier that only run steps, so that Python starts once for them.
var common *Sandbox

// TestMain runs the tests in each tier that ROWSEAL_TEST_TIERS names, or else in the best that this machine has.
func TestMain(m *testing.M) {
	best, _ := New(Options{}).Tier()
	chosen := cmp.Or(os.Getenv("BE_HOST"), os.Getenv("ROWSEAL_TEST_TIERS"), best, confine.Namespaces)
	for _, tier = range []string{confine.Namespaces, confine.Landlock, confine.Container} {
		if !strings.Contains(chosen, tier) {
			continue
		}
		common = newSandbox(testLimits)
		status := m.Run()
		common.Close()
		if status != 0 || flag.Lookup("test.fuzz").Value.String() != "" {
			fmt.Println("in the tier", tier)
			os.Exit(status)
		}
	}
}

func newSandbox(limits Limits) *Sandbox {
	python := pyenv.Options{Cache: testenv.Cache(), BaseImage: os.Getenv("ROWSEAL_TEST_BASE_IMAGE")}
	return New(Options{Python: python, Tier: tier, Limits: limits, Progress: func(string) {}})
}

// usual returns the common sandbox, or skips the test if this machine lacks the tier.
func usual(t testing.TB) *Sandbox {
	testenv.Python(t)
	if _, err := common.Tier(); err != nil {
		testenv.Skip(t, err.Error())
	} else if tier == confine.Container && common.options.Python.BaseImage == "" {
		testenv.Skip(t, `no image; make one with eval "$(scripts/base-image)"`)
	}
	return common
}

// open returns a sandbox of the test's own.
func open(t testing.TB, limits Limits) *Sandbox {
	usual(t)
	s := newSandbox(limits)
	t.Cleanup(s.Close)
	return s
}

// echo answers a query with its own text, and fails the two that name a code.
func echo(_ context.Context, sql string) (*table.Table, error) {
	if sql == "parse_error" || sql == "not_select" {
		return nil, fault.New(fault.Code(sql), "refused")
	}
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	texts.Append(sql)
	return table.New([]table.Column{{Name: "sql", Type: "VARCHAR"}}, []arrow.Array{texts.NewArray()}), nil
}

func run(t testing.TB, s *Sandbox, code string) (*Outcome, *fault.Error) {
	outcome, err := s.Run(t.Context(), Job{Code: code, Query: echo})
	return outcome, fault.From(err)
}

// summary is a result in one line, or the code of the failure.
func summary(outcome *Outcome, failure *fault.Error) string {
	switch {
	case failure != nil:
		return string(failure.Code)
	case outcome.Result.Type == api.ResultDataFrame:
		rows, _ := json.Marshal(outcome.Result.Table.Page(0, 10, 1<<20))
		return fmt.Sprintf("%v %s", outcome.Result.Table.Columns, rows)
	case outcome.Result.Type == api.ResultPlot:
		return fmt.Sprint("plot ", outcome.Files[outcome.Result.Picture].Name, " of ", len(outcome.Files))
	default:
		return outcome.Result.Type + " " + string(outcome.Result.Value)
	}
}

func expect(t *testing.T, s *Sandbox, cases map[string]string) {
	t.Helper()
	for code, want := range cases {
		if outcome, failure := run(t, s, code); summary(outcome, failure) != want {
			t.Errorf("%s\n\tgot  %s %v\n\twant %s", code, summary(outcome, failure), failure, want)
		}
	}
}

func TestResults(t *testing.T) {
	if tier == confine.Container { // these are the worker's own, and a container for each would take minutes
		expect(t, usual(t), map[string]string{`plt.plot([1]); plt.savefig("/tmp/a.png"); result = "/tmp/a.png"`: `plot a.png of 1`, `x = 1`: "no_result"})
		return
	}
	expect(t, usual(t), map[string]string{
		`result = 0`: `number 0`,
		`result = {"type": "number", "value": np.float32(0.1)}`:                        `number 0.1`,
		`result = np.int64(2**60)`:                                                     `number "1152921504606846976"`,
		`result = float("nan")`:                                                        `number "NaN"`,
		`import decimal; result = decimal.Decimal("1.10")`:                             `number "1.10"`,
		`result = {"type": "string", "value": "ok"}`:                                   `string "ok"`,
		`result = "drop.png"; raise SystemExit`:                                        `string "drop.png"`,
		`result = {"share": np.float64(.5), 7: pd.Series({"a": 1})}`:                   `metrics {"share": 0.5, "7": {"a": 1}}`,
		`result = {"rows": pd.DataFrame({"t": pd.to_datetime(["2025-01-02", None])})}`: `metrics {"rows": [{"t": "2025-01-02T00:00:00"}, {"t": null}]}`,

		`result = pd.DataFrame({"k": ["a", "b", "a"], "v": [1, 2, 3]}).groupby("k").v.sum()`:                                                 `[{k VARCHAR} {v BIGINT}] [["a",4],["b",2]]`,
		`result = pd.DataFrame({"k": ["a"], "v": [1]}).groupby("k").agg({"v": ["min", "mean"]})`:                                             `[{k VARCHAR} {v_min BIGINT} {v_mean DOUBLE}] [["a",1,1]]`,
		`result = pd.DataFrame({"s": ["上海", None, "", "x"], "b": [True, None, False, True]})[1:]`:                                            `[{s VARCHAR} {b BOOLEAN}] [[null,null],["",false],["x",true]]`,
		`result = pd.DataFrame({"n": pd.array([2**62 + 1, None], "Int64"), "x": [np.inf, None]})`:                                            `[{n BIGINT} {x DOUBLE}] [["4611686018427387905","Infinity"],[null,null]]`,
		`result = pd.DataFrame({"a": [], "b": pd.Series([], dtype=str), "c": None})`:                                                         `[{a DOUBLE} {b VARCHAR} {c VARCHAR}] []`,
		`result = pd.DataFrame([[1, [2], "x"], ["a", {"k": 3}, None]], columns=["m", "m", "c"]).astype({"c": "category"})`:                   `[{m VARCHAR} {m VARCHAR} {c VARCHAR}] [["1","[2]","x"],["a","{\"k\": 3}",null]]`,
		`t = pd.Timestamp("2025-01-02 03:00+08:00"); result = pd.DataFrame({"z": [t], "d": t.date(), "p": pd.Period("2025Q1"), "i": t - t})`: `[{z TIMESTAMP WITH TIME ZONE} {d DATE} {p VARCHAR} {i INTERVAL}] [["2025-01-02T03:00:00+08:00","2025-01-02","2025Q1","P0DT0H0M0S"]]`,
		`from decimal import Decimal as D; result = {"type": "dataframe", "value": {"d": [D("-1.50"), None], "b": [b"\xff", None]}}`:         `[{d DECIMAL(3,2)} {b BLOB}] [["-1.50","/w=="],[null,null]]`,

		`plt.plot([1]); plt.savefig("a.png"); result = {"type": "plot", "value": "a.png"}`: `plot a.png of 1`,
		`plt.plot([1]); plt.figure(); result = pd.Series([1]).plot.bar()`:                  `plot figure.png of 2`,
		`plt.plot([1]); plt.savefig("a.svg"); plt.close(); result = "a.svg"`:               `plot a.svg of 1`,

		`plt.plot([1]); plt.show(); plt.plot([2]); plt.show(); plt.close(); result = plt`:             `plot figure.png of 2`,
		`plt.plot([1]); plt.show(); plt.savefig("/tmp/a.png"); result = "/tmp/a.png"`:                 `plot a.png of 1`,
		`[(plt.figure(), plt.plot([n]), plt.savefig("x/a.png")) for n in (1, 2)]; result = "x/a.png"`: `plot x/a.png of 2`,

		`plt.plot([1]); plt.savefig("a.png"); plt.clf(); plt.plot([2]); result = plt`:                                                          `plot figure.png of 2`,
		`import os; os.makedirs("/tmp/x/y"); plt.plot([1]); plt.savefig("/tmp/x/y/a.png"); result = len(open("/tmp/x/y/a.png", "rb").read(4))`: `number 4`,
		`import base64, io; b = io.BytesIO(); plt.plot([1]); plt.savefig(b); result = base64.b64encode(b.getvalue()).decode()`:                 `plot figure.png of 1`,
		`result = {"type": "dataframe", "value": {"v": {2024: 1}}}`:                                                                            `[{index BIGINT} {v BIGINT}] [[2024,1]]`,
		`result = pd.Series({2024: 1, 2025: 2})`:                                                                                               `[{index BIGINT} {value BIGINT}] [[2024,1],[2025,2]]`,
		`result = {"x": pd.Series([1, 2], ["a", "a"])}`:                                                                                        `metrics {"x": [{"index": "a", "value": 1}, {"index": "a", "value": 2}]}`,
		`result = {1: 1, "1": 2}`: "result_mismatch",

		`x = 1`: "no_result", `result = None`: "no_result", `import os; os._exit(0)`: "no_result",
		`result = {"type": "number", "value": "12"}`:      "result_mismatch",
		`result = {"type": "number", "value": True}`:      "result_mismatch",
		`result = {"type": "string", "value": 12}`:        "result_mismatch",
		`result = {"type": "dataframe", "value": 12}`:     "result_mismatch",
		`result = {"type": "metrics", "value": 12}`:       "result_mismatch",
		`result = {"type": "plot", "value": "no.png"}`:    "result_mismatch",
		`result = {"type": "plot", "value": np.__file__}`: "result_mismatch",
		`result = {"type": "table", "value": 1}`:          "result_mismatch",
		`result = {"type": "number"}`:                     "result_mismatch",
		`result = [1]`:                                    "result_mismatch", `result = {"f": print}`: "result_mismatch", `result = pd.DataFrame()`: "result_mismatch",
		`result = {}; result["self"] = result`:                                          "result_mismatch",
		`open("a.png", "w").write("text"); result = {"type": "plot", "value": "a.png"}`: "result_mismatch",
	})
}

func TestAFailureNamesItsLine(t *testing.T) {
	s := usual(t)
	for code, want := range map[string]string{
		"def f(x):\n    return 1 / x\nresult = f(0)": "python_error 2 ZeroDivisionError: division by zero",
		"x = 1\ny = = 2":                       "python_syntax 2 invalid syntax",
		"\n\nexecute_sql_query('parse_error')": "parse_error 3 refused",
		"import socket\nsocket.socket()":       "sandbox_violation 2 the script tried to use the network, and the kernel stopped it",
		"import sys; sys.exit(3)":              "python_error 1 SystemExit: 3",
		"import ctypes; ctypes.string_at(0)":   "python_error 0 Python crashed: segmentation fault",
	} {
		if _, e := run(t, s, code); e == nil || fmt.Sprint(e.Code, " ", e.Line, " ", e.Message) != want {
			t.Errorf("%s: %#v", code, e)
		}
	}
}

func TestWhatAScriptShouldKnowIsNotLost(t *testing.T) {
	s := usual(t)
	if _, e := run(t, s, `print("so far"); pd.read_csv("data.csv")`); e == nil || e.Stdout != "so far\n" || e.Hint != filesHint {
		t.Errorf("%#v", e)
	}
	if outcome, e := run(t, s, `plt.bar(["\U00013000"], [1]); result = plt`); e != nil || len(outcome.Warnings) != 1 {
		t.Errorf("a label that the font lacks: %v", e)
	}
}

func TestQueriesAreBrokered(t *testing.T) {
	catch := "try:\n    execute_sql_query('%s')\nexcept BaseException as e:\n    result = getattr(e, 'code', '')"
	expect(t, usual(t), map[string]string{
		`result = "".join(execute_sql_query(f"SELECT {n}").sql[0] for n in range(2))`: `string "SELECT 0SELECT 1"`,
		fmt.Sprintf(catch, "parse_error"):                                             `string "parse_error"`,
		fmt.Sprintf(catch, "not_select"):                                              "not_select",
		"while True: execute_sql_query('SELECT 1')":                                   "output_limit",
	})
}

func TestHardLimits(t *testing.T) {
	s := usual(t)
	expect(t, s, map[string]string{
		`result = len(bytearray(200 << 20))`:                                                       `number 209715200`,
		`result = len(bytearray(300 << 20))`:                                                       "memory_limit",
		"x = []\nwhile True: x.append(str(len(x)) * 50)":                                           "memory_limit",
		`np.ones((20000, 20000))`:                                                                  "memory_limit",
		"try: bytearray(1 << 30)\nexcept BaseException: result = 1":                                "memory_limit",
		"import contextlib\nwith contextlib.suppress(MemoryError): bytearray(1 << 30)\nresult = 1": "memory_limit",
		`import mmap; mmap.mmap(-1, 1 << 30)`:                                                      "memory_limit",
		`import os; os.memfd_create("m")`:                                                          "python_error",
		`open("f", "wb").write(bytes(9 << 20))`:                                                    "disk_limit",
		"import os, time\nheld = [open(f'{n}', 'wb', 0) for n in range(9)]\nfor f in held: os.remove(f.name); f.write(bytes(1 << 20))\ntime.sleep(30)": "disk_limit",
		`open("f", "wb").truncate(1 << 40)`:                 "disk_limit",
		`[open(f".{n}", "w").close() for n in range(9999)]`: "disk_limit",
		"try:\n    [open(f'.{n}', 'wb').write(bytes(1 << 20)) for n in range(9)]\nexcept OSError:\n    result = 1": "disk_limit",
		`open("f", "wb").write(bytes(5 << 20)); result = 1`:                                                        "output_limit",
		`[open(f"{n}", "w").close() for n in range(101)]; result = 1`:                                              "output_limit",
		`while True: print("x" * 1000)`:                                                                            "output_limit",
		`result = "x" * (2 << 20)`:                                                                                 "output_limit",
		`result = pd.DataFrame({"x": range(10**6)})`:                                                               "output_limit",
		`import resource as r; r.setrlimit(r.RLIMIT_AS, (-1, -1))`:                                                 "python_error",
	})
	if outcome, err := run(t, s, `print("x" * 100000); result = 1`); err != nil || len(outcome.Stdout) != keptBytes || len(outcome.Warnings) != 1 {
		t.Errorf("long output must be cut, with a warning: %v", err)
	}
	brief := testLimits
	brief.CPUSeconds = 1
	expect(t, open(t, brief), map[string]string{"while True:\n    try: sum(range(10**7))\n    except BaseException: pass": "cpu_limit"})
	brief.CPUSeconds, brief.WallTime = 20, 0.5
	expect(t, open(t, brief), map[string]string{"import time; time.sleep(60)": "timeout", "import os, time; os.close(3); time.sleep(60)": "timeout"})
}

func TestACancelledStepEnds(t *testing.T) {
	s := usual(t)
	ctx, cancel := context.WithCancel(t.Context())
	_, err := s.Run(ctx, Job{Code: "execute_sql_query('x')\nwhile True: pass", Query: func(context.Context, string) (*table.Table, error) {
		time.AfterFunc(50*time.Millisecond, cancel)
		return echo(ctx, "x")
	}})
	if err == nil || fault.From(err).Code != fault.Cancelled {
		t.Error(err)
	}
}

func TestStepsShareNothing(t *testing.T) {
	s := open(t, testLimits)
	s.Warm()
	var steps sync.WaitGroup
	for n := range map[bool]int{false: 12, true: 3}[tier == confine.Container] {
		steps.Go(func() {
			expect(t, s, map[string]string{fmt.Sprintf(`import os, time
seen = [f for f in os.listdir() if f[0] != "."] + [hasattr(pd, "mark")]
pd.mark = open("%d", "w")
time.sleep(0.05)
result = f"{seen} {[f for f in os.listdir() if f[0] != '.']} {np.random.randint(1000)}"`, n): fmt.Sprintf(`string "[False] ['%d'] 684"`, n)})
		})
	}
	steps.Wait()
}

func TestADeadTemplateIsReplaced(t *testing.T) {
	s := open(t, testLimits)
	expect(t, s, map[string]string{"result = 1": "number 1"})
	s.tidying.Wait()
	s.launch.template.stop()
	expect(t, s, map[string]string{"result = 2": "number 2"})
}

func TestOrdinaryWorkRuns(t *testing.T) {
	limits := testLimits
	limits.MemoryMB = 512
	jobs := map[string]string{
		`from sklearn.cluster import KMeans; result = KMeans(2, n_init=1).fit([[0], [1], [9]]).inertia_`:                                                                   "number 0.5",
		`from sklearn.ensemble import RandomForestClassifier as F; result = F(5, n_jobs=-1).fit([[0], [1]] * 9, [0, 1] * 9).score([[1]], [1])`:                             "number 1.0",
		`import statsmodels.formula.api as smf; result = round(smf.ols("y ~ x", {"x": [1, 2, 3], "y": [2, 4, 6]}).fit().params["x"])`:                                      "number 2",
		`t = pd.DataFrame({"a": [1]}); t.to_excel("t.xlsx"); t.style.to_html(); result = len(t.to_markdown().splitlines())`:                                                "number 3",
		`from scipy import stats; result = stats.norm.cdf(0)`:                                                                                                              "number 0.5",
		`import seaborn as sns; result = sns.histplot([1, 2, 2], kde=True)`:                                                                                                "plot figure.png of 1",
		`pd.DataFrame({"a": [7]}).to_parquet("t.parquet"); result = pd.read_parquet("t.parquet").a[0]`:                                                                     "number 7",
		`result = str(pd.Series(pd.to_datetime(["2025-07-01"], utc=True)).dt.tz_convert("Asia/Shanghai").dt.hour[0])`:                                                      `string "8"`,
		`import zoneinfo; result = " ".join(zoneinfo.TZPATH)`:                                                                                                              `string "/usr/share/zoneinfo"`,
		`import getpass, platform, shutil, tempfile, uuid; platform.platform(); uuid.uuid4(); shutil.copyfile(np.__file__, tempfile.mktemp()); result = getpass.getuser()`: `string "rowseal"`,
	}
	// A library that the host did not foresee is imported in the child.
	expect(t, open(t, limits), map[string]string{`result = len(__import__("matplo" + "tlib.pyplo" + "t", fromlist="x").gca().bar([1], [1]))`: "number 1"})
	expect(t, open(t, limits), jobs)
	if tier != confine.Container { // where each spare takes seconds to import every library
		warm := open(t, limits)
		warm.Warm()
		expect(t, warm, jobs)
	}
}
