package configfile

import (
	"fmt"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// AsWritten decodes a mapping of values and lists. A value stays text unless its own spelling is that of a number or a boolean.
func AsWritten(node *yaml.Node) (map[string]any, error) {
	var nodes map[string]yaml.Node
	if err := node.Decode(&nodes); err != nil {
		return nil, err
	}
	values := map[string]any{}
	for name, value := range nodes {
		values[name] = asWritten(&value)
	}
	return values, nil
}

func asWritten(node *yaml.Node) (value any) {
	switch {
	case node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode:
		return asWritten(node.Alias)
	case node.Kind == yaml.SequenceNode:
		list := []any{}
		for _, item := range node.Content {
			list = append(list, asWritten(item))
		}
		return list
	case node.Decode(&value) != nil || node.Kind != yaml.ScalarNode || value == nil:
		return value
	case fmt.Sprint(value) == node.Value && node.ShortTag() != "!!str":
		if _, err := strconv.ParseInt(node.Value, 10, 64); err == nil || node.ShortTag() != "!!int" {
			return value
		}
	}
	return node.Value
}
