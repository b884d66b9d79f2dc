package catalog

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/ingest"
)

// RowSecurity is the code of the warning on a table whose rows the database itself holds back.
const RowSecurity = "row_security"

// Table is a table or dataset as one principal sees it. It is never changed once it is shared.
type Table struct {
	engine.Table
	// Masks gives the mask of each column that has one.
	Masks map[string]string
	// Metrics are the IDs of those that may be used on it. Only [View.Tables] sets them.
	Metrics []string
	// Synonyms are the operator's other names for it.
	Synonyms []string
	// File says how the table's file was read. It is nil unless the whole file may be seen.
	File *api.FileReport
	// IsDeferred marks a table whose file is read only once a caller names it. Until then its Failure has the code busy.
	IsDeferred bool
	// Warnings go with every result that reads the table.
	Warnings []fault.Warning
	// Grant is set by [View.Table].
	Grant Grant
	// Failure says why the table cannot be used. Cause, if it is set, says more, for the operator alone.
	Failure, Cause *fault.Error

	// notices are what reading its files left open, and families those of its files, here or beneath.
	notices  []ingest.Notice
	families []*ingest.Origin
	// pending marks a table that needs a definition, and has none yet. No query on it is approved.
	pending    bool
	definition *guard.Definition
	// asWritten is the definition with the operator's filters just as they stand, which the coarse hash is made of.
	asWritten *guard.Definition
	// filtered says that a filter holds rows back, here or beneath. terms are what the filters go by beside the row.
	filtered bool
	terms    []*term
	// excess has, for each filter that was made stricter, a query of the rows that it no longer lets through.
	excess []*guard.Definition
	// moves says that its rows can change while the snapshot stays the same. Nothing that is learnt of them is kept.
	moves bool
	// private says that the definition holds back rows or values which an engine's error could quote.
	private bool
	// ownSQL says that the definition has SQL of the operator's, in which a name may have lost its column.
	ownSQL bool
}

// IsFiltered reports whether a role's filter holds rows of it back.
func (t *Table) IsFiltered() bool { return t.filtered }

func (t *Table) columnNames() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

func (t *Table) hasColumn(name string) bool { return slices.Contains(t.columnNames(), name) }

// writtenWith returns the name that reaches the table in a query, with each part as write gives it.
func (t *Table) writtenWith(write func(string) string) string {
	if t.NeedsSchema {
		return write(t.Schema) + "." + write(t.Name)
	}
	return write(t.Name)
}

func (t *Table) forGuard() guard.Table {
	table := guard.Table{
		Schema: t.Schema, Name: t.Name, NeedsSchema: t.NeedsSchema, Columns: t.columnNames(), Rows: max(t.Rows, 0),
		Definition: t.definition, Private: t.private,
	}
	if t.definition != nil {
		table.Rows = int64(min(t.definition.Cost(), 1e18))
	}
	if rows := table.Rows; t.private && rows > 0 { // a cost must not count the rows that are held back
		table.Rows = int64(math.Pow10(len(strconv.FormatInt(rows-1, 10))))
	}
	return table
}

// Reason is the fullest account of why the table cannot be used, or nil. It is for the operator.
func (t *Table) Reason() *fault.Error { return cmp.Or(t.Cause, t.Failure) }

// spellings lists the names by which the configuration may mean a table. They are compared
// exactly, since in some engines two tables differ in case alone.
func spellings(t engine.Table) []string {
	if t.Schema == "" || t.NeedsSchema {
		return []string{t.String()}
	}
	return []string{t.Name, t.Schema + "." + t.Name}
}
