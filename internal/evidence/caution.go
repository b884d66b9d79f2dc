package evidence

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
)

// One rule gives an artifact its caution: it, or something that it came from, did the same work as a retracted result.
// A retraction marks that work, by its SQL or code, its source and the work behind its inputs. The mark holds for all
// that had been made by then, for whatever gives the very same result later, and for later versions of its reports. A later query with
// another result is left alone, since the fault may have lain in the data.

// anyWork is the subject of a mark which says that some work has been marked. Most stores never need to look further.
const anyWork = "work"

// retractedWork is the value of a work's mark, whose kind ends in the ref that was retracted.
type retractedWork struct {
	Reason string `json:"reason"`
	// At is the time of the retraction in milliseconds, and Result the hash of what the work gave.
	At     int64  `json:"at"`
	Result string `json:"result"`
}

// For returns the store as one reader has it, who is not told of the retraction of what it may not read.
func (s *Store) For(mayRead func(context.Context, *Artifact) bool) *Store {
	own := new(*s)
	own.mayRead = mayRead
	return own
}

// lineage is some records, by their refs, with the names of their work as far as those have been needed.
type lineage struct {
	all   []*Artifact
	works map[string]string
}

// lineageOf returns an artifact and all that it came from, the latest first and without their status.
func (s *Store) lineageOf(ctx context.Context, ref string) (*lineage, error) {
	rows, err := collect(ctx, s.db, (*row).fields, above+"SELECT "+rowColumns+" FROM artifacts WHERE ref IN (SELECT ref FROM kin) ORDER BY id DESC", ref)
	l := &lineage{works: map[string]string{}}
	for _, r := range rows {
		a, err := r.decode()
		if err != nil {
			return nil, err
		}
		l.all = append(l.all, a)
	}
	return l, err
}

func (l *lineage) find(ref string) *Artifact {
	if i := slices.IndexFunc(l.all, func(a *Artifact) bool { return a.Ref == ref }); i >= 0 {
		return l.all[i]
	}
	return &Artifact{}
}

func (l *lineage) workOf(a *Artifact) string {
	if l.works[a.Ref] != "" {
		return l.works[a.Ref]
	}
	parts := []string{strings.Join(strings.Fields(a.SQL), " "), a.Code, a.Name}
	if a.Playbook != nil {
		parts = append(parts, string(a.Playbook.Parameters))
	}
	if a.AsOf != "" && a.Kind == api.KindQuery { // another date's edition is other work
		parts = append(parts, a.AsOf)
	}
	if a.Reading != nil {
		parts = append(parts, a.Written())
	}
	for _, parent := range a.Parents() {
		parts = append(parts, l.workOf(l.find(parent)))
	}
	if a.Parents() == nil && a.Reads != nil {
		parts = append(parts, a.Reads[0].SourceID)
	}
	l.works[a.Ref] = anyWork + " " + Hash(fmt.Appendf(nil, "%q", parts))
	return l.works[a.Ref]
}

// workMarks returns those for retracting an artifact. The work of a report is that of the results which it cites.
func (s *Store) workMarks(ctx context.Context, ref, reason string) ([]api.Mark, error) {
	l, err := s.lineageOf(ctx, ref)
	if err != nil {
		return nil, err
	}
	results := []string{ref}
	if a := l.find(ref); a.Kind == api.KindReport {
		results = a.Cites
	}
	marks := []api.Mark{{Subject: anyWork, Kind: Cautioned}}
	for _, result := range results {
		value, _ := json.Marshal(retractedWork{reason, Now().UnixMilli(), l.find(result).ContentHash}) // plain values cannot fail
		marks = append(marks, api.Mark{Subject: l.workOf(l.find(result)), Kind: Cautioned + " " + ref, Value: string(value)})
	}
	return marks, nil
}

// cautionOf returns the reason of a retraction that bears on an artifact, or nothing.
func (s *Store) cautionOf(ctx context.Context, ref string) (string, error) {
	l, err := s.lineageOf(ctx, ref)
	if err != nil {
		return "", err
	}
	since, err := s.begun(ctx, l.find(ref))
	if err != nil {
		return "", err
	}
	for _, a := range l.all {
		if reason := a.remadeDespite(); reason != "" {
			return reason, nil
		}
		marks, err := collect(ctx, s.db, fieldsOfMark, "SELECT subject, kind, value FROM marks WHERE subject = $1 ORDER BY entry DESC", l.workOf(a))
		if err != nil {
			return "", err
		}
		for _, mark := range marks {
			var work retractedWork
			if err := json.Unmarshal([]byte(mark.Value), &work); err != nil {
				return "", corrupt(ref, "the mark of a retraction has been changed")
			}
			if (min(since, a.Created.UnixMilli()) <= work.At || a.ContentHash == work.Result) && s.isReadable(ctx, strings.TrimPrefix(mark.Kind, Cautioned+" ")) {
				return work.Reason, nil
			}
		}
	}
	return "", nil
}

// begun is when an artifact was made or, for a report, its first version, in milliseconds.
func (s *Store) begun(ctx context.Context, a *Artifact) (at int64, _ error) {
	err := s.db.QueryRowContext(ctx, "SELECT created FROM artifacts WHERE ref = $1", cmp.Or(a.FirstVersion, a.Ref)).Scan(&at)
	return at, err
}

func (s *Store) isReadable(ctx context.Context, ref string) bool {
	if s.mayRead == nil {
		return true
	}
	l, err := s.lineageOf(ctx, ref)
	return err == nil && s.mayRead(ctx, l.find(ref))
}

const reasonFollows = "The reason was: "

// Fault returns the reason for which an artifact, or one that a refresh made it from, was retracted. A caution from
// elsewhere does not count: its reason is not for every reader, and so must not be stored with anything.
func (a *Artifact) Fault() string {
	if a.State == Retracted {
		return a.Reason
	}
	return a.remadeDespite()
}

// Remaking returns the warning for what a refresh makes of a result with an [Artifact.Fault], or nil if that is empty.
func Remaking(reason string) *fault.Warning {
	if reason == "" {
		return nil
	}
	const message = "This has the SQL or code of a result that was retracted, so it is right only if the fault lay in the data. "
	return &fault.Warning{Code: string(fault.Retracted), Message: message + reasonFollows + reason}
}

// WithholdReasons is for a reader who has a report without its results. The reason for a retraction may quote any of their values.
func (a *Artifact) WithholdReasons() {
	if a.State == Retracted {
		a.Reason = withheldReason
	}
	if a.Caution != "" {
		a.Caution = withheldReason
	}
	a.Warnings = WithoutReasons(a.Warnings, RetractionAlone)
}

const withheldReason = "its maker can say why"

// RetractionAlone tells of a retraction, and not of its reason.
const RetractionAlone = "This, or the same work before it, has been retracted. Its maker can say why."

// WithoutReasons returns warnings with another message for each retraction.
func WithoutReasons(warnings []fault.Warning, message string) []fault.Warning {
	told := slices.Clone(warnings)
	for i, w := range told {
		if w.Code == string(fault.Retracted) {
			told[i].Message = message
		}
	}
	return told
}

// remadeDespite returns the reason in such a warning, or nothing.
func (r *Record) remadeDespite() string {
	warning := r.Warning(string(fault.Retracted))
	if warning == nil {
		return ""
	}
	if _, reason, found := strings.Cut(warning.Message, reasonFollows); found {
		return reason
	}
	return warning.Message
}
