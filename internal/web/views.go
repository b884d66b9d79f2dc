package web

import (
	"html/template"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/metrics"
)

// Each of these is the Data of the template that it is named after.
type (
	signInView struct {
		// Next is the address that was asked for, and Tried says that a token was refused.
		Next  string
		Tried bool
	}
	askedView struct {
		Question string
		Answer   *agent.Answer
	}
	sqlView struct {
		Request rowseal.SQLRequest
		Sources []string
		Tables  *rowseal.TableList
		// At most one of these is set.
		Result  *rowseal.QueryResult
		Verdict *rowseal.Validation
	}
	runsView struct {
		// Runs has the entries of each, oldest first.
		Runs     [][]rowseal.LogEntry
		Next     int64
		Refusals bool
	}
	answerView struct {
		Artifact *rowseal.Artifact
		Body     template.HTML
	}
	artifactView struct {
		Artifact *rowseal.Artifact
		Image    template.URL
		Lineage  *rowseal.Lineage
		// Earlier and Later are the offsets of the pages beside this one. Later is zero on the last.
		Earlier, Later int
	}
	replayView struct {
		Ref    string
		Replay *rowseal.Replay
	}
	operationsView struct {
		Counts metrics.Counts
		Broken *fault.Error
	}
)
