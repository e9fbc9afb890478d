// Package refs names bytes by their hash, so that what one tool finds the next can open.
//
// The registry remembers where bytes were seen. Opening a ref copies them from there
// into a nameless file and checks the hash, so the caller gets those bytes or an error,
// whatever has happened to the place since.
package refs

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/internal/hint"
	"glovebox/internal/store"
)

const prefix = "sha256:"

// Is reports whether s is meant as a ref, well formed or not.
func Is(s string) bool { return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix) }

// Of returns the ref for a SHA-256 in hex.
func Of(sha256Hex string) string { return prefix + sha256Hex }

// Parse returns s in its canonical form.
func Parse(s string) (string, error) {
	ref := strings.ToLower(strings.TrimSpace(s))
	if sum, err := hex.DecodeString(strings.TrimPrefix(ref, prefix)); err != nil || len(sum) != sha256.Size || !Is(ref) {
		return "", hint.Errorf("a ref is sha256: and all 64 hex digits, as an earlier result gave it", "%.80q is not a ref", s)
	}
	return ref, nil
}

// Sighting is one place where a ref's bytes were seen.
type Sighting struct {
	Ref      string
	Kind     string // chooses the [Source]
	Location string // means something to that source only
	Name     string // what to call the bytes; untrusted
}

// Source reads the bytes at a location, and says how many there are.
type Source func(ctx context.Context, location string) (r io.ReadCloser, size int64, err error)

// Registry records sightings and opens refs.
type Registry struct {
	db      *sql.DB
	scratch string
	sources map[string]Source
}

// New returns a registry that knows [KindFile] and the given sources. Large copies are
// made in the scratch folder.
func New(db *sql.DB, scratch string, sources map[string]Source) *Registry {
	r := &Registry{db: db, scratch: scratch, sources: map[string]Source{KindFile: openFile}}
	maps.Copy(r.sources, sources)
	return r
}

// Record remembers the sightings.
func (r *Registry) Record(ctx context.Context, sightings ...Sighting) error {
	if len(sightings) == 0 {
		return nil
	}
	now := time.Now().UnixNano()
	return store.Tx(ctx, r.db, func(tx *sql.Tx) error {
		insert, err := tx.PrepareContext(ctx, "INSERT OR REPLACE INTO refs (ref, kind, location, name, seen_at) VALUES (?, ?, ?, ?, ?)")
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, s := range sightings {
			if _, err := insert.ExecContext(ctx, s.Ref, s.Kind, []byte(s.Location), append([]byte{}, s.Name...), now); err != nil {
				return fmt.Errorf("record %s: %w", s.Ref, err)
			}
		}
		return nil
	})
}

// Open returns the bytes of ref in a file with no name, and where they came from.
func (r *Registry) Open(ctx context.Context, ref string) (*os.File, Sighting, error) {
	return r.OpenKind(ctx, ref, "")
}

// Locations lists every location of one kind.
func (r *Registry) Locations(ctx context.Context, kind string) ([]string, error) {
	return store.Rows(ctx, r.db, func(rows *sql.Rows, s *string) error { return rows.Scan(s) },
		"SELECT location FROM refs WHERE kind = ? ORDER BY seen_at", kind)
}

// OpenKind is [Registry.Open] among the sightings of one kind, or of any if kind is "".
func (r *Registry) OpenKind(ctx context.Context, ref, kind string) (*os.File, Sighting, error) {
	ref, err := Parse(ref)
	if err != nil {
		return nil, Sighting{}, err
	}
	sightings, err := store.Rows(ctx, r.db, func(rows *sql.Rows, s *Sighting) error {
		return rows.Scan(&s.Ref, &s.Kind, &s.Location, &s.Name)
	}, "SELECT ref, kind, location, name FROM refs WHERE ref = ?1 AND ?2 IN ('', kind) ORDER BY seen_at DESC", ref, kind)
	if err != nil {
		return nil, Sighting{}, err
	}
	if len(sightings) == 0 && kind != "" {
		return nil, Sighting{}, hint.Errorf("give a path instead", "%s names no %s that Glovebox has seen in a place of its own", ref, kind)
	}
	if len(sightings) == 0 {
		return nil, Sighting{}, hint.Errorf("use a ref from an earlier result with this state directory, or the file's path", "unknown ref %s", ref)
	}
	var first error
	for _, s := range sightings {
		f, err := r.fetch(ctx, s)
		if err == nil {
			return f, s, nil
		}
		if first == nil {
			first = err
		}
	}
	first = fmt.Errorf("%s can no longer be opened: %w", ref, first)
	if errors.Is(first, ErrCredentials) {
		return nil, Sighting{}, hint.Wrap(first, "the operator can examine it by its path")
	}
	return nil, Sighting{}, hint.Wrap(first, "triage the file or archive that holds it again, where it is now")
}

func (r *Registry) fetch(ctx context.Context, s Sighting) (*os.File, error) {
	source, ok := r.sources[s.Kind]
	if !ok {
		return nil, fmt.Errorf("it was recorded as %q by a newer version", s.Kind)
	}
	src, size, err := source(ctx, s.Location)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	f, err := r.nameless(size)
	if err != nil {
		return nil, fmt.Errorf("make a private copy: %w", err)
	}
	sum := sha256.New()
	if _, err = io.Copy(io.MultiWriter(f, sum), io.LimitReader(src, size)); err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err == nil && Of(hex.EncodeToString(sum.Sum(nil))) != s.Ref {
		err = fmt.Errorf("the bytes of %q have changed", s.Name)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// nameless makes a file that no path leads to and that cannot be executed. It stays in
// memory unless it is large.
func (r *Registry) nameless(size int64) (*os.File, error) {
	const inMemory = 256 << 20
	if size > inMemory {
		return os.OpenFile(r.scratch, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o400)
	}
	fd, err := unix.MemfdCreate("glovebox-ref", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), "ref")
	if err := f.Chmod(0o400); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
