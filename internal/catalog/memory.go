package catalog

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// memory keeps what probes and the engine have told of a source's tables.
type memory struct {
	mu    sync.Mutex
	byKey *simplelru.LRU[memoryKey, memo]
	bytes int64
}

// memoryKey keeps each grant's answers apart.
type memoryKey struct{ grant, kind, question string }

type memo struct {
	value any
	// asked is when the question was put, so the answer is no older.
	asked time.Time
	bytes int64
}

const (
	// The answers that have not been used for longest are dropped, to keep them within memoryBytes.
	memoryBytes = 32 << 20
	// overhead is about what an answer takes beside its question and its cells.
	overhead = 2048
)

func newMemory() *memory {
	m := &memory{}
	m.byKey, _ = simplelru.NewLRU(memoryBytes/overhead, func(_ memoryKey, dropped memo) { m.bytes -= dropped.bytes }) // its size is positive
	return m
}

// recall finds an answer that was asked for since a time, or at any time if the data cannot change.
func recall[T any](v *View, kind, question string, since time.Time) (value T, isKnown bool) {
	v.memory.mu.Lock()
	defer v.memory.mu.Unlock()
	known, _ := v.memory.byKey.Get(memoryKey{v.grant, kind, question})
	if known.asked.Before(since) && !v.source.Driver.Immutable {
		return value, false
	}
	value, isKnown = known.value.(T)
	return value, isKnown
}

func (v *View) remember(kind, question string, known memo) {
	key, m := memoryKey{v.grant, kind, question}, v.memory
	known.bytes += int64(len(question)) + overhead
	m.mu.Lock()
	defer m.mu.Unlock()
	m.byKey.Remove(key)
	m.byKey.Add(key, known)
	m.bytes += known.bytes
	for m.bytes > memoryBytes {
		m.byKey.RemoveOldest()
	}
}

// lately returns what ask gave within the last minute, or else asks. A failure gives the zero value, and is not kept.
func lately[T any](v *View, kind, question string, ask func() (T, error)) (none T) {
	now := time.Now()
	if known, isKnown := recall[T](v, kind, question, now.Add(-freshFor)); isKnown {
		return known
	}
	value, err := ask()
	if err != nil {
		return none
	}
	v.remember(kind, question, memo{value: value, asked: now})
	return value
}
