package catalog

import (
	"context"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// Details is what has to be asked of the data. Each part is left out where asking fails or is slow.
type Details struct {
	// Rows is -1 where it is not known.
	Rows    int64
	Profile *Profile
	api.Keys
}

// patience is how long one table may keep a list of tables waiting.
func (snap *snapshot) patience() time.Duration {
	return min(2*time.Second, snap.source.options.Timeout/2)
}

// Describe reads the table as the principal would, so it shows nothing that a query could not.
func (v *View) Describe(ctx context.Context, t *Table) *Details {
	d := &Details{Rows: t.Rows, Profile: v.Profile(ctx, t, freshFor), Keys: v.Keys(ctx, t)}
	if t.Estimated {
		d.Rows = -1
	}
	if d.Rows < 0 && d.Profile != nil && d.Profile.Whole && !v.source.IsServer() {
		d.Rows = d.Profile.Rows
	}
	return d
}

// Keys returns those that are declared and, for a file, those that are inferred beside them.
// What is inferred is kept only if the database answered every question.
func (v *View) Keys(ctx context.Context, t *Table) api.Keys {
	keys := v.DeclaredKeys(t)
	if v.files == nil {
		return keys
	}
	if known, ok := v.inferred.Load(t.String()); ok {
		return known.(api.Keys)
	}
	p := &prober{View: v}
	keys = p.inferKeys(ctx, t, keys)
	if !p.fleeting {
		v.inferred.Store(t.String(), keys)
	}
	return keys
}

// prober asks about the data, and notes whether what it learns may be kept.
type prober struct {
	*View
	// fleeting says that a question went unanswered for a reason that may pass, or was about rows that move.
	fleeting bool
}

// ask returns nil if there is no answer. The query reads the given tables.
func (p *prober) ask(ctx context.Context, sql string, limit int, tables ...*Table) *engine.Result {
	rows, err := p.answer(ctx, sql+" LIMIT "+table.Text(int64(limit)), tables)
	defined := lists.Map(tables, func(t *Table) *Table { return p.Granted(t.String()) })
	if err != nil && passing(err) || anyMoves(defined) {
		p.fleeting = true
	}
	return rows
}

func (v *View) answer(ctx context.Context, sql string, tables []*Table) (*engine.Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, v.patience())
	defer cancel()
	var defined []*Table
	for _, listed := range tables {
		t, err := v.Table(ctx, listed.String())
		if err != nil {
			return nil, err
		}
		if t.Failure != nil {
			return nil, t.Failure
		}
		defined = append(defined, t)
	}
	policy := v.policy(true)
	policy.MaxRows = smallTable + 1
	g, err := v.guardOver(defined, policy)
	if err != nil {
		return nil, err
	}
	query, err := g.Check(sql)
	if err != nil {
		return nil, err
	}
	return v.runInTurn(ctx, "\x00details", query, v.patience()) // all who list tables share a line
}
