package eval

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/report/cite"
)

func rowsOf(text string) (r result) {
	for row := range strings.SplitSeq(text, ";") {
		r.cells = append(r.cells, strings.Split(row, ","))
	}
	r.width = len(r.cells[0])
	return r
}

func TestAnAnswerIsReadAsAPersonWould(t *testing.T) {
	for _, c := range []struct {
		answer, gold string
		isRight      bool
	}{
		{"54.32", "54.321678", true}, {"54.321678", "54.32", true}, {"54.3", "54.3049", true}, {"Books,1200.5", "Books", true},
		{"3,2026-10;4,2026-11", "2026-11-01T00:00:00+01:00,4;2026-10-01,3", true}, {"a,1.01;b,1.01", "b,1.006;a,1.014", true},
		{"54.33", "54.321678", false}, {"54", "54.321678", false}, {"54.3", "54.34", false}, {"0.03", "0.034", false}, {"0", "0.001", false},
		{"2026-10", "2026-10-02", false}, {"2026-10-01T09:00:00", "2026-10-01", false}, {"007", "7", false}, {"9007199254740992", "9007199254740993", false},
		{"a,1;b,2", "a,2;b,1", false}, {"5", "5,5", false}, {"a;a;b", "a;b;b", false}, {"a;b", "a", false}, {"0", null, false},
	} {
		if rowsOf(c.answer).reads(rowsOf(c.gold), false) != c.isRight {
			t.Error(c)
		}
	}
	if rowsOf("2;1").reads(rowsOf("1;2"), true) {
		t.Error("the order was passed over")
	}
}

func TestOnlyWhatIsStatedCounts(t *testing.T) {
	r := rowsOf("Books,900,700;Toys,800,600")
	r.names = []string{"category", "gross", "net"}
	books := cite.Citation{Path: "0.gross", Value: "900", Labels: []string{"Books"}}
	toys := cite.Citation{Path: "1.gross", Value: "800", Labels: []string{"Toys"}}
	embedded := func(keys ...string) []cite.Citation { return []cite.Citation{{Table: &cite.Grid{Keys: keys}}} }
	for _, c := range []struct {
		stated
		gold    string
		isRight bool
	}{
		{stated{[]cite.Citation{books, toys}, "books leads, ahead of toys"}, "Books", true},
		{stated{[]cite.Citation{books, toys}, "books leads, ahead of toys"}, "Toys", false},
		{stated{[]cite.Citation{books, toys}, "books leads, ahead of toys"}, "Books,900;Toys,800", true},
		{stated{[]cite.Citation{books, toys}, ""}, "800,900", true},
		{stated{[]cite.Citation{books}, "it is"}, "Books", false},
		{stated{[]cite.Citation{books}, "books"}, "700", false},
		{stated{embedded("category", "net"), ""}, "Books,700;Toys,600", true},
		{stated{embedded("category", "gross"), ""}, "Books,700;Toys,600", false},
	} {
		if slices.ContainsFunc([]result{c.columnsOf(r), c.firstRow(), c.allValues()}, func(part result) bool { return part.reads(rowsOf(c.gold), false) }) != c.isRight {
			t.Error(c)
		}
	}
}

func TestTheSignTest(t *testing.T) {
	if got := fmt.Sprint(signTest(0, 0), signTest(5, 0), signTest(1, 3)); got != "1 0.0625 0.625" {
		t.Error(got)
	}
}
