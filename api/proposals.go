package api

import (
	"encoding/json"
	"time"
)

// The kinds of knowledge that can be proposed.
const (
	ProposedTerm       = "term"
	ProposedConvention = "convention"
	ProposedExample    = "example"
	ProposedFile       = "file"
)

// The statuses of a [Proposal].
const (
	ProposalPending   = "pending"
	ProposalApproved  = "approved"
	ProposalRejected  = "rejected"
	ProposalWithdrawn = "withdrawn"
)

// ProposalRequest offers knowledge to the curators.
type ProposalRequest struct {
	Kind string `json:"kind"`
	// Name is the term, the convention's name, the example's question, or the file's path.
	Name string `json:"name"`
	// Value is as in the configuration: a string for a term, and else an object, or a string that has one as YAML.
	Value  json.RawMessage `json:"value" jsonschema:"type=object"`
	Reason string          `json:"reason"`
	// Source is needed only where it would fit several.
	Source string `json:"source,omitempty"`
	// From is the ref of the answer that led to it.
	From string `json:"from,omitempty"`
}

// Decision is a curator's.
type Decision struct {
	Proposal string `json:"proposal"`
	// Status is [ProposalApproved], [ProposalRejected] or [ProposalWithdrawn].
	Status string `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Value, if it is set, is approved in the place of the proposal's.
	Value json.RawMessage `json:"value,omitempty"`
	// Roles get it beside those who have the proposer's grant. With ForAll, everyone does.
	Roles  []string `json:"roles,omitempty"`
	ForAll bool     `json:"for_all,omitempty"`
}

// Proposal is knowledge that someone has offered, with what has become of it.
type Proposal struct {
	ID     string          `json:"proposal"`
	Status string          `json:"status"`
	Kind   string          `json:"kind"`
	Name   string          `json:"name"`
	Value  json.RawMessage `json:"value"`
	Reason string          `json:"reason"`
	// Author is empty for the operator.
	Author string `json:"author,omitempty"`
	From   string `json:"from,omitempty"`
	// Trial says what came of trying it under its proposer's grant.
	Trial string `json:"trial,omitempty"`
	// Audience is who gets it once it is approved.
	Audience Audience `json:"audience"`
	// Note says what may keep it from taking effect.
	Note    string          `json:"note,omitempty"`
	History []ProposalEvent `json:"history"`
}

// Audience is those who have Role with just these Attributes, and all who have one of Roles; or else Everyone. The operator is always among them.
type Audience struct {
	Everyone   bool       `json:"everyone,omitempty"`
	Role       string     `json:"role,omitempty"`
	Attributes Attributes `json:"attributes,omitempty"`
	Roles      []string   `json:"roles,omitempty"`
}

// ProposalEvent is the making of a proposal, or a decision on it. Value is set where that has given it one.
type ProposalEvent struct {
	Status string          `json:"status"`
	By     string          `json:"by,omitempty"`
	Time   time.Time       `json:"time"`
	Reason string          `json:"reason,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`
}

// ProposalList has the latest first.
type ProposalList struct {
	Proposals []Proposal `json:"proposals"`
}

// Misfit is knowledge that no longer fits the data. Its Kind is that of a proposal, or metric.
type Misfit struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Proposal is empty for what the configuration has.
	Proposal string `json:"proposal,omitempty"`
	Detail   string `json:"detail"`
}

// Misfits are those of the last test of all knowledge. Tested is zero if there has been none.
type Misfits struct {
	Tested  time.Time `json:"tested,omitzero"`
	Misfits []Misfit  `json:"misfits"`
}
