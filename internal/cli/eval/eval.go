// Package eval measures execution accuracy: how often an answer's rows are those of the gold
// query. Start with [Load] and [Evaluation.Grade].
package eval

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
)

// Verdict is the outcome of one task.
type Verdict struct {
	ID         string `json:"id"`
	Prediction string `json:"prediction_id,omitempty"`
	Question   string `json:"question"`
	Correct    bool   `json:"correct"`
	Code       string `json:"code,omitempty"`
	Message    string `json:"message,omitempty"`
	// SQL is the prediction, or the agent's last query.
	SQL    string `json:"sql,omitempty"`
	Report string `json:"report_ref,omitempty"`
	Steps  int    `json:"steps,omitempty"`
	Tokens int64  `json:"tokens,omitempty"`
	// Doubts has the codes of those on the answer.
	Doubts []string `json:"doubts,omitempty"`
	// Key is equal for the same task, model and configuration.
	Key string `json:"key"`
	// Gold is equal for the same gold rows.
	Gold string `json:"gold,omitempty"`

	failure *fault.Error
}

// Score sums up the verdicts so far. Accuracy is over all the tasks.
type Score struct {
	Model    string         `json:"model,omitempty"`
	Total    int            `json:"total"`
	Correct  int            `json:"correct"`
	Accuracy float64        `json:"accuracy"`
	Failures map[string]int `json:"failures"`
	// DoubtedRight and DoubtedWrong count the answers that have a doubt.
	DoubtedRight int       `json:"doubted_right"`
	DoubtedWrong int       `json:"doubted_wrong"`
	Unmatched    int       `json:"unmatched_predictions,omitempty"`
	Cases        []Verdict `json:"cases"`
	*Comparison
}

// Evaluation says how to grade.
type Evaluation struct {
	Service *rowseal.Service
	Run     rowseal.RunOptions
	// Model is nil where predictions are graded.
	Model    agent.Model
	Parallel int
	// Knowledge is the hash of what the model is told.
	Knowledge string
	// Earlier are verdicts that need not be reached again.
	Earlier []Verdict
	// Progress gets the score after each task, one call at a time.
	Progress func(*Score)
}

// passing are the failures that say nothing of the answer, and are tried again on resuming.
var passing = []string{goldFailed, string(fault.ModelFailed), string(fault.Busy), string(fault.SourceUnavailable), string(fault.Internal)}

// silences is how many cases a model may fail at the start, with no reply, before the rest are spared.
const silences = 3

// Grade returns what has been graded when all is done, or else why it stopped as well.
func (e *Evaluation) Grade(ctx context.Context, tasks []Task) (*Score, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	verdicts, earlier := make([]Verdict, len(tasks)), map[string]Verdict{}
	for _, v := range e.Earlier {
		if !slices.Contains(passing, v.Code) && !strings.HasPrefix(e.modelName(), "script:") { // a script may have been edited
			earlier[v.Key] = v
		}
	}
	for i, task := range tasks {
		verdicts[i] = earlier[e.key(task)]
	}
	var mu sync.Mutex
	var workers errgroup.Group
	workers.SetLimit(e.Parallel)
	graded, silent := 0, 0
	for i := 0; i < len(tasks) && ctx.Err() == nil; i++ {
		workers.Go(func() error {
			key := e.key(tasks[i])
			v := e.grade(ctx, tasks[i], earlier[key])
			mu.Lock()
			defer mu.Unlock()
			v.Key = key
			if ctx.Err() != nil {
				return nil
			}
			verdicts[i] = v
			e.Progress(e.score(verdicts))
			graded++
			if v.Code == string(fault.ModelFailed) && v.Tokens == 0 {
				silent++
				if silent == graded && silent == min(silences, len(tasks)) {
					stop(v.failure)
				}
			}
			return nil
		})
	}
	_ = workers.Wait() // none fails
	return e.score(verdicts), context.Cause(ctx)
}

func (e *Evaluation) modelName() string {
	if e.Model == nil {
		return ""
	}
	return e.Model.Name()
}

func (e *Evaluation) key(task Task) string {
	config := e.Service.Config()
	parts := []any{task, e.modelName(), e.Run, e.Service.NewRun(e.Run).Dialects(), config.Datasets, config.Metrics, config.SQL, config.Ask, e.Knowledge}
	text, _ := json.Marshal(parts) // plain values cannot fail
	return evidence.Hash(text)[len("sha256:"):][:16]
}

func (e *Evaluation) score(verdicts []Verdict) *Score {
	s := &Score{Model: e.modelName(), Total: len(verdicts), Failures: map[string]int{}, Cases: []Verdict{}}
	for _, v := range verdicts {
		if v.Key == "" {
			continue
		}
		s.Cases = append(s.Cases, v)
		if v.Correct {
			s.Correct++
			s.DoubtedRight += min(len(v.Doubts), 1)
		} else {
			s.Failures[v.Code]++
			s.DoubtedWrong += min(len(v.Doubts), 1)
		}
	}
	s.Accuracy = float64(s.Correct) / float64(s.Total)
	return s
}
