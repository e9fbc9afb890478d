package vault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
	"glovebox/containment/internal/inode"
)

// Restore writes the entry's file as name in dir, which must be free, and keeps the entry.
// It returns what it could not bring back.
//
// Set-id bits, capabilities, other privileged attributes and inode flags come back only
// if privileges is set and the record is sealed. The caller answers for where the file goes.
func (e *Entry) Restore(ctx context.Context, dir *os.Root, name string, privileges bool) (omitted []string, err error) {
	if err := Vacant(dir, name); err != nil {
		return nil, err
	}
	parent, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	r := restoration{Entry: e, privileges: privileges && e.Sealed}
	place := func() error { return r.place(ctx, dir, name) }
	if r.privileges && e.ParentLocks != 0 {
		err = inode.Unlocked(parent, place)
	} else {
		err = place()
	}
	if err != nil {
		return nil, advice.Errorf("nothing was restored; `glovebox vault verify` checks the entry, and another destination may help",
			"restore %q: %w", name, err)
	}
	return r.omitted, nil
}

// Vacant says why a file could not be restored as name in dir without overwriting.
func Vacant(dir *os.Root, name string) error {
	_, err := dir.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return advice.Errorf("give another destination, or quarantine what is there first", "%q already exists, and restore never overwrites", name)
}

type restoration struct {
	*Entry
	privileges bool
	omitted    []string
}

func (r *restoration) place(ctx context.Context, dir *os.Root, name string) error {
	d, err := r.vault.newDraft(dir)
	if err != nil {
		return err
	}
	defer d.discard()
	err = r.vault.steps(
		step{"write file", func() error { return r.copyTo(ctx, d) }},
		step{"set metadata", func() error { return r.setMetadata(d) }},
		step{"sync file", d.Sync},
		step{"publish file", func() error { return d.publish(name) }},
	)
	if err == nil && r.Locks != 0 && r.permitted("the immutable or append-only flag") {
		r.note("the immutable or append-only flag", inode.SetLocks(d.File, r.Locks))
	}
	return err
}

// setMetadata keeps an order: a change of owner clears set-id bits and capabilities, and
// a read-only mode would refuse attributes.
func (r *restoration) setMetadata(d *draft) error {
	ownerErr := d.Chown(r.UID, r.GID)
	r.note(fmt.Sprintf("the owner %d:%d", r.UID, r.GID), ownerErr)
	for _, x := range r.Xattrs {
		harmless := strings.HasPrefix(x.Name, "user.") || x.Name == "system.posix_acl_access"
		if what := fmt.Sprintf("the attribute %q", x.Name); harmless || r.permitted(what) {
			r.note(what, unix.Fsetxattr(fd(d.File), x.Name, x.Value, 0))
		}
	}
	const setID = unix.S_ISUID | unix.S_ISGID
	mode := uint32(r.Mode)
	if mode&setID != 0 && (!r.permitted("the setuid or setgid bit") || ownerErr != nil || r.UID < 0 || r.GID < 0) {
		mode &^= setID
	}
	if err := unix.Fchmod(fd(d.File), mode); err != nil {
		return err
	}
	r.note("the times", unix.UtimesNano(d.procPath(), []unix.Timespec{timespec(r.Accessed), timespec(r.Modified)}))
	return nil
}

func (r *restoration) permitted(what string) bool {
	switch {
	case !r.Sealed:
		r.omitted = append(r.omitted, what+": the record was edited, or written under another state directory")
	case !r.privileges:
		r.omitted = append(r.omitted, what+": it comes back only at the original path, on a person's word")
	}
	return r.privileges
}

func (r *restoration) note(what string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		r.omitted = append(r.omitted, what+": "+err.Error())
	}
}

func timespec(t time.Time) unix.Timespec {
	ts, err := unix.TimeToTimespec(t)
	if t.IsZero() || err != nil {
		return unix.Timespec{Nsec: unix.UTIME_OMIT}
	}
	return ts
}
