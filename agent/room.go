package agent

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/tools"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

// These are in bytes. They let 25 large results fit the default budget, even where nothing is cached.
const (
	longestResult = 18_000
	// roomForResults is what all may have before the old ones give way, and oldResult what each of those keeps.
	roomForResults, oldResult = 40_000, 1000
)

// makeRoom shortens all results but the latest, and the last description of the tables. They keep their refs and flags.
func (l *loop) makeRoom() {
	size := 0
	for _, turn := range l.prompt.Turns {
		for _, result := range turn.Results {
			size += len(result.Text)
		}
	}
	if size <= roomForResults {
		return
	}
	turns, hasTables := slices.Clone(l.prompt.Turns), false // an earlier question may share them
	for i := len(turns) - 1; i > 0; i-- {
		turns[i].Results = slices.Clone(turns[i].Results)
		for at, result := range turns[i].Results {
			isLasting := !result.Failed && tools.Named(turns[i-1].Reply.Calls[at].Tool).Lasting
			answer, isData := strings.CutPrefix(strings.TrimSuffix(result.Text, dataEnd), dataStart)
			if isData && len(answer) > oldResult && i < len(turns)-1 && (hasTables || !isLasting) {
				turns[i].Results[at].Text = asData(reply.Fit([]byte(answer), oldResult))
				delete(l.shown, result.Text)
			}
			hasTables = hasTables || isLasting
		}
	}
	l.prompt.Turns = turns
}
