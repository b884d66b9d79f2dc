package fault

import (
	"maps"
	"slices"
)

// Warning is something to know about a result that was delivered all the same.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Doubt says that the data shows the result to be probably wrong. Hint says what to write instead.
	Doubt bool   `json:"doubt,omitempty"`
	Hint  string `json:"hint,omitempty"`
	// Columns are those of the result that it bears on, unless it bears on all.
	Columns []string `json:"columns,omitempty"`
	// Rows gives a column and the texts that it has in the rows that the warning bears on, unless it bears on all.
	Rows map[string][]string `json:"rows,omitempty"`
	// About is the code of the doubt that an [Unchecked] leaves open. It is empty where any may be.
	About string `json:"about,omitempty"`
	// Line, Column and Excerpt are as in an [Error].
	Line    int      `json:"line,omitempty"`
	Column  int      `json:"column,omitempty"`
	Excerpt *Excerpt `json:"excerpt,omitempty"`
	// Probe is the SQL that measured it.
	Probe string `json:"probe,omitempty"`
	// From names the result in whose SQL or code the doubt arose, if that is an earlier one.
	From string `json:"from,omitempty"`
	// Explanation is what a report's author says of the doubt.
	Explanation string `json:"explanation,omitempty"`

	// safeMessage and safeHint quote no stored value. They are not stored.
	safeMessage, safeHint string
}

// WithSafeWords returns the warning with a message and a hint for a reader who may see no stored value.
func (w Warning) WithSafeWords(message, hint string) Warning {
	w.safeMessage, w.safeHint = message, hint
	return w
}

// WithoutValues returns the warning in the words of [Warning.WithSafeWords], if it has any.
func (w Warning) WithoutValues() (_ Warning, has bool) {
	w.Message, w.Hint = w.safeMessage, w.safeHint
	return w, w.safeMessage != ""
}

// Sampled is the code of the warning that a result is from a sample of the rows.
const Sampled = "sampled"

// MetricChanged is the code of the warning that a view beneath a metric is not as it was under that version.
const MetricChanged = "metric_changed"

// Unchecked is the code of the warning that a test did not run or did not finish.
const Unchecked = "unchecked"

// The codes of doubts. docs/doubts.md says what each means.
const (
	DoubleCounted     = "double_counted"
	RepeatedRows      = "repeated_rows"
	DoubtfulJoin      = "doubtful_join"
	RowsDropped       = "rows_dropped"
	NoSuchValue       = "no_such_value"
	OtherSpellings    = "other_spellings"
	NullTrap          = "null_trap"
	IntegerDivision   = "integer_division"
	DayCutShort       = "day_cut_short"
	ComparedAsText    = "compared_as_text"
	ArbitraryValue    = "arbitrary_value"
	AverageOfAverages = "average_of_averages"
	NotFromData       = "not_from_data"
	DoubtfulGroups    = "doubtful_groups"
	DoubtfulZone      = "doubtful_zone"
	LooseFilter       = "loose_filter"
	AgainstConvention = "against_convention"
	NotTheMetric      = "not_the_metric"
)

// At returns the warning, placed on the bytes text[start:end]. A range outside the text is ignored.
func (w Warning) At(text string, start, end int) Warning {
	if start >= 0 && start <= len(text) {
		w.Line, w.Column, w.Excerpt = place(text, start, end)
	}
	return w
}

// Repeats reports whether two warnings say the same of the same result.
func (w Warning) Repeats(other Warning) bool {
	return w.Code == other.Code && w.About == other.About && w.Message == other.Message && w.From == other.From
}

// AddWarnings appends those that no earlier one repeats. One that is repeated about other values then bears on all.
func AddWarnings(have []Warning, more ...Warning) []Warning {
	for _, w := range more {
		switch i := slices.IndexFunc(have, w.Repeats); {
		case i < 0:
			have = append(have, w)
		case !slices.Equal(have[i].Columns, w.Columns) || !maps.EqualFunc(have[i].Rows, w.Rows, slices.Equal):
			have = slices.Clone(have)
			have[i].Columns, have[i].Rows = nil, nil
		}
	}
	return have
}

// PutDoubtsFirst orders warnings for a reader who may stop early.
func PutDoubtsFirst(warnings []Warning) {
	rank := func(w Warning) int {
		if w.Doubt {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(warnings, func(x, y Warning) int { return rank(x) - rank(y) })
}
