package inside

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"glovebox/sandbox/internal/wire"
)

// unpack writes a tar stream of absolute paths into the scratch mounts.
func unpack(in io.Reader, mounts []wire.Mount) error {
	roots := map[string]*os.Root{}
	for _, m := range mounts {
		if m.Source != "" {
			continue
		}
		root, err := os.OpenRoot(m.Target)
		if err != nil {
			return err
		}
		defer root.Close()
		roots[m.Target] = root
	}
	files := tar.NewReader(in)
	for {
		h, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		dir := path.Clean("/" + h.Name)
		name := dir
		for roots[dir] == nil && dir != "/" {
			dir = path.Dir(dir)
		}
		if roots[dir] == nil {
			return fmt.Errorf("%s is outside the scratch space", name)
		}
		if err := place(roots[dir], "."+strings.TrimPrefix(name, dir), h, files); err != nil {
			return fmt.Errorf("copy %s into the sandbox: %w", name, err)
		}
	}
}

func place(root *os.Root, name string, h *tar.Header, content io.Reader) error {
	if h.Typeflag == tar.TypeDir {
		return root.MkdirAll(name, 0o755)
	}
	err := create(root, name, h, content)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = root.MkdirAll(path.Dir(name), 0o755)
	case errors.Is(err, fs.ErrExist):
		err = root.Remove(name)
	default:
		return err
	}
	if err != nil {
		return err
	}
	return create(root, name, h, content)
}

func create(root *os.Root, name string, h *tar.Header, content io.Reader) error {
	if h.Typeflag == tar.TypeSymlink {
		return root.Symlink(h.Linkname, name)
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(h.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}

// collect sends the regular files under dir, up to limit bytes, and reports whether that
// was all of them. No process of the job is left to change them.
func collect(dir string, limit int64, out *wire.Writer) (whole bool) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer root.Close()
	whole = true
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		size := int64(len(name)) + 1 + info.Size()
		if size > min(limit, wire.MaxFrame) {
			whole = false
			return nil
		}
		limit -= size
		data, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		return out.Bytes(wire.KindFile, slices.Concat([]byte(name), []byte{0}, data))
	})
	return whole && err == nil
}
