package evidence

import (
	"context"

	"github.com/rowseal/rowseal/internal/table"
)

// GetAll returns the records of some refs, in order.
func (s *Store) GetAll(ctx context.Context, refs []string) (all []*Artifact, _ error) {
	for _, ref := range refs {
		a, err := s.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		all = append(all, a)
	}
	return all, nil
}

// Ancestry returns an artifact and all that it came from, nearest first. Whoever may read it may read them all.
func (s *Store) Ancestry(ctx context.Context, a *Artifact) ([]*Artifact, error) {
	all, seen := []*Artifact{a}, map[string]bool{}
	for i := 0; i < len(all); i++ {
		parents, err := s.GetAll(ctx, all[i].Parents())
		if err != nil {
			return nil, err
		}
		for _, parent := range parents {
			if !seen[parent.Ref] {
				seen[parent.Ref] = true
				all = append(all, parent)
			}
		}
	}
	return all, nil
}

// LoadRows loads an artifact's content, and returns its rows. They are nil if it is not a table.
func (s *Store) LoadRows(ctx context.Context, a *Artifact) (*table.Table, error) {
	if err := s.Load(ctx, a); err != nil {
		return nil, err
	}
	return a.Rows(ctx)
}

// Rows decodes content that has been loaded. They are nil if it is not a table.
func (a *Artifact) Rows(ctx context.Context) (*table.Table, error) {
	if a.RowCount == nil {
		return nil, nil
	}
	rows, err := table.FromParquet(ctx, a.Columns, a.Content)
	if err != nil {
		return nil, err
	}
	rows.RepeatedBy, rows.Zone = a.RepeatedBy, a.Timezone
	return rows, nil
}
