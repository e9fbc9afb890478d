// Package inode reads and sets what a file has besides its content and its mode.
package inode

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// The flags of chattr +i and +a. Either keeps a file from being moved or replaced.
const (
	Immutable  = 0x10
	AppendOnly = 0x20
	locks      = Immutable | AppendOnly
)

// Locks returns those two flags. It is 0 on a file system that has none.
func Locks(f *os.File) uint32 {
	flags, _ := unix.IoctlGetUint32(int(f.Fd()), unix.FS_IOC_GETFLAGS)
	return flags & locks
}

// SetLocks sets those two flags, and leaves the others.
func SetLocks(f *os.File, to uint32) error {
	flags, err := unix.IoctlGetUint32(int(f.Fd()), unix.FS_IOC_GETFLAGS)
	if err != nil {
		return err
	}
	return unix.IoctlSetPointerInt(int(f.Fd()), unix.FS_IOC_SETFLAGS, int(flags&^locks|to&locks))
}

// Unlocked runs do with f's locks cleared, and sets them again whatever happens.
func Unlocked(f *os.File, do func() error) error {
	held := Locks(f)
	if held == 0 {
		return do()
	}
	if err := SetLocks(f, 0); err != nil {
		return fmt.Errorf("clear the immutable or append-only flag, which takes CAP_LINUX_IMMUTABLE: %w", err)
	}
	err := do()
	var st unix.Stat_t
	if unix.Fstat(int(f.Fd()), &st) == nil && st.Nlink == 0 {
		return err // a locked inode with no name could never be freed
	}
	return errors.Join(err, SetLocks(f, held))
}

// EachXattr calls each with every extended attribute.
func EachXattr(f *os.File, each func(name string, value []byte)) error {
	buf := make([]byte, 64<<10) // the kernel's limit, for the list and for each value
	n, err := unix.Flistxattr(int(f.Fd()), buf)
	if errors.Is(err, unix.ENOTSUP) {
		return nil
	}
	if err != nil {
		return err
	}
	for name := range strings.FieldsFuncSeq(string(buf[:n]), func(r rune) bool { return r == 0 }) {
		n, err := unix.Fgetxattr(int(f.Fd()), name, buf)
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		each(name, append([]byte{}, buf[:n]...))
	}
	return nil
}
