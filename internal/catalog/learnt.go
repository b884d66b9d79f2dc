package catalog

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Learnt is knowledge that curators have approved for a source, beside its configuration.
type Learnt struct {
	Terms       map[string]string
	Examples    []api.Example
	Conventions map[string]api.Convention
	Files       []LearntFile
}

// LearntFile says how to read a file, or one of its sheets. Key is its name under the source's files, and Tables are those that it bears on.
type LearntFile struct {
	Key, Path string
	Tables    []string
	Settings  api.TableSettings
}

// variant returns the source under other options. It has the same queue and connection.
func (s *Source) variant(change func(*Source)) *Source {
	v := &Source{
		Name: s.Name, Driver: s.Driver, ID: s.ID, Queue: s.Queue, spec: s.spec, catalog: s.catalog, options: new(*s.options),
		connection: s.connection, manifest: s.manifest, learntFiles: s.learntFiles,
	}
	v.forList = sync.OnceValue(v.wantedForList)
	change(v)
	return v
}

// over returns the entries of two maps. Those of the first win.
func over[T any](first, second map[string]T) map[string]T {
	both := map[string]T{}
	maps.Copy(both, second)
	maps.Copy(both, first)
	return both
}

// With returns the source with more knowledge.
func (s *Source) With(learnt Learnt) *Source {
	return s.variant(func(v *Source) {
		v.options.Rules = s.options.With(learnt)
		if learnt.Files != nil {
			v.readWith(learnt.Files)
		}
	})
}

// With returns the rules with more terms, examples and conventions. What they have already wins a conflict.
func (r Rules) With(learnt Learnt) Rules {
	r.Terms, r.Conventions = over(r.Terms, learnt.Terms), over(r.Conventions, learnt.Conventions)
	r.Examples = slices.Concat(r.Examples, lists.Filter(learnt.Examples, func(e api.Example) bool { return !r.HasExample(e.Question) }))
	return r
}

// HasExample reports whether there is one with a question.
func (r Rules) HasExample(question string) bool {
	return slices.ContainsFunc(r.Examples, func(e api.Example) bool { return strings.EqualFold(e.Question, question) })
}

// Rules returns those of the configuration, with what the source has learnt.
func (s *Source) Rules() Rules { return s.options.Rules }

// HeldTo returns the source with one convention, in the place of all others.
func (s *Source) HeldTo(name string, c api.Convention) *Source {
	return s.variant(func(v *Source) { v.options.Conventions = map[string]api.Convention{name: c} })
}

// GrantingLookups returns the source with the tables that its conventions look into granted to each role, under any rules that it has for them.
// What is run on it is for the operator alone.
func (s *Source) GrantingLookups(ctx context.Context) (*Source, error) {
	var tables []string
	for name, c := range s.options.Conventions {
		view, err := s.catalog.ViewOf(ctx, s, "", append(s.namesIn(c.Require), c.Table)...)
		if err != nil {
			return nil, err
		}
		if view.conventionTable(c) == nil {
			continue
		}
		for _, read := range view.convention(ctx, name).Reads {
			tables = lists.Union(tables, s.Name+":"+read[0])
		}
	}
	return s.variant(func(v *Source) {
		v.options.Roles = lists.MapValues(s.options.Roles, func(role api.Role) api.Role {
			role.Tables = slices.Concat(role.Tables, tables)
			return role
		})
	}), nil
}

// WithoutConventions returns the source with none.
func (s *Source) WithoutConventions() *Source {
	return s.variant(func(v *Source) { v.options.Conventions = nil })
}

// AsItWas returns the source with a metric as one of its versions first meant it, over the datasets that were beneath that.
func (s *Source) AsItWas(ctx context.Context, m api.MetricVersion, beneath []api.Definition) (*Source, error) {
	held, err := s.options.Pinned(ctx, metricPin(s.ID, m.MetricID, m.Version))
	if err != nil {
		return nil, err
	}
	var meaning [3]string
	if json.Unmarshal([]byte(held), &meaning) != nil {
		return nil, fault.New(fault.NotFound, "the store does not say what version %s of the metric meant", m.Version)
	}
	return s.variant(func(v *Source) {
		was := api.Metric{Version: m.Version, Source: s.Name, Table: meaning[0], Expression: meaning[1]}
		v.options.Metrics, v.options.Datasets = over(map[string]api.Metric{m.MetricID: was}, s.options.Metrics), maps.Clone(s.options.Datasets)
		for _, d := range beneath {
			if dataset := v.options.Datasets[d.Name]; dataset.SQL != "" {
				dataset.SQL = d.SQL
				v.options.Datasets[d.Name] = dataset
			}
		}
	}), nil
}
