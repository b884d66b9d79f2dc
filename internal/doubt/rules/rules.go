// Package rules has the doubts. Each is a file named after its code, with its cases in the .txt file beside it.
// A rule adds itself to [All]. Its Order puts first what is most often wrong, since the probes share one budget.
package rules

import (
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/rule"
)

// All has every rule.
var All rule.Set[*doubt.Pass]
