package evidence

import (
	"context"
	"fmt"
	"strings"
)

// Filter chooses artifacts. The zero Filter takes all.
type Filter struct {
	Run     string
	Reports bool
	// RetractedReports keeps those alone, and Readings the queries and the copies of files.
	RetractedReports, Readings bool
	// VersionsOf is the first version of a report, and Parent what they were made from directly.
	VersionsOf, Parent string
	// Words, of letters and digits, keeps the queries and steps whose records have one of them.
	Words []string
}

// sql has $1 for a position that they come before. Adding 0 to the id keeps the database to the better index.
func (f Filter) sql(bytewise string) (condition, id string, args []any) {
	switch {
	case f.VersionsOf != "":
		return "series = $2 AND kind = 'report'", "id + 0", []any{f.VersionsOf}
	case f.Parent != "":
		return "ref IN (SELECT child FROM edges WHERE parent = $2)", "id + 0", []any{f.Parent}
	case f.Run != "": // "0" follows "/"
		return "ref" + bytewise + " > $2 AND ref" + bytewise + " < $3", "id + 0", []any{Ref{Run: f.Run}.String(), "artifact://" + f.Run + "0"}
	case f.RetractedReports:
		return "kind = 'report' AND EXISTS (SELECT 1 FROM marks m WHERE m.subject = ref AND m.kind = 'retracted')", "id", nil
	case f.Readings:
		return "kind IN ('query', 'source')", "id", nil
	case f.Reports:
		return "kind = 'report'", "id", nil
	case f.Words == nil:
		return "1 = 1", "id", nil
	}
	var tests []string
	for i, word := range f.Words {
		tests, args = append(tests, fmt.Sprintf("lower(record) LIKE $%d", i+2)), append(args, "%"+word+"%")
	}
	return "kind IN ('query', 'python') AND (" + strings.Join(tests, " OR ") + ")", "id", args
}

// largestBatch bounds one read, behind which every other use of the store waits.
const largestBatch = 2000

// List returns up to limit records from before a Position, latest first. It asks keep about each, before that has its
// status, and looks past any number that keep refuses: so what is listed does not depend on those.
func (s *Store) List(ctx context.Context, f Filter, before int64, limit int, keep func(*Artifact) bool) (kept []*Artifact, _ error) {
	if f.Run != "" && checkRef(Ref{f.Run, "a"}.String()) != nil {
		return nil, nil
	}
	condition, id, args := f.sql(s.phrases().bytewise)
	for batch := min(limit, largestBatch); ; batch = min(4*batch, largestBatch) {
		query := fmt.Sprintf("SELECT %s FROM artifacts WHERE %s < $1 AND %s ORDER BY %[2]s DESC LIMIT %[4]d", rowColumns, id, condition, batch)
		rows, err := collect(ctx, s.db, (*row).fields, query, append([]any{before}, args...)...)
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(rows) && len(kept) < limit; i++ {
			a, err := rows[i].decode()
			if err != nil {
				return nil, err
			}
			before = a.Position
			if !keep(a) {
				continue
			}
			a.Status, err = s.status(ctx, &a.Record)
			if err != nil {
				return nil, err
			}
			kept = append(kept, a)
		}
		if len(kept) == limit || len(rows) < batch {
			return kept, ctx.Err()
		}
	}
}
