package reply

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// leading are the fields that a model must see even if its client shows only the start of a reply.
var leading = []string{
	"ok", "error", "dataframe_ref", "artifact_ref", "report_ref", "ref", "row_count",
	"total", "truncated", "partial_preview", "shortened", "status", "warnings", "guide", "calendar", "terms",
}

// ownFields are written by Fit. Once one of them is the largest, there is nothing left to shorten.
var ownFields = []string{"shortened", "preview_note"}

// Fit returns a reply for a model: refs, counts, flags and warnings first, and at most limit bytes.
// It shortens the largest parts, and names them under "shortened".
func Fit(answer []byte, limit int) []byte {
	root := &part{raw: answer}
	root.open()
	var shortened []string
	if len(answer) > limit { // of a wide result, rows tell more than a summary of each column
		root.parts = slices.DeleteFunc(root.parts, func(p *part) bool { return p.key == "column_summary" && p.size() > limit/8 })
	}
	if len(answer) > min(limit, shortList) {
		shortened = thin(root, limit)
	}
	if shortened != nil {
		root.set("shortened", shortened)
	}
	for len(answer) > limit && root.size() > limit {
		field := slices.MaxFunc(root.parts, func(a, b *part) int { return a.size() - b.size() })
		names := tableNames(field)
		if slices.Contains(ownFields, field.key) || !field.shorten(root.size()-limit) {
			break
		}
		shortened = lists.Union(shortened, field.key)
		root.set("shortened", shortened)
		if field.key == "rows" {
			root.set("partial_preview", true)
			root.set("preview_note", "The stored result is whole. Query it as an input, select fewer columns, or read on with read_artifact and an offset.")
		}
		if len(names) > len(field.parts) {
			var more []string
			_ = json.Unmarshal(root.field("more").text(), &more) // there may be none yet
			root.set("more", append(names[len(field.parts):], more...))
		}
	}
	slices.SortStableFunc(root.parts, func(a, b *part) int { return rank(a.key) - rank(b.key) })
	return root.text()
}

func rank(key string) int {
	if at := slices.Index(leading, key); at >= 0 {
		return at
	}
	return len(leading)
}

// tableNames gives those of a list of tables, so that any which are cut are still named.
func tableNames(field *part) []string {
	var tables []struct{ Name string }
	if field.key != "tables" || json.Unmarshal(field.text(), &tables) != nil {
		return nil
	}
	return lists.Map(tables, func(t struct{ Name string }) string { return t.Name })
}

// part is a JSON value that keeps the order of its fields and the spelling of its numbers.
type part struct {
	key string
	raw []byte
	// parts are set once an object or a list has been opened. raw is then its two brackets.
	parts []*part
}

func (p *part) open() {
	if p.parts != nil || len(p.raw) < 3 || p.raw[0] != '{' && p.raw[0] != '[' {
		return
	}
	decoder := json.NewDecoder(bytes.NewReader(p.raw))
	_, _ = decoder.Token() // it is our own JSON
	for decoder.More() {
		next := &part{}
		if p.raw[0] == '{' {
			key, _ := decoder.Token()
			next.key, _ = key.(string)
		}
		if decoder.Decode((*json.RawMessage)(&next.raw)) != nil {
			break
		}
		p.parts = append(p.parts, next)
	}
	p.raw = []byte{p.raw[0], p.raw[len(p.raw)-1]}
}

func (p *part) text() []byte {
	if p.parts == nil {
		return p.raw
	}
	members := lists.Map(p.parts, func(member *part) []byte {
		if p.raw[0] == '[' {
			return member.text()
		}
		return slices.Concat(jsontext.Of(member.key), []byte(":"), member.text())
	})
	return slices.Concat(p.raw[:1], bytes.Join(members, []byte(",")), p.raw[1:])
}

func (p *part) size() int { return len(p.text()) }

// field returns one of an object's, which it adds if need be.
func (p *part) field(key string) *part {
	if i := slices.IndexFunc(p.parts, func(f *part) bool { return f.key == key }); i >= 0 {
		return p.parts[i]
	}
	p.parts = append(p.parts, &part{key: key, raw: []byte("null")})
	return p.parts[len(p.parts)-1]
}

func (p *part) set(key string, value any) { *p.field(key) = part{key: key, raw: jsontext.Of(value)} }

// shorten takes off up to half, and about excess bytes if that is less. It reports whether there was anything to take.
// What one member makes large is taken from that member, and otherwise from the end.
func (p *part) shorten(excess int) bool {
	const shortest = 16
	size := p.size()
	excess = min(max(excess, shortest), size/2)
	var text string
	if size > 2*shortest && p.parts == nil && json.Unmarshal(p.raw, &text) == nil {
		p.raw = jsontext.Of(strings.ToValidUTF8(text[:len(text)*(size-excess)/size], "") + "…")
		return true
	}
	p.open()
	if p.parts == nil {
		return false
	}
	largest := slices.MaxFunc(p.parts, func(a, b *part) int { return a.size() - b.size() })
	isRecord := p.raw[0] == '{' && len(p.parts) < 20
	if (2*largest.size() > size || isRecord) && largest.shorten(excess) {
		return true
	}
	before := len(p.parts)
	for ; excess > 0 && len(p.parts) > 1; p.parts = p.parts[:len(p.parts)-1] {
		excess -= p.parts[len(p.parts)-1].size() + 1
	}
	return len(p.parts) < before
}
