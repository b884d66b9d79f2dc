package pyenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheEngineThatIsRunningIsChosen(t *testing.T) {
	for want, states := range map[string][2]string{"docker": {"1", "0"}, "podman": {"0", "0"}} {
		folder := t.TempDir()
		for i, name := range []string{"podman", "docker"} {
			if err := os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\nexit "+states[i]), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		t.Setenv("PATH", folder)
		if path, err := ContainerEngine(Options{}); err != nil || filepath.Base(path) != want {
			t.Error(states, path, err)
		}
	}
}

func TestAMissingWheelIsNotBlamedOnTheNetwork(t *testing.T) {
	const missing = "ERROR: No matching distribution found for scipy==1.16.0"
	if hint := hintForPip(missing); !strings.Contains(hint, "no wheel") {
		t.Error(hint)
	}
	if hint := hintForPip("WARNING: Retrying after connection broken\n" + missing); !strings.Contains(hint, "network") {
		t.Error(hint)
	}
}
