package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

// bench is a warm service with a stored table, sales.
type bench struct {
	*rowseal.Run
	testing.TB
	service *rowseal.Service
	sales   []rowseal.NamedRef
}

func newBench(t *testing.T, python rowseal.PythonConfig) bench {
	testenv.Python(t)
	service := open(t, rowseal.Config{
		Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Python: python,
		SQL: rowseal.SQLConfig{Doubts: new(false)}, // its tables are written in their queries
	})
	b := bench{Run: service.NewRun(rowseal.RunOptions{}), TB: t, service: service}
	b.sales = []rowseal.NamedRef{{Name: "sales", Ref: b.store(`FROM (VALUES ('电器', 10.5, DATE '2025-01-01'), ('电器', 4.5, DATE '2025-02-01'),
		('식품 $x$', -5, DATE '2025-01-01'), ('おもちゃ', 20, DATE '2025-03-31')) v(category, delta, day)`)}}
	return b
}

func (b bench) store(sql string) string {
	result, err := b.ExecuteSQL(b.Context(), rowseal.SQLRequest{SQL: sql})
	if err != nil {
		b.Fatal(err)
	}
	return result.Ref
}

// expect compares the start of "CODE LINE MESSAGE", or of "ok VALUE WARNINGS".
func (b bench) expect(request rowseal.PythonRequest, want string) (*rowseal.StepResult, *fault.Error) {
	b.Helper()
	step, err := b.RunPython(b.Context(), request)
	failure, got := fault.From(err), ""
	if failure != nil {
		got = fmt.Sprint(failure.Code, " ", failure.Line, " ", failure.Message)
	} else {
		value, _ := json.Marshal(step.Result.Value)
		got = "ok " + string(value)
		for _, warning := range step.Warnings {
			got += " " + warning.Code
		}
		got += "."
	}
	if !strings.HasPrefix(got, want) {
		b.Errorf("%s\n\tgot  %s\n\twant %s", request.Code, got, want)
	}
	return step, failure
}

func TestTheAudit(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{AllowedImports: []string{"gzip"}})
	const first = "df = execute_sql_query('FROM products')\n"
	for code, want := range map[string]string{
		"import subprocess": "import_not_allowed 2", "def f():\n    import socket": "import_not_allowed 3", "from os import system": "import_not_allowed 2",
		"from os import *": "import_not_allowed 2", "import numpy.ctypeslib": "import_not_allowed 2", "from . import x": "import_not_allowed 2",
		"try:\n    import requests\nexcept ImportError:\n    result = 1": "import_not_allowed 3",
		"import os\nos.system('id')":                                     "call_not_allowed 3", "import os as o\no.environ": "call_not_allowed 3", "import os\nx = os": "call_not_allowed 3",
		"import os\ngetattr(os, 'sys' + 'tem')": "call_not_allowed 3", "import sys\nsys.modules": "call_not_allowed 3",
		"eval('1')": "call_not_allowed 2", "f = exec": "call_not_allowed 2", "__import__('os')": "call_not_allowed 2", "globals()": "call_not_allowed 2",
		"().__class__.__bases__[0].__subclasses__()": "call_not_allowed 2", "getattr(load, '__globals__')": "call_not_allowed 2",
		"locals()['__builtins__']": "call_not_allowed 2", "pd.io.common.os.system('id')": "call_not_allowed 2", "pd.read_pickle('x')": "call_not_allowed 2",
		"import seaborn as sns\nsns.load_dataset('tips')": "call_not_allowed 3",

		"import os, gzip\nos.makedirs(os.path.join('a', 'b'), exist_ok=True)\nresult = 'import os; eval(1)'": `ok "import os; eval(1)".`,
		"import re\nresult = len(df.query('product_id < 3').eval('os = 1').os) + re.compile('a').groups":     "ok 2.",
		"input = compile = 1\nresult = input + compile + len(type(df).__name__) + ('df' in locals())":        "ok 12.",
		"def execute_sql_query(sql):\n    return []\nresult = len(execute_sql_query('FROM products'))":       "ok 18.",
		"from pandasai import execute_sql_query\nresult = len(df)":                                           "ok 18.",

		// Nothing runs before the literal SQL has passed: the division comes first.
		"1 / 0\nsql = 'FROM secret'\nexecute_sql_query(sql)": "table_not_allowed 4", "if False:\n    execute_sql_query('DROP TABLE t')": "not_select 3",
	} {
		b.expect(rowseal.PythonRequest{Code: first + code}, want)
	}
	for _, code := range []string{
		"result = 42", "if False:\n    execute_sql_query('SELECT 1')\nresult = 42", "result = 'execute_sql_query(1)'",
		"try:\n    execute_sql_query('FROM ' + 'secret')\nexcept Exception:\n    result = 42",
	} {
		b.expect(rowseal.PythonRequest{Code: code}, "no_data_used")
	}
	for code, want := range map[string]string{
		"path = inputs['sales']\nresult = 42":                                            "no_data_used",
		"import pyarrow.parquet as pq\nresult = pq.read_table(inputs['sales']).num_rows": "ok 4.",
		"df = pd.read_parquet(inputs['dataframe_ref'])\nrows = df.groupby('day').size().reset_index(name='n')[:1]\nresult = {'categories': rows, 'top3_share': 0.5}": `ok {"categories":[{"day":"2025-01-01","n":2}],"top3_share":0.5}.`,
	} {
		b.expect(rowseal.PythonRequest{Code: code, Inputs: b.sales}, want)
	}
}

