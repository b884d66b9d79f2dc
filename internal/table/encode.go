package table

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// MediaType is the media type of [Table.Parquet].
const MediaType = "application/vnd.apache.parquet"

// Parquet encodes the table. Equal tables give equal bytes.
func (t *Table) Parquet() ([]byte, error) {
	if len(t.Columns) == 0 { // Parquet counts rows by their values
		nulls := array.MakeArrayOfNull(memory.DefaultAllocator, arrow.FixedWidthTypes.Boolean, t.Len())
		t = New([]Column{{Name: "none"}}, []arrow.Array{nulls})
	}
	properties := []parquet.WriterProperty{
		parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithDictionaryDefault(false),
		parquet.WithStats(false),
		parquet.WithCreatedBy("rowseal"), // the library's version would change the hash
	}
	size := int64(0)
	for i, values := range t.Data.Columns() {
		size += Bytes(values, 0, t.Len())
		if arrow.IsFloating(values.DataType().ID()) { // Snappy is slowest on these, and saves least
			properties = append(properties, parquet.WithCompressionFor(t.Data.ColumnName(i), compress.Codecs.Uncompressed))
		}
	}
	out := bytes.NewBuffer(make([]byte, 0, size/2))
	writer, err := pqarrow.NewFileWriter(t.Data.Schema(), out, parquet.NewWriterProperties(properties...),
		pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	if err == nil {
		err = writer.Write(t.Data)
	}
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("writing Parquet: %w", err)
	}
	return out.Bytes(), nil
}

// FromParquet decodes what [Table.Parquet] wrote. It is not for files that a script made.
func FromParquet(ctx context.Context, columns []Column, data []byte) (*Table, error) {
	read, err := pqarrow.ReadTable(ctx, bytes.NewReader(data), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		return nil, fmt.Errorf("reading Parquet: %w", err)
	}
	if len(columns) == 0 {
		return Columnless(read.NumRows()), nil
	}
	if int(read.NumCols()) != len(columns) {
		return nil, fmt.Errorf("the Parquet file has %d columns, and not %d", read.NumCols(), len(columns))
	}
	arrays := make([]arrow.Array, read.NumCols())
	for i := range arrays {
		arrays[i], err = join(read.Column(i).DataType(), read.Column(i).Data().Chunks())
		if err != nil {
			return nil, err
		}
	}
	return New(columns, arrays), nil
}

// OutlineOfParquet is [FromParquet] without the rows, and reads only the file's end.
func OutlineOfParquet(columns []Column, data []byte) (*Table, error) {
	stored, err := file.NewParquetReader(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("reading Parquet: %w", err)
	}
	schema, err := pqarrow.FromParquet(stored.MetaData().Schema, &pqarrow.ArrowReadProperties{}, stored.MetaData().KeyValueMetadata())
	if err != nil {
		return nil, fmt.Errorf("reading Parquet: %w", err)
	}
	arrays := make([]arrow.Array, len(columns))
	for i := range arrays {
		arrays[i] = array.NewBuilder(memory.DefaultAllocator, schema.Field(i).Type).NewArray()
	}
	return New(columns, arrays), nil
}

// join copies chunks of one type into a single array.
func join(t arrow.DataType, chunks []arrow.Array) (arrow.Array, error) {
	if len(chunks) == 0 {
		return array.NewBuilder(memory.DefaultAllocator, t).NewArray(), nil
	}
	return array.Concatenate(chunks, memory.DefaultAllocator)
}

// WriteStream writes the table as an Arrow IPC stream.
func (t *Table) WriteStream(w io.Writer) error {
	writer := ipc.NewWriter(w, ipc.WithSchema(t.Data.Schema()))
	if err := writer.Write(t.Data); err != nil {
		return err
	}
	return writer.Close()
}

// ReadStream reads what [Table.WriteStream] wrote, and no further. It trusts the writer.
func ReadStream(columns []Column, r io.Reader) (*Table, error) {
	reader, err := ipc.NewReader(r)
	if err != nil {
		return nil, err
	}
	t := &Table{Columns: columns}
	for reader.Next() {
		t.Data = reader.RecordBatch()
		t.Data.Retain()
	}
	if t.Data == nil && reader.Err() == nil {
		return nil, io.ErrUnexpectedEOF
	}
	return t, reader.Err()
}
