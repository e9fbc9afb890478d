// Package persistence switches off one cron line, systemd unit, authorized key or preload
// entry, leaves its neighbours as they are, and can switch it on again.
//
// [Prepare] works out a [Change] and touches nothing, so that the caller can put the original
// in the vault and store the change first. Each file is then replaced in one rename.
package persistence

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
	"glovebox/containment/internal/inode"
	"glovebox/containment/vault"
)

// Kind is how an entry is written.
type Kind string

// The kinds.
const (
	Line Kind = "line" // a whole line: a cron job or a key
	Word Kind = "word" // one name in a list: a preloaded library
	Unit Kind = "unit" // a systemd unit or drop-in
)

// Change is what switches one entry off, and so what undoes that. Its JSON is a stored format.
type Change struct {
	Kind  Kind   `json:"kind"`
	Path  string `json:"path"` // absolute within the root, with no symlinks
	Edits []Edit `json:"edits,omitempty"`
	Links []Link `json:"links,omitempty"` // that enabled a unit
}

// Plan is a change to a file that is held open.
type Plan struct {
	Change
	// Original is the file as it is.
	Original *vault.Subject

	root    *os.Root
	content []byte
}

// Prepare plans to switch off the entry that is written as text in the file at name.
func Prepare(root *os.Root, kind Kind, name, text string) (*Plan, error) {
	p, err := hold(root, Change{Kind: kind, Path: name})
	if err != nil {
		return nil, err
	}
	if kind == Unit {
		p.Links, err = enablingLinks(root, name)
	} else if p.Edits, p.content = without(p.content, kind, text); len(p.Edits) == 0 {
		err = advice.Errorf("assess again", "%q no longer holds that entry", name)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func hold(root *os.Root, c Change) (*Plan, error) {
	const largest = 16 << 20
	dir, err := root.OpenRoot(relative(path.Dir(c.Path)))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	p := &Plan{Change: c, root: root}
	if p.Original, err = vault.Hold(dir, path.Base(c.Path)); err != nil {
		return nil, err
	}
	if p.Original.Info.Size() > largest {
		err = advice.Errorf("quarantine it, or edit it by hand", "%q is larger than %d MiB", c.Path, largest>>20)
	} else {
		p.content, err = io.ReadAll(p.Original)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close releases the file.
func (p *Plan) Close() error { return p.Original.Close() }

// Apply makes the change. If it fails, everything is as it was.
func (p *Plan) Apply(clearImmutable bool) error {
	if err := p.Original.Movable(clearImmutable); err != nil {
		return err
	}
	if p.Kind == Unit {
		return p.mask()
	}
	return p.replace(p.writeContent)
}

// Undo switches the entry on again. Lines go back where they were, and whatever else has
// changed in the file since stays. restore must put the vault's copy of a unit in its place.
func (c Change) Undo(root *os.Root, restore func(dir *os.Root, name string) error) error {
	if c.Kind == Unit {
		return c.unmask(root, restore)
	}
	p, err := hold(root, c)
	if err != nil {
		return advice.Errorf("`glovebox vault restore` brings back the whole file as it was", "open %q: %w", c.Path, err)
	}
	defer p.Close()
	p.content = with(p.content, c.Edits)
	return p.replace(p.writeContent)
}

// replace has create make the new file under a name that cron and systemd pass over, and
// renames it over the original if that is still unchanged.
func (p *Plan) replace(create func(temp string) error) error {
	temp := relative(path.Join(path.Dir(p.Path), ".glovebox-"+rand.Text()))
	dir, err := p.root.Open(relative(path.Dir(p.Path)))
	if err != nil {
		return err
	}
	defer dir.Close()
	return inode.Unlocked(dir, func() error {
		err := create(temp)
		if now, statErr := p.root.Lstat(relative(p.Path)); err == nil && (statErr != nil || !same(now, p.Original.Info)) {
			err = advice.Errorf("something is writing it: stop that process, then try again", "%q changed meanwhile, and was left as it is", p.Path)
		}
		if err == nil {
			err = inode.Unlocked(p.Original.File, func() error { return p.root.Rename(temp, relative(p.Path)) })
		}
		if err != nil {
			_ = p.root.Remove(temp) // it may never have been made
			return err
		}
		return dir.Sync()
	})
}

func same(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// writeContent keeps the owner, the mode and the security label, which cron and sshd check.
func (p *Plan) writeContent(temp string) error {
	f, err := p.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	st, _ := p.Original.Info.Sys().(*syscall.Stat_t)
	_, err = f.Write(p.content)
	errs := []error{err, f.Chown(int(st.Uid), int(st.Gid))}
	err = inode.EachXattr(p.Original.File, func(name string, value []byte) { errs = append(errs, unix.Fsetxattr(int(f.Fd()), name, value, 0)) })
	if err = errors.Join(append(errs, err, f.Chmod(p.Original.Info.Mode().Perm()), f.Sync(), f.Close())...); err != nil {
		return fmt.Errorf("write the new %q: %w", p.Path, err)
	}
	return nil
}

func relative(name string) string { return "./" + strings.TrimPrefix(name, "/") }
