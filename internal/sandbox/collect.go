package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/table"
)

// Result is a script's result, checked against its type.
type Result struct {
	Type string
	// Value is the JSON of a Number, String or Metrics.
	Value json.RawMessage
	Table *table.Table
	// Picture is the index of a Plot in the outcome's Files.
	Picture int
}

// Kept is a value that a script passed to keep.
type Kept struct {
	Name string
	Result
}

// File is a file that a script saved.
type File struct {
	Name, MediaType string
	Data            []byte
}

// MaxFiles is how many files one step may leave.
const MaxFiles = 100

// collect gathers what a child left. The child has stopped for good, so nothing changes while it is read.
func (s *step) collect(last *message, body []byte) (*Outcome, error) {
	files, err := s.files(s.room - int64(len(body)))
	if err != nil {
		return nil, err
	}
	result, err := checkResult(last.Result, body, files)
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Result: *result, Files: files, Models: last.Models, Stdout: strings.ToValidUTF8(string(s.stdout.kept), "\ufffd")}
	if s.stdout.cut {
		outcome.Warnings = append(outcome.Warnings, fault.Warning{
			Code: "stdout_truncated", Message: fmt.Sprintf("only the first %d KB of what the script printed were kept", keptBytes>>10),
		})
	}
	outcome.Warnings = slices.Concat(doubtsOf(last.Notes, s.job.Code), outcome.Warnings, warningsOf(last.Notes))
	for _, sent := range s.kept {
		kept, err := checkResult(sent.Result, sent.body, files)
		if err != nil {
			return nil, err
		}
		outcome.Kept = append(outcome.Kept, Kept{Name: sent.Name, Result: *kept})
	}
	return outcome, nil
}

// files reads the scratch folder, less the hidden entries in which libraries keep their own.
func (s *step) files(room int64) ([]File, error) {
	var files []File
	err := fs.WalkDir(s.scratch.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := err == nil && name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || hidden || !entry.Type().IsRegular() {
			return err
		}
		info, err := s.scratch.Lstat(name)
		if err != nil {
			return err
		}
		room -= info.Size()
		if room < 0 || len(files) == MaxFiles {
			return s.limit(fault.OutputLimit)
		}
		data, err := fs.ReadFile(s.scratch.FS(), name)
		files = append(files, File{Name: name, MediaType: mediaType(name, data), Data: data})
		return err
	})
	if err != nil && fault.From(err).Code == fault.Internal {
		return nil, fault.New(fault.PythonError, "a file that the script saved cannot be read: %v", err)
	}
	return files, err
}

// mediaType calls a file a picture by its content, never by its name alone.
func mediaType(name string, data []byte) string {
	sniffed := http.DetectContentType(data)
	switch extension := strings.ToLower(path.Ext(name)); {
	case strings.HasPrefix(sniffed, "image/"), sniffed == "application/pdf":
		return sniffed
	case extension == ".svg" && bytes.Contains(data[:min(len(data), 1024)], []byte("<svg")):
		return "image/svg+xml"
	case bytes.HasPrefix(data, []byte("PAR1")):
		return table.MediaType
	case !strings.HasPrefix(sniffed, "text/"):
		return "application/octet-stream"
	case extension == ".csv":
		return "text/csv"
	case extension == ".json":
		return "application/json"
	default:
		return "text/plain"
	}
}

var number = regexp.MustCompile(`^(-?\d[\d.eE+-]*|"(-?\d+(\.\d+)?|NaN|-?Infinity)")$`)

func checkResult(sent *sentResult, body []byte, files []File) (*Result, error) {
	result, valid := &Result{Type: sent.Type, Value: sent.Value}, utf8.Valid(sent.Value)
	switch sent.Type {
	case api.ResultNumber:
		valid = number.Match(sent.Value)
	case api.ResultString:
		valid = valid && bytes.HasPrefix(sent.Value, []byte(`"`))
	case api.ResultMetrics:
		valid = valid && bytes.HasPrefix(sent.Value, []byte("{"))
	case api.ResultDataFrame:
		frame, err := decodeFrame(sent.Columns, sent.Rows, body)
		return &Result{Type: api.ResultDataFrame, Table: frame}, err
	case api.ResultPlot:
		var name string
		_ = json.Unmarshal(sent.Value, &name) // no file has an empty name
		i := slices.IndexFunc(files, func(f File) bool { return f.Name == name })
		if i < 0 || !strings.HasPrefix(files[i].MediaType, "image/") && files[i].MediaType != "application/pdf" {
			return nil, mismatch("the plot %q is not a picture that the script saved", bounded(name))
		}
		return &Result{Type: api.ResultPlot, Picture: i}, nil
	default:
		valid = false
	}
	if !valid {
		return nil, mismatch("the result's value is not of the type %q", bounded(sent.Type))
	}
	return result, nil
}

func mismatch(format string, args ...any) *fault.Error {
	return fault.New(fault.ResultMismatch, format, args...).WithHint(resultHint)
}
