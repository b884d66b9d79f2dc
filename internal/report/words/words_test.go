package words

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryPhraseHasItsChinese(t *testing.T) {
	chinese, err := os.ReadFile("../cite/chinese.txt")
	phrases := []string{partial, Scripted}
	for _, name := range []string{"words.go", "condition.go", "../render/counted.go"} {
		source, _ := os.ReadFile(name)
		for _, found := range regexp.MustCompile(`[sS]ay\("(.*?)"`).FindAllStringSubmatch(string(source), -1) {
			phrases = append(phrases, found[1])
		}
	}
	for _, table := range []map[string]string{outcomes, comparisons, ofDates} {
		for _, phrase := range table {
			phrases = append(phrases, phrase)
		}
	}
	for _, phrase := range phrases {
		if !strings.Contains(string(chinese), "\n"+phrase+"  =  ") {
			t.Errorf("%q has no Chinese", phrase)
		}
	}
	if err != nil || len(phrases) < 60 {
		t.Error("the phrases were not found", err)
	}
}