func TestSkills(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	skill := "import socket\n\ndef count(\n    table: str = 'products',\n) -> int:\n    \"\"\"Counts\n    rows.\"\"\"\n    return _ask(table)\n\ndef _ask(table):\n    return len(execute_sql_query('FROM ' + table))\n"
	if err := os.WriteFile(folder+"/own.py", []byte(skill), 0o600); err != nil {
		t.Fatal(err)
	}
	b := newBench(t, rowseal.PythonConfig{Skills: folder})
	if got := fmt.Sprint(b.service.Skills()); got != "[{count( table: str = 'products', ) -> int Counts rows.}]" {
		t.Error(got)
	}
	step, _ := b.expect(rowseal.PythonRequest{Code: "def count():\n    return 0\nresult = count()"}, "ok 18.")
	if stored, err := b.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: step.Ref}); err != nil || stored.Skills["own.py"] == "" {
		t.Error("the skill's hash is not recorded", err)
	}
	b.expect(rowseal.PythonRequest{Code: "result = count('secret')"}, "table_not_allowed 1")
}

func TestAMissingColumnNamesTheOthers(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{})
	for _, use := range []string{
		"df['delt']", "df.delt", "df[['day', 'delt']]", "df.groupby('delt')", "df.groupby('day')['delt']", "df.sort_values('delt')",
		"df.loc[:, 'delt']", "df.merge(df, on='delt')", "df.drop(columns='delt')", "import seaborn; seaborn.barplot(df, x='delt')",
	} {
		_, e := b.expect(rowseal.PythonRequest{Code: "df = load('sales')\n" + use, Inputs: b.sales}, `column_not_found 2 there is no column "delt"`)
		if e != nil && (fmt.Sprint(e.AvailableColumns) != "[category delta day]" || !strings.Contains(e.Hint, "Did you mean delta?") || !e.Retryable) {
			t.Errorf("%s: %#v", use, e)
		}
	}
	for _, use := range []string{"df.append(df)", "{}['delt']", "df.loc['delt']"} {
		b.expect(rowseal.PythonRequest{Code: "df = load('sales')\n" + use, Inputs: b.sales}, "python_error 2")
	}
}

