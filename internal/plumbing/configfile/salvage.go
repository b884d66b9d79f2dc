package configfile

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Salvage returns what is sound of a text that [Decode] refuses: each section that decodes by itself
// and, of the others, each entry that does. An entry with any mistake in it is left out whole.
func Salvage[T any](text []byte) (salvaged T) {
	keep := func(part string) bool {
		sound := decode([]byte(part), new(T)) == nil
		return sound && decode([]byte(part), &salvaged) == nil
	}
	for _, section := range blocks(inBlockStyle(text)) {
		if keep(section) {
			continue
		}
		heading, body, _ := strings.Cut(section, "\n")
		for _, entry := range blocks(body) {
			keep(heading + "\n" + entry)
		}
	}
	return salvaged
}

// inBlockStyle writes a text that is well-formed again, with an entry on each line and no aliases.
// One that is not stays as it is.
func inBlockStyle(text []byte) string {
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || document.Decode(new(any)) != nil { // which also bounds what aliases expand to
		return string(text)
	}
	var plain func(*yaml.Node)
	plain = func(node *yaml.Node) {
		if node.Kind == yaml.AliasNode {
			*node = *node.Alias
		}
		node.Anchor, node.Style = "", node.Style&^yaml.FlowStyle
		for _, child := range node.Content {
			plain(child)
		}
	}
	plain(&document)
	written, err := yaml.Marshal(&document)
	if err != nil {
		return string(text)
	}
	return string(written)
}

// blocks splits a text at each line that is indented no more than the first.
func blocks(text string) (all []string) {
	level := -1
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, " \t")
		if strings.TrimSpace(content) == "" || content[0] == '#' {
			continue
		}
		indent := len(line) - len(content)
		if level < 0 {
			level = indent
		}
		if indent <= level && (all == nil || !strings.ContainsAny(content[:1], "-]}")) {
			all = append(all, "")
		}
		all[len(all)-1] += line
	}
	return all
}
