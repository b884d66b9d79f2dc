package script

import (
	"context"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sandbox"
)

// takeFiles copies the files that the step names. Each copy is an artifact, so that a replay needs no source.
func (s *step) takeFiles(ctx context.Context) error {
	if len(s.request.Files) == 0 {
		return nil
	}
	source, err := s.FileSource(s.request.Source)
	if err != nil {
		return err
	}
	files, err := s.findFiles(ctx, source)
	if err != nil {
		return err
	}
	room := s.maker.Queries.MaxResultMB << 20
	for _, f := range files {
		content, err := s.contentOf(f, room)
		if err != nil {
			return err
		}
		room -= int64(len(content))
		a := evidence.New(s.NextRef("file"), api.KindSource, "application/octet-stream", content)
		a.Name, a.Source, a.Reads = f.Name, source.Name, []evidence.Read{{SourceID: source.ID, File: f.Name}}
		a.Warnings = s.maker.Queries.UncheckedConventions(ctx, "", f)
		s.files = append(s.files, a)
	}
	return nil
}

func (s *step) findFiles(ctx context.Context, source *catalog.Source) (files []*catalog.File, _ error) {
	tooMany := fault.New(fault.InputTooLarge, "a step may have %d files", ingest.MostAtOnce).WithHint("Name fewer, or query their tables.")
	if len(s.request.Files) > ingest.MostAtOnce {
		return nil, tooMany
	}
	taken := map[string]bool{}
	for _, pattern := range s.request.Files {
		found, _, err := s.Catalog.FindFiles(ctx, source, s.Grantee(), pattern)
		if err != nil {
			return nil, err
		}
		for _, f := range found {
			if !f.IsWhole {
				return nil, fault.New(fault.InvalidArgument, "%s cannot be given to a script", f.Name).WithHint("Read its sheets with read_file, or query their tables.")
			}
			if !taken[f.Name] {
				taken[f.Name], files = true, append(files, f)
			}
		}
		if len(files) > ingest.MostAtOnce {
			return nil, tooMany
		}
	}
	return files, nil
}

func (s *step) contentOf(f *catalog.File, room int64) ([]byte, error) {
	raw, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	if raw.Size() > room {
		return nil, fault.New(fault.InputTooLarge, "with %s, the step's files are over %d MB together", f.Name, s.maker.Queries.MaxResultMB).
			WithHint("Name fewer, or read a part with read_file.")
	}
	return raw.Bytes()
}

func sandboxFiles(copies []*evidence.Artifact) []sandbox.File {
	return lists.Map(copies, func(a *evidence.Artifact) sandbox.File { return sandbox.File{Name: a.Name, Data: a.Content} })
}

// describeFiles lists the copies in a step's record, and has it inherit from them.
func (s *step) describeFiles(a *evidence.Artifact) {
	a.FilePatterns = s.request.Files
	for _, file := range s.files {
		a.Files = append(a.Files, api.FileRead{Path: file.Name, ContentHash: file.ContentHash, Ref: file.Ref})
		derive.Inherit(a, file)
	}
}

// storedFiles returns the copies that a stored step was given.
func storedFiles(ctx context.Context, c *caller.Call, stored *evidence.Artifact) ([]sandbox.File, error) {
	copies, err := c.Store.GetAll(ctx, lists.Map(stored.Files, func(f api.FileRead) string { return f.Ref }))
	for i := 0; err == nil && i < len(copies); i++ {
		err = c.Store.Load(ctx, copies[i])
	}
	return sandboxFiles(copies), err
}
