package affected

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report"
	"github.com/rowseal/rowseal/internal/report/cite"
)

// Of a table, the changes are those of its first mostRows rows, and at most mostCells.
const mostRows, mostCells = 1000, 20

// describe lists the results, each with its reports and figures.
func (s *search) describe(ctx context.Context, results []*evidence.Artifact) error {
	today := s.newWorld(func(p *pair) *derive.Product { return p.today })
	corrected := s.newWorld(func(p *pair) *derive.Product { return p.corrected })
	for _, a := range results {
		reports, err := s.reportsOn(context.WithoutCancel(ctx), a)
		if err != nil {
			return err
		}
		result := api.AffectedResult{Ref: a.Ref, About: a.Summary().About, Principal: a.Principal, Reports: []string{}, Changes: []api.Change{}}
		for _, r := range reports {
			result.Reports = append(result.Reports, r.Ref)
		}
		f := figures{search: s, today: today, corrected: corrected, result: &result}
		result.Truncated = a.Truncated
		if runs := s.runs[a.Ref]; runs != nil {
			result.Truncated = a.Truncated || runs.today.Truncated || runs.corrected.Truncated
			f.addAll(ctx, a, reports)
		}
		s.found.Affected = append(s.found.Affected, result)
	}
	return nil
}

// reportsOn returns those that rest on a result, that the caller may read, and that have not been retracted.
func (s *search) reportsOn(ctx context.Context, a *evidence.Artifact) ([]*evidence.Artifact, error) {
	refs, err := s.Store.Descendants(ctx, a.Ref)
	if err != nil {
		return nil, err
	}
	all, err := s.Store.GetAll(ctx, refs)
	slices.SortFunc(all, func(a, b *evidence.Artifact) int { return cmp.Compare(a.Position, b.Position) })
	return lists.Filter(all, func(r *evidence.Artifact) bool {
		return r.Kind == api.KindReport && r.State != evidence.Retracted && s.Lists(ctx, r)
	}), err
}

// figures works out the changes of one result.
type figures struct {
	*search
	today, corrected *world
	result           *api.AffectedResult
}

func (f figures) addAll(ctx context.Context, a *evidence.Artifact, reports []*evidence.Artifact) {
	note := func(ref string, err error) {
		if err != nil {
			f.leaveUnchecked(ctx, ref, fault.New(fault.CheckFailed, "its figures cannot be worked out again: %s", fault.From(err).Message))
		}
	}
	for _, r := range reports {
		note(r.Ref, f.addReport(ctx, r))
	}
	if len(f.result.Changes) == 0 && !a.Gone && ctx.Err() == nil {
		note(a.Ref, f.addCells(ctx, a))
	}
}

func (f figures) both(ctx context.Context, ref string) (today, corrected *cite.Source, err error) {
	today, err = f.today.source(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	corrected, err = f.corrected.source(ctx, ref)
	return today, corrected, err
}

func (f figures) addReport(ctx context.Context, stored *evidence.Artifact) error {
	if err := f.Store.Load(ctx, stored); err != nil {
		return err
	}
	text, err := cite.Decode(stored.Content)
	if err != nil {
		return err
	}
	derived, err := f.Store.Descendants(ctx, f.result.Ref)
	if err != nil {
		return err
	}
	for _, c := range text.Citations {
		if !slices.Contains(derived, c.Ref) || c.Picture || c.File != "" {
			continue
		}
		today, corrected, err := f.both(ctx, c.Ref)
		if err != nil {
			return err
		}
		now, right := report.Refilled(text, c, today), report.Refilled(text, c, corrected)
		if c.Table != nil {
			f.addTable(stored.Ref, c.Table, now.Table, right.Table)
			continue
		}
		column := cmp.Or(c.Path[strings.LastIndexByte(c.Path, '.')+1:], "value")
		if column == "value" && len(today.Columns) == 1 {
			column = today.Columns[0].Name
		}
		name := strings.Join(append(lists.Without(c.Labels, c.Value), column), ", ")
		f.result.Changes = lists.Union(f.result.Changes, api.Change{Report: stored.Ref, Value: name, Published: c.Text, Today: now.Text, Corrected: right.Text})
	}
	return nil
}

// addCells is for a result of which no report cites a value.
func (f figures) addCells(ctx context.Context, stored *evidence.Artifact) error {
	if err := f.Store.Load(ctx, stored); err != nil {
		return err
	}
	published, err := citable(ctx, stored)
	if err != nil {
		return err
	}
	today, corrected, err := f.both(ctx, stored.Ref)
	if err != nil {
		return err
	}
	grid := func(source *cite.Source) *cite.Grid {
		g, _ := source.Root().GridOf("", mostRows) // no format is always one
		return g
	}
	f.addTable("", grid(published), grid(today), grid(corrected))
	return nil
}

// addTable adds the cells that the correction changes.
func (f figures) addTable(report string, published, today, corrected *cite.Grid) {
	_, was := cellsOf(published, published.Numeric)
	names, now := cellsOf(today, published.Numeric)
	gained, right := cellsOf(corrected, published.Numeric)
	changed := lists.Filter(slices.Concat(names, lists.Filter(gained, func(name string) bool { return now[name] == "" })), func(name string) bool { return now[name] != right[name] })
	for _, name := range changed[:min(len(changed), mostCells)] {
		f.result.Changes = append(f.result.Changes, api.Change{Report: report, Value: name, Published: was[name], Today: now[name], Corrected: right[name]})
	}
}

// cellsOf names each cell by its row and its column. A row goes by its texts or, with none, by its first number.
func cellsOf(g *cite.Grid, numeric []bool) (names []string, cells map[string]string) {
	if g == nil {
		return nil, nil
	}
	if len(numeric) != len(g.Numeric) {
		numeric = g.Numeric
	}
	cells, seen := map[string]string{}, map[string]int{}
	isLabel := func(column int) bool {
		return !numeric[column] || column == 0 && g.RowCount > 1 && len(numeric) > 1 && !slices.Contains(numeric, false)
	}
	for _, row := range g.Rows {
		var labels []string
		var values []int
		for i, cell := range row {
			if isLabel(i) {
				labels = append(labels, cell)
			} else {
				values = append(values, i)
			}
		}
		label := strings.Join(labels, ", ")
		seen[label]++
		if seen[label] > 1 {
			labels = append(labels, fmt.Sprint("row ", seen[label]))
		}
		if values == nil {
			values = []int{0}
		}
		for _, i := range values {
			name := strings.Join(append(slices.Clip(labels), g.Columns[i]), ", ")
			names, cells[name] = append(names, name), row[i]
		}
	}
	return names, cells
}
