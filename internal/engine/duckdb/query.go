package duckdb

import (
	"encoding/json"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/table"
)

// Query runs one SELECT. It uses DuckDB's C interface because the
// database/sql driver runs every statement of a string and cannot stream.
func (db *database) Query(r worker.Request) (*engine.Result, error) {
	if err := db.begin(); err != nil {
		return nil, err
	}
	var statements bindings.ExtractedStatements
	defer bindings.DestroyExtracted(&statements)
	switch count := bindings.ExtractStatements(db.conn, r.SQL, &statements); {
	case count == 0:
		return nil, classify(bindings.ExtractStatementsError(statements), r.SQL)
	case count > 1:
		return nil, fault.New(fault.MultipleStatements, "the engine runs one statement at a time")
	}
	var prepared bindings.PreparedStatement
	defer bindings.DestroyPrepare(&prepared)
	if bindings.PrepareExtractedStatement(db.conn, statements, 0, &prepared) == bindings.StateError {
		return nil, classify(bindings.PrepareError(prepared), r.SQL)
	}
	if bindings.PreparedStatementType(prepared) != bindings.StatementTypeSelect {
		return nil, fault.New(fault.NotSelect, "the engine runs only queries")
	}
	for i, value := range r.Values {
		state, text := bindings.BindNull(prepared, bindings.IdxT(i+1)), engine.Text(value)
		if text != nil {
			state = bindings.BindVarcharLength(prepared, bindings.IdxT(i+1), string(text), bindings.IdxT(len(text)))
		}
		if state == bindings.StateError {
			return nil, fault.New(fault.QueryFailed, "a value could not be bound")
		}
	}
	var result bindings.Result
	defer bindings.DestroyResult(&result)
	if bindings.ExecutePreparedStreaming(prepared, &result) == bindings.StateError {
		return nil, classify(bindings.ResultError(&result), r.SQL)
	}
	return collect(&result, r)
}

func collect(result *bindings.Result, r worker.Request) (*engine.Result, error) {
	stream, err := newArrowStream(result)
	if err != nil {
		return nil, err
	}
	defer stream.close()

	chunks := make([][]arrow.Array, len(stream.columns))
	rows, bytes, truncated := r.MaxRows, r.MaxBytes, false
	for !truncated {
		batch, err := stream.next()
		if err != nil {
			return nil, err
		}
		if batch == nil {
			break
		}
		size := func(n int) (total int64) {
			for _, values := range batch {
				total += table.Bytes(values, 0, n)
			}
			return total
		}
		fits := sort.Search(int(min(int64(batch[0].Len()), rows)), func(n int) bool { return size(n+1) > bytes })
		for c, values := range batch {
			chunks[c] = append(chunks[c], array.NewSlice(values, 0, int64(fits)))
		}
		rows, bytes, truncated = rows-int64(fits), bytes-size(fits), fits < batch[0].Len()
	}
	// A stream that fails part of the way ends like one that is complete.
	if message := bindings.ResultError(result); message != "" {
		return nil, classify(message, r.SQL)
	}
	arrays := make([]arrow.Array, len(chunks))
	for c := range arrays {
		if field := stream.schema.Field(c); len(chunks[c]) == 0 {
			chunks[c] = append(chunks[c], storable(array.NewBuilder(allocator, field.Type).NewArray(), field))
		}
		arrays[c], err = array.Concatenate(chunks[c], allocator)
		if err != nil {
			return nil, err
		}
		arrays[c] = narrow(arrays[c])
	}
	return &engine.Result{Table: table.New(stream.columns, arrays), Truncated: truncated}, nil
}

var missingColumn = regexp.MustCompile(`^Referenced column |does not have a column named|^Column ".*(does not exist on|not found in)` +
	`|^Cannot extract field .* because it is not a struct|^Could not find key .* in struct`)

var (
	missingTable = regexp.MustCompile(`^Table with name .* does not exist`)
	fullSpill    = regexp.MustCompile(`max_temp_directory_size|No space left on device|Disk quota exceeded|File too large`)
)

// classify gives a code to one of DuckDB's errors, which the worker has it write as JSON.
func classify(raw, sql string) *fault.Error {
	var detail struct {
		Type     string `json:"exception_type"`
		Message  string `json:"exception_message"`
		Position string `json:"position"`
	}
	if _, fields, _ := strings.Cut(raw, "{"); json.Unmarshal([]byte("{"+fields), &detail) != nil {
		detail.Message = raw
	}
	message, _, _ := strings.Cut(detail.Message, "\n\nLINE ")
	failure := fault.New(fault.QueryFailed, "%s", strings.TrimSpace(message))
	switch {
	case detail.Type == "Catalog" && missingTable.MatchString(message): // DuckDB would go on to suggest another, granted or not
		return fault.New(fault.SourceUnavailable, "a table that the query reads is no longer there").WithHint("Try again.")
	case (detail.Type == "Out of Memory" || detail.Type == "IO") && fullSpill.MatchString(message) && worker.OwnFolder() != "":
		return fault.New(fault.DiskLimit, "the query does not fit its memory, nor the room that it has on disk").
			WithHint("Start a smaller query: filter earlier, and group or sort fewer rows. The operator can raise sql.max_spill_mb.")
	case detail.Type == "Out of Memory", detail.Type == "" && worker.AllocationFailure.MatchString(raw):
		return fault.New(fault.MemoryLimit, "%s", message)
	case detail.Type == "IO" && strings.Contains(message, "not enough memory"): // which DuckDB calls a corrupt file
		return fault.New(fault.MemoryLimit, "there was no memory left to read back what the query had put on disk")
	case detail.Type == "INTERNAL", detail.Type == "FATAL":
		first, _, _ := strings.Cut(message, "\n")
		return fault.New(fault.Internal, "DuckDB failed: %s", first)
	case detail.Type == "Binder" && missingColumn.MatchString(message):
		first, _, _ := strings.Cut(message, "\n")
		failure = fault.New(fault.ColumnNotFound, "%s", first)
	}
	if position, err := strconv.Atoi(detail.Position); err == nil && sql != "" {
		return engine.Place(failure, sql, position)
	}
	return failure
}
