package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

// over runs a query on inputs, which are names and refs in turn.
func over(t *testing.T, run *rowseal.Run, sql string, inputs ...string) (*rowseal.QueryResult, error) {
	request := rowseal.SQLRequest{SQL: sql, Inputs: []rowseal.NamedRef{}}
	for pair := range slices.Chunk(inputs, 2) {
		request.Inputs = append(request.Inputs, rowseal.NamedRef{Name: pair[0], Ref: pair[1]})
	}
	return run.ExecuteSQL(t.Context(), request)
}

func TestAQueryOverResultsIsADerivation(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	source, _ := database(t, "sqlite", shop(true))
	targets := write(t, t.TempDir()+"/targets.csv", "region,target\nEast,700\n")
	config := governed(source)
	config.Sources["plans"] = rowseal.Source{Path: targets}
	config.Datasets, config.SQL.MaxRows = nil, 10
	config.Roles["regional"] = rowseal.Role{Tables: []string{"orders", "targets"}, Rows: map[string]string{"shop:orders": "region = :region"}}
	service := open(t, config)
	east := as(service, "east")
	on := func(source, sql string) (*rowseal.QueryResult, error) {
		return east.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: sql, Source: source})
	}
	expect(t, fault.From(failure(on("shop", "SELECT * FROM orders JOIN targets USING (region)"))).Hint, "targets is in the source plans.*inputs")
	if hint := fault.From(failure(on("plans", "FROM customers"))).Hint; strings.Contains(hint, "shop") {
		t.Error("a table that is not granted:", hint)
	}

	sales := must(on("shop", "SELECT region, metric('gmv') AS sold FROM orders GROUP BY 1"))(t).Ref
	plans := must(on("plans", "FROM targets"))(t).Ref
	gap := must(over(t, east, "SELECT sold - target AS gap FROM sales JOIN plans USING (region)", "sales", sales, "plans", plans))(t)
	if fmt.Sprint(gap.Rows, gap.MetricContext) != "[[44]] [{gmv 1}]" {
		t.Errorf("%+v", gap)
	}
	cut := must(on("shop", "SELECT * FROM orders"))(t).Ref
	for want, err := range map[string]error{
		"table_not_allowed: orders":     failure(over(t, east, "FROM orders", "sales", sales)),
		"table_not_allowed: plans":      failure(over(t, east, "FROM plans", "sales", sales)),
		"dangerous_function":            failure(over(t, east, "FROM read_csv('"+targets+"')", "sales", sales)),
		"forbidden":                     failure(over(t, as(service, "crafted"), "FROM a", "a", gap.Ref)),
		"input_truncated":               failure(over(t, east, "FROM a", "a", cut)),
		"not_found.*artifact://no/such": failure(over(t, east, "FROM a", "a", "artifact://no/such")),
		"invalid_argument.*two inputs":  failure(over(t, east, "FROM a", "a", sales, "A", plans)),
		"column_not_found":              failure(over(t, east, "SELECT sols FROM a", "a", sales)),
	} {
		expect(t, fmt.Sprint(err), "^"+want)
	}
	partial := must(east.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: "SELECT count(*) FROM a", Inputs: []rowseal.NamedRef{{Name: "a", Ref: cut}}, AllowTruncated: true}))(t)
	if !partial.Truncated {
		t.Error("truncation was not inherited")
	}

	report := must(east.PublishReport(ctx, rowseal.ReportRequest{Markdown: "The gap is {{" + gap.Ref + "#value}}."}))(t).Ref
	write(t, targets, "region,target\nEast,1000\n")
	if !must(east.Replay(ctx, gap.Ref))(t).Same || must(east.Replay(ctx, report))(t).Same {
		t.Error("the join has the inputs that it had, and the report's data has changed")
	}
	expect(t, must(east.RefreshReport(ctx, report))(t).Text, "^The gap is -256.")
	expect(t, asJSON(must(east.Retract(ctx, plans, "old targets"))(t)), gap.Ref+".*"+report)
	expect(t, fmt.Sprint(failure(over(t, east, "FROM a", "a", gap.Ref))), "^retracted")
}

