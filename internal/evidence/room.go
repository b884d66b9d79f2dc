package evidence

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/scratch"
)

const (
	// leastRoom is the free space below which a store counts as full.
	leastRoom = 256 << 10
	// reserveBytes is room for the journal to be written back, and for a batch of [Store.Collect].
	reserveBytes = 8 << 20
)

const makeRoomHint = "Run `rowseal artifact gc`, with --older-than if too little has expired, or free some space."

func fullDisk() error {
	return fault.New(fault.DiskLimit, "the store's disk is full").WithHint(makeRoomHint)
}

// fullInWords has SQLite's words, whose error type exists only with cgo, and PostgreSQL's code.
var fullInWords = regexp.MustCompile(`disk is full|no space left|SQLSTATE 53100`)

func isFull(err error) bool {
	return err != nil && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || fullInWords.MatchString(err.Error()))
}

// Ready returns an error unless the store answers, and has room for another result.
func (s *Store) Ready(ctx context.Context) error {
	var within int64
	if err := s.db.QueryRowContext(ctx, s.phrases().freeWithin).Scan(&within); err != nil {
		return unstored(err)
	}
	if free, known := s.freeBytes(); known && free+within < leastRoom {
		return fullDisk()
	}
	if s.wasFull.Load() && s.write(ctx, nil, nil) != nil { // a quota or a server's disk shows only in a write
		return fullDisk()
	}
	return nil
}

func (s *Store) isNearlyFull() bool {
	free, known := s.freeBytes()
	return known && free < 2*reserveBytes
}

func (f inFolder) freeBytes() (int64, bool) { return scratch.FreeBytes(string(f)) }

func (f inFolder) reserve() string { return filepath.Join(string(f), "reserve") }

// keepReserve takes at most half of the room that there is. It is made of random bytes, which no file system can compress.
func (f inFolder) keepReserve() {
	held := sizeOf(f.reserve())
	free, _ := f.freeBytes()
	missing := min(reserveBytes, (free+held)/2) - held
	if missing <= 0 {
		return
	}
	file, err := os.OpenFile(f.reserve(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return // the store works without it, for as long as there is room
	}
	defer file.Close()
	_, _ = io.CopyN(file, rand.NewChaCha8([32]byte{}), missing)
}

// MakeRoom frees the reserve of a store in a folder, if its disk is nearly full. [Store.Collect] sets it aside again.
func MakeRoom(place string) {
	if free, known := inFolder(place).freeBytes(); known && free < reserveBytes {
		_ = os.Remove(inFolder(place).reserve()) // there may be none
	}
}
