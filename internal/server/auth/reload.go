package auth

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/server/reload"
)

// watched is what the gate knows of the configuration's file.
type watched struct {
	// accepted is the last form of it that went into force whole, and acceptedText its text.
	accepted     rowseal.Config
	acceptedText []byte
	// seen is its text at lookedAt. If that is not in force, rejected says why.
	seen     []byte
	lookedAt time.Time
	rejected error
	// retryAt is set while seen may be half saved.
	retryAt time.Time
}

const (
	// quietFor is how long a file must have been left alone, and mostWait how long a request waits for that.
	quietFor, mostWait = 250 * time.Millisecond, 600 * time.Millisecond
	// cutShortFor is how long a file that looks cut short must stay as it is, before it is taken as meant.
	cutShortFor = 5 * time.Second
)

// saved is the file at one moment.
type saved struct {
	text []byte
	// unfinished says that a program is still writing it, or has only just stopped.
	unfinished bool
	err        error
}

func (g *Gate) read() saved {
	g.lookedAt = time.Now()
	text, err := os.ReadFile(g.options.File)
	if err == nil || errors.Is(err, fs.ErrNotExist) && !g.options.Required {
		return saved{text: text}
	}
	return saved{err: fault.New(fault.InvalidConfig, "%s: %v", g.options.File, errors.Unwrap(err))}
}

// readSettled waits briefly for whoever is saving the file.
func (g *Gate) readSettled() saved {
	for began := time.Now(); ; time.Sleep(quietFor / 10) {
		s, isAtRest := g.readAtRest()
		if isAtRest || time.Since(began) > mostWait {
			s.unfinished = !isAtRest
			return s
		}
	}
}

func (g *Gate) readAtRest() (_ saved, isAtRest bool) {
	file, err := os.Open(g.options.File)
	if err != nil {
		return g.read(), g.current == nil // an editor may be about to put the new one in its place
	}
	defer file.Close()
	before, state := filestate.Stat(file)
	g.lookedAt = time.Now()
	text, err := io.ReadAll(file)
	if err != nil {
		return g.read(), true
	}
	isQuiet := time.Since(time.Unix(0, before.Modified)).Abs() > quietFor
	return saved{text: text}, state == filestate.Finished && filestate.StampOfOpen(file) == before && (isQuiet || g.current == nil)
}

// look puts a changed file in force or, if it cannot be, all that it takes away.
func (g *Gate) look() {
	due := !g.retryAt.IsZero() && time.Now().After(g.retryAt)
	switch now := g.read(); {
	case now.err != nil && g.rejected != nil && g.rejected.Error() == now.err.Error():
		return
	case now.err == nil && g.seen != nil && bytes.Equal(now.text, g.seen) && !due:
		return
	}
	now := g.readSettled()
	if now.err != nil { // that says nothing of who may come in
		g.seen, g.rejected = nil, now.err
		g.options.Log.Error("the configuration cannot be read, so the one before stays in force", "error", now.err)
		return
	}
	isNew := g.seen == nil || !bytes.Equal(now.text, g.seen)
	g.seen, g.retryAt = append([]byte{}, now.text...), time.Time{}
	switch {
	case now.unfinished && len(now.text) > 0:
		g.retryAt = time.Now().Add(time.Second)
	case isNew && looksCutShort(now.text, g.acceptedText):
		g.retryAt = time.Now().Add(cutShortFor)
	}
	if g.retryAt.IsZero() {
		g.rejected = g.accept(now.text)
	} else {
		g.rejected = fault.New(fault.InvalidConfig, "%s may be half saved",
			g.options.File).WithHint("It goes into force once it has stayed as it is for a few seconds.")
	}
	if g.rejected == nil {
		g.options.Log.Info("the changed configuration is in force")
		return
	}
	if isNew || g.retryAt.IsZero() {
		g.options.Log.Error("the changed configuration is not in force, but for what it takes away", "error", g.rejected)
	}
	if isNew {
		g.narrowTo(now.text)
	}
}

// looksCutShort reports whether a text ends at a place where the one before went on, or is shorter and has lost its end.
func looksCutShort(text, before []byte) bool {
	text, before = bytes.TrimSpace(text), bytes.TrimSpace(before)
	lastLine := text[bytes.LastIndexByte(text, '\n')+1:]
	if bytes.HasPrefix(before, text) {
		return len(text) < len(before)
	}
	lastBefore := before[bytes.LastIndexByte(before, '\n')+1:]
	isShorter := bytes.Count(text, []byte("\n")) < bytes.Count(before, []byte("\n"))
	return bytes.Contains(before, lastLine) && !bytes.HasSuffix(before, lastLine) || isShorter && !bytes.Contains(text, lastBefore)
}

func (g *Gate) accept(text []byte) error {
	config, err := g.options.Parse(text)
	if err != nil {
		return err
	}
	if err := g.install(config); err != nil {
		return err
	}
	g.accepted, g.acceptedText = g.current.service.Config(), text
	return nil
}

func (g *Gate) narrowTo(text []byte) {
	draft, _ := g.options.Parse(text) // what is wrong with it has been reported
	if err := g.install(reload.Config(g.accepted, draft)); err != nil {
		g.options.Log.Error("nobody comes in until the configuration is mended", "error", err)
		g.admitNobody()
	}
}
