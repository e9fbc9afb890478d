package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The inode flags of chattr +i and +a. Either keeps a file from being moved.
const (
	flagImmutable = 0x10
	flagAppend    = 0x20
	lockFlags     = flagImmutable | flagAppend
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
	r.Locks = locksOf(f)
	if r.Xattrs, err = xattrsOf(f); err != nil {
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

func xattrsOf(f *os.File) ([]Xattr, error) {
	buf := make([]byte, 64<<10) // the kernel's limit, for the list and for each value
	n, err := unix.Flistxattr(fd(f), buf)
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var all []Xattr
	for name := range strings.FieldsFuncSeq(string(buf[:n]), func(r rune) bool { return r == 0 }) {
		n, err := unix.Fgetxattr(fd(f), name, buf)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", name, err)
		}
		all = append(all, Xattr{name, append([]byte{}, buf[:n]...)})
	}
	return all, nil
}

// locksOf is 0 on a file system that has no inode flags.
func locksOf(f *os.File) uint32 {
	flags, _ := unix.IoctlGetUint32(fd(f), unix.FS_IOC_GETFLAGS)
	return flags & lockFlags
}

func setLocks(f *os.File, locks uint32) error {
	flags, err := unix.IoctlGetUint32(fd(f), unix.FS_IOC_GETFLAGS)
	if err != nil {
		return err
	}
	return unix.IoctlSetPointerInt(fd(f), unix.FS_IOC_SETFLAGS, int(flags&^lockFlags|locks&lockFlags))
}

// unlocked runs do with f's locks cleared, and sets them again whatever happens.
func unlocked(f *os.File, do func() error) error {
	locks := locksOf(f)
	if locks == 0 {
		return do()
	}
	if err := setLocks(f, 0); err != nil {
		return fmt.Errorf("clear the immutable or append-only flag, which takes CAP_LINUX_IMMUTABLE: %w", err)
	}
	err := do()
	if info, statErr := f.Stat(); statErr == nil && stat(info).Nlink == 0 {
		return err // a locked inode with no name could never be freed
	}
	return errors.Join(err, setLocks(f, locks))
}
