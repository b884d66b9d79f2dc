package ingest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Loader keeps the tables of some files, and reads a file when a caller first wants it. It is safe for concurrent use.
type Loader struct {
	converter *converter
	// life ends the work, which outlasts the callers that give up on it.
	life   context.Context
	passes sync.WaitGroup

	mu sync.Mutex
	// versions has the latest of each item that has been read, and reading those that are being read, by their keys.
	versions map[string]*version
	reading  map[string]bool
	released sync.Cond
	last     *Loaded
	listed   atomic.Pointer[listing]
}

// NewLoader returns one that works until life ends.
func NewLoader(life context.Context, options Options) *Loader {
	l := &Loader{converter: newConverter(options), life: life, versions: map[string]*version{}, reading: map[string]bool{}}
	l.released.L = &l.mu
	return l
}

// Wait returns when no file is being read.
func (l *Loader) Wait() { l.passes.Wait() }

// Load lists the files, and waits until the wanted tables are up to date or ctx ends. Those that are not by then,
// and others that nobody has wanted yet, are unreadable with the code busy. A file that cannot be read does not
// stop the others. If nothing has changed, Load returns what it returned before.
func (l *Loader) Load(ctx context.Context, want Want) (*Loaded, error) {
	p := &pass{Loader: l, want: want, began: time.Now(), ready: map[string]*version{}}
	listed, err := l.list()
	if err != nil {
		return nil, err
	}
	if p.due(listed) == nil {
		return p.assemble(listed), nil
	}
	done := make(chan error, 1)
	l.passes.Go(func() { done <- p.finish(listed) })
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	if err != nil {
		return nil, fault.From(err)
	}
	now, err := l.list() // the wait may have been long
	if err != nil {
		return nil, err
	}
	return p.assemble(now), nil
}

// list returns the same listing for as long as no folder has changed.
func (l *Loader) list() (*listing, error) {
	if last := l.listed.Load(); last != nil && last.stamps != nil && !last.stamps.Changed() {
		return last, nil
	}
	listed, err := l.converter.list()
	l.listed.Store(listed)
	return listed, err
}

// Targets returns where the files lie that may give some tables. It reads none.
func (l *Loader) Targets(tables []string) (targets []string, _ error) {
	listed, err := l.list()
	if err != nil {
		return nil, err
	}
	names := newNameSet(tables)
	for _, it := range listed.items {
		if names.has(it) {
			targets = append(targets, lists.Map(it.files, func(f *File) string { return f.Target })...)
		}
	}
	return targets, nil
}

// pass is the work for one call of Load.
type pass struct {
	*Loader
	began time.Time
	want  Want
	// ready has the wanted items that are up to date and described. The loader's lock guards it.
	ready map[string]*version
}

// upToDate returns the latest version of an item, unless its files may have changed between its reading and this call.
func (p *pass) upToDate(it *item) *version {
	p.mu.Lock()
	v := p.versions[it.key]
	p.mu.Unlock()
	if v == nil || v.identity != it.identity || v.began.Before(p.began) && !v.current() {
		return nil
	}
	return v
}

// known returns the version of an item that this pass has made ready or, unless it is wanted, any. The caller holds the lock.
func (p *pass) known(it *item, isWanted bool) *version {
	v := p.versions[it.key]
	if isWanted {
		v = p.ready[it.key]
	}
	if v == nil || v.identity != it.identity || !v.described() {
		return nil
	}
	return v
}

// due returns the wanted items that have yet to be read. A survey that is read may add to them.
func (p *pass) due(listed *listing) []*item {
	known := func(it *item, isWanted bool) *version {
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.known(it, isWanted)
	}
	return p.want.plan(listed, func(it *item, isWanted bool) *version {
		if isWanted && known(it, true) == nil {
			v := p.upToDate(it)
			p.mu.Lock()
			p.ready[it.key] = v
			p.mu.Unlock()
		}
		return known(it, isWanted)
	}).due
}

// describedAtOnce is how many tables that are read in place share the start of an engine.
const describedAtOnce = 32

func (p *pass) finish(listed *listing) error {
	defer p.converter.holdWorkers()()
	for due := p.due(listed); due != nil; due = p.due(listed) {
		if err := p.run(due); err != nil {
			return err
		}
	}
	return nil
}

