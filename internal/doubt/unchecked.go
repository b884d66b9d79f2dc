package doubt

import (
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

const byHand = "Look for this yourself, or split the query into simpler ones."

// The reasons for which a probe has no answer.
var (
	noBudget      = rule.Reason{Why: "a scan of this source may be costly", Hint: "No probe is sent to this source until the operator sets sql.doubt_budget."}
	outOfTime     = rule.Reason{Why: "its probes did not finish in time", Hint: "The operator can raise sql.doubt_budget."}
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

// openTopics gathers what went unchecked, by reason.
type openTopics struct {
	reasons []rule.Reason
	topics  map[rule.Reason][]string
}

func (o *openTopics) add(reason rule.Reason, topic string) {
	if o.topics == nil {
		o.topics = map[rule.Reason][]string{}
	}
	o.reasons = lists.Union(o.reasons, reason)
	o.topics[reason] = lists.Union(o.topics[reason], topic)
}

func (o *openTopics) warnings() []fault.Warning {
	return lists.Map(o.reasons[:min(len(o.reasons), mostFound)], func(reason rule.Reason) fault.Warning {
		message := "the query was not checked for: " + strings.Join(o.topics[reason], "; ") + ", since " + reason.Why
		return fault.Warning{Code: "unchecked", Message: message, Hint: reason.Hint}.WithSafeWords(message, reason.Hint)
	})
}
