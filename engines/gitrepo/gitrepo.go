// Package gitrepo reads a git repository as data. It never runs git, so no hook, filter or
// other program that a repository configures can run, and it reads only through [os.Root].
package gitrepo

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"glovebox/engines/internal/advice"
)

// ErrNone is returned for a folder that is in no repository.
var ErrNone = errors.New("not in a git repository")

// maxBlob bounds a file that is read from a commit, in bytes.
const maxBlob = 16 << 20

// Repo is an open repository. It is not safe for concurrent use.
type Repo struct {
	// Top is the absolute path of its working tree.
	Top string

	storage *filesystem.Storage
	roots   []*os.Root
	head    *object.Tree
}

// Opener opens a folder by its absolute path, if the caller may read it.
type Opener func(dir string) (*os.Root, error)

// Open finds the repository that contains the absolute path dir, going up as far as open allows.
func Open(dir string, open Opener) (*Repo, error) {
	for top := dir; ; top = filepath.Dir(top) {
		root, err := open(top)
		if err != nil {
			return nil, fmt.Errorf("%s is %w", dir, ErrNone)
		}
		_, err = root.Lstat(".git")
		gitDir := pointedTo(root, top, ".git", "gitdir:")
		root.Close()
		if err == nil {
			return openAt(top, gitDir, open)
		}
		if top == filepath.Dir(top) {
			return nil, fmt.Errorf("%s is %w", dir, ErrNone)
		}
	}
}

// pointedTo returns the folder that a small file names, or else the path of that name itself.
func pointedTo(root *os.Root, dir, name, prefix string) string {
	const longest = 4096
	if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() && info.Size() < longest {
		text, _ := root.ReadFile(name) // if it is unreadable, opening the result says so
		if name = strings.TrimSpace(strings.TrimPrefix(string(text), prefix)); filepath.IsAbs(name) {
			return name
		}
	}
	return filepath.Join(dir, name)
}

func openAt(top, gitDir string, open Opener) (*Repo, error) {
	own, err := open(gitDir)
	if err != nil {
		return nil, fmt.Errorf("open the repository of %s: %w", top, err)
	}
	r := &Repo{Top: top, roots: []*os.Root{own}}
	common := own
	if _, err := own.Lstat("commondir"); err == nil { // a linked working tree
		if common, err = open(pointedTo(own, gitDir, "commondir", "")); err != nil {
			return nil, errors.Join(fmt.Errorf("open the main repository of %s: %w", top, err), r.Close())
		}
		r.roots = append(r.roots, common)
	}
	files := dotgit.NewRepositoryFilesystem(readOnly(own), readOnly(common))
	r.storage = filesystem.NewStorageWithOptions(files, cache.NewObjectLRUDefault(), filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: maxBlob})
	return r, nil
}

// Close releases the repository.
func (r *Repo) Close() error {
	var errs []error
	if r.storage != nil {
		errs = append(errs, r.storage.Close())
	}
	for _, root := range r.roots {
		errs = append(errs, root.Close())
	}
	return errors.Join(errs...)
}

// Branch returns the name of the current branch, or "" if HEAD is detached.
func (r *Repo) Branch() (string, error) {
	head, err := r.storage.Reference(plumbing.HEAD)
	if err != nil {
		return "", r.damaged(err)
	}
	return strings.TrimPrefix(head.Target().String(), "refs/heads/"), nil
}

// AtHead returns a file as HEAD has it, by its path from the top. The error is [fs.ErrNotExist]
// if HEAD has no such regular file, or there is no commit yet.
func (r *Repo) AtHead(name string) ([]byte, error) {
	tree, err := r.headTree()
	if err != nil {
		return nil, err
	}
	entry, err := tree.FindEntry(name)
	switch {
	case errors.Is(err, object.ErrEntryNotFound), errors.Is(err, object.ErrDirectoryNotFound), errors.Is(err, plumbing.ErrObjectNotFound):
		return nil, fs.ErrNotExist // the last is a path inside a submodule
	case err != nil:
		return nil, r.damaged(err)
	case !entry.Mode.IsFile():
		return nil, fs.ErrNotExist
	}
	blob, err := object.GetBlob(r.storage, entry.Hash)
	if err != nil {
		return nil, r.damaged(err)
	}
	content, err := blob.Reader()
	if err != nil {
		return nil, r.damaged(err)
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, maxBlob))
}

func (r *Repo) headTree() (*object.Tree, error) {
	if r.head != nil {
		return r.head, nil
	}
	ref, err := storer.ResolveReference(r.storage, plumbing.HEAD)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return nil, fs.ErrNotExist
	}
	if err != nil {
		return nil, r.damaged(err)
	}
	commit, err := object.GetCommit(r.storage, ref.Hash())
	if err == nil {
		r.head, err = commit.Tree()
	}
	if err != nil {
		return nil, r.damaged(err)
	}
	return r.head, nil
}

// damaged does not wrap err, so that a missing object is never taken for a file that HEAD lacks.
func (r *Repo) damaged(err error) error {
	return advice.Errorf("check it with `git fsck`; SHA-256, reftable, partial and shared clones cannot be read", "read the repository of %s: %s", r.Top, err.Error())
}
