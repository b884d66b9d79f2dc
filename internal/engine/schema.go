package engine

import (
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/table"
)

// Schema is what a database holds.
type Schema struct {
	Dialect guard.Dialect
	// Version names the engine and its release.
	Version string
	// Database is the first part of a three-part table name.
	Database string
	// Zone is the one that a server's queries run in, if it has a name.
	Zone   string
	Tables []Table
	// OwnFunctions and Types are those of [guard.Policy].
	OwnFunctions, Types []string
	// Enums are its named types that have labels, or are made of one that has.
	Enums []Enum
	// PureFunctions are those of its extensions that a query may call.
	PureFunctions []string
	// Unreadable holds an error for each table that could not be opened, by name.
	Unreadable map[string]*fault.Error

	index map[[2]string]int
}

// Enum is a type by the Name that a cast gives it, without its schema, and as the Type of a column.
type Enum struct{ Name, Type string }

// Table is a table or view.
type Table struct {
	Schema, Name string
	// NeedsSchema says that Name alone does not reach the table.
	NeedsSchema bool
	// Indirect marks a view or a partition, whose rows are another table's too.
	Indirect bool
	// IsView marks one whose rows are worked out when it is read. Definition is its CREATE statement or its SELECT, unless
	// the account may not read that or the engine is a [ViewReader].
	IsView     bool
	Definition string
	// PartOf is the table that has its rows, for a partition or the like. It is not listed beside that one.
	PartOf string
	// RowSecurity says that the database's own policies hold rows back from the account.
	RowSecurity bool
	Columns     []table.Column
	// Rows is -1 where the database has no estimate.
	Rows int64
	// Estimated marks a count in a database file that comes from its statistics, and may be old.
	Estimated bool
	// Zones are those that its instants were written in, for a file that names them and is under no setting.
	Zones []string
	// Comments holds each column's comment by its name, and the table's own under no name.
	Comments   map[string]string
	PrimaryKey []string
	// KeyEnforced says that the engine keeps PrimaryKey unique among all the rows that a query of the table gives.
	KeyEnforced bool
	// HasChildren says that a query of it also gives the rows of tables that inherit from it, which its key does not cover.
	HasChildren bool
	ForeignKeys []ForeignKey
	// Indexes and NotNull are known of a server's tables.
	Indexes []Index
	NotNull []string
}

// Index is one that has all of its table's rows, and finds them by its first column.
type Index struct {
	Name    string
	Columns []string
	// Unique says that the engine keeps its columns unique.
	Unique bool
}

// String returns the shortest name that reaches the table, unquoted.
func (t Table) String() string {
	return guard.Table{Schema: t.Schema, Name: t.Name, NeedsSchema: t.NeedsSchema}.String()
}

// ForeignKey says that Columns hold values of the columns Targets of the table Schema.Table.
type ForeignKey struct {
	Name, Schema, Table string
	Columns, Targets    []string
	// Enforced says that the engine has checked every row.
	Enforced bool
}

// AddColumn appends a column to t, and t to the schema if it is new.
func (s *Schema) AddColumn(t Table, column table.Column) {
	key := [2]string{t.Schema, t.Name}
	if s.index == nil {
		s.index = map[[2]string]int{}
	}
	if _, known := s.index[key]; !known {
		t.Comments, s.index[key] = map[string]string{}, len(s.Tables)
		s.Tables = append(s.Tables, t)
	}
	s.Tables[s.index[key]].Columns = append(s.Tables[s.index[key]].Columns, column)
}

// AddComment describes a column or, for none, its table. It passes over a table that was not added.
func (s *Schema) AddComment(schema, name, column, comment string) {
	if t := s.Find(schema, name); t != nil && comment != "" {
		t.Comments[column] = comment
	}
}

// Find returns a table that was added, or nil.
func (s *Schema) Find(schema, name string) *Table {
	if i, known := s.index[[2]string{schema, name}]; known {
		return &s.Tables[i]
	}
	return nil
}

// AddIndexColumn takes each index's columns in order. That of an expression has no name.
func (t *Table) AddIndexColumn(index, column string, unique bool) {
	if n := len(t.Indexes); n == 0 || t.Indexes[n-1].Name != index {
		t.Indexes = append(t.Indexes, Index{Name: index, Unique: unique && !t.HasChildren})
	}
	last := &t.Indexes[len(t.Indexes)-1]
	last.Columns = append(last.Columns, column)
}

// Fold makes one table a part of another. It passes over tables that were not added.
func (s *Schema) Fold(part, whole [2]string) {
	i, hasPart := s.index[part]
	if j, hasWhole := s.index[whole]; hasPart && hasWhole {
		s.Tables[i].PartOf = s.Tables[j].String()
	}
}

// KeyColumn is one column of a key. That of a primary key has no Target.
type KeyColumn struct {
	Schema, Table, Key, Column        string
	TargetSchema, TargetTable, Target string
	Enforced                          bool
}

// AddKeyColumn takes each key's columns in order. It passes over a table that was not added.
func (s *Schema) AddKeyColumn(c KeyColumn) {
	t := s.Find(c.Schema, c.Table)
	if t == nil {
		return
	}
	if c.TargetTable == "" {
		t.PrimaryKey, t.KeyEnforced = append(t.PrimaryKey, c.Column), !t.HasChildren
		return
	}
	if n := len(t.ForeignKeys); n == 0 || t.ForeignKeys[n-1].Name != c.Key {
		t.ForeignKeys = append(t.ForeignKeys, ForeignKey{Name: c.Key, Schema: c.TargetSchema, Table: c.TargetTable, Enforced: c.Enforced && !t.HasChildren})
	}
	key := &t.ForeignKeys[len(t.ForeignKeys)-1]
	key.Columns, key.Targets = append(key.Columns, c.Column), append(key.Targets, c.Target)
}
