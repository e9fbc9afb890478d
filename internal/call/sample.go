package call

import (
	"context"
	"os"
	"path/filepath"

	"glovebox/internal/refs"
	"glovebox/internal/workspace"
)

// Sample is an open regular file that a caller named.
type Sample struct {
	*os.File
	// Shown is what to call it in a result: the path as given, or a ref's file name.
	Shown string
	// Path is its real, absolute path, or "" when it was named by Ref.
	Path string
	Ref  string
}

// OpenSample opens a path or a ref for reading, within what the caller may reach. For a
// folder the error is [workspace.ErrIsDir].
func (c *Call) OpenSample(ctx context.Context, name string) (*Sample, error) {
	if refs.Is(name) {
		f, seen, err := c.Refs.Open(ctx, name)
		if err != nil {
			return nil, err
		}
		return &Sample{File: f, Shown: seen.Name, Ref: seen.Ref}, nil
	}
	f, err := c.OpenFile(name)
	if err != nil {
		return nil, err
	}
	return &Sample{File: f, Shown: name, Path: workspace.PathOf(f)}, nil
}

// OpenFile opens a regular file for reading. The operator's relative paths start at the
// current directory, as in any command; an agent's start at the workspace.
func (c *Call) OpenFile(path string) (*os.File, error) {
	if c.Caller.Operator {
		return workspace.OpenAny(path)
	}
	return c.Workspace.OpenFile(path)
}

// OpenDir is [Call.OpenFile] for a folder. Whoever walks it asks [Call.Hidden] of each entry.
func (c *Call) OpenDir(path string) (*os.Root, error) {
	if c.Caller.Operator {
		return workspace.OpenAnyDir(path)
	}
	return c.Workspace.OpenDir(path)
}

// Abs returns path as an absolute one, starting where this caller's relative paths do.
func (c *Call) Abs(path string) string {
	if abs, err := filepath.Abs(path); c.Caller.Operator && err == nil {
		return abs
	}
	return c.Workspace.Abs(path)
}

// Hidden reports whether the real path is one that this caller may not read.
func (c *Call) Hidden(real string) bool {
	return !c.Caller.Operator && c.Workspace.IsProtected(real)
}
