package format

import (
	"path"
	"strings"
)

// FileName returns the name of a file that is saved from a result. Nothing else goes with it wherever it is sent.
func FileName(name string, isTruncated, isRetracted bool) string {
	stem, marks := strings.TrimSuffix(name, path.Ext(name)), ""
	if isRetracted {
		marks += "-retracted"
	}
	if isTruncated {
		marks += "-truncated"
	}
	return stem + marks + path.Ext(name)
}
