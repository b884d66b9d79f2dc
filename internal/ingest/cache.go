package ingest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/plumbing/atomicfile"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/scratch"
)

// revision goes up when the same file would convert to a different table, or is kept in another way.
const revision = 8

// keptFor is how long a version stays at least, so that a query which was promised it can open it.
const keptFor = 10 * time.Second

// shelf is where the cache keeps one file, as read with one set of options. A version is a
// manifest, PREFIXKEY.json, with a file PREFIXKEY-N.EXT for each of its tables.
type shelf struct{ folder, prefix string }

func shelves(cache string) string { return filepath.Join(cache, "tables") }

func (o Options) shelfFor(f *File, name string) shelf {
	overrides := maps.Clone(o.Files)
	maps.DeleteFunc(overrides, func(key string, _ Format) bool { return !mayName(key, f.path, name) })
	identity, _ := json.Marshal([]any{f.path, f.Name, name, o.formatOf(f, name)}) // plain values cannot fail
	sheets, _ := json.Marshal(overrides)
	return shelf{
		folder: filepath.Join(shelves(o.Cache), fmt.Sprintf("%.12x", sha256.Sum256(identity))),
		prefix: fmt.Sprintf("%d-%.4x-", revision, sha256.Sum256(sheets)),
	}
}

// keyOf names a state of a file, so that later states sort last.
func keyOf(stamp filestate.Stamp) string {
	return fmt.Sprintf("%d-%d-%d-%d-", stamp.Changed, stamp.Modified, stamp.Inode, stamp.Size)
}

// cached returns the tables of a file's first bytes, which it converts unless the cache has them.
func (c *converter) cached(ctx context.Context, file openFile, size int64, name string) (*version, error) {
	if size == 0 {
		return nil, Unreadable(file.about.Name, errors.New("it is empty"))
	}
	return c.shelved(ctx, c.shelfFor(file.about, name), fmt.Sprint(keyOf(file.stamp), size), func(folder string) (*version, error) {
		return c.convert(ctx, file, order{Size: size, Name: name, Folder: folder}, settings{Own: c.formatOf(file.about, name), Files: c.Files})
	})
}

// shelved returns the version that a shelf has under a key, or else has it made in a folder and keeps it.
func (c *converter) shelved(ctx context.Context, s shelf, key string, makeIn func(folder string) (*version, error)) (*version, error) {
	stem := s.prefix + key
	if v := s.read(stem + ".json"); v != nil {
		return v, nil
	}
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return nil, err
	}
	lock := scratch.Lock(s.folder)
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	if v := s.read(stem + ".json"); v != nil { // another process has done it meanwhile
		return v, nil
	}
	work, err := scratch.New(c.Cache)
	if err != nil {
		return nil, err
	}
	defer work.Remove()
	v, err := makeIn(work.Path)
	if err != nil {
		return nil, err
	}
	if !v.failed() { // until there is a sound one, the version before may be needed
		s.dropOld()
	}
	return v, s.put(stem, v)
}

// put moves a version's tables in, and then writes its manifest.
func (s shelf) put(stem string, v *version) error {
	for i, p := range v.Parts {
		if p.Failure != nil {
			continue
		}
		v.Parts[i].Path = filepath.Join(s.folder, stem+"-"+filepath.Base(p.Path))
		if err := os.Rename(p.Path, v.Parts[i].Path); err != nil {
			return err
		}
	}
	manifest, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(s.folder, stem+".json"), manifest, 0o600)
}

// read returns nil unless the shelf has the manifest and all of its tables.
func (s shelf) read(manifest string) *version {
	var v version
	text, err := os.ReadFile(filepath.Join(s.folder, manifest))
	if err != nil || json.Unmarshal(text, &v) != nil {
		return nil
	}
	for i, p := range v.Parts {
		v.Parts[i].Path = filepath.Join(s.folder, filepath.Base(p.Path))
	}
	v.stem = strings.TrimSuffix(manifest, ".json")
	if !v.intact() {
		return nil
	}
	return &v
}

// manifests lists them by the time of their files.
func (s shelf) manifests() (names []string) {
	entries, _ := os.ReadDir(s.folder) // there may be no shelf yet
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), s.prefix) && strings.HasSuffix(entry.Name(), ".json") {
			names = append(names, entry.Name())
		}
	}
	return names
}

// latest returns the last version that could be read, or nil.
func (s shelf) latest() (last *version) {
	for _, name := range s.manifests() {
		if v := s.read(name); v != nil && !v.failed() {
			last = v
		}
	}
	return last
}

// dropOld removes all that has been there for keptFor, but for the versions that are spared.
func (s shelf) dropOld(sparedStems ...string) {
	entries, _ := os.ReadDir(s.folder)
	for _, entry := range entries {
		spared := slices.ContainsFunc(sparedStems, func(stem string) bool { return strings.HasPrefix(entry.Name(), stem) })
		if info, err := entry.Info(); err == nil && !spared && time.Since(info.ModTime()) > keptFor {
			_ = os.RemoveAll(filepath.Join(s.folder, entry.Name())) // the next sweep tries again
		}
	}
}

// Sweep removes from a cache the copies of files that have gone, and earlier versions of the others.
func Sweep(cache string) error {
	entries, _ := os.ReadDir(shelves(cache)) // there may be none yet
	errs := []error{scratch.Sweep(cache)}
	for _, entry := range entries {
		s := shelf{folder: filepath.Join(shelves(cache), entry.Name()), prefix: fmt.Sprint(revision, "-")}
		errs = append(errs, s.sweep())
	}
	return errors.Join(errs...)
}

func (s shelf) sweep() error {
	v := s.latest()
	if v == nil { // it is an earlier revision's, or has only failures, or is about to be filled
		if info, err := os.Stat(s.folder); err != nil || time.Since(info.ModTime()) < time.Minute {
			return nil
		}
		return scratch.RemoveUnlessLocked(s.folder)
	}
	if hasGone(v.Path) || slices.ContainsFunc(v.Paths, hasGone) {
		return scratch.RemoveUnlessLocked(s.folder)
	}
	lock := scratch.Lock(s.folder)
	defer lock.Close()
	if free, _ := lock.TryLock(); free {
		s.dropOld(s.stemsInUse(v)...)
	}
	return nil
}

func hasGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// stemsInUse names the last sound version, and any that was made of the file as it is now.
func (s shelf) stemsInUse(sound *version) (stems []string) {
	now := filestate.StampOf(sound.Path)
	for _, name := range s.manifests() {
		stem := strings.TrimSuffix(name, ".json")
		isCurrent := now == filestate.Stamp{} || strings.Contains(stem, "-"+keyOf(now))
		if isCurrent || stem == sound.stem {
			stems = append(stems, stem)
		}
	}
	return stems
}
