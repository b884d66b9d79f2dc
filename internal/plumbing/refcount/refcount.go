// Package refcount counts the users of something that the last of them must close.
package refcount

import "sync/atomic"

// Part is a value that several may use.
type Part[T any] struct {
	Value T
	users atomic.Int64
}

// Join adds a user.
func (p *Part[T]) Join() { p.users.Add(1) }

// Leave takes a user away, and reports whether that was the last.
func (p *Part[T]) Leave() (last bool) { return p.users.Add(-1) == 0 }
