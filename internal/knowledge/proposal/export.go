package proposal

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rowseal/rowseal/api"
)

// FileKey is the name under which a source's files have the settings of a proposal: the file's path or, for a sheet, its table.
func (p *Proposal) FileKey() string {
	if As[api.TableSettings](p.Value).Sheet != "" {
		return p.Trial.Tables[0]
	}
	return p.Name
}

// Export writes approved proposals as a configuration has them. sources gives the name of each source, by its ID.
func Export(approved []*Proposal, sources map[string]string, hasRoles bool) string {
	var config struct {
		Terms       map[string]string                    `yaml:"terms,omitempty"`
		Conventions map[string]any                       `yaml:"conventions,omitempty"`
		Examples    []any                                `yaml:"examples,omitempty"`
		Sources     map[string]map[string]map[string]any `yaml:"sources,omitempty"`
	}
	config.Terms, config.Conventions, config.Sources = map[string]string{}, map[string]any{}, map[string]map[string]map[string]any{}
	var heading string
	for _, p := range approved {
		source, fields := sources[p.Trial.Sources[0]], fieldsOf(p.Value)
		if len(sources) > 1 && (p.Kind == api.ProposedConvention || p.Kind == api.ProposedExample) {
			fields["source"] = source
		}
		switch p.Kind {
		case api.ProposedTerm:
			config.Terms[p.Name] = As[string](p.Value)
		case api.ProposedConvention:
			config.Conventions[p.Name] = fields
		case api.ProposedExample:
			config.Examples = append(config.Examples, fields)
		case api.ProposedFile:
			delete(fields, "sheet")
			if config.Sources[source] == nil {
				config.Sources[source] = map[string]map[string]any{"files": {}}
			}
			config.Sources[source]["files"][p.FileKey()] = fields
		}
		if audience := p.Public(hasRoles).Audience; !audience.Everyone {
			heading += fmt.Sprintf("# The %s %q was approved only for %q. In the configuration, it holds for everyone.\n", p.Kind, p.Name, Who(audience, fmt.Sprintf))
		}
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(config) // plain values cannot fail
	return heading + out.String()
}
