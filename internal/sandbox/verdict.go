package sandbox

import (
	"cmp"
	"regexp"
	"strings"
	"syscall"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// allocationFailure matches the last words of a C library that ends the process for lack of memory.
var allocationFailure = regexp.MustCompile(`(?i)bad_alloc|memory allocation|cannot allocate|out of memory|MemoryError`)

// verdict says why a step failed, or returns nil. The kernel's word comes first. The child is
// believed only when it says that it failed, and only in the ways that a script can.
func (s *step) verdict(last *message) *fault.Error {
	if s.exit == nil {
		return fault.New(fault.SandboxUnavailable, "the sandbox stopped in the middle of the step").WithHint("Start the step again.")
	}
	signal := s.exit.Status.signal()
	switch killed := signal != 0; {
	case signal == sigSys:
		return s.violation()
	case s.exit.CPU-s.cpu >= float64(s.limits.CPUSeconds)-cpuSlack && killed:
		return s.limit(fault.CPULimit)
	case s.diskIsFull(s.limits.DiskMB << 20):
		return s.limit(fault.DiskLimit)
	case last == nil && (signal == sigKill || allocationFailure.Match(s.stderr.kept)):
		return s.limit(fault.MemoryLimit)
	case last == nil && killed:
		return fault.New(fault.PythonError, "Python crashed: %s", syscall.Signal(signal)).WithHint("Do the same work another way.")
	case last == nil || s.exit.Status != 0 && !s.exit.Status.stopped():
		return fault.New(fault.NoResult, "the script ended its own process").WithHint(resultHint)
	case last.Kind == "failed":
		return s.reported(last.Error)
	default:
		return nil
	}
}

// cpuSlack allows for the kernel's two clocks, which differ by a few ticks.
const cpuSlack = 0.2

const resultHint = `Set result to a number, a string, a DataFrame, a figure, a dict of named values, or {"type": …, "value": …}.`

const (
	filesHint   = "A script has no files but those that it saves, under relative paths. Get data with execute_sql_query."
	importsHint = "Nothing can be installed. Use pandas, numpy, scipy, sklearn, statsmodels, matplotlib, seaborn or pyarrow."
)

// hints explains the exceptions that the sandbox itself gives rise to.
var hints = map[string]string{
	"FileNotFoundError": filesHint, "PermissionError": filesHint, "OSError": filesHint,
	"ModuleNotFoundError": importsHint, "ImportError": importsHint,
}

func (s *step) reported(sent *sentFailure) *fault.Error {
	if sent.Query > 0 && sent.Query <= len(s.refused) {
		return s.refused[sent.Query-1]
	}
	failure := fault.New(fault.PythonError, "%s", bounded(sent.Message))
	switch sent.Code {
	case fault.MemoryLimit, fault.DiskLimit:
		failure = s.limit(sent.Code)
	case fault.NoResult, fault.ResultMismatch:
		failure = fault.New(sent.Code, "%s", failure.Message).WithHint(resultHint)
	case fault.ImportNotAllowed, fault.CallNotAllowed:
		failure = fault.New(sent.Code, "%s", failure.Message).
			WithHint("A script may not use processes, the network, dynamic code or the interpreter's insides. %s", importsHint)
	case "other_library":
		failure = fault.New(fault.ImportNotAllowed, "%s", failure.Message).WithHint("%s For a chart, use matplotlib or make_chart.", importsHint)
		failure.Retryable = true
	case fault.NoDataUsed:
		failure = fault.New(sent.Code, "%s", failure.Message).
			WithHint("Compute the result from data: call execute_sql_query(sql), or load(name) for an input.")
	case fault.ColumnNotFound:
		failure = fault.New(sent.Code, "there is no column %.200q (%s)", sent.Missing, failure.Message)
		failure.Traceback, failure.AvailableColumns = bounded(sent.Traceback), sent.Available[:min(len(sent.Available), 200)]
		failure.Hint = suggest.Question(suggest.Nearest(sent.Missing, failure.AvailableColumns)) + "Use one of the available columns."
	case fault.PythonSyntax:
		failure = fault.New(sent.Code, "%s", failure.Message).WithHint("Send Python alone, with no prose or Markdown around it.")
	default:
		exception, _, _ := strings.Cut(sent.Message, ":")
		failure.Traceback, failure.Hint = bounded(sent.Traceback), cmp.Or(replacementFor(sent.Message), hints[exception])
	}
	return s.onLine(failure, sent.Line, sent.Column)
}

func bounded(text string) string { return strings.ToValidUTF8(text[:min(len(text), 4000)], "") }

func (s *step) violation() *fault.Error {
	what, line := "made a system call that analysis does not need", 0
	if s.attempt != nil {
		line = s.attempt.Line
		switch event := s.attempt.Event; {
		case strings.HasPrefix(event, "socket."):
			what = "tried to use the network"
		case strings.HasSuffix(event, "link"):
			what = "tried to make a link"
		default:
			what = "tried to start or signal a process"
		}
	}
	return s.onLine(fault.New(fault.SandboxViolation, "the script %s, and the kernel stopped it", what), line, 0).
		WithHint("A script has no network, no processes and no files but its own. Get data with execute_sql_query.")
}

func (s *step) limit(code fault.Code) *fault.Error {
	const smaller = "Start a smaller step: filter and aggregate in SQL, and use Python on the result."
	switch code {
	case fault.MemoryLimit:
		return fault.New(code, "the script needs more than its %d MB of memory", s.limits.MemoryMB).WithHint(smaller)
	case fault.CPULimit:
		return fault.New(code, "the script used up its %d s of processor time", s.limits.CPUSeconds).WithHint(smaller)
	case fault.Timeout:
		return fault.New(code, "the script was stopped after %g s", s.limits.WallTime).WithHint(smaller)
	case fault.DiskLimit:
		return fault.New(code, "the script wrote more than its %d MB or %d files", s.limits.DiskMB, scratchFiles).
			WithHint("Start a new step that saves only its findings.")
	default:
		return fault.New(code, "the script's output is over a limit: %d MB of results and files, as much again printed, %d files, "+
			"and %d MB for a string or a dict", s.limits.OutputMB, MaxFiles, MaxValueBytes>>20).
			WithHint("Start a new step that returns a summary, and prints less.")
	}
}

// onLine places an error on a line and column of the script, as the child counted them.
func (s *step) onLine(failure *fault.Error, line, column int) *fault.Error {
	offset, number := 0, 0
	for text := range strings.Lines(s.job.Code) {
		number++
		if number != line {
			offset += len(text)
			continue
		}
		start, end := len(text)-len(strings.TrimLeft(text, " \t")), len(strings.TrimRight(text, " \t\r\n"))
		if runes := []rune(text); column > 0 && column <= len(runes) {
			start, end = len(string(runes[:column-1])), len(string(runes[:column]))
		}
		if failure.Excerpt == nil {
			failure = failure.At(s.job.Code, offset+start, offset+end)
		}
		failure.Line = line
		break
	}
	return failure
}