func TestAHarmlessFirstTryCanBeCorrected(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{})
	for _, c := range []struct{ code, want, hint string }{
		{"import plotly.express as px", "import_not_allowed", "make_chart"},
		{"df.append(df)", "python_error", "pd.concat([a, b])"},
		{"np.NaN", "python_error", "Use np.nan"},
		{"import plotly\nimport socket", "import_not_allowed", ""},
		{"import requests", "import_not_allowed", ""},
	} {
		_, e := b.expect(rowseal.PythonRequest{Code: "df = load('sales')\n" + c.code, Inputs: b.sales}, c.want)
		if e != nil && (e.Retryable != (c.hint != "") || !strings.Contains(e.Hint, c.hint)) {
			t.Errorf("%s: %#v", c.code, e)
		}
	}
}

func TestRepair(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{})
	const wrong, right = "result = load('sales').nope", "result = len(load('sales'))"
	_, first := b.expect(rowseal.PythonRequest{Code: wrong, Inputs: b.sales}, "column_not_found")
	other := []rowseal.NamedRef{{Name: "sales", Ref: b.store("SELECT 1")}}
	b.expect(rowseal.PythonRequest{Code: right, Inputs: other, Repair: first.Ref}, "input_changed")
	b.expect(rowseal.PythonRequest{Code: right, Inputs: []rowseal.NamedRef{{Name: "sales", Ref: first.Ref}}}, "invalid_argument")
	_, second := b.expect(rowseal.PythonRequest{Code: wrong, Repair: first.Ref}, "column_not_found")
	if first.Attempt != 1 || second.Attempt != 2 || second.MaxAttempts != 3 {
		t.Errorf("%#v", second)
	}
	step, _ := b.expect(rowseal.PythonRequest{Code: right, Inputs: b.sales, Repair: second.Ref}, "ok 4.")
	b.expect(rowseal.PythonRequest{Code: right, Repair: first.Ref}, "retries_exhausted")
	b.expect(rowseal.PythonRequest{Code: right, Repair: step.Ref}, "invalid_argument")

	_, final := b.expect(rowseal.PythonRequest{Code: "import socket", Inputs: b.sales}, "import_not_allowed")
	b.expect(rowseal.PythonRequest{Code: right, Repair: final.Ref}, "retries_exhausted")
}

func TestChecks(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{})
	const total = `{"check": "total", "column": "delta", "input": "sales", "input_column": "delta"}`
	for _, c := range [][3]string{
		{"df.groupby('category').delta.sum()", total + `, {"check": "unique", "columns": ["category"]}, {"check": "rows", "min": 3, "max": 3},
			{"check": "type", "is": "dataframe"}, {"check": "columns", "types": {"category": "string", "delta": "number"}}`, "ok"},
		{"{'rows': df, 'share': 1.0}", total + `, {"check": "range", "column": "share", "min": 0, "max": 1}, {"check": "rows", "max": 4},
			{"check": "window", "column": "day", "from": "2025-01-01", "to": "2025-03-31"}, {"check": "unique", "columns": ["category", "day"]}`, "ok"},
		{"pd.concat([df, df[:1]])", total, "check_failed 0 total: delta adds up to 40.5, and the input's delta to 30"},
		{"df.assign(delta=df.delta / 1000)", total, "check_failed 0 total: delta adds up to 0.03"},
		{"df.assign(delta=np.inf)", total, "check_failed 0 total"},
		{"{'a': [{'share': 0.5}], 'b': [{'share': 50}]}", `{"check": "range", "column": "share", "max": 1}`, "check_failed 0 range: both a and b"},
		{"{'a': [{'share': 0.5}], 'b': [{'share': 50}]}", `{"check": "range", "column": "b.share", "max": 1}`, "check_failed 0 range: b.share has 50"},
		{"df.groupby(df.day.dt.to_period('Q')).size()", `{"check": "window", "column": "day", "from": "2025-01-01"}`, "ok"},
		{"df[['day']]", total, `check_failed 0 total: the result has no column "delta"`},
		{"df", `{"check": "range", "column": "delta", "min": 0}`, "check_failed 0 range: delta has -5"},
		{"df.assign(share=np.nan)", `{"check": "range", "column": "share", "min": 0}`, "check_failed 0 range"},
		{"np.nan", `{"check": "range", "max": 1}`, "check_failed 0 range"},
		{"df", `{"check": "rows", "max": 3}`, "check_failed 0 rows"},
		{"df", `{"check": "unique", "columns": ["category"]}`, "check_failed 0 unique"},
		{"df", `{"check": "window", "column": "day", "to": "2025-03-30"}`, "check_failed 0 window"},
		{"df.astype({'delta': str})", `{"check": "columns", "types": {"delta": "number"}}`, "check_failed 0 columns"},
		{"df", `{"check": "type", "is": "number"}`, "check_failed 0 type"},
		{"df", `{"check": "range", "column": "delta"}`, "invalid_argument"}, {"df", `{"check": "sum"}`, "invalid_argument"},
	} {
		request := rowseal.PythonRequest{Code: "df = load('sales')\nresult = " + c[0], Inputs: b.sales}
		if err := json.Unmarshal([]byte("["+c[1]+"]"), &request.Expect); err != nil {
			t.Fatal(err)
		}
		b.expect(request, c[2])
	}
}

