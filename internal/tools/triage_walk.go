package tools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/workspace"
)

// maxTriageEntries bounds the files and folders that one call goes through.
const maxTriageEntries = 200_000

// triageTarget is a file that is not yet open.
type triageTarget struct {
	shown string
	size  int64
	open  func(context.Context) (*call.Sample, error)
}

// triageWalk lists the files under some paths.
type triageWalk struct {
	*call.Call
	skip func(path, reason string, unseen bool)

	targets []triageTarget
	roots   []*os.Root
	entries int
}

// triageFolder is a folder that the caller named.
type triageFolder struct {
	*os.Root
	shown, real string
}

func (w *triageWalk) close() {
	for _, root := range w.roots {
		root.Close()
	}
}

func (w *triageWalk) add(ctx context.Context, path string) error {
	s, err := w.OpenSample(ctx, path)
	if errors.Is(err, workspace.ErrIsDir) {
		return w.addFolder(ctx, path)
	}
	if err != nil {
		return err
	}
	defer s.Close()
	size, err := s.Seek(0, io.SeekEnd)
	if err == nil {
		w.targets = append(w.targets, triageTarget{s.Shown, size, func(ctx context.Context) (*call.Sample, error) { return w.OpenSample(ctx, path) }})
	}
	return err
}

func (w *triageWalk) addFolder(ctx context.Context, path string) error {
	root, err := w.OpenDir(path)
	if err != nil {
		return err
	}
	w.roots = append(w.roots, root)
	real, err := workspace.DirPath(root)
	if err != nil {
		return err
	}
	return w.descend(ctx, triageFolder{root, path, real}, ".")
}

// descend is not [fs.WalkDir], which refuses names that are not UTF-8.
func (w *triageWalk) descend(ctx context.Context, top triageFolder, rel string) error {
	entries, err := readFolder(top.Root, rel, maxTriageEntries+1-w.entries)
	if err != nil {
		w.skip(filepath.Join(top.shown, rel), err.Error(), true)
	}
	if w.entries += len(entries); w.entries > maxTriageEntries {
		return hint.Errorf("triage its folders one at a time", "%q has more than %d entries", top.shown, maxTriageEntries)
	}
	for _, entry := range entries {
		name := filepath.Join(rel, entry.Name())
		switch shown := filepath.Join(top.shown, name); {
		case w.Hidden(filepath.Join(top.real, name)):
			w.skip(shown, "it is one of Glovebox's own files, which only the operator can triage", true)
		case entry.IsDir():
			if err := w.descend(ctx, top, name); err != nil {
				return err
			}
		case entry.Type() == fs.ModeSymlink:
			if _, err := top.Stat(name); err == nil || errors.Is(err, fs.ErrNotExist) {
				w.skip(shown, "it is a symbolic link that stays in the folder", false)
			} else {
				w.skip(shown, "it is a symbolic link that leads out of the folder; name its target to triage that", true)
			}
		default:
			w.addEntry(top, name, entry)
		}
	}
	return ctx.Err()
}

func readFolder(root *os.Root, rel string, most int) ([]fs.DirEntry, error) {
	dir, err := root.Open(rel + "/.") // with the dot, a FIFO swapped in is refused, not waited on
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(most)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return entries, err
}

// addEntry leaves it to opening to refuse what is no regular file.
func (w *triageWalk) addEntry(top triageFolder, name string, entry fs.DirEntry) {
	target := triageTarget{shown: filepath.Join(top.shown, name)}
	if info, err := entry.Info(); err == nil {
		target.size = info.Size()
	}
	target.open = func(context.Context) (*call.Sample, error) {
		f, err := workspace.OpenIn(top.Root, name)
		if err != nil {
			return nil, err
		}
		s := &call.Sample{File: f, Shown: target.shown, Path: workspace.PathOf(f)}
		if w.Hidden(s.Path) { // the name may have become a link since it was listed
			f.Close()
			return nil, fmt.Errorf("%q is %w", target.shown, workspace.ErrProtected)
		}
		return s, nil
	}
	w.targets = append(w.targets, target)
}

// groupAlike puts together the files that have the same size, start and end, so that only
// those need hashing before triage. The largest come first, to keep every core busy to the end.
func groupAlike(ctx context.Context, targets []triageTarget) (groups [][]triageTarget) {
	type likeness struct {
		size int64
		ends [sha256.Size]byte
	}
	sizes, index := map[int64]int{}, map[likeness]int{}
	for _, t := range targets {
		sizes[t.size]++
	}
	for _, t := range targets {
		key := likeness{size: t.size}
		if sizes[t.size] > 1 && ctx.Err() == nil {
			key.ends = hashEnds(ctx, t)
		}
		if _, ok := index[key]; !ok {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], t)
	}
	slices.SortStableFunc(groups, func(a, b []triageTarget) int { return cmp.Compare(b[0].size, a[0].size) })
	return groups
}

// hashEnds ignores failures: triage meets them again, and reports them.
func hashEnds(ctx context.Context, t triageTarget) [sha256.Size]byte {
	const part = 2048
	var ends [2 * part]byte
	if s, err := t.open(ctx); err == nil {
		defer s.Close()
		_, _ = s.ReadAt(ends[:part], 0)
		_, _ = s.ReadAt(ends[part:], max(t.size-part, 0))
	}
	return sha256.Sum256(ends[:])
}
