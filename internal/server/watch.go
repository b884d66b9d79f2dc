package server

import (
	"net/http"
	"time"

	"github.com/rowseal/rowseal/internal/server/metrics"
)

// The pages load nothing but their own style sheet and script.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// watched gives every answer its protective headers, and counts it.
func watched(mux *http.ServeMux, counts *metrics.Metrics) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cache-Control": "no-store", "Cross-Origin-Resource-Policy": "same-origin", "X-Accel-Buffering": "no",
		} {
			w.Header().Set(name, value)
		}
		began, answer := time.Now(), &response{ResponseWriter: w, status: http.StatusOK}
		mux.ServeHTTP(answer, r)
		counts.Request(r.Pattern, answer.status, time.Since(began))
	})
}

// response notes its status, and gives up on a client that does not read.
type response struct {
	http.ResponseWriter
	status int
}

func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *response) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Write gives the client a minute, and a second for each 100 kB.
func (r *response) Write(p []byte) (int, error) {
	_ = http.NewResponseController(r.ResponseWriter).SetWriteDeadline(time.Now().Add(time.Minute + time.Duration(len(p))*10*time.Microsecond))
	return r.ResponseWriter.Write(p)
}
