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
