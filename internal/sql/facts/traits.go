package facts

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Trait is something that a function does. It is a heading of traits.txt.
type Trait string

// The traits.
const (
	IgnoresRepeats     Trait = "ignores repeats"
	IgnoresEvenRepeats Trait = "ignores even repeats"
	DependsOnOrder     Trait = "depends on order"
	Sums               Trait = "sums"
	Counts             Trait = "counts"
	Averages           Trait = "averages"
	AggregatesList     Trait = "aggregates a list"
	IsRandom           Trait = "is random"
	ReadsCalendar      Trait = "reads the calendar"

	readsClock         Trait = "reads the clock"
	readsClockWithNone Trait = "reads the clock with no argument"
	readsClockWithOne  Trait = "reads the clock with one argument"
)

//go:embed traits.txt
var traitsText string

// Traits gives the functions that have each trait.
var Traits = sync.OnceValue(func() map[Trait][]string {
	all := map[Trait][]string{}
	for heading, name := range listed(traitsText) {
		all[Trait(heading)] = append(all[Trait(heading)], name)
	}
	return all
})

// Of reports whether a function, named in lower case, has the trait.
func (t Trait) Of(function string) bool { return slices.Contains(Traits()[t], function) }

// ChangesWithRepeats takes an aggregate. It holds of any that the list does not except, so that a new one is tested.
func ChangesWithRepeats(aggregate string) bool {
	return !IgnoresRepeats.Of(aggregate) && !DependsOnOrder.Of(aggregate)
}

// clockWords need no brackets. The strings are PostgreSQL's and SQLite's.
var clockWords = strings.Fields(`current_date current_time current_timestamp localtime localtimestamp utc_date utc_time utc_timestamp
	'now' 'today' 'yesterday' 'tomorrow'`)

// ClockReads returns the words by which a text may ask for the date or the time, in any dialect.
// It goes by the tokens alone, so that no construct can hide one.
func ClockReads(text *sqltext.Text) (words []string) {
	for i := range text.Tokens {
		word := strings.ToLower(text.Word(i))
		reads := slices.Contains(clockWords, word) || text.Is(i+1, "(") && callReadsClock(text, i)
		if reads && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return words
}

// ReadsClock reports whether a text has any [ClockReads].
func ReadsClock(text *sqltext.Text) bool { return ClockReads(text) != nil }

func callReadsClock(text *sqltext.Text, at int) bool {
	switch name := strings.ToLower(text.Name(at)); {
	case readsClockWithNone.Of(name):
		return text.Is(at+2, ")")
	case readsClockWithOne.Of(name):
		return !hasSecondArgument(text, at+1)
	default:
		return readsClock.Of(name)
	}
}

func hasSecondArgument(text *sqltext.Text, open int) bool {
	within := text.Tokens[open].Depth + 1
	for i := open + 1; i < len(text.Tokens) && text.Tokens[i].Depth >= within; i++ {
		if text.Is(i, ",") && text.Tokens[i].Depth == within {
			return true
		}
	}
	return false
}

// Called returns the functions that a text calls and for which is holds, each once. Like [ClockReads], it goes by the tokens.
func Called(text *sqltext.Text, is func(function string) bool) (names []string) {
	for i := range text.Tokens {
		if !text.Is(i+1, "(") {
			continue
		}
		if name := strings.ToLower(text.Name(i)); is(name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
