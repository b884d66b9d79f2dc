// Package lists has the operations on slices and maps that the standard library lacks.
package lists

import "slices"

// Union appends the items that have does not have yet.
func Union[T comparable](have []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(have, item) {
			have = append(have, item)
		}
	}
	return have
}

// Filter returns a new slice of the items for which keep holds, or nil if there is none.
func Filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Without is [Filter] for all but some items.
func Without[T comparable](items []T, unwanted ...T) []T {
	return Filter(items, func(item T) bool { return !slices.Contains(unwanted, item) })
}

// Every reports whether is holds for each item.
func Every[T any](items []T, is func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !is(item) })
}

// Map converts each item. Nil stays nil, and empty stays empty, since JSON tells them apart.
func Map[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// MapValues converts each value of a map.
func MapValues[From, To any](values map[string]From, convert func(From) To) map[string]To {
	converted := make(map[string]To, len(values))
	for key, value := range values {
		converted[key] = convert(value)
	}
	return converted
}
