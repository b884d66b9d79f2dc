package playbook

import (
	"encoding/json"

	"go.yaml.in/yaml/v3"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Value is JSON that is written as YAML. A date in it stays text.
type Value json.RawMessage

// UnmarshalYAML implements [yaml.Unmarshaler].
func (v *Value) UnmarshalYAML(node *yaml.Node) (err error) {
	*v, err = json.Marshal(plain(node))
	return err
}

// MarshalYAML keeps the order of keys, since JSON is YAML.
func (v Value) MarshalYAML() (any, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(v, &document); err != nil {
		return nil, err
	}
	return unfold(document.Content[0]), nil
}

// MarshalJSON implements [json.Marshaler].
func (v Value) MarshalJSON() ([]byte, error) { return json.RawMessage(v).MarshalJSON() }

// unfold gives a line to each list or dict that holds only single values.
func unfold(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.ScalarNode {
		node.Style = 0
	}
	for _, child := range node.Content {
		if unfold(child).Kind != yaml.ScalarNode {
			node.Style = 0
		}
	}
	return node
}

func plain(node *yaml.Node) (value any) {
	switch {
	case node.Kind == yaml.SequenceNode:
		return append([]any{}, lists.Map(node.Content, plain)...)
	case node.Kind == yaml.MappingNode:
		members := map[string]any{}
		for i := 0; i < len(node.Content); i += 2 {
			members[node.Content[i].Value] = plain(node.Content[i+1])
		}
		return members
	case node.Tag == "!!timestamp":
		return node.Value
	}
	_ = node.Decode(&value) // the decoder bounds aliases, and what it refuses is null
	return value
}
