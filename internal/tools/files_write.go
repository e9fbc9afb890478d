package tools

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
)

// WriteInput is a file's whole content.
type WriteInput struct {
	PathInput
	Content  string `json:"content" help:"The whole content."`
	Encoding string `json:"encoding,omitempty" enum:"utf-8,base64" help:"base64 for binary content."`
}

// Written is a change to a file.
type Written struct {
	Path           string `json:"path"`
	Ref            string `json:"ref,omitempty" help:"The content that was there before, in the vault."`
	QuarantinePath string `json:"quarantine_path,omitempty"`
}

// WriteFile writes a file.
var WriteFile = &call.Tool[WriteInput, Written]{
	Name: "write_file", Title: "Write a file", Traits: inWorkspaceSet(policy.Destructive),
	Description: "Writes a whole file in the workspace, atomically, and makes its folders. What it replaces goes to the vault. " +
		"It does not pass the patch gates: change code with mcp_apply_safe_patch.",
	Run: func(ctx context.Context, c *call.Call, in WriteInput) (_ Written, err error) {
		content := []byte(in.Content)
		if in.Encoding == "base64" {
			if content, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(in.Content, "=\r\n ")); err != nil {
				return Written{}, hint.Errorf("send standard base64, or leave encoding out for text", "the content: %w", err)
			}
		}
		return replaceFile(ctx, c, in.Path, func(t *workspace.Target) error { return t.Write(bytes.NewReader(content)) })
	},
}

// replaceFile calls put once the file at path, if there is one, has a copy in the vault.
func replaceFile(ctx context.Context, c *call.Call, path string, put func(*workspace.Target) error) (Written, error) {
	t, err := c.Workspace.Target(path)
	if err != nil {
		return Written{}, err
	}
	defer t.Close()
	old, err := keepOld(ctx, c, t)
	if err != nil {
		return Written{}, err
	}
	return Written{path, old.Ref, old.QuarantinePath}, put(t)
}

// TransferInput is a file and where it is to go.
type TransferInput struct {
	Source      string `json:"source" help:"A file in the workspace."`
	Destination string `json:"destination" help:"Its new path, with its name. A file that is there goes to the vault."`
}

// CopyFile copies a file.
var CopyFile = &call.Tool[TransferInput, Written]{
	Name: "copy_file", Title: "Copy a file", Traits: inWorkspaceSet(policy.Destructive),
	Description: "Copies a file within the workspace. A file that it replaces goes to the vault.",
	Run: func(ctx context.Context, c *call.Call, in TransferInput) (Written, error) {
		source, err := c.Workspace.BrowseFile(in.Source)
		if err != nil {
			return Written{}, err
		}
		defer source.Close()
		return replaceFile(ctx, c, in.Destination, func(t *workspace.Target) error { return t.Write(source) })
	},
}

// MoveFile renames a file.
var MoveFile = &call.Tool[TransferInput, Written]{
	Name: "move_file", Title: "Move or rename a file", Traits: inWorkspaceSet(policy.Destructive),
	Description: "Moves one file within the workspace. A file that it replaces goes to the vault. Folders are not moved, since they may hold protected paths.",
	Run:         moveFile,
}

func moveFile(ctx context.Context, c *call.Call, in TransferInput) (Written, error) {
	source, err := existingTarget(c, in.Source)
	if err != nil {
		return Written{}, err
	}
	defer source.Close()
	if there, _, err := c.Workspace.Describe(in.Destination); err == nil && os.SameFile(there, source.Old.Info) {
		return Written{}, hint.Wrap(errors.New("the source and the destination are one file"), "name another destination")
	}
	return replaceFile(ctx, c, in.Destination, func(t *workspace.Target) error {
		err := t.MoveFrom(source)
		if errors.Is(err, unix.EXDEV) {
			if err = t.Write(source.Old); err == nil {
				_, err = takeAway(ctx, c, source)
			}
		}
		return err
	})
}

func existingTarget(c *call.Call, path string) (*workspace.Target, error) {
	t, err := c.Workspace.Target(path)
	if err == nil && t.Old == nil {
		t.Close()
		return nil, hint.Errorf("check the path", "there is no file %q", path)
	}
	return t, err
}

// DeleteFile moves a file to the vault.
var DeleteFile = &call.Tool[PathInput, Written]{
	Name: "delete_file", Title: "Remove a file, into the vault", Traits: inWorkspaceSet(policy.Destructive),
	Description: "Removes one file from the workspace by moving it to the vault, from which it can be restored.",
	Run: func(ctx context.Context, c *call.Call, in PathInput) (Written, error) {
		t, err := existingTarget(c, in.Path)
		if err != nil {
			return Written{}, err
		}
		defer t.Close()
		old, err := takeAway(ctx, c, t)
		return Written{in.Path, old.Ref, old.QuarantinePath}, err
	},
}
