package eval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
	"github.com/rowseal/rowseal/internal/tools"
)

// The codes of failures that are neither an error of rowseal's nor a difference.
const (
	goldFailed   = "gold_failed"
	noPrediction = "no_prediction"
	noResult     = "no_result"
)

const instructions = "Your answer is graded by the result that it cites. Make one result that has all that is asked for, and do not round it in SQL."

func (e *Evaluation) grade(ctx context.Context, task Task, earlier Verdict) Verdict {
	c, options := task.Case, e.Run
	if _, known := e.Service.Config().Sources[c.DB]; known {
		options.Source = c.DB
	}
	options.Source = cmp.Or(c.Source, options.Source)
	run, v := e.Service.NewRun(options), Verdict{ID: string(c.ID), Question: c.Question}
	var golds []result
	for i, sql := range append([]string{*c.SQL}, c.Alternatives...) {
		gold, err := query(ctx, run, sql)
		if err != nil {
			v.Code, v.Message = goldFailed, err.Error()
			if i > 0 {
				v.Message = fmt.Sprintf("alternative %d: %v", i, err)
			}
			return v
		}
		golds = append(golds, gold)
	}
	v.Gold = fingerprint(golds, c.Ordered)
	if earlier.Gold == v.Gold {
		return earlier
	}
	var got []result
	var err error
	switch {
	case task.Prediction != nil:
		v.Prediction, v.SQL = string(task.Prediction.ID), *task.Prediction.SQL
		var r result
		r, err = query(ctx, run, v.SQL)
		if err == nil {
			got, v.Doubts = []result{r}, r.doubts
		}
	case e.Model != nil:
		got, err = e.ask(ctx, options, &v)
	default:
		v.Code = noPrediction
		return v
	}
	for _, r := range got {
		for _, gold := range golds {
			difference := r.differs(gold, c.Ordered)
			if difference == "" || slices.ContainsFunc(r.shown, func(part result) bool { return part.reads(gold, c.Ordered) }) {
				v.Correct, v.Code, v.Message = true, "", ""
				return v
			}
			if r.shown != nil && difference == wrongColumns && r.width > gold.width { // more columns are no fault in an answer
				difference = wrongRows
			}
			if v.Code == "" {
				v.Code, v.Message = difference, r.describe(gold, difference)
			}
		}
	}
	v.failure = fault.From(err)
	if err != nil {
		v.Code, v.Message = string(v.failure.Code), v.failure.Message
	}
	v.Code = cmp.Or(v.Code, noResult)
	return v
}

// ask returns the results that the answer cites, and why any of them cannot be compared.
func (e *Evaluation) ask(ctx context.Context, options rowseal.RunOptions, v *Verdict) (got []result, _ error) {
	answer, err := agent.New(e.Service, e.Model, agent.Options{Run: options, Instructions: instructions}).Ask(ctx, v.Question)
	var mistake error
	for _, step := range answer.Steps {
		if tools.Named(step.Tool).Queries() {
			v.SQL = step.Code
		}
		if step.Error != nil {
			mistake = step.Error
		}
	}
	v.Steps, v.Tokens = len(answer.Steps), answer.Tokens
	if err != nil && mistake != nil && fault.From(err).Code == fault.RetriesExhausted {
		return nil, mistake
	}
	if err != nil {
		return nil, err
	}
	v.Report, v.Doubts = answer.Ref, doubtsAmong(answer.Warnings)
	if len(answer.Cites) == 0 {
		return nil, nil
	}
	run := e.Service.NewRun(options)
	said, err := statedIn(ctx, run, answer.Ref)
	values := said.allValues()
	for _, ref := range slices.Backward(answer.Cites) {
		own := said.of(ref)
		if own.citations == nil {
			continue
		}
		if r, failure := read(ctx, run, ref); failure != nil {
			err = failure
		} else if r.width > 0 {
			r.shown = []result{own.columnsOf(r), own.firstRow(), values}
			got = append(got, r)
		}
	}
	if got == nil && values.width == 1 { // a count of rows, or a part of a dict
		got = []result{{rows: []string{rounded(values.cells[0][0])}, width: 1, cells: values.cells, shown: []result{values}}}
	}
	return got, err
}

func query(ctx context.Context, run *rowseal.Run, sql string) (result, error) {
	stored, err := run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: sql})
	if err != nil {
		return result{}, err
	}
	r, err := read(ctx, run, stored.Ref)
	r.doubts = doubtsAmong(stored.Warnings)
	return r, err
}

func doubtsAmong(warnings []fault.Warning) (codes []string) {
	for _, warning := range warnings {
		if warning.Doubt {
			codes = lists.Union(codes, warning.Code)
		}
	}
	return codes
}

// read gives no columns for what is neither a table nor a number.
func read(ctx context.Context, run *rowseal.Run, ref string) (result, error) {
	a, err := run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: ref, Limit: 1})
	switch {
	case err != nil:
		return result{}, err
	case a.Truncated:
		return result{}, fault.New(fault.InputTruncated, "the result was cut at the cap, so it cannot be compared; raise --max-rows")
	case a.ResultType == "number":
		number := strings.Trim(string(a.Content), `"`)
		return result{rows: []string{rounded(number)}, width: 1, cells: [][]string{{number}}, names: []string{"value"}}, nil
	case a.RowCount == nil:
		return result{}, nil
	}
	rows, err := table.FromParquet(ctx, a.Columns, a.Content)
	if err != nil {
		return result{}, err
	}
	return resultOf(rows), nil
}
