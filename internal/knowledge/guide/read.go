// Package guide reads what the company has written about its data, and chooses what a model gets of it. Start with [Read].
package guide

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// MostBytes bounds one guide, with all the files of its folder.
const MostBytes = 1 << 20

// Guide is some Markdown files, one after the other.
type Guide struct{ sections []section }

// Read takes files, and folders of .md files. It passes over an empty path.
func Read(paths ...string) (g Guide, _ error) {
	for _, path := range lists.Without(paths, "") {
		texts, err := textsAt(path)
		if err != nil {
			return g, fault.New(fault.InvalidConfig, "the guide %s cannot be read: %v", path, err).
				WithHint("Name a Markdown file in UTF-8, or a folder of .md files.")
		}
		for _, text := range texts {
			g.sections = append(g.sections, sectionsOf(text)...)
		}
	}
	return g, nil
}

func textsAt(path string) (texts []string, _ error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	folder, names := filepath.Dir(path), []string{filepath.Base(path)}
	if info.IsDir() {
		folder = path
		names, err = doublestar.Glob(os.DirFS(path), "**/*.[mM][dD]", doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		names = lists.Filter(names, func(name string) bool { return !strings.Contains("/"+name, "/.") })
	}
	if err != nil {
		return nil, err
	}
	if names == nil {
		return nil, errors.New("the folder has no .md file")
	}
	room := MostBytes
	for _, name := range names {
		text, err := textOf(os.DirFS(folder), name, room)
		if err != nil {
			return nil, err
		}
		texts, room = append(texts, text), room-len(text)
	}
	return texts, nil
}

func textOf(folder fs.FS, name string, room int) (string, error) {
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	decoded := transform.NewReader(file, transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(room)+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > room {
		return "", fmt.Errorf("it has over %d bytes", MostBytes)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}
