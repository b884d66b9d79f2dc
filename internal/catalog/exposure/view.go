package exposure

import (
	"context"

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
)

// Hint says what to do about news.
const Hint = "If it should not, list the columns that it may see under columns, and its tables by name."

// RecordView is [Record] for what one of a role's principals sees.
func RecordView(ctx context.Context, opener *evidence.Opener, view *catalog.View, role string) (History, error) {
	sight := Sight{}
	for _, t := range view.Tables(ctx) {
		columns := []string{}
		for _, column := range t.Columns {
			if t.Masks[column.Name] != "" {
				column.Name += Masked
			}
			columns = append(columns, column.Name)
		}
		sight[t.String()] = columns
	}
	store, err := opener.Get(ctx)
	if err != nil {
		return nil, err
	}
	return Record(ctx, store, view.Source.ID, role, sight)
}
