package replay

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

var unrepeatable = regexp.MustCompile(`\b((?:utc)?now|today|time(?:_ns)?|perf_counter|uuid[147]|urandom|SystemRandom)\s*\(`)

// Step compares a step with the same one run again. now has only an Error if that failed.
func Step(was, now *evidence.Record) (v Verdict) {
	switch {
	case now.Error != nil:
		v.differ("the script now fails with %v", now.Error)
	case was.ContentHash != now.ContentHash:
		v.differ("the result has other bytes: it was %s, and is now %s", was.ContentHash, now.ContentHash)
	}
	if now.Error == nil {
		changes(outputs(was), outputs(now), func(name, _, _ string) {
			v.differ("the output %s is not the same", name)
			if slices.Contains([]string{".xlsx", ".zip", ".gz", ".npz"}, path.Ext(name)) {
				v.note("a file such as %s holds the time at which it was saved", name)
			}
		})
	}
	changes(was.Skills, now.Skills, func(file, _, _ string) { v.note("the skill file %s has changed", file) })
	if a, b := was.Environment, now.Environment; b != nil && a.ID != b.ID {
		v.note("the environment was %s with Python %s, and is now %s with Python %s", a.ID, a.Python, b.ID, b.Python)
		changes(a.Packages, b.Packages, func(name, before, after string) { v.note("%s was %s, and is now %s", name, before, after) })
	}
	var words []string
	for _, call := range unrepeatable.FindAllStringSubmatch(was.Code, -1) {
		words = lists.Union(words, strings.ToLower(call[1]))
	}
	if words != nil && v.Differences != nil {
		v.note("the script reads the clock, or randomness that no seed controls (%s)", strings.Join(words, ", "))
	}
	return v
}

func outputs(r *evidence.Record) map[string]string {
	hashes := map[string]string{}
	for _, output := range r.Outputs {
		hashes[output.Name] += output.ContentHash // a file and a kept value may share a name
	}
	return hashes
}

func changes(was, now map[string]string, report func(name, before, after string)) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(now))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if was[name] != now[name] {
			report(name, cmp.Or(was[name], "absent"), cmp.Or(now[name], "absent"))
		}
	}
}
