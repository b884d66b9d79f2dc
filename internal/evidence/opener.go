package evidence

import (
	"context"
	"sync"
)

// Opener opens a store when it is first needed. It is safe for concurrent use.
type Opener struct {
	// Place and Blobs are those of [Open].
	Place, Blobs string

	mu    sync.Mutex
	store *Store
}

// Get returns the store. If it cannot be opened, the next call tries again.
func (o *Opener) Get(ctx context.Context) (_ *Store, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.store == nil {
		o.store, err = Open(ctx, o.Place, o.Blobs)
	}
	return o.store, err
}

// Close closes the store, if it was opened.
func (o *Opener) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.store == nil {
		return nil
	}
	return o.store.Close()
}
