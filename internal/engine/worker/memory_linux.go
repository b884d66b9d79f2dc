package worker

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// LimitMemory lets this process grow by memory bytes. An engine calls it once it has opened its data.
func LimitMemory(memory int64) error {
	statm, err := os.Open("/proc/self/statm")
	if err != nil {
		return err
	}
	defer statm.Close()
	var other, dataPages uint64
	if _, err := fmt.Fscan(statm, &other, &other, &other, &other, &other, &dataPages); err != nil {
		return err
	}
	// RLIMIT_DATA, unlike RLIMIT_AS, leaves out the address space that Go and malloc only reserve.
	data := dataPages*uint64(os.Getpagesize()) + uint64(memory)
	if err := unix.Setrlimit(unix.RLIMIT_DATA, &unix.Rlimit{Cur: data, Max: data}); err != nil {
		return err
	}
	// Where the machine has less than that, the kernel is to kill this process and not its host.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{})
}

// widenOutput lets a large result pass in fewer turns between the two processes. It is only for speed.
func widenOutput() { _, _ = unix.FcntlInt(os.Stdout.Fd(), unix.F_SETPIPE_SZ, 1<<20) }
