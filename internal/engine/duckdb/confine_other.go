//go:build !linux

package duckdb

// ReadsInPlace reports whether the kernel can keep a worker from writing a file that it reads.
// Here it cannot, so Parquet files must be converted like any other.
func ReadsInPlace() bool { return false }

func confine(readable []string, _ spillArea) error { return refuseInPlace(readable) }
