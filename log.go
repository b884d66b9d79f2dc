package rowseal

import (
	"context"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/evidence"
)

// LogEntry is one call in the audit log. docs/evidence.md lists its fields.
type LogEntry = evidence.Entry

// LogRequest asks for a page of the audit log.
type LogRequest struct {
	// Refusals keeps the calls that were refused or that failed.
	Refusals bool `json:"refusals,omitempty"`
	// SkipReads leaves out those that only looked at what is stored, or at the tables.
	SkipReads bool `json:"skip_reads,omitempty"`
	Page
}

// AuditLog is a page of the log. Next is set if there may be more.
type AuditLog struct {
	Entries []LogEntry `json:"entries"`
	Next    int64      `json:"next,omitempty"`
}

// ReadLog returns entries of the audit log, latest first. A principal gets its own, unless it is an
// auditor. Only the operator gets those that were made under another configuration that shares the store.
func (r *Run) ReadLog(ctx context.Context, request LogRequest) (*AuditLog, error) {
	return logged(ctx, r, "read_log", request, func(c *call) (*AuditLog, error) {
		before, limit, err := request.bounds()
		if err != nil {
			return nil, err
		}
		const batch = 250
		log := &AuditLog{Entries: []LogEntry{}, Next: before}
		viewer := &logViewer{call: c, audited: map[string]bool{}}
		for seen := 0; log.Next > 1 && len(log.Entries) < limit && seen < mostPassed; seen += batch {
			found, err := c.store.ReadLog(ctx, log.Next, batch)
			if err != nil {
				return nil, err
			}
			log.Next = 0
			for i := 0; i < len(found) && len(log.Entries) < limit; i++ {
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

func (request LogRequest) wants(e *LogEntry) bool {
	verb, _, _ := strings.Cut(e.Tool, "_")
	return e.Code != "" || !request.Refusals && (!request.SkipReads || !slices.Contains([]string{"list", "read", "pin"}, verb))
}

// logViewer decides what one call of ReadLog shows.
type logViewer struct {
	*call
	// audited remembers which sources the caller has ever been an auditor of.
	audited map[string]bool
}

func (v *logViewer) hasSource(id string) bool { return slices.Contains(v.entry.Sources, id) }

func (v *logViewer) maySee(ctx context.Context, e *LogEntry) bool {
	principal, principals := v.options.Principal, v.service.config.Principals
	_, known := principals[e.Principal]
	switch {
	case v.isOperator():
		return true
	case principal == "":
		return slices.ContainsFunc(e.Sources, v.hasSource)
	case principals[principal].Auditor:
		return known || slices.ContainsFunc(e.Sources, func(id string) bool { return v.hasSource(id) || v.hasAudited(ctx, id) })
	default:
		return principal == e.Principal && slices.ContainsFunc(e.Sources, v.hasSource)
	}
}

func (v *logViewer) hasAudited(ctx context.Context, sourceID string) bool {
	if _, asked := v.audited[sourceID]; !asked {
		_, v.audited[sourceID], _ = v.store.Marked(ctx, auditorKey(v.options.Principal, sourceID), evidence.Pinned) // an error admits nobody
	}
	return v.audited[sourceID]
}

// auditorKey is the subject of the mark which says that a principal has been an auditor of a source.
func auditorKey(principal, sourceID string) string { return "auditor " + sourceID + " " + principal }

// shown takes the message off an entry where it may quote a value that the caller's own grant does not cover.
func (v *logViewer) shown(e LogEntry) LogEntry {
	others := v.options.Principal != "" && v.options.Principal != e.Principal
	foreign := slices.ContainsFunc(e.Sources, func(id string) bool { return !v.hasSource(id) })
	if !v.isOperator() && (others || foreign) {
		e.Message = ""
	}
	return e
}
