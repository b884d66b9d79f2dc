package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// printable escapes what would move the cursor, recolour the terminal or reorder the line.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// printableLines is printable for text that keeps its lines and indentation.
func printableLines(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text), "\n")
	return strings.Join(lists.Map(lines, printable), "\n")
}

func indent(text string) string {
	return "    " + strings.ReplaceAll(printableLines(text), "\n", "\n    ")
}

func printError(w io.Writer, failure *fault.Error) {
	fmt.Fprintf(w, "error [%s]: %s\n", failure.Code, printableLines(failure.Message))
	printPlace(w, failure.Line, failure.Excerpt)
	if strings.Count(failure.Traceback, `File "`) > 1 {
		fmt.Fprintln(w, printableLines(strings.TrimRight(failure.Traceback, "\n")))
	}
	if failure.Stdout != "" {
		fmt.Fprintf(w, "printed:\n%s\n", indent(strings.TrimRight(failure.Stdout, "\n")))
	}
	if len(failure.AvailableColumns) > 0 {
		fmt.Fprintln(w, "columns:", printable(strings.Join(failure.AvailableColumns, ", ")))
	}
	if failure.Hint != "" {
		fmt.Fprintln(w, "hint:", printableLines(withCommand(failure.Hint)))
	}
	for _, p := range failure.Problems {
		if p.Code != failure.Code {
			printError(w, &fault.Error{Code: p.Code, Message: p.Message, Hint: p.Hint, Line: p.Line, Excerpt: p.Excerpt})
		}
	}
	if failure.Retryable && failure.Attempt < failure.MaxAttempts {
		fmt.Fprintf(w, "attempt %d of %d; run the corrected script with --repair %s\n", failure.Attempt, failure.MaxAttempts, failure.Ref)
	}
}

func printPlace(w io.Writer, line int, e *fault.Excerpt) {
	if line > 0 {
		fmt.Fprintf(w, "  at line %d:\n", line)
	}
	if e != nil {
		before, at := printableLines(e.Before), printableLines(e.At)
		fmt.Fprintf(w, "    %s%s%s\n", before, at, printableLines(e.After))
		fmt.Fprintf(w, "    %s%s\n", strings.Repeat(" ", runewidth.StringWidth(before)), strings.Repeat("^", max(runewidth.StringWidth(at), 1)))
	}
}

func printWarnings(w io.Writer, warnings []fault.Warning) {
	for _, warning := range warnings {
		kind := "warning"
		if warning.Doubt {
			kind = "doubt"
		}
		fmt.Fprintf(w, "%s [%s]: %s\n", kind, warning.Code, printable(warning.Message))
		if warning.From != "" {
			fmt.Fprintln(w, "  from", warning.From)
		}
		printPlace(w, warning.Line, warning.Excerpt)
		if warning.Hint != "" {
			fmt.Fprintln(w, "  hint:", printable(withCommand(warning.Hint)))
		}
	}
}

// printPairs aligns names and their values.
func printPairs(w io.Writer, margin string, pairs [][]string) {
	width := 0
	for _, pair := range pairs {
		width = max(width, runewidth.StringWidth(printable(pair[0])))
	}
	for _, pair := range pairs {
		fmt.Fprintf(w, "%s%s  %s\n", margin, runewidth.FillRight(printable(pair[0]), width), printable(pair[1]))
	}
}

func printResult(w io.Writer, result rowseal.Result) {
	switch value := result.Value.(type) {
	case rowseal.Preview:
		printPreview(w, value)
	case json.RawMessage:
		var text string
		if json.Unmarshal(value, &text) != nil {
			var pretty bytes.Buffer
			_ = json.Indent(&pretty, value, "", "  ") // the sandbox admits only valid JSON
			text = pretty.String()
		}
		fmt.Fprintln(w, printableLines(text))
	default:
		fmt.Fprintln(w, "A chart:", value)
	}
}

// progress draws a bar over itself on a terminal, and prints a line anywhere else.
func (a *app) progress(line string) {
	end := "\n"
	info, err := os.Stderr.Stat()
	isTerminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	if isTerminal && strings.HasSuffix(line, "%") && !strings.HasSuffix(line, "100%") {
		end = "\r"
	}
	fmt.Fprint(a.log, printable(line), end)
}
