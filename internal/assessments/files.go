package assessments

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glovebox/engines/assess/report"
	"glovebox/internal/schema"
	"glovebox/internal/workspace"
)

// Lock waits until no other assessment of this state directory is running.
func Lock(ctx context.Context, stateDir string, waiting func()) (io.Closer, error) {
	f, err := os.OpenFile(filepath.Join(stateDir, "assess.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == unix.EWOULDBLOCK {
		waiting()
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), f.Close())
		case <-time.After(100 * time.Millisecond):
		}
	}
	return f, nil
}

// Publish writes r to HOST.json in dir, readable by dir's group and by nobody else.
func Publish(dir string, r report.Report) error {
	doc, err := schema.Encode(&r)
	if err != nil {
		return err
	}
	var st unix.Stat_t
	if err := unix.Stat(dir, &st); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	name := strings.Map(func(c rune) rune {
		if c == '-' || c == '.' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' {
			return c
		}
		return '_'
	}, r.Host)
	if r.Root != "" { // an image can claim any host's name
		name = "image-" + name
	}
	f, err := renameio.NewPendingFile(filepath.Join(dir, name+".json"), renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o640))
	if err != nil {
		return err
	}
	defer f.Cleanup() //nolint:errcheck // a no-op once the file is in place
	_, err = f.Write(append(doc, '\n'))
	if err = errors.Join(err, f.Chown(-1, int(st.Gid))); err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}

// Published returns this machine's reports in dir that root or this user wrote.
func Published(dir string) (reports []*report.Report, err error) {
	entries, err := os.ReadDir(dir)
	self, _ := os.Hostname()
	for _, e := range entries {
		info, infoErr := e.Info()
		if infoErr != nil || !strings.HasSuffix(e.Name(), ".json") {
			continue
		}
		if st, _ := info.Sys().(*syscall.Stat_t); st.Uid != 0 && int(st.Uid) != os.Geteuid() {
			continue
		}
		r, readErr := ReadFile(filepath.Join(dir, e.Name()))
		if err = errors.Join(err, readErr); readErr == nil && (r.Host == self || r.Root != "") {
			reports = append(reports, r)
		}
	}
	return reports, err
}

// ReadFile reads a published report, or the output of `assess --format json`.
func ReadFile(path string) (*report.Report, error) {
	const largest = 64 << 20
	f, err := workspace.OpenAny(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var r *report.Report
	// A schedule's output holds one report after another, and the last is the newest.
	for dec := json.NewDecoder(transform.NewReader(io.LimitReader(f, largest), unicode.BOMOverride(transform.Nop))); err == nil && dec.More(); {
		r = &report.Report{}
		err = dec.Decode(r)
	}
	if err == nil && (r == nil || r.Host == "" || r.FinishedAt.IsZero() || len(r.Checks) == 0) {
		err = errors.New("it lacks a host, a time or checks")
	}
	if err != nil {
		return nil, fmt.Errorf("%q is no assessment's result: %w", path, err)
	}
	return r, nil
}