func TestNumbersStringsAndDictsAreInputs(t *testing.T) {
	t.Parallel()
	run := start(t, "examples/shop")
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: `
d = execute_sql_query("FROM products", exact=True)
keep("n", len(d)), keep("s", d.name[0])
result = {"mean": d.list_price.min() / 2, "name": d.name[1], "none": None, "big": len(d) > 5, "ids": [1, len(d)]}`}))(t)
	n, s := step.Outputs[0].Ref, step.Outputs[1].Ref
	row := must(over(t, run, "SELECT n.value + 1, s.value, d.* EXCLUDE (mean), typeof(mean) FROM n, s, d", "n", n, "s", s, "d", step.Ref))(t).Rows
	expect(t, asJSON(row), `^\[\[19,"Wireless earbuds","Smart watch",null,true,"\[1, ?18\]","DOUBLE"\]\]$`)
	inputs := []rowseal.NamedRef{{Name: "n", Ref: n}, {Name: "d", Ref: step.Ref}}
	again := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: `result = f"{load('n').value[0]} {load('d').name[0]}"`, Inputs: inputs}))(t)
	if asJSON(again.Result.Value) != `"18 Smart watch"` || !must(run.Replay(t.Context(), again.Ref))(t).Same {
		t.Errorf("%s", again.Result.Value)
	}
}

func TestWhatAScriptMakesIsKeptWhole(t *testing.T) {
	t.Parallel()
	run := start(t, "examples/shop")
	for code, want := range map[string]string{
		"result = d[['list_price']].groupby((d.product_id % 2).to_numpy() + 7).count()":                   `"rows":\[\[7,9\],\[8,9\]\]`,
		"result = d.list_price.groupby(np.arange(18) // 9).count()":                                       `"rows":\[\[0,9\],\[1,9\]\]`,
		"result = d.pivot_table(index=d.product_id.values % 2 + 7, values='list_price', aggfunc='count')": `"rows":\[\[7,9\],\[8,9\]\]`,
		"result = d.groupby([np.arange(18) // 9, d.product_id > 0]).size().unstack()":                     `"rows":\[\[0,9\],\[1,9\]\]`,
		"result = pd.Series(d.product_id.values * 0 + 7).value_counts().to_frame()":                       `"rows":\[\[7,18\]\]`,
		"result = {'n': len(d), 'chart': d.list_price.plot().figure}":                                     `"value":\{"n":18,"chart":"figure\w*.png"\}.*"image/png"`,
	} {
		step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: "d = execute_sql_query('FROM products')\n" + code}))(t)
		expect(t, asJSON(step), want)
	}
}

func TestADecimalInADictStaysANumber(t *testing.T) {
	t.Parallel()
	run := start(t, "examples/shop")
	code := "from decimal import Decimal\nresult = {'total': Decimal('1.10') * len(execute_sql_query('FROM products')), 'none': float('nan'), 'zip': '007'}"
	dict := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: code}))(t)
	expect(t, asJSON(must(over(t, run, "SELECT total * 2, isnan(none), zip FROM d", "d", dict.Ref))(t).Rows), `^\[\["39.60",true,"007"\]\]$`)
}

func TestMoneyReachesPandasAsNumbers(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	source, _ := database(t, "postgres", "CREATE TABLE t (m money); INSERT INTO t VALUES (1234.50), (-20), (NULL)")
	step := must(onFiles(t, source).RunPython(t.Context(), rowseal.PythonRequest{Code: "result = execute_sql_query('SELECT m FROM t').m.sum()"}))(t)
	expect(t, asJSON(step.Result), `"value":1214.5`)
}

// Each class of result is put in a variable without being fitted, which is as odd as one can be.
func TestNoModelFailsTheBookkeeping(t *testing.T) {
	t.Parallel()
	step := must(start(t, "examples/shop").RunPython(t.Context(), rowseal.PythonRequest{Code: `
import statsmodels.api as sm, statsmodels.formula.api
from statsmodels.base.wrapper import ResultsWrapper
from statsmodels.tsa.arima.model import ARIMA
from sklearn.utils import all_estimators
y = execute_sql_query("FROM products").list_price
fitted = ARIMA(y, order=(1, 0, 0)).fit()
forecast, prediction = fitted.get_forecast(6), sm.OLS(y, np.ones(18)).fit().get_prediction()
def below(cls): return [cls, *(c for sub in getattr(cls, "__sub" + "classes__")() for c in below(sub))]
classes = below(ResultsWrapper) + [cls for _, cls in all_estimators()]
for i, cls in enumerate(classes):
    blank = object.__new__(cls)
    object.__setattr__(blank, "fitted_", True)
    locals()[f"model{i}"] = blank
result = len(classes) + len(forecast.predicted_mean)`}))(t)
	expect(t, asJSON(step.Result.Value)+asJSON(step.Models), `^[2-9]\d\d\[\{"name":"fitted","class":"statsmodels.tsa.arima.model.ARIMA"`)
}
