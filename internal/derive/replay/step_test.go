package replay

import (
	"fmt"
	"testing"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/evidence"
)

func TestAnotherEnvironmentIsNamed(t *testing.T) {
	in := func(id, pandas string) *evidence.Record {
		return &evidence.Record{Record: api.Record{ContentHash: id, Environment: &api.Environment{ID: id, Python: "3.12", Packages: map[string]string{"numpy": "2", "pandas": pandas}}}}
	}
	const want = "{[the result has other bytes: it was a, and is now b] [the environment was a with Python 3.12, and is now b with Python 3.12 pandas was 2.3, and is now 3.0]}"
	if got := fmt.Sprint(Step(in("a", "2.3"), in("b", "3.0"))); got != want {
		t.Error(got)
	}
}
