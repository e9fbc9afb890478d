package sca

import (
	"archive/zip"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/cache"
	"glovebox/engines/sca/internal/ecosystem"
	"glovebox/engines/sca/internal/osv"
)

// ExportsURL is where OSV publishes its exports.
const ExportsURL = "https://osv-vulnerabilities.storage.googleapis.com"

const maxExport = 8 << 30

// Export is a file to import.
type Export struct{ Ecosystem, Path string }

// FindExports returns the export that path is, or those in the folder that it is.
func FindExports(path string) ([]Export, error) {
	next := "give an all.zip from " + ExportsURL + "/<Ecosystem>/, or a folder of <Ecosystem>/all.zip, for any of " + strings.Join(ecosystem.All(), ", ")
	info, err := os.Stat(path)
	if err != nil {
		return nil, advice.Errorf(next, "%w", err)
	}
	var exports []Export
	if info.IsDir() {
		for _, name := range ecosystem.All() {
			if export := findExport(path, name); export != "" {
				exports = append(exports, Export{name, export})
			}
		}
		if exports != nil {
			return exports, nil
		}
		if _, err := os.Stat(filepath.Join(path, exportName)); err != nil {
			return nil, advice.Errorf(next, "%s holds no export", path)
		}
		path = filepath.Join(path, exportName)
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, advice.Errorf(next, "read %s: %w", path, err)
	}
	defer archive.Close()
	name := osv.EcosystemOf(&archive.Reader)
	if name == "" {
		return nil, advice.Errorf(next, "%s is not the export of one ecosystem that Glovebox audits", path)
	}
	return []Export{{name, path}}, nil
}

// Import copies an export into the store. On an error the old one stays in use.
func (s Store) Import(ctx context.Context, e Export) error {
	f, err := os.Open(e.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := s.install(ctx, e.Ecosystem, f, ""); err != nil {
		return advice.Errorf("the old data stays in use; copy the export again", "import %s: %w", e.Path, err)
	}
	return nil
}

// Update downloads an ecosystem's export from under base, unless the store has the same one.
// On an error the old one stays in use. Progress is told the bytes so far, and in all if known.
func (s Store) Update(ctx context.Context, base, name string, progress func(done, total int64)) (changed bool, err error) {
	const next, patience = "the old data stays in use; try again, or carry the export here and use `glovebox db import`", time.Minute
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(patience, func() { cancel(fmt.Errorf("nothing arrived for %v", patience)) })
	defer stall.Stop()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(base, "/")+"/"+name+"/"+exportName, nil)
	if err != nil {
		return false, advice.Errorf("give --url as https://HOST/PATH", "%w", err)
	}
	reply, err := http.DefaultClient.Do(req) //nolint:bodyclose // it is closed below, which the wrapper around it hides
	if err != nil {
		return false, advice.Errorf(next, "download the advisories for %s: %w", name, err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return false, advice.Errorf(next, "%s answered with HTTP %d", req.URL.Redacted(), reply.StatusCode)
	}
	sum := statedSum(reply.Header)
	if sum != "" && sum == sumOfFile(filepath.Join(s.Dir, name, exportName)) {
		return false, nil
	}
	body := &watched{Reader: reply.Body, seen: func(done int64, over bool) {
		if stall.Reset(patience); over {
			stall.Stop()
		}
		progress(done, max(reply.ContentLength, 0))
	}}
	if err := s.install(ctx, name, body, sum); err != nil {
		return false, advice.Errorf(next, "download %s: %w", req.URL.Redacted(), err)
	}
	return true, nil
}

// install puts an export in its place only once it is on disk and has been read through.
func (s Store) install(ctx context.Context, name string, content io.Reader, wantSum string) error {
	place := filepath.Join(s.Dir, name, exportName)
	unlock, err := cache.Lock(ctx, place)
	if err != nil {
		return err
	}
	defer unlock()
	draft, err := os.Create(place + ".part") // under the lock, any other is a dead process's
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // it is gone after the rename
	defer draft.Close()
	if n, err := io.Copy(draft, io.LimitReader(content, maxExport)); err != nil {
		return err
	} else if n == maxExport {
		return fmt.Errorf("it has more than %d GiB", maxExport>>30)
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	if wantSum != "" && wantSum != sumOfFile(draft.Name()) {
		return errors.New("it does not have the checksum that the server states")
	}
	source := s.source(name, place)
	source.Export = draft.Name()
	if _, _, err := source.Lookup(ctx, nil); err != nil {
		return err
	}
	return os.Rename(draft.Name(), place)
}

// statedSum returns the CRC-32C that Google's storage gives for a file, or "".
func statedSum(header http.Header) string {
	for hash := range strings.SplitSeq(strings.Join(header.Values("X-Goog-Hash"), ","), ",") {
		if sum, ok := strings.CutPrefix(strings.TrimSpace(hash), "crc32c="); ok {
			return sum
		}
	}
	return ""
}

// sumOfFile returns "" for a file that cannot be read.
func sumOfFile(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	sum := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	if _, err := io.Copy(sum, f); err != nil {
		return ""
	}
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint32(nil, sum.Sum32()))
}

// watched tells of each read.
type watched struct {
	io.Reader
	done int64
	seen func(done int64, over bool)
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	w.done += int64(n)
	w.seen(w.done, err != nil)
	return n, err
}
