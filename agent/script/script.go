// Package script is a model whose turns are written in a file, for tests and examples. Start with [Load].
package script

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/internal/plumbing/jsonl"
)

type turn struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Text      *string         `json:"text"`
	Question  string          `json:"question"`
}

// Model keeps no state: its place is the number of its replies in the prompt.
type Model struct {
	path  string
	turns []turn
}

// Load reads JSON Lines, each {"tool":NAME,"arguments":{…}} or {"text":…}. In them, $ref1, $ref2 and so
// on stand for the refs that the steps have stored so far. The first may also have "question", which the script answers.
func Load(path string) (*Model, error) {
	turns, err := jsonl.Read(path, func(t *turn, _ int) string {
		if (t.Tool == "") == (t.Text == nil) {
			return "it needs either tool or text"
		}
		return ""
	})
	return &Model{path, turns}, err
}

// Name implements [agent.Model].
func (m *Model) Name() string { return "script:" + m.path }

// Question is the one that the script answers, if it says.
func (m *Model) Question() string {
	if len(m.turns) == 0 {
		return ""
	}
	return m.turns[0].Question
}

var placeholder = regexp.MustCompile(`\$ref\d+`)

// Reply implements [agent.Model].
func (m *Model) Reply(_ context.Context, prompt *agent.Prompt) (*agent.Reply, error) {
	var refs []string
	taken := 0
	for _, t := range prompt.Turns {
		if t.Reply != nil {
			taken += max(len(t.Reply.StandsFor), 1)
			for _, step := range t.Reply.StandsFor {
				if step.Ref != "" {
					refs = append(refs, step.Ref)
				}
			}
		}
		for _, result := range t.Results {
			if result.Ref != "" {
				refs = append(refs, result.Ref)
			}
		}
	}
	if taken >= len(m.turns) {
		return nil, fmt.Errorf("the script has no more turns: %w", io.EOF)
	}
	fill := func(text string) string {
		return placeholder.ReplaceAllStringFunc(text, func(name string) string {
			if n, _ := strconv.Atoi(name[len("$ref"):]); n >= 1 && n <= len(refs) {
				return refs[n-1]
			}
			return name
		})
	}
	next := m.turns[taken]
	if next.Text != nil {
		return &agent.Reply{Text: fill(*next.Text)}, nil
	}
	return &agent.Reply{Calls: []agent.Call{{ID: fmt.Sprint("call", taken), Tool: next.Tool, Arguments: json.RawMessage(fill(string(next.Arguments)))}}}, nil
}
