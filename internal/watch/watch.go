// Package watch notices the files that have finished arriving in a folder.
//
// It polls, which also works on network shares, where most drop folders are.
package watch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/internal/workspace"
)

// longSettle is the wait for a name that programs give a file while they write it. Such a file
// is still taken in the end, or the name would hide it.
const longSettle = 10 * time.Minute

// Folder is one drop folder, with all below it.
type Folder struct {
	DB     *sql.DB
	Path   string
	Settle time.Duration
	// Skip names the folders to leave out, by their whole paths.
	Skip func(path string) bool
	// Handle is given each file once, by its name in the folder. After an error it is given
	// the file again only if that is changed, if only in its mode.
	Handle func(ctx context.Context, name string) error

	files map[string]sighting
}

// sighting is a file as it has been since a time.
type sighting struct {
	content, inode string // versions: of its bytes, and of those and its metadata
	since          time.Time
	done           bool
}

// Poll handles the files that are ready at now. The error is for what could not be seen.
func (f *Folder) Poll(ctx context.Context, now time.Time) (unseen error) {
	root, err := os.OpenRoot(f.Path)
	if err != nil {
		return err
	}
	defer root.Close()
	present := map[string]sighting{}
	err = fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && f.Skip(filepath.Join(f.Path, name)) {
			return fs.SkipDir
		}
		if err == nil && d.Type().IsRegular() {
			present[name], err = f.consider(ctx, root, name, now)
		}
		if !errors.Is(err, fs.ErrNotExist) && unseen == nil {
			unseen = err
		}
		return ctx.Err()
	})
	f.files = present
	return errors.Join(err, unseen)
}

func (f *Folder) consider(ctx context.Context, root *os.Root, name string, now time.Time) (sighting, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return sighting{}, err
	}
	st, _ := info.Sys().(*syscall.Stat_t)
	s := sighting{content: fmt.Sprint(st.Ino, st.Size, st.Mtim.Nano()), since: now}
	if s.inode = fmt.Sprint(s.content, " ", st.Ctim.Nano()); f.files[name].inode == s.inode {
		s = f.files[name]
	}
	if s.done || now.Sub(s.since) < f.settleOf(name) || beingWritten(root, name) {
		return s, nil
	}
	path := []byte(filepath.Join(f.Path, name))
	err = f.DB.QueryRowContext(ctx, "SELECT true FROM watched WHERE path = ? AND version IN (?, ?)", path, s.content, s.inode).Scan(&s.done)
	if !errors.Is(err, sql.ErrNoRows) {
		return s, err
	}
	version := s.content
	if f.Handle(ctx, name) != nil {
		version = s.inode
	}
	// After the work, so that a crash repeats it and never skips it.
	_, err = f.DB.ExecContext(ctx, "INSERT OR REPLACE INTO watched (path, version) VALUES (?, ?)", path, version)
	s.done = err == nil
	return s, err
}

func (f *Folder) settleOf(name string) time.Duration {
	base := strings.ToLower(filepath.Base(name))
	if strings.HasPrefix(base, ".") || slices.Contains([]string{".part", ".partial", ".crdownload", ".filepart", ".tmp"}, filepath.Ext(base)) {
		return max(f.Settle, longSettle)
	}
	return f.Settle
}

// beingWritten asks for a read lease, which the kernel refuses while a writer has the file open.
// It tells only the file's owner or root; for others, the wait must do.
func beingWritten(root *os.Root, name string) bool {
	file, err := workspace.OpenIn(root, name)
	if err != nil {
		return false
	}
	defer file.Close() // which ends the lease
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	var on unix.Statfs_t
	// A network file system refuses leases for reasons of its own.
	return errors.Is(err, unix.EAGAIN) && unix.Fstatfs(int(file.Fd()), &on) == nil &&
		!slices.Contains([]uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}, uint32(on.Type))
}
