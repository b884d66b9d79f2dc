package auth

import (
	"cmp"
	"net/http"

	"github.com/rowseal/rowseal/fault"
)

// Statuses gives the status of each code whose status is not 422.
var Statuses = map[fault.Code]int{
	fault.InvalidArgument: http.StatusBadRequest, fault.Unauthenticated: http.StatusUnauthorized, fault.NotFound: http.StatusNotFound,
	fault.Expired: http.StatusGone, fault.Retracted: http.StatusGone,
	fault.InputTooLarge: http.StatusRequestEntityTooLarge, fault.Busy: http.StatusTooManyRequests,

	fault.Forbidden: http.StatusForbidden, fault.TableNotAllowed: http.StatusForbidden, fault.FunctionNotAllowed: http.StatusForbidden,
	fault.NotSelect: http.StatusForbidden, fault.WriteInQuery: http.StatusForbidden, fault.SelectInto: http.StatusForbidden,
	fault.LockingClause: http.StatusForbidden, fault.DangerousFunction: http.StatusForbidden, fault.ImportNotAllowed: http.StatusForbidden,
	fault.CallNotAllowed: http.StatusForbidden, fault.SandboxViolation: http.StatusForbidden,

	fault.Internal: http.StatusInternalServerError, fault.Corrupt: http.StatusInternalServerError, fault.ModelFailed: http.StatusBadGateway,
	fault.SourceUnavailable: http.StatusServiceUnavailable, fault.SandboxUnavailable: http.StatusServiceUnavailable,
	fault.InvalidConfig: http.StatusServiceUnavailable, fault.Cancelled: http.StatusServiceUnavailable,
}

// WriteHeader starts the answer to a request that ended with err, which may be nil.
func WriteHeader(w http.ResponseWriter, contentType string, err error) {
	status := http.StatusOK
	if err != nil {
		status = cmp.Or(Statuses[fault.From(err).Code], http.StatusUnprocessableEntity)
	}
	w.Header().Set("Content-Type", contentType)
	switch status {
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "2")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", cmp.Or(w.Header().Get("WWW-Authenticate"), `Bearer realm="rowseal"`))
	}
	w.WriteHeader(status)
}
