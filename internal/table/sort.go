package table

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/compute"

	"github.com/rowseal/rowseal/fault"
)

// Sorted returns the rows in the order of a column, with NULL last. Equal rows keep their order.
func (t *Table) Sorted(ctx context.Context, column int, isDescending bool) (*Table, error) {
	if column < 0 || column >= len(t.Columns) {
		return nil, fault.New(fault.InvalidArgument, "there is no column %d to sort by", column+1)
	}
	key := compute.DefaultSortKey()
	key.ColumnIndex = column
	if isDescending {
		key.Order = compute.SortOrderDescending
	}
	data, err := compute.SortRecordBatch(ctx, t.Data, []compute.SortKey{key})
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "these rows cannot be sorted by %s", t.Columns[column].Name).WithHint("Sort them in the query, with ORDER BY.")
	}
	sorted := *t
	sorted.Data = data
	return &sorted, nil
}
