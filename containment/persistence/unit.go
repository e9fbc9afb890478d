package persistence

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"glovebox/containment/internal/advice"
)

// masked is what systemd takes for a unit that must not start.
const masked = "/dev/null"

// Link is a symlink that enabled a unit.
type Link struct {
	Path   string `json:"path"`
	Target string `json:"target"`
}

func enablingLinks(root *os.Root, unit string) (links []Link, err error) {
	for _, dir := range slices.Compact([]string{path.Dir(unit), "/etc/systemd/system"}) {
		dir = strings.TrimPrefix(dir, "/")
		entries, err := fs.ReadDir(root.FS(), dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, e := range entries {
			name := path.Join("/", dir, e.Name(), path.Base(unit))
			if target, err := root.Readlink(relative(name)); err == nil && (path.Ext(e.Name()) == ".wants" || path.Ext(e.Name()) == ".requires") {
				links = append(links, Link{name, target})
			}
		}
	}
	return links, nil
}

// mask is what stops the unit. Removing its links only spares the boot a complaint, so a
// link that will not go is no failure.
func (p *Plan) mask() error {
	if err := p.replace(func(temp string) error { return p.root.Symlink(masked, temp) }); err != nil {
		return err
	}
	for _, l := range p.Links {
		if target, _ := p.root.Readlink(relative(l.Path)); target == l.Target {
			_ = p.root.Remove(relative(l.Path))
		}
	}
	return nil
}

func (c Change) unmask(root *os.Root, restore func(dir *os.Root, name string) error) error {
	dir, err := root.OpenRoot(relative(path.Dir(c.Path)))
	if err != nil {
		return err
	}
	defer dir.Close()
	name := path.Base(c.Path)
	if target, err := dir.Readlink(name); target == masked {
		if err := dir.Remove(name); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return advice.Errorf("look at what is there now; nothing was changed", "%q is no longer the mask that was put there", c.Path)
	}
	if err := restore(dir, name); err != nil {
		return errors.Join(err, dir.Symlink(masked, name))
	}
	for _, l := range c.Links {
		if linkErr := root.Symlink(l.Target, relative(l.Path)); !errors.Is(linkErr, fs.ErrExist) {
			err = errors.Join(err, linkErr)
		}
	}
	return err
}
