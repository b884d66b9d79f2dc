package explore

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/catalog/search"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// A list gives the reasons of mostFiles at most, and with a search mostFound.
const mostFiles, mostFound = 60, 8

// firstFiles returns the files to give with their reasons, and the paths of more. Those that fit a search come first. With a search,
// one that is partly a table is named only beside that table.
func firstFiles(files []api.ListedFile, text string, described []api.Table) (_ []api.ListedFile, more []string) {
	words, most := search.Words(text), mostFiles
	fit := map[string]int{}
	if words != nil {
		most = mostFound
		for _, f := range files {
			files = append(files, namedIn(f, words)...)
		}
		files = lists.Filter(files, func(f api.ListedFile) bool {
			_, fit[f.Path] = search.Share(words, f.Path)
			return !f.IsPartly || slices.ContainsFunc(described, func(t api.Table) bool { return t.File != nil && strings.HasPrefix(t.File.Name, f.Path) })
		})
	}
	rank := func(f api.ListedFile) int {
		if f.IsPartly {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(files, func(a, b api.ListedFile) int { return cmp.Or(fit[b.Path]-fit[a.Path], rank(a)-rank(b)) })
	most = min(most, len(files))
	for _, f := range files[most:min(len(files), most+namesBeyondLimit)] {
		more = append(more, f.Path)
	}
	return files[:most], more
}

// namedIn gives an entry of its own to each file behind a pattern whose whole name is searched for.
func namedIn(f api.ListedFile, words []string) (own []api.ListedFile) {
	for _, name := range f.Names {
		if share, _ := search.Share(words, strings.TrimSuffix(name, path.Ext(name))); share == 1 && len(own) < mostFound {
			own = append(own, api.ListedFile{Path: path.Join(path.Dir(f.Path), name), Source: f.Source, Reason: "one of " + f.Path})
		}
	}
	return own
}

const (
	// A search reads the first documentBytes of each document, the nearest first, until it has read searchedBytes.
	documentBytes, searchedBytes = 256 << 10, 4 << 20
	// It gives mostNotes passages, of about passageBytes each, if they score fittingNote of the best.
	mostNotes, passageBytes, fittingNote = 3, 500, 0.6
)

// notesFor returns the passages of the caller's documents that have the most of a search's rarer words.
func notesFor(views []*catalog.View, text string) (notes []api.Note) {
	words := lists.Map(search.Words(text), search.Core)
	if words == nil {
		return nil
	}
	passages := lists.Filter(passagesOf(views), isProse)
	scores := make([]float64, len(passages))
	folded := lists.Map(passages, func(p api.Note) string { return " " + suggest.Fold(p.Text) })
	for _, word := range words {
		if word[0] < utf8.RuneSelf { // Chinese has no spaces
			word = " " + word
		}
		var having []int
		for i, passage := range folded {
			if strings.Contains(passage, word) {
				having = append(having, i)
			}
		}
		for _, i := range having {
			scores[i] += math.Log(1 + float64(len(passages))/float64(len(having)))
		}
	}
	order := make([]int, len(passages))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	for _, i := range order[:min(len(order), mostNotes)] {
		if scores[i] > 0 && scores[i] >= fittingNote*scores[order[0]] && !catalog.HoldsSecret(passages[i].Text) {
			notes = append(notes, passages[i])
		}
	}
	return notes
}

// isProse is false of rows of numbers, which a .txt file may have.
func isProse(passage api.Note) bool {
	letters := len(lists.Filter([]rune(passage.Text), unicode.IsLetter))
	return letters > 2*len(lists.Filter([]rune(passage.Text), unicode.IsDigit))
}

func passagesOf(views []*catalog.View) (passages []api.Note) {
	room := searchedBytes
	for _, v := range views {
		for _, f := range v.Files() {
			if !f.IsProse() || room <= 0 {
				continue
			}
			raw, err := f.Open()
			if err != nil { // reading it says why
				continue
			}
			text := raw.Text(documentBytes)
			_ = raw.Close() // it was only read
			room -= max(len(text), 4<<10)
			passages = append(passages, split(api.Note{Path: f.Name, Source: v.Source.NameInCalls()}, text)...)
		}
	}
	return passages
}

// split parts a text at its blank lines, and where a passage grows long. A heading stays with what follows it.
func split(next api.Note, text string) (passages []api.Note) {
	end := func() {
		if next.Text != "" {
			next.Text = fmt.Sprintf("%.*s", 2*passageBytes, strings.TrimSpace(next.Text))
			passages = append(passages, next)
		}
		next.Text = ""
	}
	number, isHeading := 0, false
	for line := range strings.Lines(text) {
		number, line = number+1, strings.TrimSpace(line)
		if !isHeading && (line == "" || len(next.Text)+len(line) > passageBytes) {
			end()
		}
		if line == "" {
			continue
		}
		if next.Text == "" {
			next.Line = number
		}
		next.Text, isHeading = next.Text+line+"\n", next.Text == "" && strings.HasPrefix(line, "#")
	}
	end()
	return passages
}
