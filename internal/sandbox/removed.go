package sandbox

import (
	"cmp"
	"regexp"
)

// removed gives what takes the place of each name that pandas 2, NumPy 2 or SciPy has dropped.
var removed = map[string]string{
	"DataFrame.append": "pd.concat([a, b])", "Series.append": "pd.concat([a, b])",
	"DataFrame.iteritems": "items()", "Series.iteritems": "items()",
	"DataFrame.ix": "loc or iloc", "Series.ix": "loc or iloc", "DataFrame.as_matrix": "to_numpy()",
	"DataFrame.mad": "(x - x.mean()).abs().mean()", "Series.mad": "(x - x.mean()).abs().mean()",
	"DataFrame.sort": "sort_values()", "DataFrame.get_value": "at[row, column]", "DataFrame.set_value": "at[row, column] = value",
	"DataFrame.lookup": "melt() and loc", "DataFrame.tshift": "shift(freq=…)", "Series.tshift": "shift(freq=…)",
	"Series.is_monotonic": "is_monotonic_increasing", "Index.is_monotonic": "is_monotonic_increasing",
	"DatetimeProperties.week": "dt.isocalendar().week", "DatetimeProperties.weekofyear": "dt.isocalendar().week",
	"DatetimeProperties.weekday_name": "dt.day_name()",
	"DatetimeIndex.week":              "isocalendar().week", "DatetimeIndex.weekofyear": "isocalendar().week",
	"Styler.render": "to_html()", "Styler.hide_index": "hide()", "XlsxWriter.save": "close()", "OpenpyxlWriter.save": "close()",
	"pandas.np": "np", "pandas.datetime": "datetime.datetime", "pandas.Int64Index": "pd.Index", "pandas.TimeGrouper": "pd.Grouper(freq=…)",

	"numpy.float": "float", "numpy.int": "int", "numpy.object": "object", "numpy.str": "str", "numpy.complex": "complex",
	"numpy.NaN": "np.nan", "numpy.NAN": "np.nan", "numpy.Inf": "np.inf", "numpy.infty": "np.inf", "numpy.NINF": "-np.inf",
	"numpy.float_": "np.float64", "numpy.string_": "np.bytes_", "numpy.unicode_": "np.str_", "numpy.round_": "np.round",
	"numpy.product": "np.prod", "numpy.cumproduct": "np.cumprod", "numpy.alltrue": "np.all", "numpy.sometrue": "np.any",
	"numpy.trapz": "np.trapezoid", "numpy.in1d": "np.isin", "numpy.asscalar": "item()", "numpy.row_stack": "np.vstack", "ndarray.ptp": "np.ptp(x)",
	"scipy.stats.binom_test": "stats.binomtest(…).pvalue",
}

// missingName matches Python's words for an attribute that is not there, and NumPy's own.
var missingName = regexp.MustCompile(`^AttributeError: (?:(?:module )?'(?:numpy\.)?([\w.]+)'(?: object)? has no attribute '|\x60np\.)(\w+)`)

// replacementFor returns a hint for an error about a removed name, or nothing.
func replacementFor(message string) string {
	found := missingName.FindStringSubmatch(message)
	if found == nil {
		return ""
	}
	name := cmp.Or(found[1], "numpy") + "." + found[2]
	if removed[name] == "" {
		return ""
	}
	return name + " has been removed. Use " + removed[name] + "."
}
