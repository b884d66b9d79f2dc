package rules

import (
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/convention"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   fault.AgainstConvention,
		Doc:    "the result rests on rows, or on a table, that the company has agreed not to count",
		Advice: "list_tables gives each table's conventions. Add their conditions to the query.",
		Topic:  "what the company has agreed",
		Order:  5,
		Check:  convention.Check,
	})
}
