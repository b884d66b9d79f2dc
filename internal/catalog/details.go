package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/internal/table"
)

// Details is what has to be asked of the data. Each part is left out where asking fails or is slow.
type Details struct {
	// Rows is -1 where it is not known.
	Rows int64
	// Samples has a few values of each column, by name. It has none of a column that looks like a secret.
	Samples map[string][]any
	Keys

	taken time.Time
}

const (
	sampledRows = 100
	// longestSample is the length, in characters, at which a text is cut.
	longestSample = 60
)

// patience is how long one table may keep a list of tables waiting.
func (snap *snapshot) patience() time.Duration {
	return min(2*time.Second, snap.source.options.Timeout/2)
}

// Describe reads the table as the principal would, so it shows nothing that a query could not.
// What it finds is kept only if the database answered every question.
func (v *View) Describe(ctx context.Context, t *Table, samples int) *Details {
	if known, ok := v.details.Load(t.String()); ok && (v.source.Driver.Immutable || time.Since(known.(*Details).taken) < freshFor) {
		return known.(*Details)
	}
	p := &prober{View: v}
	d := &Details{Rows: t.Rows, Samples: map[string][]any{}, taken: time.Now()}
	if samples > 0 {
		d.sample(p.ask(ctx, "SELECT * FROM "+v.quoted(t), sampledRows, t), t.Masks, samples)
	}
	if d.Rows < 0 && v.source.spec.URL == "" { // a server's table is never scanned for this
		if count := p.ask(ctx, "SELECT count(*) FROM "+v.quoted(t), 1, t); count != nil {
			d.Rows, _ = count.Row(0)[0].(int64)
		}
	}
	if v.files != nil {
		d.Keys = p.inferKeys(ctx, t)
	} else {
		d.Keys = v.declaredKeys(t)
	}
	if !p.unanswered {
		v.details.Store(t.String(), d)
	}
	return d
}

// prober asks about the data, and notes whether a question went unanswered for a reason that may pass.
type prober struct {
	*View
	unanswered bool
}

// ask returns nil if there is no answer. The query reads the given tables.
func (p *prober) ask(ctx context.Context, sql string, limit int, tables ...*Table) *table.Table {
	rows, err := p.answer(ctx, sql+" LIMIT "+table.Text(int64(limit)), tables)
	if err != nil && passing(err) {
		p.unanswered = true
	}
	return rows
}

func (v *View) answer(ctx context.Context, sql string, tables []*Table) (*table.Table, error) {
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
	g, err := v.guardOver(defined, v.policy(true))
	if err != nil {
		return nil, err
	}
	query, err := g.Check(sql)
	if err != nil {
		return nil, err
	}
	result, err := v.runInTurn(ctx, "\x00details", query, v.patience()) // all who list tables share a line
	if err != nil {
		return nil, err
	}
	return result.Table, nil
}

func (d *Details) sample(rows *table.Table, masks map[string]string, most int) {
	if rows == nil {
		return
	}
	secret := secretColumns(rows, masks)
	for c, column := range rows.Columns {
		var seen []string
		for i := 0; i < rows.Len() && len(seen) < most && !secret[c]; i++ {
			value := table.Value(rows.Data.Column(c), i)
			text := table.Text(value)
			if runes := []rune(text); len(runes) > longestSample {
				text = string(runes[:longestSample]) + "…"
				value = text
			}
			if value != nil && !slices.Contains(seen, text) {
				seen = append(seen, text)
				d.Samples[column.Name] = append(d.Samples[column.Name], value)
			}
		}
	}
}