func TestWarningsThatNobodyAskedFor(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{})
	for code, want := range map[string]string{
		"{'x': [np.float64(1) / 0]}":       `ok {"x":["Infinity"]} non_finite.`,
		"len(df.merge(df, on='category'))": "ok 54 many_to_many_merge.",
		"len(df.merge(df.drop_duplicates('category'), on='category').merge(df[:2], how='cross'))": "ok 36.",
		"len(df.sample(3))": "ok 3 sampled.", "len(df.sample(frac=1))": "ok 18.",
		"len(execute_sql_query('FROM products USING SAMPLE 3'))": "ok 3 sampled.",
		"len(execute_sql_query('FROM products LIMIT 0'))":        "ok 0 empty_input.",
	} {
		b.expect(rowseal.PythonRequest{Code: "df = execute_sql_query('FROM products')\nresult = " + code}, want)
	}
	if step, _ := b.expect(rowseal.PythonRequest{Code: "result = load('sales').delta.shift()", Inputs: b.sales}, "ok"); len(step.Warnings) != 1 {
		t.Error(step.Warnings)
	}
}

func TestKeptValuesModelsAndSeeds(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{})
	const code = `import random, uuid
import statsmodels.formula.api as smf
from sklearn.cluster import KMeans
df = keep("all", load("sales"))
groups, unfitted, line = KMeans(2).fit(df[["delta"]]), KMeans(), smf.ols("delta ~ 1", df).fit()
keep("mean", df.delta.mean())
result = f"{np.random.default_rng().random()} {random.Random().random()} {uuid.uuid4()} {hash('a')}"`
	var values [3]string
	var step *rowseal.StepResult
	for i, seed := range []uint32{1, 1, 2} {
		step, _ = b.expect(rowseal.PythonRequest{Code: code, Inputs: b.sales, Seed: seed}, "ok")
		values[i] = fmt.Sprintf("%s", step.Result.Value)
	}
	if a, c := strings.Fields(values[0]), strings.Fields(values[2]); values[0] != values[1] || a[0] == c[0] || a[1] == c[1] || a[2] == c[2] {
		t.Errorf("the seed must decide every source of randomness: %q", values)
	}
	if m := step.Models; len(m) != 2 || m[0].Class != "sklearn.cluster._kmeans.KMeans" || string(m[0].Parameters["n_clusters"]) != "2" || string(m[1].Parameters["formula"]) != `"delta ~ 1"` {
		t.Errorf("%s", m)
	}
	mean, err := b.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: step.Outputs[1].Ref})
	if err != nil || mean.Name != "mean" || fmt.Sprintf("%s", mean.Result.Value) != "7.5" {
		t.Errorf("%+v %v", mean, err)
	}
	const inside = "from sklearn.cluster import KMeans\ndef split(df):\n    return KMeans(3).fit_predict(df[['delta']])\nresult = len(split(load('sales')))"
	if step, _ := b.expect(rowseal.PythonRequest{Code: inside, Inputs: b.sales}, "ok 4."); len(step.Models) != 1 || step.Models[0].Name != "line 3" {
		t.Errorf("%s", step.Models)
	}
	b.expect(rowseal.PythonRequest{Code: "result = len(load('all'))", Inputs: []rowseal.NamedRef{{Name: "all", Ref: step.Outputs[0].Ref}}}, "ok 4.")
}

