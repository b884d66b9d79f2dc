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

// Ready returns an error unless the store opens, answers and has room.
func (o *Opener) Ready(ctx context.Context) error {
	store, err := o.Get(ctx)
	if err != nil {
		return err
	}
	return store.Ready(ctx)
}

// Pin is [Store.Pin].
func (o *Opener) Pin(ctx context.Context, name, value string) (string, error) {
	store, err := o.Get(ctx)
	if err != nil {
		return "", err
	}
	return store.Pin(ctx, name, value)
}

// Pinned returns the value that is pinned under a name, or nothing.
func (o *Opener) Pinned(ctx context.Context, name string) (string, error) {
	store, err := o.Get(ctx)
	if err != nil {
		return "", err
	}
	value, _, err := store.Marked(ctx, name, Pinned)
	return value, err
}

// MaskKey is [Store.MaskKey].
func (o *Opener) MaskKey(ctx context.Context) (string, error) {
	store, err := o.Get(ctx)
	if err != nil {
		return "", err
	}
	return store.MaskKey(ctx)
}
