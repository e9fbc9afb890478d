package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"glovebox/internal/store"
)

// foreignOwner returns the owner of a state directory, if we are root and that is somebody
// else. Root trusts nothing in such a directory, and writes nothing to it.
func foreignOwner(stateDir string) (uid, gid int, foreign bool) {
	if os.Geteuid() != 0 {
		return 0, 0, false
	}
	for _, path := range []string{stateDir, stateDir + "/.", filepath.Join(stateDir, store.FileName)} {
		var st syscall.Stat_t
		if syscall.Lstat(path, &st) == nil && st.Uid != 0 {
			return int(st.Uid), int(st.Gid), true
		}
	}
	return 0, 0, false
}

// becomeOwner gives up root for good when the state directory is another user's.
func (a *app) becomeOwner(stateDir string) error {
	uid, gid, foreign := foreignOwner(stateDir)
	if !foreign {
		return nil
	}
	if gid == 0 { // root's group is root's too
		gid = uid
	}
	(&page{w: a.stderr}).Line("glovebox: %s belongs to user %d, so this command runs as that user, not as root", stateDir, uid)
	if err := errors.Join(syscall.Setgroups(nil), syscall.Setgid(gid), syscall.Setuid(uid)); err != nil {
		return fmt.Errorf("become user %d: %w", uid, err)
	}
	return nil
}
