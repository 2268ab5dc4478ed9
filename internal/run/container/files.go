package container

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
)

// Dagger has no paths. A path in a call starts with the name of an input, or else is in the directory of --project.

// locate returns the input that has a path, and the path inside that input.
func (s *session) locate(name string) (input Source, rest string) {
	first, rest, _ := strings.Cut(path.Clean(name), "/")
	if isFile, isInput := s.arguments[first]; isInput && first != spec.ProjectDir {
		return Source{Input: first, IsFile: isFile}, rest
	}
	return Source{Input: spec.ProjectDir}, path.Clean(name)
}

// has keeps an engine's error for Check, because a resolver has no way to return it.
func (s *session) has(ctx context.Context, name string, kind Kind) bool {
	input, rest := s.locate(name)
	switch {
	case input.IsFile:
		return rest == "" && kind != DirKind
	case rest == "":
		return kind != FileKind
	case !filepath.IsLocal(rest):
		return false
	}
	found, err := s.engine.Exists(ctx, input, rest, kind)
	s.err = errors.Join(s.err, err)
	return found
}

// Host implements run.FrontEnd.
func (s *session) Host(ctx context.Context) spec.Host {
	return spec.Host{
		Platform: Platform,
		Contains: func(dir spec.Directory, name string) bool {
			if name == "." {
				return s.has(ctx, string(dir), DirKind)
			}
			return s.has(ctx, path.Join(string(dir), name), AnyKind)
		},
		IsFile: func(file spec.File) bool { return s.has(ctx, string(file), FileKind) },
		ReadTree: func(dir spec.Directory) (manifest.Manifest, error) {
			return run.ReadManifest(ctx, s, path.Join(string(dir), manifest.Path))
		},
	}
}

// Open implements run.FrontEnd.
func (s *session) Open(ctx context.Context, name string, limit int) (io.ReadCloser, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%s is outside the directory of --project", name)
	}
	if !s.has(ctx, name, AnyKind) {
		return nil, cmp.Or[error](s.err, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist})
	}
	input, rest := s.locate(name)
	return s.open(ctx, input.file(rest), name, limit)
}

// open asks for the size first, because the engine sends a file whole.
func (s *session) open(ctx context.Context, file Source, name string, limit int) (io.ReadCloser, error) {
	size, err := s.engine.Size(ctx, file)
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, fmt.Errorf("%s is over the limit of %s", name, humanize.IBytes(uint64(limit)))
	}
	text, err := s.engine.Read(ctx, file)
	return io.NopCloser(strings.NewReader(text)), err
}

// given returns the directory in which the steps see one of a build's inputs.
func (s *session) given(ctx context.Context, in spec.Input) Source {
	if tree, isBuilt := s.built[in.Path]; isBuilt && in.Name == spec.TreeInput {
		return tree
	}
	input, rest := s.locate(in.Path)
	switch {
	case in.IsFile:
		return holding(plan.UserInputFile, input.file(rest))
	case in.IsItem && s.has(ctx, in.Path, FileKind):
		return holding(path.Base(rest), input.file(rest))
	}
	input.Name = rest
	return input
}
