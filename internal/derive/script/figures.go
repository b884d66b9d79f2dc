package script

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/table"
)

// figure is a number in a result. where tells it from the others, and inText says that it stands among words.
type figure struct {
	where  string
	value  float64
	inText bool
	// isShare says that a percent sign follows it.
	isShare bool
}

var (
	numeral = regexp.MustCompile(`(?:^|[^\w.])(\d[\d_]*(?:,\d{3})*(?:\.\d+)?)(%?)`)
	// workedOut matches arithmetic on two numbers, and setsResult the line that gives the result.
	workedOut, setsResult = regexp.MustCompile(`\b\d+(\.\d+)? ?[/*] ?\d`), regexp.MustCompile(`(?m)^\s*result\s*=.*`)
	dateOrTime            = regexp.MustCompile(`\d{4}-\d\d(-\d\d)?(T[\d:.+]+)?|\d+:\d\d`)
)

// numeralsIn returns the numbers in a text, with the places of their digits.
func numeralsIn(text string) (figures []figure, places [][]int) {
	text = dateOrTime.ReplaceAllStringFunc(text, func(found string) string { return strings.Repeat(" ", len(found)) })
	for _, at := range numeral.FindAllStringSubmatchIndex(text, -1) {
		value, _ := strconv.ParseFloat(strings.NewReplacer(",", "", "_", "").Replace(text[at[2]:at[3]]), 64) // too large a one is infinite
		figures, places = append(figures, figure{value: value, inText: true, isShare: at[5] > at[4]}), append(places, at[2:4])
	}
	return figures, places
}

// mostFigures bounds those that are read of one result. A table that was typed in is small.
const mostFigures = 500

func figuresOf(outcome *sandbox.Outcome) (figures []figure) {
	add := func(where string, value any) {
		text := table.Text(value)
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			figures = append(figures, figure{where: where, value: math.Abs(n)})
			return
		}
		found, _ := numeralsIn(text[:min(len(text), 10_000)])
		for i, f := range found {
			f.where = fmt.Sprint(where, " ", i)
			figures = append(figures, f)
		}
	}
	for i, result := range append([]sandbox.Result{outcome.Result}, lists.Map(outcome.Kept, func(k sandbox.Kept) sandbox.Result { return k.Result })...) {
		for row := 0; result.Table != nil && row < result.Table.Len() && row*len(result.Table.Columns) < mostFigures; row++ {
			for column, cell := range result.Table.Row(row) {
				add(fmt.Sprint(i, row, column), cell)
			}
		}
		var value any
		if json.NewDecoder(bytes.NewReader(result.Value)).Decode(&value) == nil {
			walk(fmt.Sprint(i), value, add)
		}
	}
	return figures
}

func walk(where string, value any, visit func(where string, value any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(where+"."+key, value[key], visit)
		}
	case []any:
		for i, item := range value[:min(len(value), mostFigures)] {
			walk(fmt.Sprint(where, ".", i), item, visit)
		}
	default:
		visit(where, value)
	}
}

// isSetting reports whether a number is one that analyses choose, and echo: a count, a year, a level or a round bound.
func (f figure) isSetting() bool {
	digits := strings.Trim(strings.ReplaceAll(strconv.FormatFloat(f.value, 'f', -1, 64), ".", ""), "0")
	isWhole := f.value == math.Trunc(f.value)
	if f.isShare {
		return slices.Contains([]float64{0, 1, 5, 10, 20, 25, 50, 75, 80, 90, 95, 99, 100}, f.value)
	}
	return len(digits) <= 1 || isWhole && (f.value <= 100 || f.value == 365 || f.value >= 1900 && f.value <= 2100) ||
		slices.Contains([]float64{0.025, 0.25, 0.75, 0.95, 0.975, 0.99, 1.5, 1.96, 2.5}, f.value)
}
