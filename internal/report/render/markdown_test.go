package render

import (
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/rowseal/rowseal/internal/report/cite"
)

func filled(t *testing.T, markdown, value string) string {
	r, err := cite.Parse(strings.ReplaceAll(markdown, "@", "{{artifact://r/q1#value}}"), "")
	if err != nil {
		t.Skip()
	}
	for i := range r.Citations {
		r.Citations[i].Text = value
	}
	return Markdown(r)
}

func FuzzAViewerRunsAndFetchesNothing(f *testing.F) {
	for _, seed := range [][2]string{
		{`\\<img src=x onerror=a()>`}, {"<a<img src=x>"}, {"<![a](https://example.com)"}, {"www.example.com\\<img src=x>"}, {"<script>\na()"},
		{"[a]\n\n[a]:\n javascript:a()"}, {"[a]( JavaScript&colon;a())"}, {"<javascript:a()>"}, {"![a][b]\n\n[b]: https://example.com"},
		{"![](https://example.com/?@)", "a"}, {"!@[a](https://example.com)"}, {"<@>", "img src=x"}, {`\@`, "<img src=x>"}, {"[a](@:a())", "javascript"},
	} {
		f.Add(seed[0], seed[1])
	}
	viewer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	harmless := regexp.MustCompile(`</?(?:p|h\d|[ou]l|li|em|strong|del|code|pre|blockquote|hr|br|table|thead|tbody|t[rhd])(?: (?:class|start|style)="[^"]*")?>|</a>|` +
		`<input (?:checked="" )?disabled="" type="checkbox">|<a href="(?i:https?:|ftp:|artifact:|mailto:)[^>]*>|<img src="artifact://[^>]*>`)
	f.Fuzz(func(t *testing.T, markdown, value string) {
		var page strings.Builder
		text := filled(t, markdown, value)
		if err := viewer.Convert([]byte(text), &page); err != nil || strings.Contains(harmless.ReplaceAllString(page.String(), ""), "<") {
			t.Errorf("%q is shown as %q: %v", text, page.String(), err)
		}
	})
}

func TestOrdinaryMarkdownIsKept(t *testing.T) {
	const text = "# Sales!\n\n**a** < b, p<.05, [a](https://example.com/a), [b][c] and \\\\.\n\n[c]: http://example.com\n\n![chart](artifact://r/py1-file1)"
	if got := defuse(text); got != text {
		t.Error(got)
	}
}
