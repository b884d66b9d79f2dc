package script

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/replay"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/table"
)

// givenWhole matches a whole number that is assigned or added, and not one that is an argument or a bound.
var givenWhole = regexp.MustCompile(`(?m)(?:[^<>=!]=|[+:])\s*(\d+)\s*(?:$|\}|#)`)

// suspects returns the figures of a result that its code could have given without the data.
func suspects(code string, figures []figure) (found []figure) {
	written, _ := numeralsIn(code)
	mayBeWorkedOut := workedOut.MatchString(code) || slices.ContainsFunc(written, func(f figure) bool { return !f.isSetting() })
	for _, f := range figures {
		isWritten := slices.ContainsFunc(written, func(w figure) bool { return w.value == f.value })
		isAlone := len(figures) == 1 && !f.inText && f.value != 0 && f.value != 1
		// A small whole number, such as a count of categories, may well survive a change of the data.
		isRich := !f.isSetting() && !math.IsNaN(f.value) && !math.IsInf(f.value, 0)
		if isUsedOnData(code, written, f) {
			continue
		}
		isGiven := isAlone && slices.ContainsFunc(givenWhole.FindAllStringSubmatch(code, -1), func(m []string) bool { return m[1] == fmt.Sprint(f.value) })
		if isWritten && isRich || isGiven || mayBeWorkedOut && (isRich || isAlone && f.value != math.Trunc(f.value)) {
			found = append(found, f)
		}
	}
	return found
}

// isUsedOnData reports whether a figure only echoes a setting: the code has it twice, or as the edge of a band.
func isUsedOnData(code string, written []figure, f figure) bool {
	times := len(slices.DeleteFunc(slices.Clone(written), func(w figure) bool { return w.value != f.value }))
	return times > 1 && !f.isShare || f.inText && !f.isShare && strings.Contains(code, "cut(")
}

// doubtConstants runs a script again on altered data, if its result has a number that the code could have given.
func (s *step) doubtConstants(ctx context.Context, job sandbox.Job, outcome *sandbox.Outcome) []fault.Warning {
	const slowest = 5 // seconds
	suspected := suspects(job.Code, figuresOf(outcome))
	if suspected == nil {
		return nil
	}
	unchecked := []fault.Warning{{Code: "unchecked", Message: "the script was not checked for numbers that do not come from the data"}}
	if outcome.Usage.WallSeconds > slowest || strings.Contains(job.Code, "inputs[") { // it reads the files, which are not altered
		return s.ifWritten(suspected, unchecked)
	}
	for _, job.Altered = range []string{sandbox.ValuesAndRows, sandbox.Values} {
		again, err := s.maker.Rehearse(ctx, s.Run, &job, s.broker.answers)
		if err != nil {
			continue
		}
		altered := figuresOf(again)
		same := slices.DeleteFunc(suspected, func(f figure) bool { return !slices.Contains(altered, f) })
		return s.constantDoubt(slices.DeleteFunc(same, s.mayBeData(ctx)), len(altered))
	}
	return s.ifWritten(suspected, unchecked)
}

// ifWritten returns warnings if the code has one of some figures as it is.
func (s *step) ifWritten(figures []figure, warnings []fault.Warning) []fault.Warning {
	if s.placeOf(figures) == nil {
		return nil
	}
	return warnings
}

// placeOf returns the bytes of the code at which the first of some figures is written, or nil.
func (s *step) placeOf(figures []figure) []int {
	written, places := numeralsIn(s.request.Code)
	for _, f := range figures {
		if i := slices.IndexFunc(written, func(w figure) bool { return w.value == f.value }); i >= 0 {
			return places[i]
		}
	}
	return nil
}

// mayBeData returns a test for a figure that the code does not have, and that is a key or is within a text of the data. Those are not altered.
func (s *step) mayBeData(ctx context.Context) func(figure) bool {
	const mostRows = 100_000
	inputs := lists.Map(s.broker.answers, func(a replay.Answer) *table.Table { return a.Rows })
	for i := 0; s.isSealed() && i < len(s.Inputs); i++ {
		rows, _ := s.Inputs[i].Table(ctx) // the script has read it
		inputs = append(inputs, rows)
	}
	held := sync.OnceValue(func() map[float64]bool {
		values := map[float64]bool{}
		for _, rows := range inputs {
			for row := 0; rows != nil && row < min(rows.Len(), mostRows); row++ {
				for column, cell := range rows.Row(row) {
					if rows.Data.Column(column).DataType().ID() != arrow.STRING && !unaltered.MatchString(rows.Columns[column].Name) {
						continue
					}
					found, _ := numeralsIn(table.Text(cell))
					for _, f := range found {
						values[f.value] = true
					}
				}
			}
		}
		return values
	})
	return func(f figure) bool { return s.placeOf([]figure{f}) == nil && held()[f.value] }
}

// unaltered matches the names of the columns that altered.py leaves alone.
var unaltered = regexp.MustCompile(`(?i)(id|key|code|no|year|month|day)$`)

func (s *step) constantDoubt(same []figure, all int) []fault.Warning {
	if len(same) == 0 {
		return nil
	}
	doubt := fault.Warning{
		Code: fault.NotFromData, Doubt: true,
		Message: fmt.Sprintf("%d of the result's %d numbers stayed the same when the script ran again on altered data, "+
			"so they come from the code", len(same), all),
		Hint: "Compute each from the rows. A figure of your own, such as a target, is written {{given:…}} in a report.",
	}
	if all == 1 {
		doubt.Message = "the result's number stayed the same when the script ran again on altered data, so it comes from the code"
	}
	at := s.placeOf(same)
	if at == nil {
		at = setsResult.FindStringIndex(s.request.Code)
	}
	if at != nil {
		doubt = doubt.At(s.request.Code, at[0], at[1])
	}
	return []fault.Warning{doubt}
}
