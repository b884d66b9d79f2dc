package tests

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/testenv"
)

// A store of each format that was ever released is kept in testdata/stores, and must stay readable.
func TestReleasedStoresOpen(t *testing.T) {
	t.Parallel()
	stores, _ := filepath.Glob("testdata/stores/[0-9]")
	if len(stores) != evidence.Format {
		t.Fatal("a format has no store")
	}
	for _, fixture := range stores {
		folder, ctx := t.TempDir(), t.Context()
		if err := os.CopyFS(folder, os.DirFS(fixture)); err != nil {
			t.Fatal(err)
		}
		run := open(t, rowseal.Config{Store: folder}).NewRun(rowseal.RunOptions{})
		must(run.VerifyStore(ctx, ""))(t)
		var got []string
		for _, a := range must(run.ListArtifacts(ctx, rowseal.ListRequest{}))(t).Artifacts {
			must(run.Lineage(ctx, a.Ref))(t)
			whole, err := run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: a.Ref, Limit: 1})
			got = append(got, fmt.Sprintln(a.Ref, a.Kind, a.State, a.ContentHash, codeOf(whole, err)))
			if err == nil {
				got = append(got, fmt.Sprintf("\t%v %q\n", whole.Rows, whole.Text))
			}
			if a.Kind == "report" {
				must(run.ExportArtifact(ctx, a.Ref, "html", io.Discard))(t)
			}
		}
		if want, _ := os.ReadFile(fixture + "/contents.txt"); strings.Join(got, "") != string(want) {
			t.Errorf("%s has:\n%s", fixture, strings.Join(got, ""))
		}
	}
}

func TestReleasedStoresReplayAndRefresh(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	const report = "artifact://bvi2m64xsjgn/report1"
	for format := 1; format <= evidence.Format; format++ {
		folder := t.TempDir()
		if err := os.CopyFS(folder, os.DirFS(fmt.Sprint("testdata/stores/", format))); err != nil {
			t.Fatal(err)
		}
		run := as(open(t, rowseal.Config{
			Store: folder, Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}},
			Metrics: map[string]rowseal.Metric{"units": {Version: "1", Table: "order_items", Expression: "sum(quantity)"}},
		}), "")
		expect(t, asJSON(must(run.Replay(t.Context(), report))(t)), `"same":true`)
		expect(t, must(run.RefreshReport(t.Context(), report))(t).Text, `They changed by \+252`)
		must(run.VerifyStore(t.Context(), ""))(t)
	}
}

func TestAGovernedStoreOfTheReleaseKeepsItsGrantsAndReplays(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("its source has a path under /proc")
	}
	testenv.Python(t)
	const fixture = "testdata/stores/1-governed"
	ctx, store := t.Context(), t.TempDir()
	if err := os.CopyFS(store, os.DirFS(fixture)); err != nil {
		t.Fatal(err)
	}
	changed := func(change func(*rowseal.Config)) *rowseal.Service {
		config := must(rowseal.LoadConfig(fixture + "/rowseal.yaml"))(t)
		config.Store = store
		change(&config)
		return open(t, config)
	}
	service := changed(func(*rowseal.Config) {})
	must(as(service, "").VerifyStore(ctx, ""))(t)
	all := must(as(service, "maker").ListArtifacts(ctx, rowseal.ListRequest{}))(t).Artifacts
	if len(all) != 5 {
		t.Fatalf("the maker has %d artifacts", len(all))
	}
	report, step, filtered := all[0].Ref, all[1].Ref, all[4].Ref

	// The release gave maker and other one hash.
	swapped := changed(func(c *rowseal.Config) { c.Principals["maker"] = c.Principals["other"] })
	for _, ref := range []string{report, step, filtered} {
		for run, want := range map[*rowseal.Run]fault.Code{
			as(service, "maker"): "", as(service, "twin"): "", as(service, "other"): fault.Forbidden,
			as(swapped, "maker"): fault.Forbidden, as(swapped, "other"): fault.Forbidden,
		} {
			if got := codeOf(run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: ref})); got != want {
				t.Errorf("%s: got %q, want %q", ref, got, want)
			}
		}
	}

	maker := as(service, "maker")
	if replay := must(maker.Replay(ctx, report))(t); !replay.Same || strings.Contains(fmt.Sprint(replay.Notes), "grant") {
		t.Errorf("%+v", replay)
	}
	if refresh := must(maker.RefreshReport(ctx, report))(t); refresh.Version != 2 || len(refresh.Moved) > 0 {
		t.Errorf("%+v", refresh)
	}

	for _, change := range []func(*rowseal.Config){
		func(c *rowseal.Config) { c.Datasets["paid"] = rowseal.Dataset{SQL: "SELECT * FROM orders"} },
		func(c *rowseal.Config) {
			c.Metrics["buyers"] = rowseal.Metric{Version: "1", Table: "paid", Expression: "count(*)"}
		},
	} {
		expect(t, read(t, as(changed(change), "maker"), "SELECT metric('buyers') FROM paid"), "has changed, and its version is still 1")
	}
}
