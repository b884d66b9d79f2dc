package evidence

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/atomicfile"
)

// CollectElsewhere is [Store.Collect] for a store in a folder that has no room even for a journal, as one of format 1 has
// no reserve. It collects in a copy of the database on another disk, and puts that in the place of the first.
// It returns nil, with nothing changed, if the store has room or is in use, or if no other disk has room.
func CollectElsewhere(ctx context.Context, place string, entry *Entry, cutoff time.Time) (*api.Collection, error) {
	place, err := filepath.Abs(place)
	f := inFolder(place)
	if free, known := f.freeBytes(); err != nil || !known || free >= leastRoom {
		return nil, nil
	}
	held := flock.New(filepath.Join(place, "open.lock"))
	if held.Lock() != nil {
		return nil, nil
	}
	defer held.Close()
	away, err := os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), "rowseal") // which outlasts a restart, as /tmp may not
	if err != nil {
		return nil, nil
	}
	collection, used, err := f.collectCopy(ctx, inFolder(away), entry, cutoff)
	if err != nil {
		return nil, os.RemoveAll(away)
	}
	freed, err := f.keepOnly(ctx, used, nil)
	collection.Bytes += freed
	if err := errors.Join(err, f.takeBack(inFolder(away))); err != nil {
		return nil, fault.New(fault.DiskLimit, "the store is sound, but its database is now in %s, and cannot be moved back: %v", away, err).
			WithHint("Free some space, and then copy it over the link %s.", f.database())
	}
	f.keepReserve()
	return collection, os.RemoveAll(away)
}

func (f inFolder) database() string { return filepath.Join(string(f), "records.sqlite") }

// collectCopy ends with the store's database a link to the copy, so that the store is whole at every moment.
// It returns the blobs that are still used. With an error, the store is as it was.
func (f inFolder) collectCopy(ctx context.Context, away inFolder, entry *Entry, cutoff time.Time) (*api.Collection, map[string]bool, error) {
	// With the database to itself, SQLite keeps the index of its journal in memory.
	address := url.URL{Scheme: "file", Path: f.database(), RawQuery: "mode=rw&_locking_mode=EXCLUSIVE&_busy_timeout=100"}
	original, err := sql.Open("sqlite3", address.String())
	if err != nil {
		return nil, nil, err
	}
	defer original.Close()
	if _, err := original.ExecContext(ctx, "VACUUM INTO $1", away.database()); err != nil {
		return nil, nil, err
	}
	collection, used, err := away.expireAndShrink(ctx, entry, cutoff)
	if err != nil {
		return nil, nil, err
	}
	if free, _ := f.freeBytes(); sizeOf(away.database()) > free+sizeOf(f.database())+f.unusedBytes(used) {
		return nil, nil, fullDisk()
	}
	link := f.database() + ".link"
	_ = os.Remove(link) // a crash may have left one
	if err := os.Symlink(away.database(), link); err != nil {
		return nil, nil, err
	}
	return collection, used, os.Rename(link, f.database())
}

func (f inFolder) expireAndShrink(ctx context.Context, entry *Entry, cutoff time.Time) (*api.Collection, map[string]bool, error) {
	db, err := openDatabase(ctx, string(f))
	if err != nil {
		return nil, nil, err
	}
	defer db.Close()
	collection, err := (&Store{writing: &writing{}, db: db, backing: f}).expireDue(ctx, entry, cutoff)
	if err != nil {
		return nil, nil, err
	}
	if _, err := db.ExecContext(ctx, "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)"); err != nil {
		return nil, nil, err
	}
	used, err := usedBlobs(ctx, db)
	return collection, used, err
}

func (f inFolder) unusedBytes(used map[string]bool) (bytes int64) {
	entries, _ := os.ReadDir(filepath.Join(string(f), "blobs")) // what cannot be listed frees nothing
	for _, entry := range entries {
		if !used["sha256:"+entry.Name()] {
			bytes += sizeOf(f.path(entry.Name()))
		}
	}
	return bytes
}

// sizeOf is zero for a file that is not there.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// takeBack puts the database that is away in the place of the link to it.
func (f inFolder) takeBack(away inFolder) error {
	for _, journal := range []string{"-wal", "-shm"} { // which belong to the database that has gone
		if err := os.RemoveAll(f.database() + journal); err != nil {
			return err
		}
	}
	database, err := os.Open(away.database())
	if err != nil {
		return err
	}
	defer database.Close()
	return atomicfile.Copy(f.database(), database, 0o600)
}
