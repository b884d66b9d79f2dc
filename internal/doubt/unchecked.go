package doubt

import (
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

const (
	byHand       = "Look for this yourself, or split the query into simpler ones."
	settledLater = "Publishing a report finishes the check."
)

// The reasons for which a probe has no answer.
var (
	tooDear       = rule.Reason{Why: "that takes longer than a query should wait", Hint: settledLater}
	noScans       = rule.Reason{Why: "a scan of this source may be costly", Hint: "No probe scans this source until the operator sets sql.doubt_budget."}
	tooManyProbes = rule.Reason{Why: "it would take over " + strconv.Itoa(mostProbes) + " probes", Hint: byHand}
	probeFailed   = rule.Reason{Why: "the source could not run a probe", Hint: byHand}
	notFollowed   = rule.Reason{Why: "rowseal could not follow how it is built", Hint: byHand}
)

// CannotFollow is the verdict on a part of a query that no probe can be built for, such as ROLLUP.
func CannotFollow(part string) rule.Verdict {
	return rule.Unchecked(cannotFollow(part))
}

func cannotFollow(part string) rule.Reason {
	return rule.Reason{Why: "rowseal cannot follow " + part, Hint: "Run it once without that, and see whether it gets a doubt."}
}

// whyUnread is the reason for a statement that has no shape.
func whyUnread(s *shape.Statement) rule.Reason {
	if s.IsPivoted() {
		return cannotFollow("PIVOT")
	}
	return notFollowed
}

// Unchecked is the warning that a rule was left open.
func Unchecked(r *Rule, reason rule.Reason) fault.Warning {
	message := "the query was not checked in full for " + r.Topic + ", since " + reason.Why
	return fault.Warning{Code: fault.Unchecked, About: r.Code, Message: message, Hint: reason.Hint}.WithSafeWords(message, reason.Hint)
}

// CanBeSettled reports whether a warning leaves a doubt open for want of time alone.
func CanBeSettled(w fault.Warning) bool { return w.Code == fault.Unchecked && w.Hint == settledLater }

// Unsettled returns such a warning with the reason for which publishing has left it open too.
func Unsettled(w fault.Warning, reason rule.Reason) fault.Warning {
	w.Message, w.Hint = strings.TrimSuffix(w.Message, tooDear.Why)+reason.Why, reason.Hint
	return w
}
