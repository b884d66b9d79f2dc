package evidence

import (
	"crypto/rand"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/fault"
)

// Ref names an artifact for good.
type Ref struct{ Run, Name string }

func (r Ref) String() string { return "artifact://" + r.Run + "/" + r.Name }

// NewRun returns the name of a new run: 60 random bits, short enough for a model to copy.
func NewRun() string { return strings.ToLower(rand.Text()[:12]) }

var refPattern = regexp.MustCompile(`^artifact://[\w-]{1,64}/[\w.-]{1,128}$`)

func checkRef(ref string) error {
	if !refPattern.MatchString(ref) {
		return fault.New(fault.InvalidArgument, "%.200q is not a ref", ref).
			WithHint("A ref looks like artifact://RUN/NAME; copy it whole from an earlier result. A table is read by a query, with execute_sql.")
	}
	return nil
}
