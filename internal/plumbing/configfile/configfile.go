// Package configfile reads YAML strictly, with ${NAME} for the environment. Start with [Decode].
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	unknownField = regexp.MustCompile(`field (\S+) not found in type \S+`)
	variable     = regexp.MustCompile(`\$\{\w+\}`)
)

// Decode fills into from text. A key that into has no field for is an error.
func Decode[T any](text []byte, into *T) error {
	err := decode(text, into)
	if err == nil {
		return nil
	}
	cause := unknownField.ReplaceAllString(err.Error(), "there is no setting called $1 here")
	cause = strings.NewReplacer("yaml: ", "", "unmarshal errors:", "").Replace(cause)
	return errors.New(strings.Join(strings.Fields(cause), " "))
}

func decode[T any](text []byte, into *T) error {
	// Only a decoder of text checks keys, and it would refuse ${NAME} where a number belongs. So
	// the text is read once for its keys, and once more for its values.
	strict := yaml.NewDecoder(bytes.NewReader(text))
	strict.KnownFields(true)
	if wrong, ok := errors.AsType[*yaml.TypeError](strict.Decode(new(T))); ok {
		for _, line := range wrong.Errors {
			if unknownField.MatchString(line) {
				return errors.New(line)
			}
		}
	}
	if err := strict.Decode(new(yaml.Node)); err == nil {
		return errors.New("the file has a second document, after ---")
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	if err := expand(&document); err != nil || document.IsZero() {
		return err
	}
	return document.Decode(into)
}

// expand substitutes within values that are already parsed, so that a variable cannot add a key.
func expand(node *yaml.Node) (err error) {
	if node.Kind == yaml.ScalarNode && variable.MatchString(node.Value) {
		node.Value = variable.ReplaceAllStringFunc(node.Value, func(reference string) string {
			value, set := os.LookupEnv(strings.Trim(reference, "${}"))
			if !set {
				err = fmt.Errorf("line %d: the variable %s is not set", node.Line, reference)
			}
			return value
		})
		node.Tag, node.Style = "", 0
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Value == "null" { // the name of a setting, and not YAML's word for nothing
			child.Tag = "!!str"
		}
		err = errors.Join(err, expand(child))
	}
	return err
}
