package agent

import (
	"fmt"
	"strings"
)

// Exchange is an earlier question, as a program keeps it to take the conversation up later.
type Exchange struct {
	Question string
	// Written and Steps are those of its [Answer]. Written is empty if it got none.
	Written string
	Steps   []Step
}

// remembered is how many earlier exchanges a model is told of, and longestCode how much of each step.
const remembered, longestCode = 10, 2000

// resume tells the model what was asked, run and answered. It is shown no result again, but may read or cite one by its ref.
// The earlier questions are not put in the next report, which others may read.
func (c *Conversation) resume(earlier []Exchange) {
	for _, e := range earlier[max(len(earlier)-remembered, 0):] {
		if e.Written == "" {
			c.unanswered = append(c.unanswered, e.Question)
			continue
		}
		var made strings.Builder
		for _, step := range e.Steps {
			if step.Ref != "" {
				fmt.Fprintf(&made, "%s gave %s for:\n%.*s\n", step.Tool, step.Ref, longestCode, step.Code)
			}
		}
		question := c.afterUnanswered(e.Question)
		if made.Len() > 0 {
			question += "\n\n(To answer this, you made these results.)\n" + made.String()
		}
		c.earlier.Turns = append(c.earlier.Turns, Turn{Text: question}, Turn{Reply: &Reply{Text: e.Written, StandsFor: e.Steps}})
		c.unanswered = nil
	}
}

// afterUnanswered puts before a question those just before it that got no answer, since it may be "try again".
func (c *Conversation) afterUnanswered(question string) string {
	before := ""
	for _, earlier := range c.unanswered {
		if earlier != question {
			before += "(This got no answer.) " + earlier + "\n\n"
		}
	}
	return before + question
}
