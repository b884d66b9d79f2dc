package evidence

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
)

// inspector holds the store to its log. What is written meanwhile comes after Entries, and is passed over.
type inspector struct {
	*Store
	api.Inspection
	// records and marks are what the log says that there should be, and that has not been found yet.
	records map[string]string
	marks   map[api.Mark]bool
}

func (in *inspector) problem(format string, args ...any) {
	if len(in.Problems) < 100 {
		in.Problems = append(in.Problems, fmt.Sprintf(format, args...))
	}
}

// Inspect checks every entry, record, mark and blob, and writes nothing. If head is set, the log
// must still have an entry with that hash.
func (s *Store) Inspect(ctx context.Context, head string) (*api.Inspection, error) {
	in := &inspector{Store: s, records: map[string]string{}, marks: map[api.Mark]bool{}}
	for _, check := range []func(context.Context) error{
		in.checkFile, func(ctx context.Context) error { return in.checkLog(ctx, head) }, in.checkMarks, in.checkArtifacts,
	} {
		if err := check(ctx); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil && (fault.From(err).Code == fault.SourceUnavailable || unreachable(err) != nil) {
			return nil, unstored(err)
		} else if err != nil {
			in.problem("the database cannot be read: %v", err)
			break
		}
	}
	return &in.Inspection, nil
}

func (in *inspector) checkFile(ctx context.Context) error {
	verdicts, err := texts(ctx, in.db, in.phrases().selfCheck)
	if err == nil && !slices.Equal(verdicts, []string{"ok"}) {
		in.problem("the database is damaged: %s", verdicts)
	}
	return err
}

const pageSize = 500

func (in *inspector) checkLog(ctx context.Context, known string) error {
	var last int64
	if err := in.db.QueryRowContext(ctx, "SELECT seq, hash, (SELECT coalesce(max(seq), 0) FROM log) FROM head").Scan(&in.Entries, &in.Head, &last); err != nil {
		return err
	}
	var before row
	for more := true; more; {
		rows, err := collect(ctx, in.db, (*row).fields,
			"SELECT seq, '', hash, entry FROM log WHERE seq > $1 AND seq <= $2 ORDER BY seq LIMIT $3", before.id, last, pageSize)
		more = len(rows) > 0
		if err != nil {
			return err
		}
		for _, r := range rows {
			var entry Entry
			switch {
			case json.Unmarshal(r.text, &entry) != nil || Hash(r.text) != r.hash || entry.Seq != r.id:
				in.problem("log entry %d has been changed", r.id)
			case r.id != before.id+1:
				in.problem("the log lacks entries %d to %d", before.id+1, r.id-1)
			case entry.Previous != before.hash:
				in.problem("log entry %d has been changed: the next does not follow from it", before.id)
			}
			maps.Copy(in.records, entry.Records)
			for _, mark := range entry.Marks {
				in.marks[mark] = true
			}
			before = r
			if r.hash == known {
				known = ""
			}
		}
	}
	if before.id != in.Entries || before.hash != in.Head {
		in.problem("the end of the log is missing or changed: it should be entry %d, and is entry %d", in.Entries, before.id)
	}
	if known != "" {
		in.problem("the log has no entry with the hash %s, so it has been shortened or rewritten", known)
	}
	return nil
}

// sinceThen is true of a row that was committed after the log was read.
const sinceThen = "(x.entry > $1 AND x.entry <= (SELECT seq FROM head))"

func (in *inspector) checkMarks(ctx context.Context) error {
	marks, err := collect(ctx, in.db, fieldsOfMark, "SELECT subject, kind, value FROM marks x WHERE NOT "+sinceThen, in.Entries)
	for _, mark := range marks {
		if !in.marks[mark] {
			in.problem("%s is marked as %s, and the log does not say so", mark.Subject, mark.Kind)
		}
		delete(in.marks, mark)
	}
	for mark := range in.marks {
		in.problem("%s has lost its mark as %s", mark.Subject, mark.Kind)
	}
	return err
}

type indexedRow struct {
	row
	lookups
}

func (in *inspector) checkArtifacts(ctx context.Context) error {
	fields := func(r *indexedRow) []any {
		return append(r.fields(), &r.kind, &r.created, &r.expires, &r.series, &r.version, &r.blob)
	}
	for after, more := int64(-1<<63), true; more; {
		rows, err := collect(ctx, in.db, fields,
			"SELECT "+rowColumns+`, kind, created, coalesce(expires, 0), coalesce(series, ''), coalesce(version, 0), coalesce(blob_hash, '')
			FROM artifacts x WHERE NOT `+sinceThen+" AND id > $2 ORDER BY id LIMIT $3", in.Entries, after, pageSize)
		for i := 0; i < len(rows) && err == nil; i++ {
			after, err = rows[i].id, in.checkArtifact(ctx, &rows[i])
		}
		more = len(rows) > 0
		if err != nil {
			return err
		}
	}
	for _, ref := range slices.Sorted(maps.Keys(in.records)) {
		in.problem("the record of %s is missing", ref)
	}
	return nil
}

func (in *inspector) checkArtifact(ctx context.Context, r *indexedRow) error {
	logged := in.records[r.ref]
	delete(in.records, r.ref)
	in.Artifacts++
	a, err := r.decode()
	if err != nil || logged != r.hash || a.lookups() != r.lookups {
		in.problem("the record of %s has been changed, or is not in the log", r.ref)
		return nil
	}
	parents, err := texts(ctx, in.db, "SELECT parent FROM edges WHERE child = $1", r.ref)
	slices.Sort(parents)
	if err == nil && !slices.Equal(parents, slices.Sorted(slices.Values(a.Parents()))) {
		in.problem("the lineage of %s has been changed", r.ref)
	}
	if damage := in.load(ctx, a); damage != nil && (fault.From(damage).Code == fault.SourceUnavailable || unreachable(damage) != nil) {
		return damage
	} else if damage != nil && err == nil {
		var removed bool
		_, removed, err = in.Marked(ctx, r.ref, Expired)
		if !removed {
			in.problem("%s", fault.From(damage).Message)
		}
	}
	return err
}
