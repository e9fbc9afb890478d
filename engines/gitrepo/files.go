package gitrepo

import (
	"io/fs"
	"os"
	"path"
	"syscall"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/helper/polyfill"
)

// readOnly shows a root to go-git. Nothing can be written, and no symlink leads out.
func readOnly(root *os.Root) billy.Filesystem { return polyfill.New(files{root}) }

type files struct{ root *os.Root }

func (f files) Open(name string) (billy.File, error) {
	opened, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hold us
	if err != nil {
		return nil, err
	}
	if info, err := opened.Stat(); err != nil || !info.Mode().IsRegular() && !info.IsDir() {
		opened.Close()
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	return file{opened}, nil
}

func (f files) OpenFile(name string, flag int, _ fs.FileMode) (billy.File, error) {
	if flag != os.O_RDONLY {
		return nil, billy.ErrReadOnly
	}
	return f.Open(name)
}

func (f files) ReadDir(name string) ([]fs.FileInfo, error) {
	dir, err := f.root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdir(0)
}

func (f files) Stat(name string) (fs.FileInfo, error) { return f.root.Stat(name) }
func (files) Join(parts ...string) string             { return path.Join(parts...) }
func (files) Create(string) (billy.File, error)       { return nil, billy.ErrReadOnly }
func (files) MkdirAll(string, fs.FileMode) error      { return billy.ErrReadOnly }
func (files) Rename(string, string) error             { return billy.ErrReadOnly }
func (files) Remove(string) error                     { return billy.ErrReadOnly }

type file struct{ *os.File }

func (file) Lock() error   { return nil }
func (file) Unlock() error { return nil }
