package agent

import (
	"fmt"
	"strings"
)

// Exchange is a question that has been answered, as a program keeps it to take the conversation up later.
type Exchange struct {
	Question string
	// Written and Steps are those of its [Answer].
	Written string
	Steps   []Step
}

// remembered is how many earlier exchanges a model is told of, and longestCode how much of each step.
const remembered, longestCode = 10, 2000

// resume tells the model what was asked, run and answered. It is shown no result again, but may read or cite one by its ref.
func (c *Conversation) resume(earlier []Exchange) {
	for i, e := range earlier {
		c.questions = append(c.questions, e.Question)
		if i < len(earlier)-remembered {
			continue
		}
		var made strings.Builder
		for _, step := range e.Steps {
			if step.Ref != "" {
				fmt.Fprintf(&made, "%s gave %s for:\n%.*s\n", step.Tool, step.Ref, longestCode, step.Code)
			}
		}
		question := e.Question
		if made.Len() > 0 {
			question += "\n\n(To answer this, you made these results.)\n" + made.String()
		}
		c.earlier.Turns = append(c.earlier.Turns, Turn{Text: question}, Turn{Reply: &Reply{Text: e.Written, StandsFor: e.Steps}})
	}
}
