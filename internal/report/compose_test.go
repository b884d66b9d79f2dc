package report

import (
	"strings"
	"testing"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report/cite"
)

func FuzzAnyTextIsComposedOrRefusedWithACode(f *testing.F) {
	f.Add("Canada leads with @0.n|,.0f}}, twice the UK's @land=UK.n}}. 第2名 rose to @1.p|p}} in 2024, 3 in 4 at the 5% level.\n\n@|land; n=Top 3:.1%}}")
	f.Add("# May\n\n- Sales: @0.n|$,.1k}}, which @1.n|sign:rose/fell/held}}\n- Target: {{given:95%}}")
	f.Fuzz(func(t *testing.T, text string) {
		const ref = "artifact://aaaaaaaaaaaa/py1"
		r, err := cite.Parse(strings.NewReplacer("@|", "{{"+ref+"|", "@", "{{"+ref+"#").Replace(text), "")
		if err != nil || len(r.Refs()) > 1 || len(r.Refs()) == 1 && r.Refs()[0] != ref {
			return
		}
		a := &evidence.Artifact{Content: []byte(`[{"land":"Canada","year":2024,"n":20,"p":0.07},{"land":"UK","year":2025,"n":-9.5,"p":null},7]`)}
		a.Ref, a.MediaType, a.ResultType = ref, "application/json", "list"
		err = Compose(r, map[string]*cite.Source{ref: {Artifact: a, Lineage: []*evidence.Artifact{a}}})
		if err != nil && !fault.From(err).Retryable {
			t.Error(err)
		}
	})
}
