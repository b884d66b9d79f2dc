package render

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
)

// linkTo returns the address of a citation's result, at its cell if it has one.
func (v *View) linkTo(c cite.Citation, source *cite.Source) string {
	if v.Link == nil || v.IsShared {
		return ""
	}
	if source.Table != nil {
		if cell := source.Root().Find(c.Path); cell != nil && cell.Row() != nil {
			return v.Link(c.Ref) + atCell(cell.Row().Index, cell.Name())
		}
	}
	return v.Link(c.Ref)
}

func atCell(row int, column string) string {
	return fmt.Sprintf("?row=%d&column=%s#marked", row, url.QueryEscape(column))
}

// before returns what a single value was in the version before, or nothing if it has not moved.
func (v *View) before(c cite.Citation) string {
	for _, move := range v.Moved {
		if move.Ref == c.Ref && move.Path == c.Path && move.Line == v.Line(c.Start) && c.Value != "" {
			return move.Before
		}
	}
	return ""
}

// ComparedWith names the version that a refresh was made from, which need not be the one before it.
func (v *View) ComparedWith() string {
	if v.PreviousVersion == 0 {
		return v.Previous
	}
	return v.Say("version %d", v.PreviousVersion)
}

// Way has the steps from those tables to the value, in the order of their making.
func (p panel) Way() []wayStep {
	steps := lists.Map(p.Lineage, func(a *evidence.Artifact) wayStep { return wayStep{a, p.View} })
	slices.Reverse(steps)
	slices.SortStableFunc(steps, func(a, b wayStep) int { return a.Created.Compare(b.Created) })
	return steps
}

// wayStep is an artifact on the way to a value.
type wayStep struct {
	*evidence.Artifact
	View *View
}

// Label says what kind of step it is.
func (s wayStep) Label() string {
	switch {
	case s.SQL != "":
		return s.View.Say("A query")
	case s.Reading != nil:
		return s.View.Say("A table read from %s", s.Reading.Path)
	case s.Kind == api.KindSource:
		return s.View.Say("The file %s", s.Name)
	case s.Playbook != nil:
		return s.View.Say("The playbook %s, version %s", s.Playbook.Name, s.Playbook.Version)
	case s.Chart != nil:
		return s.View.Say("A chart")
	case s.Code != "":
		return s.View.Say("A Python step")
	default:
		return s.View.Say("Saved as %s", s.Name)
	}
}
