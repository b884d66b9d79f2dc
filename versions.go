package rowseal

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/playbook"
)

// Playbook describes one version of a playbook.
type Playbook struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Usage says in a line which inputs and parameters it takes.
	Usage string `json:"usage"`
	// Status is ready, draft, failing, changed, broken or retired. Reason says why it is not ready.
	Status     string `json:"status"`
	Reason     string `json:"status_reason,omitempty"`
	ReviewedBy string `json:"reviewed_by,omitempty"`
	// Folder is empty for one that is built in.
	Folder      string    `json:"folder,omitempty"`
	Uses        int       `json:"uses"`
	FailureRate float64   `json:"failure_rate"`
	LastUsed    time.Time `json:"last_used,omitzero"`
	// Stale has a sentence for each of its metrics that has another version now.
	Stale []string `json:"stale,omitempty"`
}

// PlaybookList is every version of every playbook.
type PlaybookList struct {
	Playbooks []Playbook `json:"playbooks"`
}

// ListPlaybooks describes the playbooks, and how they have fared.
func (r *Run) ListPlaybooks(ctx context.Context) (*PlaybookList, error) {
	return logged(ctx, r, "list_playbooks", nil, func(c *call) (*PlaybookList, error) {
		list := &PlaybookList{}
		for _, p := range playbook.Load(r.service.config.Playbooks) {
			described, err := c.describePlaybook(ctx, p)
			if err != nil {
				return nil, err
			}
			list.Playbooks = append(list.Playbooks, *described)
		}
		return list, nil
	})
}

func (c *call) describePlaybook(ctx context.Context, p *playbook.Playbook) (*Playbook, error) {
	status, why, statusErr := c.standing(ctx, p)
	uses, err := c.store.Series(ctx, p.Key())
	return &Playbook{
		Name: p.Name, Version: p.Version, Description: p.Description, Usage: p.Usage(), Status: status, Reason: why, ReviewedBy: p.ReviewedBy, Folder: p.Folder,
		Uses: uses.Count, FailureRate: float64(uses.Failures) / float64(max(uses.Count, 1)), LastUsed: uses.Last, Stale: c.service.staleMetrics(p),
	}, cmp.Or(statusErr, err)
}

func (s *Service) staleMetrics(p *playbook.Playbook) (stale []string) {
	for _, id := range slices.Sorted(maps.Keys(p.Metrics)) {
		if now := s.config.Metrics[id].Version; now != p.Metrics[id] {
			stale = append(stale, fmt.Sprintf("%s was reviewed for version %s of the metric %s, which is now %s", p.Name, p.Metrics[id], id, cmp.Or(now, "not defined")))
		}
	}
	return stale
}

// PromotePlaybook drafts a playbook from a step that succeeded, in [Config.Playbooks]. Its test holds
// copies of the step's inputs. It is for the operator.
func (r *Run) PromotePlaybook(ctx context.Context, ref, name, version string) (*Playbook, error) {
	return logged(ctx, r, "promote_playbook", map[string]string{"ref": ref, "name": name, "version": version}, func(c *call) (*Playbook, error) {
		step, err := c.usable(ctx, ref)
		switch err = cmp.Or(r.mayChange(nil), err); {
		case err != nil:
			return nil, err
		case step.Kind != evidence.KindPython || step.Chart != nil || step.Playbook != nil || step.Truncated:
			return nil, fault.New(fault.InvalidArgument, "%s is not the result of a script on whole data", ref).WithHint("Promote the artifact_ref of a Python step.")
		case r.service.config.Playbooks == "":
			return nil, fault.New(fault.InvalidConfig, "no folder is set for playbooks")
		}
		if _, err := c.playbook(ctx, name, version); err == nil {
			return nil, fault.New(fault.InvalidArgument, "version %s of %s is there already", version, name).WithHint("Choose another name or version.")
		}
		all := []playbook.Stored{{Artifact: step}}
		for _, input := range step.Inputs {
			a, err := c.store.Get(ctx, input.Ref)
			if all = append(all, playbook.Stored{Artifact: a}); err != nil {
				return nil, err
			}
		}
		for i, a := range all {
			source, err := c.citation(ctx, a.Artifact)
			if all[i].Table = source.Table; err != nil {
				return nil, err
			}
		}
		if _, err := playbook.Draft(r.service.config.Playbooks, name, version, all[0], all[1:]); err != nil {
			return nil, err
		}
		p, err := c.playbook(ctx, name, version)
		if err != nil {
			return nil, err
		}
		return c.describePlaybook(ctx, p)
	})
}

// RetirePlaybook ends a version for good. Its results stay, and can be replayed. It is for the operator.
func (r *Run) RetirePlaybook(ctx context.Context, name, version string) (*Playbook, error) {
	return logged(ctx, r, "retire_playbook", PlaybookRequest{Name: name, Version: version}, func(c *call) (*Playbook, error) {
		p, err := c.playbook(ctx, name, version)
		another := func(other *playbook.Playbook) bool { return other.Name == name && other.Version != p.Version }
		if err == nil && version == "" && slices.ContainsFunc(playbook.Load(r.service.config.Playbooks), another) {
			err = fault.New(fault.InvalidArgument, "%s has several versions", name).WithHint("Name the one to retire.")
		}
		if err = cmp.Or(r.mayChange(nil), err); err == nil {
			err = c.commit(c.store.Set(ctx, &c.entry, evidence.Mark{Subject: p.Key(), Kind: evidence.Retired}))
		}
		if err != nil {
			return nil, err
		}
		return c.describePlaybook(ctx, p)
	})
}
