package tools

import (
	"bufio"
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"time"

	"glovebox/engines/triage"
	"glovebox/engines/triage/report"
	"glovebox/internal/call"
	"glovebox/internal/refs"
)

// The kinds of ref that triage records.
const (
	kindChild = "child" // unpacked again from its parent; the location is a childPlace
	kindKept  = "kept"  // in the state directory; the location is a childPlace too
)

// childPlace is stored, so its fields are a format.
type childPlace struct {
	Ref    string `json:"ref"`
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	Parent string `json:"parent"`
	Index  int    `json:"index,omitempty"`
	Offset int64  `json:"offset,omitempty"`
}

// sightings says where each file of a tree can be found again. realPath may be "".
func sightings(tree *report.Tree, realPath string) (all []refs.Sighting) {
	if tree.Ref != "" && realPath != "" {
		all = append(all, refs.File(tree.Ref, realPath))
	}
	for _, c := range tree.Children {
		location, err := json.Marshal(childPlace{c.Ref, c.Path, c.Size, c.Parent, c.Origin.Index, c.Origin.Offset})
		if err != nil || c.Ref == "" {
			continue
		}
		kind := kindChild
		if c.Origin.NeedsPassword() {
			kind = kindKept
		}
		all = append(all, refs.Sighting{Ref: c.Ref, Kind: kind, Location: string(location), Name: path.Base(c.Path)})
	}
	return all
}

// opening marks, in a context, a ref that is being opened. An archive can hold itself.
type opening string

func childSource(env *call.Env) refs.Source {
	return func(ctx context.Context, location string) (io.ReadCloser, int64, error) {
		var place childPlace
		if err := json.Unmarshal([]byte(location), &place); err != nil {
			return nil, 0, err
		}
		if ctx = context.WithValue(ctx, opening(place.Ref), true); ctx.Value(opening(place.Parent)) != nil {
			return nil, 0, errors.New("it was only seen inside itself")
		}
		parent, _, err := env.Refs.Open(ctx, place.Parent)
		if err != nil {
			return nil, 0, err
		}
		engine := triage.New(triage.Options{ScratchDir: env.Config.StateDir})
		engine.Close() // so the one worker that it starts ends with its job
		content, err := engine.Open(ctx, parent, report.Origin{Index: place.Index, Offset: place.Offset}, place.Size)
		if err != nil {
			parent.Close()
			return nil, 0, err
		}
		return unlessCredentials(place, content, content, parent)
	}
}

type closingReader struct {
	io.Reader
	closers []io.Closer
}

func (r closingReader) Close() (err error) {
	for _, c := range r.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

func unlessCredentials(place childPlace, content io.Reader, closers ...io.Closer) (io.ReadCloser, int64, error) {
	const enough = 8 << 10
	buffered := bufio.NewReaderSize(content, enough)
	r := closingReader{buffered, closers}
	head, err := buffered.Peek(enough)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err == nil && refs.HoldsCredentials("/"+place.Name, bytes.NewReader(head)) {
		err = fmt.Errorf("%q: %w", place.Name, refs.ErrCredentials)
	}
	if err != nil {
		return nil, 0, errors.Join(err, r.Close())
	}
	return r, place.Size, nil
}

// memberStore is a folder of the members that only a caller's or a mail's password opened.
// Keeping them is how their refs work with no password stored. Each is scrambled under its own
// hash, so that nothing runs it and no scanner removes it.
type memberStore string

// keptFor is how long a member stays after it was last triaged.
const keptFor = 30 * 24 * time.Hour

func keptMembers(env *call.Env) memberStore {
	return memberStore(filepath.Join(env.Config.StateDir, "members"))
}

func (m memberStore) path(ref string) string {
	return filepath.Join(string(m), fmt.Sprintf("%x", sha256.Sum256([]byte("name "+ref))))
}

func scrambled(ref string, r io.Reader) io.Reader {
	key := sha256.Sum256([]byte("key " + ref))
	block, _ := aes.NewCipher(key[:]) // the size is right
	return cipher.StreamReader{S: cipher.NewCTR(block, make([]byte, aes.BlockSize)), R: r}
}

func (m memberStore) put(ref string, content io.Reader) error {
	if err := os.MkdirAll(string(m), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(string(m), "new-")
	if err != nil {
		return err
	}
	sum := sha256.New()
	_, err = io.Copy(f, scrambled(ref, io.TeeReader(content, sum)))
	if err = errors.Join(err, f.Close()); err == nil && refs.Of(fmt.Sprintf("%x", sum.Sum(nil))) != ref {
		err = errors.New("its bytes do not match its hash")
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), m.path(ref))
}

// prune does what it can: a member that stays too long harms nothing.
func (m memberStore) prune() {
	entries, _ := os.ReadDir(string(m))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(filepath.Join(string(m), entry.Name()))
		}
	}
}

func (m memberStore) open(_ context.Context, location string) (io.ReadCloser, int64, error) {
	var place childPlace
	if err := json.Unmarshal([]byte(location), &place); err != nil {
		return nil, 0, err
	}
	f, err := os.Open(m.path(place.Ref))
	if err != nil {
		return nil, 0, fmt.Errorf("%q needs its archive's password again: %w", place.Name, err)
	}
	return unlessCredentials(place, scrambled(place.Ref, f), f)
}
