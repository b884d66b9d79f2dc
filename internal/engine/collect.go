package engine

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowseal/rowseal/internal/table"
)

// Collector gathers the rows of a driver that gives them one by one, as text, up to the caps.
type Collector struct {
	columns []*array.StringBuilder
	kept    int64
	// rows and bytes are what is left of the caps.
	rows, bytes int64
	truncated   bool
}

// NewCollector returns a collector for rows of width columns.
func NewCollector(width int, maxRows, maxBytes int64) *Collector {
	c := &Collector{columns: make([]*array.StringBuilder, width), rows: maxRows, bytes: maxBytes}
	for i := range c.columns {
		c.columns[i] = array.NewStringBuilder(memory.DefaultAllocator)
	}
	return c
}

// Add copies a row, in which nil is NULL. It returns false, and keeps nothing, once a cap is passed.
func (c *Collector) Add(row [][]byte) bool {
	c.rows--
	for _, cell := range row {
		c.bytes -= int64(4 + len(cell))
	}
	c.truncated = c.rows < 0 || c.bytes < 0
	if c.truncated {
		return false
	}
	c.kept++
	for i, cell := range row {
		if cell == nil {
			c.columns[i].AppendNull()
		} else {
			c.columns[i].BinaryBuilder.Append(cell)
		}
	}
	return true
}

// Result ends the collection. typed describes each column, and gives its texts their type.
func (c *Collector) Result(typed func(i int, texts *array.String) (table.Column, arrow.Array)) *Result {
	if len(c.columns) == 0 {
		return &Result{Table: table.Columnless(c.kept), Truncated: c.truncated}
	}
	columns, arrays := make([]table.Column, len(c.columns)), make([]arrow.Array, len(c.columns))
	for i, builder := range c.columns {
		columns[i], arrays[i] = typed(i, builder.NewStringArray())
	}
	return &Result{Table: table.New(columns, arrays), Truncated: c.truncated}
}
