package rowseal

import (
	"context"
	"crypto/ed25519"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/bundle"
	"github.com/rowseal/rowseal/internal/report/publish"
)

// BundleContents says which results, with all their rows, a report's export as zip would hold.
func (r *Run) BundleContents(ctx context.Context, ref string) (*Bundled, error) {
	return publish.Contents(ctx, r.run, ref)
}

// PublicKey returns, as PEM, the key by which the store's bundles are verified.
func (s *Service) PublicKey(ctx context.Context) (_ string, err error) {
	defer caller.Settle(&err)
	store, err := s.host.Store.Get(ctx)
	if err != nil {
		return "", err
	}
	key, err := store.SigningKey(ctx)
	if err != nil {
		return "", err
	}
	return bundle.PEM(key.Public().(ed25519.PublicKey)), nil
}

// VerifyOptions says how far [Verify] goes.
type VerifyOptions struct {
	// Replay also runs the scripts, in the sandbox, and the queries over results. Python and Cache are for that.
	Replay bool
	Python PythonConfig
	Cache  string
	// Progress is as in a [Config].
	Progress func(line string)
}

// Verify checks a bundle against a public key, and needs no store or source. Any failure is an error.
func Verify(ctx context.Context, packed []byte, publicKey string, options VerifyOptions) (_ *Verification, err error) {
	defer caller.Settle(&err)
	key, err := bundle.ParseKey(publicKey)
	if err != nil {
		return nil, err
	}
	b, verified, err := bundle.Read(ctx, packed, key)
	if err != nil {
		return nil, err
	}
	verified.NotShown = []string{"that the source held those rows", "that no retraction came after the bundle was made"}
	steps := lists.Filter(b.Artifacts, func(a *evidence.Artifact) bool { return a.Kind == KindPython || a.Kind == KindQuery && a.Sealed })
	if steps != nil && !options.Replay {
		verified.NotShown = append(verified.NotShown, "that the scripts and the queries over results give what is recorded, unless they are replayed")
	}
	if steps == nil || !options.Replay {
		return verified, nil
	}
	verified.Replayed = len(steps)
	return verified, replayApart(ctx, b.Artifacts, steps, options)
}

// replayApart puts some artifacts in a store of their own, and replays some steps there.
func replayApart(ctx context.Context, all, steps []*evidence.Artifact, options VerifyOptions) error {
	folder, err := os.MkdirTemp("", "rowseal-verify")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	s, err := Open(Config{Store: folder, Cache: options.Cache, Python: options.Python, Progress: options.Progress})
	if err != nil {
		return err
	}
	defer s.Close()
	store, err := s.host.Store.Get(ctx)
	if err != nil {
		return err
	}
	for _, a := range all {
		a.Expires, a.Principal = time.Time{}, ""
	}
	if err := store.Commit(ctx, &evidence.Entry{}, all...); err != nil {
		return err
	}
	for _, step := range steps {
		verdict, err := s.NewRun(RunOptions{}).Replay(ctx, step.Ref)
		if err != nil {
			return err
		}
		if !verdict.Same {
			return fault.New(fault.CheckFailed, "%s does not give what is recorded: %s", step.Ref, strings.Join(slices.Concat(verdict.Differences, verdict.Notes), "; "))
		}
	}
	return nil
}
