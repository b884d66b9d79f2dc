package web

import (
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/tools"
)

func TestEveryPhraseHasItsChinese(t *testing.T) {
	phrases := slices.Concat(slices.Collect(maps.Keys(plain)), slices.Collect(maps.Values(causes)), slices.Collect(maps.Values(kinds)), slices.Collect(maps.Values(otherLabels)))
	phrases = slices.AppendSeq(phrases, maps.Values(proposalWords))
	for _, tool := range tools.All() {
		phrases = append(phrases, tool.Label, tool.Doing)
	}
	names, _ := fs.Glob(files, "pages/*.html")
	for _, name := range names {
		text, _ := fs.ReadFile(files, name)
		for _, found := range regexp.MustCompile(`say "(.*?)"`).FindAllStringSubmatch(string(text), -1) {
			phrases = append(phrases, found[1])
		}
	}
	verbs := regexp.MustCompile(`%[a-z]`)
	for _, phrase := range phrases {
		_, rest, has := strings.Cut("\n"+chineseText, "\n"+phrase+"  =  ")
		translated, _, _ := strings.Cut(rest, "\n")
		if !has || !slices.Equal(verbs.FindAllString(phrase, -1), verbs.FindAllString(translated, -1)) {
			t.Errorf("%q is %q", phrase, translated)
		}
	}
	if len(phrases) < 150 {
		t.Error("the phrases were not found")
	}
}
