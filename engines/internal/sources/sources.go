// Package sources finds and reads the source files of a project.
package sources

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/internal/text"
)

// The limits of a walk.
const (
	MaxSize  = 2 << 20 // bytes of one file, unless the options say otherwise
	MaxDepth = 64      // folders
)

// Options steer a walk. Paths have slashes and start at the top of the file system.
type Options struct {
	// Under is the folder or file to walk; "" is everything. It is taken even if it is
	// ignored or excluded itself. The .gitignore files above it hold for what it contains.
	Under string
	// ExcludeDirs are folders to leave out: a name or pattern at any depth, or a path.
	ExcludeDirs []string
	// Want chooses files. By default it takes those that [syntax.Detect] knows.
	Want func(path string) bool
	// Hidden, if set, names files and folders that the caller may not see.
	Hidden  func(path string) bool
	MaxSize int64
}

// File is a regular file that a walk found.
type File struct {
	Path     string
	Language syntax.Language
	Size     int64
	ModTime  time.Time
	Changed  time.Time // of any change, which no program can set back; zero if it is not known
}

// Skipped is something that was wanted and not read. What is ignored or excluded is not.
type Skipped struct{ Path, Reason string }

// Walk lists files in the order of [fs.WalkDir]. It follows no symlink below Under: one
// that stays inside leads to what is listed anyway, and any other is skipped.
func Walk(ctx context.Context, fsys fs.FS, o Options) ([]File, []Skipped, error) {
	w := &walker{fsys: fsys, Options: o}
	if w.Want == nil {
		w.Want = func(name string) bool { return syntax.Detect(name) != "" }
	}
	if w.MaxSize == 0 {
		w.MaxSize = MaxSize
	}
	under := path.Clean(o.Under)
	info, err := fs.Stat(fsys, under)
	if err != nil {
		return nil, nil, err
	}
	if info.IsDir() {
		w.folder(ctx, under, ignoresAbove(fsys, under))
	} else if w.Want(under) {
		w.file(under, info)
	}
	return w.files, w.skipped, ctx.Err()
}

type walker struct {
	Options
	fsys    fs.FS
	files   []File
	skipped []Skipped
}

func (w *walker) skip(name, reason string) { w.skipped = append(w.skipped, Skipped{name, reason}) }

func (w *walker) folder(ctx context.Context, dir string, rules ignores) {
	if strings.Count(dir, "/") >= MaxDepth {
		w.skip(dir, fmt.Sprintf("more than %d folders deep", MaxDepth))
		return
	}
	entries, err := fs.ReadDir(w.fsys, dir)
	if err != nil {
		w.skip(dir, unreadable(err).Error())
	}
	rules = rules.with(w.fsys, dir)
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		link := e.Type() == fs.ModeSymlink
		switch {
		case ctx.Err() != nil:
			return
		case !e.IsDir() && !link && !w.Want(name), rules.match(name, e.IsDir()), w.Hidden != nil && w.Hidden(name):
		case (e.IsDir() || link) && Excluded(w.ExcludeDirs, name):
		case e.IsDir():
			w.folder(ctx, name, rules)
		case link:
			w.symlink(name)
		default:
			if info, err := e.Info(); err != nil {
				w.skip(name, unreadable(err).Error())
			} else {
				w.file(name, info)
			}
		}
	}
}

// Excluded reports whether a walk with these [Options.ExcludeDirs] leaves a folder out.
func Excluded(patterns []string, dir string) bool {
	return path.Base(dir) == ".git" || slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(strings.Trim(pattern, "/"))
		byName, _ := path.Match(pattern, path.Base(dir)) // a faulty pattern excludes nothing
		byPath, _ := path.Match(pattern, dir)
		return byName || byPath
	})
}

// symlink reports a link that may hide source: one with a wanted name, or a folder's.
func (w *walker) symlink(name string) {
	target, err := fs.ReadLink(w.fsys, name)
	inside := err == nil && !path.IsAbs(target) && fs.ValidPath(path.Join(path.Dir(name), target))
	if !inside && (w.Want(name) || path.Ext(name) == "") {
		w.skip(name, "a symlink that leads out of the project")
	}
}

func (w *walker) file(name string, info fs.FileInfo) {
	switch {
	case !info.Mode().IsRegular():
		w.skip(name, "not a regular file")
	case info.Size() > w.MaxSize:
		w.skip(name, fmt.Sprintf("too large: %d KiB, and the limit is %d", info.Size()>>10, w.MaxSize>>10))
	default:
		w.files = append(w.files, File{name, syntax.Detect(name), info.Size(), info.ModTime(), changed(info)})
	}
}

func changed(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctim.Unix())
	}
	return time.Time{}
}

// Read returns the bytes of a file that [Walk] found. Its error serves as a skip's reason.
func Read(fsys fs.FS, name string) ([]byte, error) {
	f, err := fsys.Open(name)
	if err != nil {
		return nil, unreadable(err)
	}
	defer f.Close()
	var b bytes.Buffer
	if info, err := f.Stat(); err == nil {
		b.Grow(int(min(info.Size(), syntax.MaxSize)) + bytes.MinRead)
	}
	if _, err := b.ReadFrom(io.LimitReader(f, syntax.MaxSize+1)); err != nil {
		return nil, unreadable(err)
	}
	if b.Len() > syntax.MaxSize {
		return nil, syntax.ErrTooLarge
	}
	return b.Bytes(), nil
}

func unreadable(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("unreadable: %w", err)
}

// Decode returns a file's text as UTF-8, from UTF-8, UTF-16 or Latin-1, without a byte order
// mark. CRLF stays; a file whose lines end in CR alone gets LF.
func Decode(data []byte) string {
	if head := data[:min(len(data), 4)]; bytes.ContainsFunc(head, func(r rune) bool { return r == 0 || r >= utf8.RuneSelf }) {
		data, _ = io.ReadAll(text.NewReader(bytes.NewReader(data))) // memory does not fail
	}
	if !utf8.Valid(data) {
		data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data) // every byte has a meaning
	}
	if bytes.IndexByte(data, '\n') < 0 {
		return strings.ReplaceAll(string(data), "\r", "\n")
	}
	return string(data)
}

// Unfit says why decoded text is not source that people write ("binary", "minified"), or "".
func Unfit(name, source string) string {
	const longLine, small = 500, 4 << 10
	scripted := syntax.Detect(name) == syntax.JavaScript
	switch {
	case strings.Count(source, "\x00") > len(source)/100+1:
		return "binary"
	case scripted && len(source) > small && len(source)/(strings.Count(source, "\n")+1) > longLine:
		return "minified"
	}
	return ""
}
