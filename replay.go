package rowseal

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/replay"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/table"
)

// Replay says whether an artifact came out the same when it was made again.
type Replay struct {
	Same        bool     `json:"same"`
	Differences []string `json:"differences,omitempty"`
	// Notes give likely causes, and what limits the comparison.
	Notes []string `json:"notes,omitempty"`
}

// Replay runs a step again on its stored inputs, a query again on its source, or for a report all
// of those behind it. It stores nothing.
func (r *Run) Replay(ctx context.Context, ref string) (*Replay, error) {
	return logged(ctx, r, "replay_artifact", byRef{ref}, func(c *call) (*Replay, error) {
		stored, err := c.artifact(ctx, ref)
		if err != nil {
			return nil, err
		}
		all, err := c.records(ctx, []string{cmp.Or(stored.Step, ref)})
		if stored.Kind == evidence.KindReport {
			all, err = c.ancestry(ctx, stored)
		}
		if err := cmp.Or(err, hasResult(stored)); err != nil {
			return nil, err
		}
		result := &Replay{}
		for _, a := range all {
			again := map[string]func(context.Context, *evidence.Artifact) (replay.Verdict, error){evidence.KindQuery: c.replayQuery, evidence.KindPython: c.replayStep}[a.Kind]
			if again == nil {
				continue
			}
			verdict, err := again(ctx, a)
			if err != nil {
				return nil, err
			}
			place := ""
			if a.Ref != ref {
				place = a.Ref + ": "
			}
			for _, text := range verdict.Differences {
				result.Differences = append(result.Differences, place+text)
			}
			for _, text := range verdict.Notes {
				result.Notes = append(result.Notes, place+text)
			}
		}
		if result.Same = result.Differences == nil; stored.State == evidence.Retracted {
			result.Notes = append(result.Notes, "it has been retracted: "+stored.Reason)
		}
		return result, nil
	})
}

// sourceOf finds where a query ran: at the same place, or else under the same name.
func (r *Run) sourceOf(query *Record) (string, error) {
	names := r.sourceNames()
	if i := slices.IndexFunc(names, func(name string) bool { return r.service.catalog.Sources[name].ID == query.Reads[0].SourceID }); i >= 0 {
		return names[i], nil
	} else if slices.Contains(names, query.Source) {
		return query.Source, nil
	}
	return "", fault.New(fault.InvalidConfig, "%s ran on the source %s, which is not open now", query.Ref, query.Source).
		WithHint("Pass the --data or --config that it was made with.")
}

func (c *call) rowsOf(ctx context.Context, a *evidence.Artifact) (*table.Table, error) {
	if err := c.store.Load(ctx, a); err != nil {
		return nil, err
	}
	return table.FromParquet(ctx, a.Columns, a.Content)
}

func (c *call) replayQuery(ctx context.Context, was *evidence.Artifact) (none replay.Verdict, _ error) {
	before, err := c.rowsOf(ctx, was)
	if err != nil {
		return none, err
	}
	source, err := c.sourceOf(&was.Record)
	if err != nil {
		return none, err
	}
	maker := c.onBehalfOf(was.Principal)
	q, err := maker.review(ctx, SQLRequest{SQL: was.SQL, Source: source}, was.ByScript)
	if err != nil {
		return none, err
	}
	now, after, err := maker.query(ctx, q)
	if failure := fault.From(err); failure != nil && (failure.Code == fault.ColumnNotFound || failure.Code == fault.QueryFailed) {
		return replay.Verdict{Differences: []string{"the query now fails with " + failure.Error()}}, nil
	} else if err != nil {
		return none, err
	}
	if now.Truncated && after.Len() < before.Len() {
		return none, fault.New(fault.InvalidArgument, "%s has %d rows, which is over today's cap", was.Ref, before.Len()).WithHint("Raise it with --max-rows.")
	}
	viewed := false
	for i, t := range q.view.Reads(q.query) {
		viewed = viewed || t.Indirect
		if i < len(was.Reads) && t.Grant.Is(was.Reads[i].Grant) {
			now.Reads[i].Grant = was.Reads[i].Grant
		}
	}
	return replay.Query(&was.Record, &now.Record, before, after, viewed), nil
}

func (c *call) replayStep(ctx context.Context, was *evidence.Artifact) (none replay.Verdict, _ error) {
	if err := c.store.Load(ctx, was); err != nil {
		return none, err
	}
	job := sandbox.Job{Code: was.Code, Seed: *was.Seed, Audit: was.Chart == nil}
	if was.Playbook != nil {
		job.Parameters = was.Playbook.Parameters
	}
	var answers []replay.Answer
	for _, input := range was.Inputs {
		a, err := c.store.Get(ctx, input.Ref)
		if err != nil {
			return none, err
		}
		rows, err := c.rowsOf(ctx, a)
		if err != nil {
			return none, err
		}
		if answers = append(answers, replay.Answer{SQL: a.SQL, Rows: rows}); was.Sealed {
			job.Inputs, answers = append(job.Inputs, sandbox.Input{Name: input.Name, Columns: a.Columns, Parquet: a.Content}), nil
		}
	}
	for _, refused := range was.Refused {
		answers = append(answers, replay.Answer{SQL: refused.SQL, Error: fault.New(refused.Code, "%s", refused.Message)})
	}
	outcome, err := c.rehearse(ctx, &job, answers)
	now := &evidence.Artifact{Record: Record{Error: fault.From(err)}}
	if err == nil {
		var made []*evidence.Artifact
		if made, err = artifactsOf(evidence.Ref{}, outcome); err != nil {
			return none, err
		}
		now = made[0]
	} else if notTheScripts(ctx, err) {
		return none, err
	}
	now.Skills = skillHashes(job.Skills)
	return replay.Step(&was.Record, &now.Record), nil
}

// rehearse runs a script away from the sources: its queries get recorded answers.
func (r *Run) rehearse(ctx context.Context, job *sandbox.Job, answers []replay.Answer) (*sandbox.Outcome, error) {
	if job.Audit {
		job.Imports, job.Skills = r.service.config.Python.AllowedImports, r.service.skills.For(job.Code)
	}
	job.Review, job.Query = func(context.Context, string) error { return nil }, replay.Recorded(answers)
	return r.confine(ctx, *job)
}
