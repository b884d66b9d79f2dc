package ingest

import "golang.org/x/sys/unix"

// onlyToSearch opens a folder that may be passed through, and not listed.
const onlyToSearch = unix.O_PATH
