package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/containment/vault"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/refs"
)

// kindVault is a ref to a vault entry. Its location is the entry's path.
const kindVault = "vault"

// vaults opens the state directory's vault and any other, and closes them together.
type vaults struct {
	env   *call.Env
	own   *vault.Vault
	key   vault.Key
	roots []*os.Root
}

func openVaults(env *call.Env) (*vaults, error) {
	v := &vaults{env: env}
	err := os.MkdirAll(v.ownDir(), 0o700)
	var root *os.Root
	if err == nil {
		root, err = os.OpenRoot(v.ownDir())
	}
	if err == nil {
		v.roots = append(v.roots, root)
		v.key, err = vault.LoadKey(root)
	}
	if err != nil {
		v.Close()
		return nil, hint.Errorf("check that the state directory is writable and its disk has room", "open the vault: %w", err)
	}
	v.own = vault.Open(root, v.key)
	return v, nil
}

func (v *vaults) Close() {
	for _, root := range v.roots {
		root.Close()
	}
}

func (v *vaults) ownDir() string { return filepath.Join(v.env.Config.StateDir, "vault") }

func (v *vaults) in(root *os.Root) *vault.Vault {
	v.roots = append(v.roots, root)
	return vault.Open(root, v.key)
}

func (v *vaults) at(dir string) (*vault.Vault, error) {
	root, err := os.OpenRoot(dir + "/.")
	if err != nil {
		return nil, hint.Errorf("`glovebox vault list` shows the entries", "open the vault: %w", err)
	}
	return v.in(root), nil
}

// list returns the entries of every vault that this state directory has used, and of the
// workspace's .quarantine, which is found with the database lost too.
func (v *vaults) list(ctx context.Context) (entries []*vault.Entry, damaged []vault.Damage, err error) {
	paths, err := v.env.Refs.Locations(ctx, kindVault)
	if err != nil {
		return nil, nil, err
	}
	dirs := []string{v.ownDir()}
	if local := v.env.Workspace.Abs(".quarantine"); exists(filepath.Join(local, vault.Marker)) {
		dirs = append(dirs, local)
	}
	for _, path := range paths {
		if !exists(path) {
			damaged = append(damaged, vault.Damage{Path: path, Problem: "the entry is gone, or cannot be reached"})
		} else if !slices.Contains(dirs, filepath.Dir(path)) {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for _, dir := range dirs {
		one, err := v.at(dir)
		if err != nil {
			return nil, nil, err
		}
		found, broken, err := one.List()
		if err != nil {
			return nil, nil, err
		}
		entries = append(entries, found...)
		damaged = append(damaged, slices.DeleteFunc(broken, func(d vault.Damage) bool { return !exists(d.Path) && slices.Contains(paths, d.Path) })...)
	}
	slices.SortStableFunc(entries, func(a, b *vault.Entry) int { return a.At.Compare(b.At) })
	return entries, damaged, nil
}

// find returns the entry that a path, an id or a ref names.
func (v *vaults) find(ctx context.Context, c *call.Call, name string) (*vault.Entry, error) {
	if strings.Contains(name, "/") {
		path := c.Abs(name)
		one, err := v.at(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		return one.Entry(filepath.Base(path))
	}
	entries, _, err := v.list(ctx)
	if err != nil {
		return nil, err
	}
	matches := slices.DeleteFunc(entries, func(e *vault.Entry) bool {
		return !strings.EqualFold(name, refs.Of(e.SHA256)) && name != e.ID && name != filepath.Base(e.Path())
	})
	if len(matches) == 0 {
		return nil, hint.Errorf("give the quarantine_path, id or ref of an entry; `glovebox vault list` shows them", "no vault entry is named %.100q", name)
	}
	newest := matches[len(matches)-1]
	if i := slices.IndexFunc(matches, func(e *vault.Entry) bool { return e.Original() != newest.Original() }); i >= 0 {
		return nil, hint.Errorf("give the quarantine_path of the one you mean", "these bytes were taken from several places: %s is %q, and %s is %q",
			matches[i].Path(), matches[i].Original(), newest.Path(), newest.Original())
	}
	return newest, nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func origin(c *call.Call, path string) vault.Origin {
	by := c.Caller.Name
	if approver := c.ApprovedBy(); approver != "" {
		by += ", approved by " + approver
	}
	return vault.Origin{Path: path, By: by, Case: c.Case}
}

// Stored names a vault entry that a call made.
type Stored struct {
	QuarantinePath string `json:"quarantine_path"`
	Ref            string `json:"ref"`
	SHA256         string `json:"sha256"`
	OriginalPath   string `json:"original_path"`
	Size           int64  `json:"size"`
}

// publish lets the other tools open e by its ref. The entry stands whether or not that works.
func publish(ctx context.Context, c *call.Call, e *vault.Entry) Stored {
	if err := recordEntry(context.WithoutCancel(ctx), c.Env, e); err != nil {
		c.Warn("ref_not_recorded", "the entry is safe, but other tools cannot open its ref: %v", err)
	}
	c.Share(refs.Of(e.SHA256))
	return stored(e)
}

func stored(e *vault.Entry) Stored {
	return Stored{e.Path(), refs.Of(e.SHA256), e.SHA256, e.Original(), e.Size}
}

func recordEntry(ctx context.Context, env *call.Env, e *vault.Entry) error {
	return env.Refs.Record(ctx, refs.Sighting{Ref: refs.Of(e.SHA256), Kind: kindVault, Location: e.Path(), Name: filepath.Base(e.Original())})
}

// Deposit puts bytes from another state directory in env's vault.
func Deposit(ctx context.Context, env *call.Env, r io.Reader, name, by string) error {
	v, err := openVaults(env)
	if err != nil {
		return err
	}
	defer v.Close()
	e, err := v.own.Deposit(ctx, r, vault.Origin{Path: name, By: by})
	if err != nil {
		return err
	}
	return recordEntry(ctx, env, e)
}

// openVaultRef needs no key: the registry checks the bytes against the ref.
func openVaultRef(_ context.Context, path string) (io.ReadCloser, int64, error) {
	root, err := os.OpenRoot(filepath.Dir(path) + "/.")
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()
	e, err := vault.Open(root, nil).Entry(filepath.Base(path))
	if err != nil {
		return nil, 0, err
	}
	content, err := e.Open()
	if err != nil {
		return nil, 0, err
	}
	if refs.HoldsCredentials(e.Original(), content) {
		return nil, 0, errors.Join(fmt.Errorf("%q: %w", e.Original(), refs.ErrCredentials), content.Close())
	}
	return content, content.Size(), nil
}
