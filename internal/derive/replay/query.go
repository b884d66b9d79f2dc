package replay

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/table"
)

// Query compares a query's stored rows with those that it gives now. views are those that it reads, which may
// add floats up unseen, and whose definitions no record has.
func Query(was, now *evidence.Record, before, after *table.Table, views []string) (v Verdict) {
	sql := was.SQL + "\n" + was.SentSQL
	if words := uses(clock, sql); words != "" {
		v.note("the query reads the clock (%s), so its result can change while the data does not", words)
	}
	if words := uses(chance, sql); words != "" {
		v.note("the query uses randomness (%s), so its result can change while the data does not", words)
	}
	var causes Verdict
	causes.explain(was, now)
	if views != nil {
		causes.note("it reads the view %s, whose definition may have changed as well as the data", strings.Join(views, ", "))
	}
	changed := "the result has changed"
	if v.Notes == nil && causes.Notes == nil {
		changed = "the data has changed"
	}
	if was.Truncated {
		after = after.Head(before.Len())
		v.note("the result was cut at a cap, so only its first %d rows were compared", before.Len())
	}
	sameNames := slices.EqualFunc(was.Columns, now.Columns, func(a, b table.Column) bool { return a.Name == b.Name })
	if !slices.Equal(was.Columns, now.Columns) {
		v.differ("the columns were %v, and are now %v", was.Columns, now.Columns)
	}
	if sameNames {
		after = after.Like(before)
		switch d := table.Compare(before, after, views != nil || uses(summing, sql) != ""); {
		case len(d.Lost)+len(d.Gained) > 0:
			v.differ("%s: %d of the %d stored rows are gone or different, and %d of today's %d are new or different",
				changed, len(d.Lost), before.Len(), len(d.Gained), after.Len())
			v.show("stored", before, d.Lost)
			if slices.Equal(was.Reads, now.Reads) { // or today's rows may be beyond what the reader of the stored ones may see
				v.show("today", after, d.Gained)
			}
		case d.Rounded:
			v.note("some floats differ in their last digits, as sums do when they are added in another order")
		}
	}
	if now.Truncated && !was.Truncated && v.Differences == nil {
		v.differ("%s: there are more rows now", changed)
	}
	if v.Differences != nil {
		v.Notes = append(v.Notes, causes.Notes...)
	}
	return v
}

// mostShown is how many rows of each side are quoted.
const mostShown = 3

func (v *Verdict) show(side string, t *table.Table, rows []int) {
	for _, i := range rows[:min(len(rows), mostShown)] {
		v.differ("%s: %.300s", side, jsontext.Of(t.Row(i)))
	}
}

func (v *Verdict) explain(was, now *evidence.Record) {
	if was.Timezone != "" && was.Timezone != now.Timezone {
		v.note("the time zone was %s, and is now %s", was.Timezone, cmp.Or(now.Timezone, "the server's own"))
	}
	if was.Timezone == "" && now.Timezone != "" && uses(calendar, was.SQL) != "" {
		v.note("its record has no time zone, and it may have run in another than %s", now.Timezone)
	}
	if uses(ordering, was.SQL) == "" && (was.Truncated || uses(orderMatters, was.SQL) != "") {
		v.note("the query has no ORDER BY, and its result depends on the order in which the engine finds the rows")
	}
	if was.Engine != now.Engine {
		v.note("the engine was %s, and is now %s", was.Engine, now.Engine)
	}
	if !slices.Equal(was.MetricContext, now.MetricContext) {
		v.note("the metrics were %v, and are now %v", was.MetricContext, now.MetricContext)
	}
	if len(was.Reads) > 0 && was.Reads[0].SourceID != now.Reads[0].SourceID {
		v.note("the source %s is not at the place where it was", now.Source)
	} else if !slices.Equal(was.Reads, now.Reads) {
		v.note("a dataset or a grant is not defined as it was")
	}
}

// inSQL makes a pattern whose first group matches words, and never within a text, a quoted name or a comment.
func inSQL(words string) *regexp.Regexp {
	return regexp.MustCompile(fmt.Sprintf("(?is)(%s)|'[^']*'|\"[^\"]*\"|`[^`]*`|--[^\n]*|/\\*.*?\\*/", words))
}

var (
	clock = inSQL(`\b(?:now|today|curdate|curtime|sysdate|timeofday|utc_(?:date|time|timestamp)|(?:clock|statement|transaction)_timestamp|get_current_\w+|current_local\w+)\s*\(` +
		`|\b(?:unix_timestamp|unixepoch|date|time|datetime|julianday)\s*\(\s*\)|\bage\s*\([^,()]*\)|\bcurrent_(?:date|time|timestamp)\b|\blocaltime(?:stamp)?\b|'(?:now|today|yesterday|tomorrow)'`)
	chance       = inSQL(`\b(?:rand|random\w*|gen_random_uuid|uuid(?:v[47]|_short)?|shuffle|array_shuffle|array_sample|reservoir_quantile)\s*\(|\btablesample\b|\busing\s+sample\b`)
	summing      = inSQL(`\b\w*(?:sum|avg|mean|total|product|std|var|corr|regr_|skew|kurt|entropy|sem|aggregate)\w*\s*\(`)
	calendar     = inSQL(`\b(?:date_?\w*|extract|strftime|to_char|time_bucket|year|month|day|hour)\s*\(|(?:::|\bas\s+)date\b`)
	ordering     = inSQL(`\border\s+by\b`)
	orderMatters = inSQL(`\b(?:limit|fetch)\b|\b(?:\w+_agg|group_concat|list|first|last|any_value|row_number)\s*\(`)
)

func uses(pattern *regexp.Regexp, code string) string {
	var words []string
	for _, match := range pattern.FindAllStringSubmatch(code, -1) {
		if word, _, _ := strings.Cut(strings.ToLower(match[1]), "("); word != "" && !slices.Contains(words, strings.TrimSpace(word)) {
			words = append(words, strings.TrimSpace(word))
		}
	}
	return strings.Join(words, ", ")
}
