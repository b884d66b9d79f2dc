package browse

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog/search"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/render"
)

const (
	mostSearchWords = 32
	// mostCandidates is how many of the caller's latest reports are ranked, and how many of its results that have one of the words.
	mostCandidates = 2000
)

var searchArtifacts = caller.NewAction("search_artifacts", caller.Looks)

// Search returns the reports and results that the caller may read and that have most of some words, best first.
func Search(ctx context.Context, run *caller.Run, request api.SearchRequest) (*api.ArtifactList, error) {
	return caller.Logged(ctx, run, searchArtifacts, request, func(c *caller.Call) (*api.ArtifactList, error) {
		page, err := withDefaults(api.Page{Limit: request.Limit})
		if err != nil {
			return nil, err
		}
		words := search.Words(request.Search[:min(len(request.Search), 4000)])
		if len(words) == 0 {
			return nil, fault.New(fault.InvalidArgument, "the search has no word to look for").WithHint("Give words of a question, a title or some SQL.")
		}
		words = words[:min(len(words), mostSearchWords)]
		found, err := candidates(ctx, c, words, request.Reports)
		if err != nil {
			return nil, err
		}
		found = ranked(ctx, c, found, words)
		return &api.ArtifactList{Artifacts: summaries(found[:min(len(found), page.Limit)]), Warnings: c.Unchecked}, nil
	})
}

// candidates has only what the caller may read, since each has a say in the rank of the others.
// A report's text is not in its record, so any report may be among them.
func candidates(ctx context.Context, c *caller.Call, words []string, onlyReports bool) ([]*evidence.Artifact, error) {
	reports, err := c.List(ctx, evidence.Filter{Reports: true}, math.MaxInt64, mostCandidates)
	if onlyReports || err != nil {
		return reports, err
	}
	results, err := c.List(ctx, evidence.Filter{Words: lists.Map(words, search.Core)}, math.MaxInt64, mostCandidates)
	return append(reports, results...), err
}

// ranked keeps those that have over half as many of the words as the best one has. Among equals, reports come first, and then the latest.
func ranked(ctx context.Context, c *caller.Call, found []*evidence.Artifact, words []string) []*evidence.Artifact {
	scores, best := map[*evidence.Artifact]int{}, 0
	for _, a := range found {
		own := search.Words(strings.Join([]string{a.Name, a.Written(), textOf(ctx, c, a)}, " "))
		for _, word := range words {
			if slices.Contains(own, word) {
				scores[a] += 2
			}
		}
		best = max(best, scores[a])
		if a.Kind == api.KindReport && scores[a] > 0 {
			scores[a]++
		}
	}
	found = slices.DeleteFunc(found, func(a *evidence.Artifact) bool { return 2*(scores[a]&^1) <= best })
	slices.SortStableFunc(found, func(a, b *evidence.Artifact) int { return scores[b] - scores[a] })
	return found
}

// textOf gives a report's question and text. One that cannot be read is found by its title.
func textOf(ctx context.Context, c *caller.Call, a *evidence.Artifact) string {
	if a.Kind != api.KindReport || c.Store.Load(ctx, a) != nil {
		return ""
	}
	text, err := cite.Decode(a.Content)
	if err != nil {
		return ""
	}
	a.Question = text.Question // which an older record lacks
	return text.Question + " " + render.Markdown(text)
}
