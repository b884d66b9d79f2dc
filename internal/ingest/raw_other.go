//go:build !linux

package ingest

const onlyToSearch = 0
