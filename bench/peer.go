package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// peer is a rival in a Python process, which answers a line of JSON with a line of JSON.
type peer struct {
	io.WriteCloser
	replies *json.Decoder
	version string
}

// startPeer runs the interpreter that a variable names. The rivals cannot share one, since PandasAI pins an old sqlglot.
func startPeer(ctx context.Context, variable, script, folder string, args ...string) (*peer, error) {
	p, err := startPython(ctx, cmp.Or(os.Getenv(variable), "python3"), nil, script, folder, args...)
	if err != nil {
		return nil, fmt.Errorf("set %s to an interpreter that has the peer: %w", variable, err)
	}
	return p, nil
}

func startPython(ctx context.Context, interpreter string, env []string, script, folder string, args ...string) (*peer, error) {
	python := exec.CommandContext(ctx, interpreter, append([]string{"-c", script}, args...)...)
	python.Dir, python.Env, python.Stderr = folder, env, os.Stderr
	stdin, inErr := python.StdinPipe()
	stdout, outErr := python.StdoutPipe()
	p := &peer{WriteCloser: stdin, replies: json.NewDecoder(stdout)}
	return p, errors.Join(inErr, outErr, python.Start(), p.replies.Decode(&p.version))
}

func (p *peer) ask(request, reply any) error {
	return errors.Join(json.NewEncoder(p).Encode(request), p.replies.Decode(reply))
}
