// Package proposal has what people and models have proposed, and what curators have decided, as plain values.
// Start with [Read]. Package curate has the calls.
package proposal

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Event is the stored form of a proposal's making, or of a decision on it.
type Event struct {
	Proposal string `json:"proposal"`
	api.ProposalEvent
	// Offer is set for the making, and Reach for an approval.
	Offer *Offer `json:"offer,omitempty"`
	Reach *Reach `json:"reach,omitempty"`
	// Trial goes with the event's Value.
	Trial *Trial `json:"trial,omitempty"`
}

// Offer is what no decision changes.
type Offer struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	From string `json:"from,omitempty"`
}

// Trial is what has come of trying a value.
type Trial struct {
	// Grant is the one that it was tried under, and so has all that it can quote.
	Grant   Grant  `json:"grant"`
	Outcome string `json:"outcome,omitempty"`
	// Sources are the IDs of those that it holds for. Only a term has several.
	Sources []string `json:"sources"`
	// Tables are those that a file's settings bear on, its own first.
	Tables []string `json:"tables,omitempty"`
}

// Reach is whom a curator has chosen, beside those with the proposer's grant.
type Reach struct {
	Roles  []string `json:"roles,omitempty"`
	ForAll bool     `json:"for_all,omitempty"`
}

// Proposal is one with its history.
type Proposal struct {
	ID string
	Offer
	Reach
	Status string
	// Value and Trial are the latest.
	Value  json.RawMessage
	Trial  Trial
	Events []Event
}

// Read returns the proposals in some stored events. The one with the latest event comes last.
func Read(events []string) (all []*Proposal, _ error) {
	byID, latest := map[string]*Proposal{}, map[*Proposal]int{}
	for i, text := range events {
		var e Event
		if json.Unmarshal([]byte(text), &e) != nil || byID[e.Proposal] == nil && (e.Offer == nil || e.Trial == nil) {
			return nil, fault.New(fault.Corrupt, "a stored proposal has been changed").WithHint("Restore the store from a backup.")
		}
		if byID[e.Proposal] == nil {
			byID[e.Proposal] = &Proposal{}
			all = append(all, byID[e.Proposal])
		}
		*byID[e.Proposal] = byID[e.Proposal].After(e)
		latest[byID[e.Proposal]] = i
	}
	slices.SortFunc(all, func(a, b *Proposal) int { return latest[a] - latest[b] })
	return all, nil
}

// After returns the proposal as an event leaves it.
func (p Proposal) After(e Event) Proposal {
	p.ID, p.Status, p.Events = e.Proposal, e.Status, append(slices.Clip(p.Events), e)
	if e.Offer != nil {
		p.Offer = *e.Offer
	}
	if e.Reach != nil {
		p.Reach = *e.Reach
	}
	if e.Trial != nil {
		p.Value, p.Trial = e.Value, *e.Trial
	}
	return p
}

// Author is empty for the operator.
func (p *Proposal) Author() string { return p.Events[0].By }

// Grant is the one that its author had.
func (p *Proposal) Grant() Grant { return p.Events[0].Trial.Grant }

// Version changes with each decision.
func (p *Proposal) Version() string { return fmt.Sprint(p.ID, " ", len(p.Events)) }

// Reaches reports whether someone with a grant gets it.
func (p *Proposal) Reaches(g Grant) bool {
	isChosen := p.ForAll || slices.Contains(p.Roles, g.Role)
	return p.Status == api.ProposalApproved && (g.IsWhole() || isChosen || g.Is(p.Grant()))
}

// Overlaps reports whether two are for some of the same people.
func (p *Proposal) Overlaps(other *Proposal) bool {
	isChosenBy := func(a, b *Proposal) bool {
		return a.ForAll || slices.ContainsFunc(a.Roles, func(role string) bool { return role == b.Grant().Role || slices.Contains(b.Roles, role) })
	}
	return p.Grant().Is(other.Grant()) || isChosenBy(p, other) || isChosenBy(other, p)
}

// Public gives it as a caller is shown it. hasRoles is false where everyone has the same grant.
func (p *Proposal) Public(hasRoles bool) api.Proposal {
	public := api.Proposal{
		ID: p.ID, Status: p.Status, Kind: p.Kind, Name: p.Name, Value: p.Value, From: p.From,
		Author: p.Author(), Reason: p.Events[0].Reason, Trial: p.Events[0].Trial.Outcome,
		Audience: api.Audience{Role: p.Grant().Role, Attributes: p.Grant().Attributes, Roles: p.Roles},
		History:  lists.Map(p.Events, func(e Event) api.ProposalEvent { return e.ProposalEvent }),
	}
	if p.ForAll || !hasRoles {
		public.Audience = api.Audience{Everyone: true}
	}
	return public
}

// Who puts an audience into words.
func Who(a api.Audience, say func(string, ...any) string) string {
	if a.Everyone {
		return say("everyone")
	}
	who := []string{say("the operator")}
	switch {
	case a.Role == "" || slices.Contains(a.Roles, a.Role):
	case len(a.Attributes) > 0:
		who = append(who, say("those in the role %s who have %s", a.Role, jsontext.Of(a.Attributes)))
	default:
		who = append(who, say("the role %s", a.Role))
	}
	for _, role := range a.Roles {
		who = append(who, say("the role %s", role))
	}
	return strings.Join(append(who[1:], who[0]), "; ")
}