func TestTheIdiomsOfScriptsWrittenForPandasAI(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{})
	for code, want := range map[string]string{
		"result = len(df.set_index('day').delta.resample('M').sum())":                                  "ok 3.",
		"result = df.delta.where(df.delta > 0).fillna(method='ffill').sum()":                           "ok 39.5.",
		"df['x'] = df.delta.where(df.delta > 0)\ndf['x'].fillna(1, inplace=True)\nresult = df.x.sum()": "ok 36.",
		"result = df.select_dtypes('object').applymap(len).size + (df.category.dtype == object)":       "ok 5.",
	} {
		b.expect(rowseal.PythonRequest{Code: "df = load('sales')\n" + code, Inputs: b.sales}, want)
	}
}

// The specs go to real Vega-Lite, by way of vl-convert in the Python that ROWSEAL_TEST_PYTHON names.
func TestCharts(t *testing.T) {
	t.Parallel()
	b := newBench(t, rowseal.PythonConfig{})
	b.expect(rowseal.PythonRequest{Inputs: b.sales, Code: `import seaborn as sns
sns.set_theme()
plt.rcParams["font.sans-serif"] = ["SimHei"]
sns.barplot(load("sales"), x="category", y="delta").set_title("收入", weight="bold")
result = 1`}, "ok 1.")
	ref := b.sales[0].Ref
	if _, err := b.MakeChart(t.Context(), rowseal.ChartRequest{Ref: ref, Mark: "bar", X: "categry", Y: "delta"}); fault.From(err).Code != fault.ColumnNotFound {
		t.Error(err)
	}
	var specs []json.RawMessage
	for _, request := range []rowseal.ChartRequest{
		{Mark: "bar", X: "category", Y: "delta", Color: "day"}, {Mark: "bar", X: "delta", Y: "category", Color: "day", Stacked: true},
		{Mark: "bar", X: "day", Y: "delta", Color: "category"},
		{Mark: "line", X: "day", Y: "delta", Color: "category"}, {Mark: "area", X: "day", Y: "delta", Color: "category"}, {Mark: "point", X: "delta", Y: "delta", Color: "category"},
	} {
		request.Ref = ref
		chart, err := b.MakeChart(t.Context(), request)
		if err != nil || len(chart.Warnings) > 0 || chart.Outputs[0].MediaType != "image/png" || chart.Inputs[0].Ref != ref {
			t.Fatalf("%+v: %+v %v", request, chart, err)
		}
		specs = append(specs, chart.Spec)
	}
	python := testenv.ClientPython(t)
	for _, spec := range specs {
		svg, err := exec.Command(python, "-X", "utf8", "-c", "import sys, vl_convert; print(vl_convert.vegalite_to_svg(sys.argv[1], allowed_base_urls=[]))", string(spec)).CombinedOutput()
		if err != nil || !strings.Contains(string(svg), "식품 $x$") || !strings.Contains(string(svg), "role-mark") {
			t.Errorf("%s: %v %.300s", spec, err, svg)
		}
	}
}
