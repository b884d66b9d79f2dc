package auth

import (
	"bytes"
	"mime"
	"net/http"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report/format"
)

// Ref is the artifact that a route's {run} and {name} stand for.
func Ref(r *http.Request) string {
	return "artifact://" + r.PathValue("run") + "/" + r.PathValue("name")
}

// Download sends an artifact in the format that the request names, or returns an error and sends
// nothing. A script may have written it, so a browser is told to save it, and to run nothing of it.
func Download(w http.ResponseWriter, r *http.Request) error {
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
	_, _ = content.WriteTo(w) // it fails only if the client has gone
	return nil
}
