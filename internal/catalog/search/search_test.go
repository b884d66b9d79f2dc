package search

import (
	"math"
	"testing"

	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

func FuzzAnySearchHasFiniteScores(f *testing.F) {
	f.Add("Unted Kingdom's invoices, 上个月退货", "InvoiceLine", "São Paulo")
	f.Fuzz(func(t *testing.T, text, name, value string) {
		scores := []float64{NewPhrase(text).Names(suggest.Fold(value))}
		tables := []Table{
			{Names: []string{name}, Columns: []string{value + "_id"}, Values: []string{value}, Refers: []string{value}},
			{Names: []string{value}, About: []string{name}},
		}
		for _, match := range Rank(text, tables) {
			scores = append(scores, match.Score)
		}
		for _, score := range scores {
			if !(score >= 0) || math.IsInf(score, 0) {
				t.Error(scores)
			}
		}
	})
}
