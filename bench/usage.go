package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

var (
	highWater = regexp.MustCompile(`(?m)^VmHWM:\s+(\d+)`)
	pss       = regexp.MustCompile(`(?m)^Pss: +(\d+)`)
	parent    = regexp.MustCompile(`(?m)^PPid:\s+(\d+)`)
)

// usage is that of a process and all below it.
type usage struct{ kilobytes, descriptors, processes int }

// figureIn finds a figure in one of a process's files.
func figureIn(pattern *regexp.Regexp, path string) (n int) {
	text, _ := os.ReadFile(path) // a process that has gone holds nothing
	if match := pattern.FindSubmatch(text); match != nil {
		n, _ = strconv.Atoi(string(match[1]))
	}
	return n
}

func peakMegabytes(pid int) int {
	return figureIn(highWater, fmt.Sprintf("/proc/%d/status", pid)) >> 10
}

func usageOf(pid int) usage {
	open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid))
	total := usage{figureIn(pss, fmt.Sprintf("/proc/%d/smaps_rollup", pid)), len(open), 1}
	others, _ := filepath.Glob("/proc/[0-9]*")
	for _, other := range others {
		if child, _ := strconv.Atoi(filepath.Base(other)); figureIn(parent, other+"/status") == pid {
			below := usageOf(child)
			total = usage{total.kilobytes + below.kilobytes, total.descriptors + below.descriptors, total.processes + below.processes}
		}
	}
	return total
}
