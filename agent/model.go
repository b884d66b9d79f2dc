package agent

import (
	"context"
	"encoding/json"
)

// Model is a language model that can call tools. The packages below this one each have one.
type Model interface {
	// Name is provider:name.
	Name() string
	// Reply gives the model's next turn. It must be safe for concurrent use, and end when ctx does.
	// It returns [io.EOF] if the model has no more turns.
	Reply(ctx context.Context, prompt *Prompt) (*Reply, error)
}

// Prompt is all that a model is told.
type Prompt struct {
	System string
	Tools  []Tool
	// Turns starts and ends with one that has no Reply.
	Turns []Turn
	// MaxTokens bounds the reply.
	MaxTokens int64
	// ExtraBody has the operator's own fields for the provider's request.
	ExtraBody map[string]any
}

// Tool describes a tool. Schema is the JSON Schema of its arguments.
type Tool struct {
	Name, Description string
	Schema            map[string]any
}

// Turn is one of: the user's Text, the model's Reply, or the Results of that reply's calls.
type Turn struct {
	Text    string
	Reply   *Reply
	Results []Result
}

// Reply is what a model said. With no Calls, its Text is the answer.
type Reply struct {
	Text  string
	Calls []Call
	// CutOff says that it ended early, as at a limit on tokens. Nothing of it is then used.
	CutOff bool
	// Tokens counts those read and written, or is zero if that is unknown.
	Tokens int64
	// CachedTokens are those among them that the provider read from its cache.
	CachedTokens int64
	// StandsFor has the steps of an earlier [Exchange], for the one reply that takes their place.
	StandsFor []Step
	// Native is the provider's own form of the reply, for what it needs to be sent back. It may be nil.
	Native any
}

// Call is a model's use of a tool. Its Arguments may be malformed.
type Call struct {
	ID, Tool  string
	Arguments json.RawMessage
}

// Result answers a [Call].
type Result struct {
	CallID, Text string
	Failed       bool
	// Ref names what the call stored, if anything.
	Ref string
}
