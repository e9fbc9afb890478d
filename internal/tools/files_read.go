package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"io/fs"
	"path/filepath"
	"time"
	"unicode/utf8"

	"glovebox/internal/call"
	"glovebox/internal/policy"
)

// inWorkspaceSet returns the traits of a tool in the workspace set.
func inWorkspaceSet(effect policy.Effect) policy.Traits {
	return policy.Traits{Sets: []string{policy.Workspace}, Effect: effect}
}

// PathInput names one file.
type PathInput struct {
	Path string `json:"path" help:"A path in the workspace."`
}

// ReadInput is a range of a file.
type ReadInput struct {
	PathInput
	Offset int64 `json:"offset,omitempty" min:"0" help:"The first byte to read."`
	Length int64 `json:"length,omitempty" min:"1" max:"1048576" help:"How many bytes to read. The default is 24,000, which fits one reply."`
}

// Content is what was read.
type Content struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Offset     int64  `json:"offset"`
	NextOffset int64  `json:"next_offset,omitempty" help:"Set if the file goes on: pass it as offset."`
	Encoding   string `json:"encoding" enum:"utf-8,base64"`
	Content    string `json:"content"`
}

// ReadFile reads a range of a file.
var ReadFile = &call.Tool[ReadInput, Content]{
	Name: "read_file", Title: "Read a file", Traits: inWorkspaceSet(policy.ReadOnly), Untrusted: true,
	Description: "Reads a file in the workspace, a range at a time. Content that is not UTF-8 text comes as base64.",
	Run: func(_ context.Context, c *call.Call, in ReadInput) (Content, error) {
		f, err := c.Workspace.BrowseFile(in.Path)
		if err != nil {
			return Content{}, err
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return Content{}, err
		}
		data, err := io.ReadAll(io.NewSectionReader(f, min(in.Offset, info.Size()), cmp.Or(in.Length, 24_000)))
		out := Content{Path: in.Path, Size: info.Size(), Offset: in.Offset, Encoding: "base64", Content: base64.StdEncoding.EncodeToString(data)}
		if text, ok := wholeCharacters(data, in.Offset+int64(len(data)) < out.Size); ok {
			data, out.Encoding, out.Content = text, "utf-8", string(text)
		}
		if end := in.Offset + int64(len(data)); end < out.Size {
			out.NextOffset = end
			c.Warn("more", "this is %d of the file's %d bytes; pass next_offset as offset for the rest", len(data), out.Size)
		}
		return out, err
	},
}

// wholeCharacters returns data if it is text, less the piece of a character that a cut has left.
func wholeCharacters(data []byte, cut bool) ([]byte, bool) {
	for end := len(data); end > len(data)-utf8.UTFMax && bytes.IndexByte(data, 0) < 0; end-- {
		if utf8.Valid(data[:end]) {
			return data[:end], true
		}
		if !cut || end == 1 {
			break
		}
	}
	return nil, false
}

// FileInfo describes one name.
type FileInfo struct {
	Name     string    `json:"name"`
	Type     string    `json:"type" enum:"file,directory,symlink,other"`
	Size     int64     `json:"size"`
	Mode     string    `json:"mode"`
	Modified time.Time `json:"modified_at"`
	Link     string    `json:"link_target,omitempty"`
}

func describeFile(info fs.FileInfo, link string) FileInfo {
	kind := map[fs.FileMode]string{0: "file", fs.ModeDir: "directory", fs.ModeSymlink: "symlink"}[info.Mode().Type()]
	out := FileInfo{Name: info.Name(), Type: cmp.Or(kind, "other"), Size: info.Size(), Mode: info.Mode().String(), Link: link}
	if t := info.ModTime().UTC(); t.Year() > 0 && t.Year() < 10000 { // JSON has no others
		out.Modified = t.Truncate(time.Second)
	}
	return out
}

// FileStat describes a file.
var FileStat = &call.Tool[PathInput, FileInfo]{
	Name: "file_stat", Title: "Describe a file", Traits: inWorkspaceSet(policy.ReadOnly), Untrusted: true,
	Description: "Gives the type, size, mode and time of a file, folder or symlink in the workspace.",
	Run: func(_ context.Context, c *call.Call, in PathInput) (FileInfo, error) {
		info, link, err := c.Workspace.Describe(in.Path)
		if err != nil {
			return FileInfo{}, err
		}
		return describeFile(info, link), nil
	},
}

// FolderInput names a folder.
type FolderInput struct {
	Path string `json:"path,omitempty" help:"A folder in the workspace. By default, its top."`
}

// Listing is a folder's entries.
type Listing struct {
	Entries []FileInfo `json:"entries"`
}

// ListDirectory lists a folder.
var ListDirectory = &call.Tool[FolderInput, Listing]{
	Name: "list_directory", Title: "List a folder", Traits: inWorkspaceSet(policy.ReadOnly), Untrusted: true,
	Description: "Lists the files, folders and symlinks in a folder of the workspace, by name. Protected ones are left out.",
	Run: func(_ context.Context, c *call.Call, in FolderInput) (out Listing, err error) {
		const most = 10_000
		dir, real, err := c.Workspace.BrowseDir(cmp.Or(in.Path, "."))
		if err != nil {
			return out, err
		}
		defer dir.Close()
		entries, err := fs.ReadDir(dir.FS(), ".")
		if len(entries) > most {
			c.Incomplete("too_many_entries", "%d of %d entries are listed; find the others with search_files", most, len(entries))
		}
		for _, e := range entries[:min(len(entries), most)] {
			link, _ := dir.Readlink(e.Name())
			if info, err := e.Info(); err == nil && (link != "" || c.Workspace.CheckBrowse(filepath.Join(real, e.Name())) == nil) {
				out.Entries = append(out.Entries, describeFile(info, link))
			}
		}
		return out, err
	},
}
