package browse

import (
	"context"
	"slices"

	"github.com/rowseal/rowseal/internal/caller"
	"github.com/rowseal/rowseal/internal/evidence"
)

// LogRequest chooses entries of the audit log. Its JSON is what the log keeps.
type LogRequest struct {
	Refusals  bool `json:"refusals,omitempty"`
	SkipReads bool `json:"skip_reads,omitempty"`
	Page
}

func (r LogRequest) wants(e *evidence.Entry) bool {
	switch {
	case e.Code != "":
		return true
	case r.Refusals:
		return false
	default:
		return !r.SkipReads || caller.ActionOf(e.Tool).Effect != caller.Looks
	}
}

// Log is a page of the audit log. Next is set if there may be more.
type Log struct {
	Entries []evidence.Entry
	Next    int64
}

var readLog = caller.NewAction("read_log", caller.Looks)

// ReadLog returns the entries that the caller may see, latest first.
func ReadLog(ctx context.Context, run *caller.Run, request LogRequest) (*Log, error) {
	return caller.Logged(ctx, run, readLog, request, func(c *caller.Call) (*Log, error) {
		page, err := request.withDefaults()
		if err != nil {
			return nil, err
		}
		const batch = 250
		log := &Log{Entries: []evidence.Entry{}, Next: page.Before}
		viewer := &logViewer{Call: c, audited: map[string]bool{}}
		for seen := 0; log.Next > 1 && len(log.Entries) < page.Limit && seen < mostPassed; seen += batch {
			found, err := c.Store.ReadLog(ctx, log.Next, batch)
			if err != nil {
				return nil, err
			}
			log.Next = 0
			for i := 0; i < len(found) && len(log.Entries) < page.Limit; i++ {
				log.Next = found[i].Seq
				if request.wants(&found[i]) && viewer.maySee(ctx, &found[i]) {
					log.Entries = append(log.Entries, viewer.shown(found[i]))
				}
			}
		}
		if log.Next == 1 {
			log.Next = 0
		}
		return log, nil
	})
}

// logViewer decides what one call of ReadLog shows.
type logViewer struct {
	*caller.Call
	// audited remembers which sources the caller has ever been an auditor of.
	audited map[string]bool
}

func (v *logViewer) hasSource(id string) bool { return slices.Contains(v.Entry.Sources, id) }

func (v *logViewer) maySee(ctx context.Context, e *evidence.Entry) bool {
	principal := v.Principal
	viewer, _ := v.Catalog.Principal(v.Grantee())
	_, known := v.Catalog.Principal(e.Principal)
	switch {
	case v.IsOperator():
		return true
	case principal == "":
		return slices.ContainsFunc(e.Sources, v.hasSource)
	case viewer.Auditor:
		return known || slices.ContainsFunc(e.Sources, func(id string) bool { return v.hasSource(id) || v.hasAudited(ctx, id) })
	default:
		return principal == e.Principal && slices.ContainsFunc(e.Sources, v.hasSource)
	}
}

func (v *logViewer) hasAudited(ctx context.Context, sourceID string) bool {
	if _, asked := v.audited[sourceID]; !asked {
		_, v.audited[sourceID], _ = v.Store.Marked(ctx, AuditorKey(v.Principal, sourceID), evidence.Pinned) // an error admits nobody
	}
	return v.audited[sourceID]
}

// AuditorKey is the subject of the mark which says that a principal has been an auditor of a source.
func AuditorKey(principal, sourceID string) string { return "auditor " + sourceID + " " + principal }

// shown takes the message off an entry where it may quote a value that the caller's own grant does not cover.
func (v *logViewer) shown(e evidence.Entry) evidence.Entry {
	others := v.Principal != "" && v.Principal != e.Principal
	foreign := slices.ContainsFunc(e.Sources, func(id string) bool { return !v.hasSource(id) })
	if !v.IsOperator() && (others || foreign) {
		e.Message = ""
	}
	return e
}
