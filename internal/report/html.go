package report

import (
	"bytes"
	"crypto/rand"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/lists"
)

//go:embed page.html
var files embed.FS

// Style is the style sheet of a report's page.
//
//go:embed page.css
var Style string

var page = template.Must(template.New("").Funcs(template.FuncMap{
	"join":   strings.Join,
	"string": func(raw json.RawMessage) string { return string(raw) },
}).ParseFS(files, "page.html"))

// markdown lacks the parsers of HTML, which so stays text.
var markdown = goldmark.New(goldmark.WithParser(parser.NewParser(
	parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
	parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
	parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
)), goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), extension.CJK))

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// View is a report with all that its page shows.
type View struct {
	*Report
	// Stored is the report's own artifact, and Latest the ref of its newest version.
	Stored *evidence.Artifact
	Latest string
	// Sources has each of [Report.Refs]. One whose content has expired has none.
	Sources map[string]*Source
	// Link, if it is set, gives the address of an artifact's own page.
	Link func(ref string) string
}

// wholePage and article are what the templates "page" and "report" show.
type (
	wholePage struct {
		Title string
		Style template.CSS
		Body  template.HTML
	}
	article struct {
		View   *View
		Prose  template.HTML
		Panels []panel
	}
)

// place is a citation on a page.
type place struct {
	Citation
	ID    string
	Image template.URL
	// Doubtful says that a note concerns it.
	Doubtful bool
}

// panel is the evidence behind the citations of one artifact.
type panel struct {
	*Source
	Places []place
	Link   string
}

// WritePage writes one self-contained page, which has no script and asks for nothing.
func (v *View) WritePage(w io.Writer) error {
	body, err := v.HTML()
	if err != nil {
		return err
	}
	return page.ExecuteTemplate(w, "page", wholePage{Title: v.Title(), Style: template.CSS(Style), Body: body})
}

// HTML returns the report and its panels of evidence, for a page that has [Style].
func (v *View) HTML() (template.HTML, error) {
	refs := v.Refs()
	panels, places := make([]panel, len(refs)), make([]place, len(v.Citations))
	for i, c := range v.Citations {
		source, p := v.Sources[c.Ref], &panels[slices.Index(refs, c.Ref)]
		places[i] = place{Citation: c, ID: fmt.Sprint("c", i+1), Doubtful: c.Doubts != nil || source.Truncated || source.State == evidence.Retracted}
		if c.Picture && source.Content != nil { // within img, even SVG runs nothing
			places[i].Image = template.URL("data:" + source.MediaType + ";base64," + base64.StdEncoding.EncodeToString(source.Content))
		}
		p.Source, p.Places = source, append(p.Places, places[i])
		if v.Link != nil {
			p.Link = v.Link(c.Ref)
		}
	}
	prose, err := v.render(places)
	var out strings.Builder
	if err == nil {
		err = page.ExecuteTemplate(&out, "report", article{View: v, Prose: prose, Panels: panels})
	}
	return template.HTML(out.String()), err
}

// render puts the values in after the Markdown has been read, so that none can be taken for markup.
func (v *View) render(places []place) (template.HTML, error) {
	stand := rand.Text()
	source := []byte(v.replaced(func(i int, _ Citation) string { return stand + strconv.Itoa(i) + "x" }))
	document := markdown.Parser().Parse(text.NewReader(source))
	dropImages(document)
	var rendered bytes.Buffer
	if err := markdown.Renderer().Render(&rendered, source, document); err != nil {
		return "", err
	}
	var failure error
	write := func(name string, data any) string {
		var out strings.Builder
		if err := page.ExecuteTemplate(&out, name, data); err != nil {
			failure = err
		}
		return out.String()
	}
	// Each doubt is shown once, under the first paragraph, list, table or heading that it concerns.
	var doubts []int
	shown := 0
	newDoubts := func() (html string) {
		for ; shown < len(doubts); shown++ {
			html += write("note", v.Notes[doubts[shown]])
		}
		return html
	}
	// A tag is matched whole, so that a citation in one of its attributes is left alone.
	standIn := regexp.MustCompile(`<p>` + stand + `(\d+)x</p>|<[^>]*>|` + stand + `(\d+)x`)
	html := standIn.ReplaceAllStringFunc(rendered.String(), func(found string) string {
		groups := standIn.FindStringSubmatch(found)
		i, err := strconv.Atoi(groups[1] + groups[2])
		if err != nil && endsBlock.MatchString(found) {
			return found + newDoubts()
		} else if err != nil {
			return found
		}
		doubts = lists.Union(doubts, places[i].Doubts...)
		switch cited := write("citation", places[i]); {
		case groups[1] == "":
			return cited
		case places[i].Table == nil && !places[i].Picture:
			return "<p>" + cited + "</p>" + newDoubts()
		default:
			return cited + newDoubts()
		}
	})
	html += newDoubts()
	for at, note := range v.Notes {
		if !slices.Contains(doubts, at) {
			html += write("note", note)
		}
	}
	return template.HTML(html), failure
}

var endsBlock = regexp.MustCompile(`^</(p|ul|ol|table|pre|h\d)>$`)

// dropImages leaves the words of each picture that the author pointed to, which a page would have to fetch.
func dropImages(parent ast.Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		dropImages(child)
		if child.Kind() != ast.KindImage {
			continue
		}
		words := ast.NewEmphasis(1)
		for child.HasChildren() {
			words.AppendChild(words, child.FirstChild())
		}
		parent.ReplaceChild(parent, child, words)
		child = words
	}
}
