package confine

import (
	"encoding/json"
	"fmt"
)

// headroomMB is for the libraries and a step's inputs, which a container's limit on memory counts too.
const headroomMB = 1536

// ContainerOptions returns the options of `docker run` or `podman run` for one step, and the policy for
// the child within. The container's first process is root, with only the rights that it needs to make
// the child another user, stop it, and read what it saved.
func ContainerOptions(spec Spec, memoryMB int64) (options []string, childPolicy string, err error) {
	p := policy{Scratch: Scratch, Inputs: Inputs, FontCache: spec.FontCache, UID: nobody}
	p.Seccomp, err = encodedFilter(Container)
	if err != nil {
		return nil, "", err
	}
	memory := fmt.Sprint(memoryMB+spec.ScratchBytes>>20+headroomMB, "m")
	options = []string{
		"--rm", "--interactive", "--pull=never", "--network=none", "--ipc=none", "--read-only", "--log-driver=none", "--hostname=rowseal", "--user=0:0",
		"--cap-drop=ALL", "--cap-add=SETUID", "--cap-add=SETGID", "--cap-add=KILL",
		"--cap-add=CHOWN", "--cap-add=DAC_OVERRIDE", "--security-opt=no-new-privileges",
		"--memory=" + memory, "--memory-swap=" + memory, "--pids-limit=512",
		fmt.Sprintf("--tmpfs=%s:mode=700,size=%d", Scratch, spec.ScratchBytes), "--tmpfs=" + Inputs + ":mode=755",
		"--tmpfs=/tmp:mode=700", "--tmpfs=/var/tmp:mode=700", // Podman would otherwise mount ones that anyone can fill
		"--entrypoint=env",
	}
	encoded, err := json.Marshal(p)
	return options, string(encoded), err
}
