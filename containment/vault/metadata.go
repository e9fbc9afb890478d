package vault

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/containment/internal/inode"
)

func stat(info fs.FileInfo) *syscall.Stat_t {
	st, _ := info.Sys().(*syscall.Stat_t)
	return st
}

func fd(f *os.File) int { return int(f.Fd()) }

// describe records all that restoring f would need.
func describe(f *os.File, about Origin) (Record, error) {
	info, err := f.Stat()
	if err != nil {
		return Record{}, err
	}
	st := stat(info)
	r := newRecord(about)
	r.UID, r.GID, r.Mode = int(st.Uid), int(st.Gid), Mode(st.Mode&0o7777)
	r.Accessed, r.Modified, r.Changed = utc(st.Atim.Unix()), utc(st.Mtim.Unix()), utc(st.Ctim.Unix())
	var stx unix.Statx_t
	if unix.Statx(fd(f), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &stx) == nil && stx.Mask&unix.STATX_BTIME != 0 {
		r.Born = utc(stx.Btime.Sec, int64(stx.Btime.Nsec))
	}
	r.Locks = inode.Locks(f)
	if err := inode.EachXattr(f, func(name string, value []byte) { r.Xattrs = append(r.Xattrs, Xattr{name, value}) }); err != nil {
		return Record{}, fmt.Errorf("read the extended attributes of %q: %w", about.Path, err)
	}
	return r, nil
}

// utc leaves out a time that RFC 3339 cannot hold, or forging one would keep a file out
// of the vault.
func utc(sec, nsec int64) time.Time {
	if t := time.Unix(sec, nsec).UTC(); t.Year() > 0 && t.Year() < 10000 {
		return t
	}
	return time.Time{}
}
