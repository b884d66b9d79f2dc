package browse

import (
	"context"
	"math"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
)

// mostInTree is how many artifacts a tree has each way.
const mostInTree = 1000

var readLineage = caller.NewAction("read_lineage", caller.Looks)

// Lineage returns the tree above and below an artifact, less what the caller may not read.
func Lineage(ctx context.Context, run *caller.Run, ref string) (*api.Lineage, error) {
	return caller.Logged(ctx, run, readLineage, caller.ByRef{Ref: ref}, func(c *caller.Call) (*api.Lineage, error) {
		a, err := c.Record(ctx, ref)
		if err != nil {
			return nil, err
		}
		root := &api.Lineage{ArtifactSummary: a.Summary()}
		for _, upwards := range []bool{true, false} {
			w := walk{call: c, upwards: upwards, seen: map[string]bool{}}
			if err := w.grow(ctx, root, a); err != nil {
				return nil, err
			}
		}
		return root, nil
	})
}

// walk goes one way from an artifact.
type walk struct {
	call    *caller.Call
	upwards bool
	seen    map[string]bool
}

func (w walk) grow(ctx context.Context, node *api.Lineage, of *evidence.Artifact) error {
	next, err := w.neighbours(ctx, of)
	if err != nil {
		return err
	}
	shownElsewhere := w.seen[node.Ref]
	w.seen[node.Ref] = true
	for _, a := range next {
		if shownElsewhere || len(w.seen) >= mostInTree {
			node.Elided = true
			break
		}
		branch := &api.Lineage{ArtifactSummary: a.Summary()}
		if err := w.grow(ctx, branch, a); err != nil {
			return err
		}
		if w.upwards {
			node.From = append(node.From, branch)
		} else {
			node.Into = append(node.Into, branch)
		}
	}
	return nil
}

func (w walk) neighbours(ctx context.Context, a *evidence.Artifact) ([]*evidence.Artifact, error) {
	if w.upwards { // whoever may read an artifact may read all that it came from
		return w.call.Store.GetAll(ctx, a.Parents())
	}
	children, err := w.call.List(ctx, evidence.Filter{Parent: a.Ref}, math.MaxInt64, mostInTree)
	slices.Reverse(children)
	return children, err
}