// run takes the quickest items first, so that a caller who gives up has as many as can be. It stops after
// some surveys, since what they make due may be quicker than the rest.
func (p *pass) run(due []*item) error {
	sizes := map[*item]int64{}
	for _, it := range due {
		sizes[it] = it.bytesToConvert()
	}
	slices.SortStableFunc(due, func(a, b *item) int { return cmp.Compare(sizes[a], sizes[b]) })
	for len(due) > 0 {
		n := 1
		for n < min(len(due), describedAtOnce) && sizes[due[n]] == 0 {
			n++
		}
		if err := p.prepare(due[:n]); err != nil {
			return err
		}
		if n < len(due) && due[n-1].form == surveyOfFolder && due[n].form != surveyOfFolder {
			break
		}
		due = due[n:]
	}
	return nil
}

func (p *pass) prepare(items []*item) error {
	var read []*version
	for _, it := range items {
		v, err := p.refresh(it)
		if err != nil {
			return err
		}
		read = append(read, v)
	}
	described, err := p.describe(read)
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, it := range items {
		p.ready[it.key] = described[i]
		if p.versions[it.key] == read[i] {
			p.versions[it.key] = described[i]
		}
	}
	return nil
}

// refresh reads an item, or waits for the pass that is reading it.
func (p *pass) refresh(it *item) (*version, error) {
	p.claim(it)
	defer p.release(it)
	if v := p.upToDate(it); v != nil {
		return v, nil
	}
	began := time.Now()
	v, err := p.load(it)
	if err := errors.Join(p.life.Err(), err); err != nil {
		return nil, err
	}
	v.identity, v.began = it.identity, began
	p.mu.Lock()
	defer p.mu.Unlock()
	if earlier := p.versions[it.key]; earlier != nil && v.failsLike(earlier) { // so that all which was built on it is kept
		return earlier, nil
	}
	p.versions[it.key] = v
	return v, nil
}

func (p *pass) load(it *item) (*version, error) {
	switch it.form {
	case patternOfFiles:
		return p.converter.loadPattern(p.life, it)
	case surveyOfFolder:
		return p.survey(it)
	case familyOfFiles:
		return p.converter.loadFamily(p.life, it)
	default:
		return p.converter.load(p.life, it.files[0], it.name)
	}
}

// claim makes this pass the one that reads an item, once no other is.
func (p *pass) claim(it *item) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.reading[it.key] {
		p.released.Wait()
	}
	p.reading[it.key] = true
}

func (p *pass) release(it *item) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.reading, it.key)
	p.released.Broadcast()
}

// describe returns the versions with the columns of their tables. Only a version of one table can lack them.
func (p *pass) describe(read []*version) ([]*version, error) {
	var files []duckdb.File
	for _, v := range read {
		if !v.described() {
			files = append(files, v.Parts[0].File)
		}
	}
	if files == nil {
		return read, nil
	}
	found, err := p.converter.Describe(p.life, files)
	if err != nil {
		return nil, err
	}
	described := slices.Clone(read)
	for i, v := range read {
		if v.described() {
			continue
		}
		if failure := found[0].Failure; failure != nil && v.Path != "" { // a caller knows a file by its path within the source
			found[0].Failure = new(*failure)
			found[0].Failure.Message = strings.ReplaceAll(failure.Message, v.Path, v.Parts[0].Report.Name)
		}
		described[i] = new(*v)
		described[i].Parts = []part{{File: found[0].File, Report: v.Parts[0].Report, Failure: found[0].Failure}}
		found = found[1:]
	}
	return described, nil
}

func (p *pass) assemble(listed *listing) *Loaded {
	p.mu.Lock()
	defer p.mu.Unlock()
	versions := p.want.plan(listed, p.known).versions
	maps.DeleteFunc(p.versions, func(key string, _ *version) bool {
		_, isListed := versions[key]
		return !isListed
	})
	if p.last == nil || !maps.Equal(versions, p.last.versions) || listed != p.last.listed && !reflect.DeepEqual(listed.files, p.last.listed.files) {
		p.last = p.converter.loaded(listed, versions)
	}
	return p.last
}
