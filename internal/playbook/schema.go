package playbook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/checks"
	"github.com/rowseal/rowseal/internal/table"
)

// Parameter is a value that the caller chooses. One without a Default must be given.
type Parameter struct {
	Type        string   `yaml:"type" json:"type"`
	Description string   `yaml:"description,omitempty" json:"description,omitempty"`
	Default     Value    `yaml:"default,omitempty" json:"default,omitempty"`
	Choices     []string `yaml:"choices,omitempty" json:"choices,omitempty"`
	Min         *float64 `yaml:"min,omitempty" json:"min,omitempty"`
	Max         *float64 `yaml:"max,omitempty" json:"max,omitempty"`
}

func (p Parameter) check(name string) error {
	if !slices.Contains([]string{"string", "integer", "number", "boolean", "date"}, p.Type) {
		return fmt.Errorf("the type of the parameter %s must be string, integer, number, boolean or date", name)
	}
	if _, wanted := p.convert(json.RawMessage(p.Default)); p.Default != nil && wanted != "" {
		return fmt.Errorf("the default of %s must be %s", name, wanted)
	}
	return nil
}

// convert returns a value, or else says what is wanted. A number or a boolean may come as text, as from a command line.
func (p Parameter) convert(given json.RawMessage) (value any, wanted string) {
	var text string
	isText := json.Unmarshal(given, &text) == nil && string(given) != "null"
	if isText && p.Type != "string" && p.Type != "date" {
		given = json.RawMessage(text)
	}
	_ = json.Unmarshal(given, &value) // nil is of no type
	number, isNumber := value.(float64)
	_, isBool := value.(bool)
	_, dateErr := time.Parse(time.DateOnly, text)
	switch {
	case p.Type == "string" && (!isText || len(text) > 10_000):
		return nil, "a string of up to 10,000 bytes"
	case p.Type == "date" && dateErr != nil:
		return nil, "a date, as in 2025-01-31"
	case p.Type == "boolean" && !isBool:
		return nil, "true or false"
	case p.Type == "number" && !isNumber:
		return nil, "a number"
	case p.Type == "integer" && (!isNumber || number != math.Trunc(number) || math.Abs(number) >= 1<<53):
		return nil, "an integer"
	case p.Choices != nil && !slices.Contains(p.Choices, table.Text(value)):
		return nil, "one of " + strings.Join(p.Choices, ", ")
	case isNumber && p.Min != nil && number < *p.Min:
		return nil, fmt.Sprint("at least ", *p.Min)
	case isNumber && p.Max != nil && number > *p.Max:
		return nil, fmt.Sprint("at most ", *p.Max)
	}
	return value, ""
}

// Bind checks the given parameters, and returns all of them as a JSON object.
func (p *Playbook) Bind(given map[string]json.RawMessage) (json.RawMessage, error) {
	values := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if _, known := p.Parameters[name]; !known {
			return nil, p.Misused("it has no parameter %.100q", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Parameters)) {
		raw, wanted := given[name], ""
		if raw == nil {
			raw = json.RawMessage(p.Parameters[name].Default)
		}
		values[name], wanted = p.Parameters[name].convert(raw)
		if wanted != "" {
			return nil, p.Misused("its parameter %s must be %s", name, wanted)
		}
	}
	return json.Marshal(values)
}

// Misused is the error for a call that does not fit the playbook.
func (p *Playbook) Misused(format string, args ...any) error {
	return fault.New(fault.InvalidArgument, "the playbook %s cannot run: %s", p.Name, fmt.Sprintf(format, args...)).WithHint("%s", p.Usage())
}

// Usage says in a line what the playbook takes.
func (p *Playbook) Usage() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(p.Inputs)) {
		var columns []string
		for _, column := range slices.Sorted(maps.Keys(p.Inputs[name].Columns)) {
			columns = append(columns, strings.TrimSuffix(column+" "+p.Inputs[name].Columns[column], " "+anyType))
		}
		parts = append(parts, fmt.Sprintf("Input %s(%s).", name, strings.Join(columns, ", ")))
	}
	var parameters []string
	for _, name := range slices.Sorted(maps.Keys(p.Parameters)) {
		parameter := p.Parameters[name]
		parameters = append(parameters,
			strings.TrimSuffix(name+": "+cmp.Or(strings.Join(parameter.Choices, "|"), parameter.Type)+" = "+string(parameter.Default), " = "))
	}
	if parameters != nil {
		parts = append(parts, "Parameters "+strings.Join(parameters, ", ")+".")
	}
	return cmp.Or(strings.Join(parts, " "), "It takes nothing.")
}

// Admit holds each input to its schema.
func (p *Playbook) Admit(input func(name string) (*table.Table, error)) error {
	for _, name := range slices.Sorted(maps.Keys(p.Inputs)) {
		rows, err := input(name)
		if err != nil {
			return err
		}
		if err := checks.Run(columnChecks(p.Inputs[name].Columns), checks.Of("it", rows)); err != nil {
			return p.Misused("its input %s does not fit: %s", name, strings.TrimPrefix(fault.From(err).Message, "columns: "))
		}
	}
	return nil
}

// Checks are those of the output's schema, and then the playbook's own.
func (p *Playbook) Checks() []api.Check {
	return slices.Concat([]api.Check{{Check: "type", Is: p.Output.Type}}, columnChecks(p.Output.Columns), p.Expect)
}

const anyType = "any"

func columnChecks(types map[string]string) []api.Check {
	if len(types) == 0 {
		return nil
	}
	return []api.Check{{Check: "columns", Types: types}}
}
