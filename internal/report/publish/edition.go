package publish

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report"
	"github.com/rowseal/rowseal/internal/report/cite"
)

var publishEdition = caller.NewAction("publish_edition", caller.Acts)

// Caution says what becomes of an edition that something speaks against.
type Caution uint8

const (
	// Refuses one whose words are contradicted, as publishing does.
	Refuses Caution = iota
	// Holds also refuses one with a new doubt, or whose data seems late.
	Holds
	// Releases publishes it, with a note on each such thing.
	Releases
)

// Edition publishes a report for another date, under the caller's grant or, for the operator, its maker's.
// Where that has been done already, it returns that edition. One that is held is refused with [fault.Doubted].
func Edition(ctx context.Context, run *caller.Run, makers rerun.Makers, ref, date string, caution Caution) (*Report, error) {
	arguments := map[string]any{"ref": ref, "as_of": date, "release": caution == Releases}
	return caller.Logged(ctx, run, publishEdition, arguments, func(c *caller.Call) (*Report, error) {
		if err := caller.CheckDate(date); err != nil {
			return nil, err
		}
		old, err := renewable(ctx, c, ref)
		if err != nil {
			return nil, err
		}
		if err := checkDated(ctx, c, old.Artifact); err != nil {
			return nil, err
		}
		c.Run = run.OnBehalfOf(old.Principal)
		same, before, err := neighbours(ctx, c, old.Artifact, date)
		if err != nil {
			return nil, err
		}
		if same != nil {
			return again(ctx, c, same.Ref)
		}
		renewal := makers.Renewal(c)
		renewal.AsOf = date
		byOldRef, byNewRef, err := renewAll(ctx, c, renewal, old.Cites)
		if err != nil {
			return nil, err
		}
		text, err := composeSettled(ctx, c, makers, func() (*cite.Report, error) { return report.Edition(old.Text, byOldRef) })
		if err != nil {
			return nil, err
		}
		noteRemaking(ctx, c, text, old.Artifact)
		text.AsOf = date
		if before != nil {
			text.EditionBefore = before.Ref
		}
		gaps := gapsIn(ctx, c, makers, byNewRef)
		if err := judge(text, gaps, cmp.Or(before, old.Artifact), caution); err != nil {
			return nil, err
		}
		return commit(ctx, c, text, byNewRef, api.Record{EditionOf: old.Series()}, gaps)
	})
}

// again gives an edition that exists as if it had just been published.
func again(ctx context.Context, c *caller.Call, ref string) (*Report, error) {
	r, err := load(ctx, c, ref)
	if err != nil {
		return nil, err
	}
	r.Text.Sources, err = sourcesOf(ctx, c, r.Cites)
	if err != nil {
		return nil, err
	}
	r.deliver(ctx, c)
	return r, nil
}

// pythonClock matches the usual ways in which a script asks for the date.
var pythonClock = regexp.MustCompile(`\.(now|utcnow|today)\(|\btime\.time\(|\(["'](now|today)["']`)

// checkDated refuses a report that would not move with its date, or that would also move with the day of its making.
func checkDated(ctx context.Context, c *caller.Call, a *evidence.Artifact) error {
	lineage, err := c.Store.Ancestry(ctx, a)
	if err != nil {
		return err
	}
	const hint = "Write each relative period from as_of(), and publish the report anew."
	for _, step := range lineage {
		if step.ReadsClock || pythonClock.MatchString(step.Code) {
			return fault.New(fault.InvalidArgument, "%s reads the clock, so an edition would depend on the day of its making", step.Ref).WithHint(hint)
		}
	}
	if a.AsOf == "" {
		return fault.New(fault.InvalidArgument, "no query behind %s uses as_of(), so each edition would be the same", a.Ref).WithHint(hint)
	}
	return nil
}

// neighbours returns the newest versions of the edition for a date, and of the one before it, that the caller may read. Either may be nil.
func neighbours(ctx context.Context, c *caller.Call, of *evidence.Artifact, date string) (same, before *evidence.Artifact, _ error) {
	all, err := c.Store.List(ctx, evidence.Filter{Reports: true}, math.MaxInt64, math.MaxInt32, func(a *evidence.Artifact) bool {
		return a.Series() == of.Series() && a.AsOf <= date && c.Lists(ctx, a)
	})
	for _, a := range all {
		switch {
		case a.AsOf == date && same == nil && a.State == "":
			same = a
		case a.AsOf < date && (before == nil || a.AsOf > before.AsOf):
			before = a
		}
	}
	return same, before, err
}

// judge notes a late load, and refuses an edition as far as caution asks.
func judge(text *cite.Report, gaps []gap, before *evidence.Artifact, caution Caution) error {
	var reasons []string
	for _, note := range text.Notes {
		isKnown := slices.ContainsFunc(before.Warnings, func(w fault.Warning) bool { return w.Code == note.Code })
		if (note.Doubt || isRetraction(note)) && !isKnown {
			reasons = lists.Union(reasons, "it has a new doubt: "+note.Message)
		}
	}
	if caution != Refuses {
		reasons = append(reasons, text.Concede()...)
	}
	if err := text.Refusal(); err != nil {
		return report.Misfit(err)
	}
	baseline := before.Shortfalls
	if before.Warning(lateData) != nil { // it was let through, and is no measure of the next
		baseline = nil
	}
	for _, reason := range lateness(gaps, baseline) {
		reasons = append(reasons, reason)
		text.Notes = append(text.Notes, fault.Warning{Code: lateData, Message: text.Say("The data may be incomplete: %s.", reason)})
	}
	if caution == Holds && reasons != nil {
		return fault.New(fault.Doubted, "%s", strings.Join(reasons, "; "))
	}
	return nil
}

const lateData = "late_data"
