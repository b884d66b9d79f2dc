package pyenv

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/sandbox/worker"
)

//go:embed Containerfile
var containerfile string

// Image is an environment within a container image.
type Image struct {
	Env
	// Engine is the path of docker or podman.
	Engine, Name string
}

// ContainerEngine returns the path of the one that options names, or else of Podman or Docker.
// Of those two it prefers the one that is running, since on macOS each is a machine that may be off.
func ContainerEngine(options Options) (string, error) {
	names := []string{"podman", "docker"}
	if options.ContainerEngine != "" {
		names = []string{options.ContainerEngine}
	}
	var installed []string
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			installed = append(installed, path)
		}
	}
	if installed == nil {
		return "", fmt.Errorf("%s is not on the PATH", strings.Join(names, " or "))
	}
	if len(installed) > 1 && !isRunning(installed[0]) && isRunning(installed[1]) {
		return installed[1], nil
	}
	return installed[0], nil
}

func isRunning(engine string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	return exec.CommandContext(ctx, engine, "info").Run() == nil
}

// EnsureImage returns the image, and builds it from the lock first if need be.
func EnsureImage(ctx context.Context, options Options, progress func(string)) (*Image, error) {
	engine, err := ContainerEngine(options)
	if err != nil {
		return nil, unavailable("%v", err).WithHint("Install one. SQL works without it.")
	}
	base, hash := cmp.Or(options.BaseImage, "docker.io/library/python:3.12-slim"), sha256.New()
	fmt.Fprint(hash, base, containerfile, lock, describer)
	_ = fs.WalkDir(worker.Source, ".", func(path string, _ fs.DirEntry, _ error) error {
		content, _ := fs.ReadFile(worker.Source, path) // a folder has none
		hash.Write(content)
		return nil
	})
	image := &Image{Engine: engine, Name: fmt.Sprintf("localhost/rowseal-python:%.8x", hash.Sum(nil))}
	if exec.CommandContext(ctx, engine, "image", "inspect", image.Name).Run() != nil {
		progress("Building the image " + image.Name + " on " + base + " (once; about 200 MB to download)")
		if err := image.build(ctx, base); err != nil {
			return nil, failed(ctx, err, "%s could not build the image", engine).WithHint("Check that it is running, and can reach the base image and PyPI.")
		}
	}
	out, err := exec.CommandContext(ctx, engine, "run", "--rm", "--pull=never",
		"--network=none", "--entrypoint=cat", image.Name, "/rowseal/description.json").Output()
	if err == nil {
		err = json.Unmarshal(out, &image.Env)
	}
	if err != nil {
		return nil, failed(ctx, err, "%s could not run the image", engine)
	}
	image.FontCache = "/rowseal/fonts"
	return image, nil
}

func (i *Image) build(ctx context.Context, base string) error {
	folder, err := os.MkdirTemp("", "rowseal-image")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := os.CopyFS(filepath.Join(folder, "python"), worker.Source); err != nil {
		return err
	}
	for name, content := range map[string]string{"Dockerfile": containerfile, "requirements.txt": lock, "describe.py": describer} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	// pip reaches its index as it would on the host.
	_, err = exec.CommandContext(ctx, i.Engine, "build", "--network=host", "--build-arg=BASE="+base, "--tag="+i.Name, folder).Output()
	return err
}
