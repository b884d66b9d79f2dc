package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/jsonl"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// line is a case or a prediction. DB is another name for Source, where there is one so called.
type line struct {
	ID           label    `json:"id"`
	Question     string   `json:"question"`
	SQL          *string  `json:"sql"`
	Alternatives []string `json:"alternatives"`
	Ordered      bool     `json:"ordered"`
	Source       string   `json:"source"`
	DB           string   `json:"db"`
}

// UnmarshalJSON passes over the fields of other tools, but not over one that looks mistyped.
func (l *line) UnmarshalJSON(text []byte) error {
	type plain line
	var fields map[string]any
	if err := json.Unmarshal(text, &fields); err != nil {
		return err
	}
	for name := range fields {
		for _, known := range []string{"ordered", "alternatives"} {
			if !strings.EqualFold(name, known) && levenshtein.ComputeDistance(name, known) <= 2 {
				return fmt.Errorf("there is no field called %s; did you mean %s?", name, known)
			}
		}
	}
	return json.Unmarshal(text, (*plain)(l))
}

// label is a string or a number.
type label string

func (l *label) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(l)) != nil {
		*l = label(text)
	}
	return nil
}

// Task is a case with what is to be graded: a prediction, or else the agent.
type Task struct {
	Case       line
	Prediction *line
}

// Load pairs cases with predictions, if that file is named: by id, or else by question, or else by
// place. A case with several gives a task for each. unmatched counts the predictions without a case.
func Load(cases, predictions string) (tasks []Task, unmatched int, _ error) {
	taken := map[label]bool{}
	all, err := jsonl.Read(cases, func(c *line, number int) string {
		c.ID = cmp.Or(c.ID, label(fmt.Sprint("line ", number)))
		if taken[c.ID] {
			return "its id is that of an earlier case"
		}
		taken[c.ID] = true
		if c.SQL == nil || predictions == "" && strings.TrimSpace(c.Question) == "" {
			return "a case needs a question and its gold sql"
		}
		return ""
	})
	var predicted []line
	if err == nil && predictions != "" {
		predicted, err = jsonl.Read(predictions, func(p *line, _ int) string {
			if p.SQL == nil {
				return "a prediction needs sql"
			}
			return ""
		})
	}
	if err != nil {
		return nil, 0, err
	}
	matched := map[int]bool{}
	for i, c := range all {
		before := len(tasks)
		for n, p := range predicted {
			if p.answers(c, taken[p.ID], i == n) {
				tasks = append(tasks, Task{c, &predicted[n]})
				matched[n] = true
			}
		}
		if len(tasks) == before {
			tasks = append(tasks, Task{Case: c})
		}
	}
	return tasks, len(predicted) - len(matched), nil
}

func (l *line) answers(c line, byID, samePlace bool) bool {
	switch place := cmp.Or(l.Source, l.DB); {
	case byID:
		return l.ID == c.ID
	case l.Question != "":
		return strings.TrimSpace(l.Question) == strings.TrimSpace(c.Question) && (place == "" || place == cmp.Or(c.Source, c.DB, place))
	default:
		return l.ID == "" && samePlace
	}
}

// TasksOf makes a case of each example.
func TasksOf(examples []rowseal.Example) []Task {
	return lists.Map(examples, func(e rowseal.Example) Task {
		return Task{Case: line{ID: label("example: " + e.Question), Question: e.Question, SQL: &e.SQL, Source: e.Source}}
	})
}
