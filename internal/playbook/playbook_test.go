package playbook

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// A store refuses a version whose code has changed since it was first used there.
func TestABuiltInVersionKeepsItsCode(t *testing.T) {
	hashes := map[string]string{
		"anomalies 2":        "7b65a614b405",
		"cohort_retention 2": "aa1e49e979c8",
		"contribution 2":     "d5e76e1422ee",
		"price_volume_mix 1": "871b3c179efc",
	}
	for _, p := range Load("") {
		if hash := fmt.Sprintf("%.6x", sha256.Sum256([]byte(p.Code))); hash != hashes[p.Name+" "+p.Version] {
			t.Errorf("%s has other code: raise its version, and list that with %s", p.Name, hash)
		}
	}
}
