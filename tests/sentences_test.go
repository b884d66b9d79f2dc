package tests

import (
	"os"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv"
)

const figures = `CREATE TABLE countries AS FROM (VALUES ('USA', 52306.5, 911), ('Canada', 30396.25, 563), ('France', 19510.75, 357), ('Brazil', 19010.5, 351),
		('Germany', 15648.25, 283)) t (country, revenue, orders);
	CREATE TABLE years AS FROM (VALUES (2021, 41250), (2022, 48170), (2023, 45472), (2024, 61930), (2025, 84410)) t (year, revenue);
	CREATE TABLE months AS SELECT DATE '2025-01-01' + to_months(range::INT) AS month, 7310 + range * range * 133 AS sales FROM range(6);
	CREATE TABLE facts AS SELECT 2328600.5 AS total, 19 AS won, 26 AS tried, -0.056 AS change, 0.124 AS rise, -120.5 AS delta, 3410 AS drop_amount,
		772 AS gap, 2.04 AS ratio, 0.497 AS repeat_share, 3.42 AS days, 4.31 AS rating, 6.83 AS per_thousand;
	CREATE TABLE people AS SELECT 18 + range % 47 AS age, 7 * (18 + range % 47) + hash(range) % 211 AS spent, range % 7 AS visits, range % 199 AS idle FROM range(412);
	CREATE TABLE shops AS FROM (VALUES ('Store 17', 1987), ('Store 204', 1432), ('Route 66 Outlet', 876), ('Other', 311)) t (shop, units);
	CREATE TABLE 销售 AS FROM (VALUES ('华东', 1284300, 0.183), ('华南', 652100, -0.056), ('华北', 471800, 0.021), ('西部', 238400, 0.342)) t (地区, 销售额, 增长率)`

// results makes those that sentences.txt cites, and returns what puts their refs in.
func results(t *testing.T) (*rowseal.Run, *strings.Replacer) {
	testenv.Python(t)
	source, _ := database(t, "duckdb", figures)
	run := onFiles(t, source)
	script := func(code string) string {
		return must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: "d = execute_sql_query('FROM people').astype(float)\n" + code}))(t).Ref
	}
	return run, strings.NewReplacer(
		"{{$C", "{{"+stored(t, run, "SELECT *, revenue / sum(revenue) OVER () AS share FROM countries ORDER BY revenue DESC"),
		"{{$Y", "{{"+stored(t, run, "SELECT *, revenue / lag(revenue) OVER (ORDER BY year) - 1 AS growth FROM years ORDER BY year"),
		"{{$M", "{{"+stored(t, run, "FROM months ORDER BY month"),
		"{{$P", "{{"+stored(t, run, "FROM shops ORDER BY units DESC"),
		"{{$Z", "{{"+stored(t, run, "SELECT *, 销售额 / sum(销售额) OVER () AS 占比, 销售额 / 10000 AS 销售额_万元 FROM 销售 ORDER BY 销售额 DESC"),
		"{{$S", "{{"+stored(t, run, "SELECT *, total / 1e6 AS total_millions, won / tried AS rate, 100 * won / tried AS rate_pct FROM facts"),
		"{{$R", "{{"+stored(t, run, `SELECT count(*) FILTER (idle <= 90) AS buyers, count(*) FILTER (spent >= 500) AS large,
			count(*) FILTER (visits >= 3) AS loyal, count(*) FILTER (age BETWEEN 18 AND 25) AS young FROM people`),
		"{{$T", "{{"+script(`import statsmodels.formula.api as smf
fit = smf.ols("spent ~ age", d).fit()
low, high = fit.conf_int().loc["age"]
result = dict(slope=fit.params.age, se=fit.bse.age, ci_low=low, ci_high=high, p_value=fit.pvalues.age, r2=fit.rsquared, r=d.age.corr(d.spent), n=len(d))`),
		"{{$U", "{{"+script(`from scipy import stats
t, p = stats.ttest_ind(d.spent[::2], d.spent[1::2])
result = dict(t=t, p=p, corr=d.age.corr(-d.spent), p90=d.idle.quantile(0.9))`),
		"{{$A", "{{"+script(`from statsmodels.tsa.arima.model import ARIMA
fit = ARIMA(d.spent, order=(1, 0, 0)).fit()
ahead = fit.get_forecast(6).summary_frame(alpha=0.2).iloc[-1]
result = dict(phi=fit.arparams[0], forecast=ahead["mean"], low=ahead.mean_ci_lower, high=ahead.mean_ci_upper)`),
		"{{$K", "{{"+script(`from sklearn.cluster import KMeans
d["cluster"] = KMeans(n_clusters=3).fit_predict(d[["spent"]])
sizes = d.groupby("cluster").size().sort_values(ascending=False)
result = pd.DataFrame({"cluster": range(len(sizes)), "members": sizes.values})`),
	)
}

func TestRightSentencesPublishAndWrongOnesDoNot(t *testing.T) {
	t.Parallel()
	run, refs := results(t)
	label, all, missed := "", map[string]int{}, map[string]int{}
	for line := range strings.Lines(string(must(os.ReadFile("testdata/sentences.txt"))(t))) {
		line = strings.TrimSpace(line)
		if next, is := strings.CutPrefix(line, "== "); is || label == "" || line == "" {
			label = map[bool]string{true: next, false: label}[is]
			continue
		}
		report, err := run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: strings.ReplaceAll(refs.Replace(line), `\n`, "\n")})
		objection := ""
		if err != nil {
			objection = err.Error()
		} else {
			objection = said(report.Warnings)
		}
		all[label]++
		if (objection == "") != (label == "right") || strings.HasPrefix(objection, "invalid_argument") {
			missed[label]++
			t.Logf("%s: %s\n\t%s", label, line, objection)
		}
	}
	t.Log("missed", missed, "of", all)
	if all["right"] < 300 || all["wrong"]+all["invented"] < 150 || 100*missed["right"] > 3*all["right"] || 10*missed["wrong"] > all["wrong"] || missed["invented"] > 0 {
		t.Fail()
	}
}
