package duckdb

import (
	"github.com/landlock-lsm/go-landlock/landlock"
	kernel "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// ReadsInPlace reports whether the kernel can keep a worker from writing a file that it reads.
// Where it cannot, Parquet files must be converted like any other, and a query cannot spill.
func ReadsInPlace() bool {
	_, err := kernel.LandlockGetABIVersion()
	return err == nil
}

// confine lets this process read some files, and write only in its spill folder, if it has one.
func confine(readable []string, spill spillArea) error {
	largest := uint64(spill.bytes)
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: largest, Max: largest}); err != nil {
		return err
	}
	if !ReadsInPlace() {
		return refuseInPlace(readable)
	}
	// A rule names an inode. On 9p, as under WSL's /mnt, a file keeps its inode only while it is open.
	for _, path := range readable {
		if _, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
			return unreadable(path, err)
		}
	}
	rules := []landlock.Rule{landlock.ROFiles(readable...)}
	if spill.folder != "" {
		rules = append(rules, landlock.RWDirs(spill.folder))
	}
	// Any version of Landlock stops writes; BestEffort only adds what later ones offer.
	return landlock.V11.BestEffort().Restrict(rules...)
}
