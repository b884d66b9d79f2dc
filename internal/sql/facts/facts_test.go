package facts

import (
	"fmt"
	"testing"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

func TestACTEHidesATableOnlyWithinItsScope(t *testing.T) {
	f := New(&Grammar{Fold: FoldASCII})
	from := func(path ...string) { f.Named(path, "", Span{}) }
	// WITH t AS (FROM t) FROM T, main.t, (WITH u AS (…) FROM u), u
	f.Query(func(*Block) {
		f.Define("t", f.Query(func(*Block) { from("t") }))
		from("T")
		from("main", "t")
		f.Derived("", Span{}, func() *Block {
			return f.Query(func(*Block) {
				f.Define("u", f.Query(func(*Block) {}))
				from("u")
			})
		})
		from("u")
	})
	var read [][]string
	for _, table := range f.Tables {
		read = append(read, table.Path)
	}
	if got := fmt.Sprint(read); got != "[[t] [main t] [u]]" {
		t.Error(got)
	}
}

func TestAColumnOfAnOuterQueryMakesASourceLateral(t *testing.T) {
	f := New(&Grammar{Fold: FoldASCII})
	root := f.Query(func(*Block) {
		f.Named([]string{"orders"}, "o", Span{})
		for _, qualifier := range []string{"O", "i"} {
			f.Derived("", Span{}, func() *Block {
				return f.Query(func(*Block) {
					f.Named([]string{"items"}, "i", Span{})
					f.Column(qualifier, "id")
				})
			})
		}
	})
	if !root.Sources[1].Lateral || root.Sources[2].Lateral {
		t.Errorf("%+v %+v", root.Sources[1], root.Sources[2])
	}
}

func TestAFunctionList(t *testing.T) {
	list := ParseFunctions("# a comment\n[scalar]\nabs pg_typeof any*\n[table]\nrange\n[dangerous: reads files]\npg_* read_csv\n")
	for _, c := range []struct {
		name   string
		inFrom bool
		want   Class
	}{
		{"abs", false, Scalar}, {"abs", true, Withheld}, {"range", true, Table}, {"range", false, Withheld},
		{"read_csv", true, Dangerous}, {"pg_read_file", false, Dangerous}, {"pg_typeof", false, Scalar},
		{"anything", false, Undecided}, {"comment", false, Undecided},
	} {
		if got := list.Decide(c.name, c.inFrom).Class; got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestWhatReadsTheClock(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT NOW(), current_date, date(), 'now' -- today()": "[now current_date date 'now']",
		"SELECT age(f(a, b)), strftime('%Y')":                  "[age strftime]",
		"SELECT age(a, b), date(a), strftime('%Y', a), today":  "[]",
	} {
		if got := fmt.Sprint(ClockReads(sqltext.Scan(sql, sqltext.Lexis{}))); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
}
