package cite

import (
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
)

// The limits on readings. Each half may have longestReading bytes.
const mostReadings, longestReading = 10, 2000

// Reading has the places of an [api.Reading] in the Markdown. As paragraphs of it, they are held to the same rules as the answer.
type Reading struct {
	Taken     Span `json:"taken"`
	Otherwise Span `json:"otherwise"`
}

const partBreak = "\n\n"

func withReadings(answer string, readings []api.Reading) (markdown string, places []Reading, _ error) {
	if len(readings) > mostReadings {
		return "", nil, fault.New(fault.InputTooLarge, "a report may have %d readings", mostReadings)
	}
	markdown = answer
	add := func(text string) Span {
		text = strings.TrimSpace(text)
		markdown += partBreak + text
		return Span{Start: len(markdown) - len(text), End: len(markdown)}
	}
	for _, reading := range readings {
		for _, half := range []string{reading.Taken, reading.Otherwise} {
			if strings.TrimSpace(half) == "" || len(half) > longestReading {
				return "", nil, fault.New(fault.InvalidArgument, "a reading needs taken and otherwise, each of at most %d bytes", longestReading).
					WithHint("Say in taken how you read the question, and in otherwise the other reading with its number, cited.")
			}
		}
		places = append(places, Reading{Taken: add(reading.Taken), Otherwise: add(reading.Otherwise)})
	}
	return markdown, places, nil
}

// Answer is the part of the Markdown before any readings.
func (r *Report) Answer() Span {
	if len(r.Readings) == 0 {
		return Span{End: len(r.Markdown)}
	}
	return Span{End: r.Readings[0].Taken.Start - len(partBreak)}
}

func (r *Report) parts() []Span {
	parts := []Span{r.Answer()}
	for _, reading := range r.Readings {
		parts = append(parts, reading.Taken, reading.Otherwise)
	}
	return parts
}

// Rewritten returns the answer and the readings, with each citation written as by fill.
func (r *Report) Rewritten(fill func(i int, c Citation) string) (answer string, readings []api.Reading) {
	answer = r.Replaced(r.Answer(), fill)
	for _, reading := range r.Readings {
		readings = append(readings, api.Reading{Taken: r.Replaced(reading.Taken, fill), Otherwise: r.Replaced(reading.Otherwise, fill)})
	}
	return answer, readings
}

// WithoutValues is a part of the text with none of the cited values.
func (r *Report) WithoutValues(part Span) string {
	return strings.Join(strings.Fields(r.Replaced(part, func(_ int, c Citation) string {
		if c.Given {
			return c.Text
		}
		return "…"
	})), " ")
}

const followUp = "Answer with the other reading: %s"

// FollowUp is the question that asks for a reading's other half. It has no cited value, since the model may be one that is shown none.
func (r *Report) FollowUp(reading Reading) string {
	return r.Say(followUp, r.WithoutValues(reading.Otherwise))
}

// ChosenReading returns the one that a [Report.FollowUp] asks for. It is empty for any other question.
func ChosenReading(question string) string {
	for _, r := range []*Report{{language: "en"}, {language: "zh"}} {
		if reading, isChosen := strings.CutPrefix(question, r.Say(followUp, "")); isChosen {
			return reading
		}
	}
	return ""
}

// asking matches a text whose first sentence is a question. An answer that only ends in one still needs evidence.
var asking = regexp.MustCompile(`^[^.!。！\n]*[?？]`)

// AsksBack reports whether the text is a question to the asker, and cites nothing.
func (r *Report) AsksBack() bool {
	return r.Refs() == nil && asking.MatchString(strings.TrimSpace(r.Markdown))
}
