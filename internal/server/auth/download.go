package auth

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report/format"
)

// Ref is the artifact that a route's {run} and {name} stand for.
func Ref(r *http.Request) string {
	return "artifact://" + r.PathValue("run") + "/" + r.PathValue("name")
}

// CSVStart is what comes before a CSV file's first line.
type CSVStart string

// Excel reads a CSV file as UTF-8 only after a byte order mark, which many programs would take for a part of the first name.
const (
	ForSpreadsheet CSVStart = "\uFEFF"
	ForProgram     CSVStart = ""
)

// Download sends an artifact in the format that the request names, or returns an error and sends
// nothing. A script may have written it, so a browser is told to save it, and to run nothing of it.
func Download(w http.ResponseWriter, r *http.Request, start CSVStart) error {
	var content bytes.Buffer
	extension := r.URL.Query().Get("format")
	record, err := From(r).Run().ExportArtifact(r.Context(), Ref(r), extension, &content)
	if err != nil {
		return err
	}
	isRetracted := slices.ContainsFunc(record.Warnings, func(w fault.Warning) bool { return w.Code == string(fault.Retracted) })
	name := format.FileName(record.Run+"-"+r.PathValue("name")+"."+extension, record.Truncated, isRetracted)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	w.Header().Set("Content-Security-Policy", "sandbox; default-src 'none'")
	if record.Truncated {
		w.Header().Set("Rowseal-Truncated", "true")
	}
	for _, warning := range record.Warnings {
		w.Header().Add("Rowseal-Warnings", warning.Code)
	}
	WriteHeader(w, "application/octet-stream", nil)
	if strings.EqualFold(extension, "csv") && record.RowCount != nil {
		_, _ = io.WriteString(w, string(start))
	}
	_, _ = content.WriteTo(w) // it fails only if the client has gone
	return nil
}
