package evidence

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
)

// row is a record as it is stored.
type row struct {
	id        int64
	ref, hash string
	text      []byte
}

const rowColumns = "id, ref, record_hash, record"

func (r *row) fields() []any { return []any{&r.id, &r.ref, &r.hash, &r.text} }

func (r *row) decode() (*Artifact, error) {
	a := &Artifact{Position: r.id}
	if Hash(r.text) != r.hash || json.Unmarshal(r.text, &a.Record) != nil || a.Ref != r.ref {
		return nil, corrupt(r.ref, "its record has been changed")
	}
	return a, nil
}

// Get returns an artifact's record, which matches its hash, and its status. [Store.Load] adds the content.
func (s *Store) Get(ctx context.Context, ref string) (*Artifact, error) {
	if err := checkRef(ref); err != nil {
		return nil, err
	}
	found, err := s.find(ctx, "ref = $1", ref)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fault.New(fault.NotFound, "there is no artifact %s", ref).WithHint("Check the ref, and that this is the store that it was made in.")
	}
	return found[0], nil
}

func (s *Store) find(ctx context.Context, condition string, args ...any) ([]*Artifact, error) {
	rows, err := collect(ctx, s.db, (*row).fields, "SELECT "+rowColumns+" FROM artifacts WHERE "+condition, args...)
	if err != nil {
		return nil, err
	}
	found := make([]*Artifact, len(rows))
	for i := range rows {
		found[i], err = rows[i].decode()
		if err != nil {
			return nil, err
		}
		found[i].Status, err = s.status(ctx, &found[i].Record)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (s *Store) status(ctx context.Context, r *Record) (status api.Status, _ error) {
	marks, err := collect(ctx, s.db, fieldsOfMark, "SELECT subject, kind, value FROM marks WHERE subject IN ($1, $2)", r.Ref, anyWork)
	anyRetracted := false
	for _, mark := range marks {
		status.Gone = status.Gone || mark.Kind == Expired
		switch {
		case mark.Subject == anyWork:
			anyRetracted = true
		case mark.Kind == Cautioned:
			status.Caution = mark.Value
		case status.State != Retracted:
			status.State, status.Reason = mark.Kind, mark.Value
		}
	}
	status.Caution = cmp.Or(status.Caution, r.remadeDespite())
	if err == nil && anyRetracted && status.Caution == "" && status.State != Retracted {
		status.Caution, err = s.cautionOf(ctx, r.Ref)
	}
	if now := time.Now(); err == nil && !status.Gone && !r.Expires.IsZero() && !r.Expires.After(now) {
		var needed bool
		needed, err = isNeeded(ctx, s.db, r.Ref, now, time.Time{})
		status.Gone = !needed
		if status.Gone && status.State == "" {
			status.State = Expired
		}
	}
	return status, err
}

// Load reads an artifact's content, and checks it against its hash.
func (s *Store) Load(ctx context.Context, a *Artifact) (err error) {
	if !a.Gone {
		err = s.load(ctx, a)
		if err == nil {
			return nil
		}
		if now, _ := s.status(ctx, &a.Record); !now.Gone { // it may have been collected just now
			return err
		}
	}
	return Refusal(a.Ref, api.Status{State: Expired})
}

func (s *Store) load(ctx context.Context, a *Artifact) (err error) {
	if a.Size <= inlineBytes {
		if err := s.db.QueryRowContext(ctx, "SELECT content FROM artifacts WHERE ref = $1", a.Ref).Scan(&a.Content); err != nil {
			return err
		}
	} else {
		a.Content, err = s.getBlob(ctx, a.ContentHash)
		if err != nil {
			if fault.From(err).Code != fault.Internal { // the bucket is out of reach, which says nothing of the blob
				return err
			}
			return corrupt(a.Ref, "its content cannot be read: "+err.Error())
		}
	}
	if Hash(a.Content) != a.ContentHash {
		return corrupt(a.Ref, "its content does not match its hash")
	}
	return nil
}

// Series sums up the repairs of a failed step, the versions of a report, or the runs of a playbook.
type Series struct {
	Count, Failures int
	// Last is the time of the latest.
	Last time.Time
}

// Series takes the ref of the first failure or of the first version, or a [PlaybookKey].
func (s *Store) Series(ctx context.Context, key string) (series Series, err error) {
	var last int64
	err = s.db.QueryRowContext(ctx,
		"SELECT count(*), count(CASE WHEN kind = 'failure' THEN 1 END), coalesce(max(created), 0) FROM artifacts WHERE series = $1", key).
		Scan(&series.Count, &series.Failures, &last)
	if last > 0 {
		series.Last = time.UnixMilli(last).UTC()
	}
	return series, err
}

// Versions returns all those of a report.
func (s *Store) Versions(ctx context.Context, firstVersion string) ([]*Artifact, error) {
	return s.find(ctx, "series = $1 ORDER BY version", firstVersion)
}

func corrupt(ref, cause string) *fault.Error {
	return fault.New(fault.Corrupt, "%s is damaged: %s", ref, cause).WithHint("Restore the store from a backup, or run the step again.")
}
