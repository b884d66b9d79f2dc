package suggest

// These are how a hint names a tool, to a model and at the command line. The pages put their own words in their place.
const (
	ListTables  = "list_tables or `rowseal tables`"
	ValidateSQL = "validate_sql or `rowseal check`"
)
