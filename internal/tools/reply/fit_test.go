package reply

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestFit(t *testing.T) {
	type object = map[string]any
	long := strings.Repeat("数\"", 9000)
	for want, result := range map[string]object{
		`^{"ok":true,"row_count":900,"truncated":true,"partial_preview":true,"shortened":\["rows"\],"warnings":\["w"\],.*"rows":\[\[9007199254740993,"a"\]`: {
			"rows": slices.Repeat([][]any{{9007199254740993, "a"}}, 900), "row_count": 900, "truncated": true, "warnings": []string{"w"},
		},
		`"rows":\[\[1,"数.*…",2\]\]`:                  {"rows": [][]any{{1, long, 2}}},
		`"more":\["t",.*"last"\],"tables":\[{"about`: {"tables": slices.Repeat([]object{{"name": "t", "about": long[:400]}}, 9), "more": []string{"last"}, "total": 10},
		`^{"ok":true,"ref":"r","a":1}$`:              {"a": 1, "ref": "r"},
	} {
		got := Fit(JSON(result, nil), 2000)
		if len(got) > 2000 || !json.Valid(got) || !regexp.MustCompile(want).Match(got) {
			t.Errorf("want %s, got %d bytes: %.400s", want, len(got), got)
		}
	}
}

func TestALongListKeepsItsNamesThenTypesThenProfiles(t *testing.T) {
	type object = map[string]any
	column := object{"name": "c", "type": "VARCHAR", "profile": object{"nulls": 0, "distinct": 9}}
	table := object{"name": "t", "columns": slices.Repeat([]object{column}, 10), "file": object{"name": "t.csv", "left_out": strings.Repeat("x", 200)}}
	list := JSON(object{"tables": slices.Repeat([]object{table}, 10)}, nil)
	for limit, want := range map[int]string{7800: "100 100 100 some", 5000: "100 100 some 0", 2500: "100 some 0 0"} {
		fitted := string(Fit(list, limit))
		var got []string
		for _, field := range []string{`"name":"c"`, `"type"`, `"profile"`, `"left_out"`} {
			if n := strings.Count(fitted, field); n%100 == 0 {
				got = append(got, strconv.Itoa(n))
			} else {
				got = append(got, "some")
			}
		}
		if strings.Join(got, " ") != want || len(fitted) > limit {
			t.Errorf("in %d bytes of %d: %v", len(fitted), limit, got)
		}
	}
}

func FuzzFit(f *testing.F) {
	f.Add(`{"rows":[[1,"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"],[2,{}]],"tables":[{"name":"t"},[]]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var result map[string]any
		if json.Unmarshal([]byte(text), &result) != nil || len(result) == 0 {
			return
		}
		if got := Fit(JSON(result, nil), 60); !json.Valid(got) {
			t.Errorf("%s", got)
		}
	})
}
