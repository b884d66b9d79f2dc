package ingest

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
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
	p := &pass{Loader: l, began: time.Now(), ready: map[string]*version{}}
	listed, err := l.converter.list()
	if err != nil {
		return nil, err
	}
	var due []item
	for _, it := range listed.items {
		if want.has(it) && !p.takeIfReady(it) {
			due = append(due, it)
		}
	}
	if due == nil {
		return p.assemble(listed, want), nil
	}
	done := make(chan error, 1)
	l.passes.Go(func() { done <- p.run(due) })
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	if err != nil {
		return nil, fault.From(err)
	}
	listed, err = l.converter.list() // the wait may have been long
	if err != nil {
		return nil, err
	}
	return p.assemble(listed, want), nil
}

// pass is the work for one call of Load.
type pass struct {
	*Loader
	began time.Time
	// ready has the wanted items that are up to date and described. The loader's lock guards it.
	ready map[string]*version
}

// upToDate returns the latest version of an item, unless its files may have changed between its reading and this call.
func (p *pass) upToDate(it item) *version {
	p.mu.Lock()
	v := p.versions[it.key]
	p.mu.Unlock()
	if v == nil || v.name != it.name || v.began.Before(p.began) && !v.current() {
		return nil
	}
	return v
}

func (p *pass) takeIfReady(it item) bool {
	v := p.upToDate(it)
	if v == nil || !v.described() {
		return false
	}
	p.ready[it.key] = v // no other goroutine has the pass yet
	return true
}

// describedAtOnce is how many tables that are read in place share the start of an engine.
const describedAtOnce = 32

// run takes the quickest items first, so that a caller who gives up has as many as can be.
func (p *pass) run(due []item) error {
	defer p.converter.holdWorkers()()
	sizes := map[string]int64{}
	for _, it := range due {
		sizes[it.key] = it.bytesToConvert()
	}
	slices.SortStableFunc(due, func(a, b item) int { return cmp.Compare(sizes[a.key], sizes[b.key]) })
	for len(due) > 0 {
		n := 1
		for n < min(len(due), describedAtOnce) && sizes[due[n].key] == 0 {
			n++
		}
		if err := p.prepare(due[:n]); err != nil {
			return err
		}
		due = due[n:]
	}
	return nil
}

func (p *pass) prepare(items []item) error {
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
func (p *pass) refresh(it item) (*version, error) {
	p.claim(it)
	defer p.release(it)
	if v := p.upToDate(it); v != nil {
		return v, nil
	}
	began := time.Now()
	v, err := p.converter.loadItem(p.life, it)
	if err := errors.Join(p.life.Err(), err); err != nil {
		return nil, err
	}
	v.name, v.began = it.name, began
	p.mu.Lock()
	defer p.mu.Unlock()
	if earlier := p.versions[it.key]; earlier != nil && v.failsLike(earlier) { // so that all which was built on it is kept
		return earlier, nil
	}
	p.versions[it.key] = v
	return v, nil
}

// claim makes this pass the one that reads an item, once no other is.
func (p *pass) claim(it item) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.reading[it.key] {
		p.released.Wait()
	}
	p.reading[it.key] = true
}

func (p *pass) release(it item) {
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
		described[i] = new(*v)
		described[i].Parts = []part{{File: found[0].File, Report: v.Parts[0].Report, Failure: found[0].Failure}}
		found = found[1:]
	}
	return described, nil
}

func (p *pass) assemble(listed listing, want Want) *Loaded {
	p.mu.Lock()
	defer p.mu.Unlock()
	versions := map[string]*version{}
	for _, it := range listed.items {
		v := p.versions[it.key]
		if want.has(it) {
			v = p.ready[it.key]
		}
		if v != nil && (v.name != it.name || !v.described()) {
			v = nil
		}
		versions[it.key] = v
	}
	maps.DeleteFunc(p.versions, func(key string, _ *version) bool {
		_, isListed := versions[key]
		return !isListed
	})
	if p.last == nil || !maps.Equal(versions, p.last.versions) || !slices.Equal(listed.passedOver, p.last.passedOver) {
		p.last = p.converter.loaded(listed, versions)
	}
	return p.last
}
