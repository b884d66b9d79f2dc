package fault

// Code names a kind of failure. A released code keeps its meaning.
type Code string

// Codes of the SQL stage.
const (
	ParseError         Code = "parse_error"
	MultipleStatements Code = "multiple_statements"
	UnsupportedSyntax  Code = "unsupported_syntax"
	TableNotAllowed    Code = "table_not_allowed"
	FunctionNotAllowed Code = "function_not_allowed"
	UnstablePagination Code = "unstable_pagination"
	TooManyJoins       Code = "too_many_joins"
	CartesianJoin      Code = "cartesian_join"
	CostCap            Code = "cost_cap"
	InputTooLarge      Code = "input_too_large"
	ColumnNotFound     Code = "column_not_found"
	QueryFailed        Code = "query_failed"
	SourceUnavailable  Code = "source_unavailable"
	NotSelect          Code = "not_select"
	WriteInQuery       Code = "write_in_query"
	SelectInto         Code = "select_into"
	LockingClause      Code = "locking_clause"
	DangerousFunction  Code = "dangerous_function"
)

// Codes of the Python stage.
const (
	PythonSyntax       Code = "python_syntax"
	PythonError        Code = "python_error"
	NoDataUsed         Code = "no_data_used"
	CheckFailed        Code = "check_failed"
	ImportNotAllowed   Code = "import_not_allowed"
	CallNotAllowed     Code = "call_not_allowed"
	RetriesExhausted   Code = "retries_exhausted"
	NoResult           Code = "no_result"
	ResultMismatch     Code = "result_mismatch"
	InputTruncated     Code = "input_truncated"
	SandboxViolation   Code = "sandbox_violation"
	SandboxUnavailable Code = "sandbox_unavailable"
	InputChanged       Code = "input_changed"
)

// Codes for a limit that was reached.
const (
	Busy        Code = "busy"
	Timeout     Code = "timeout"
	CPULimit    Code = "cpu_limit"
	MemoryLimit Code = "memory_limit"
	DiskLimit   Code = "disk_limit"
	OutputLimit Code = "output_limit"
)

// Codes of the evidence store, and those of no one stage.
const (
	NotFound          Code = "not_found"
	Forbidden         Code = "forbidden"
	Retracted         Code = "retracted"
	Expired           Code = "expired"
	Contradicted      Code = "contradicted"
	Doubted           Code = "doubted"
	UnsupportedNumber Code = "unsupported_number"
	Corrupt           Code = "corrupt"
	InvalidArgument   Code = "invalid_argument"
	UnreadableFile    Code = "unreadable_file"
	InvalidConfig     Code = "invalid_config"
	Unauthenticated   Code = "unauthenticated"
	Cancelled         Code = "cancelled"
	ModelFailed       Code = "model_failed"
	BudgetExhausted   Code = "budget_exhausted"
	Internal          Code = "internal"
)

// Retryable reports whether a corrected attempt at the same step is welcome.
// Every other code is final, and so is one that this version does not know.
func (c Code) Retryable() bool {
	switch c {
	case ParseError, MultipleStatements, UnsupportedSyntax, TableNotAllowed, FunctionNotAllowed,
		UnstablePagination, TooManyJoins, CartesianJoin, CostCap, InputTooLarge, ColumnNotFound,
		QueryFailed, SourceUnavailable,
		PythonSyntax, PythonError, NoDataUsed, CheckFailed, NoResult, ResultMismatch, InputTruncated,
		Busy, InvalidArgument, UnsupportedNumber, Contradicted, Doubted:
		return true
	default:
		return false
	}
}
