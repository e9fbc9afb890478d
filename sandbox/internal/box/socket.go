package box

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// Probe connects to an engine's socket, so that a failure has its exact remedy. Service
// is the engine's systemd unit, and variable the one that names its socket.
func Probe(ctx context.Context, socket, service, variable string) error {
	const builtin = "; or choose the sandbox that needs no engine with --sandbox builtin"
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	switch {
	case err == nil:
		return conn.Close()
	case errors.Is(err, fs.ErrPermission):
		return Errorf(accessRemedy(socket)+builtin, "this user may not open %s's socket %s", service, socket)
	case errors.Is(err, fs.ErrNotExist):
		return Errorf("install and start it (`sudo systemctl start "+service+"`), or set "+variable+" to its socket"+builtin,
			"%s has no socket at %s", service, socket)
	}
	return Errorf("start it with `sudo systemctl start "+service+"`"+builtin, "%s does not answer: %w", service, err)
}

func accessRemedy(socket string) string {
	if info, err := os.Stat(socket); err == nil && info.Mode()&0o060 == 0o060 {
		gid := info.Sys().(*syscall.Stat_t).Gid
		if group, err := user.LookupGroupId(strconv.Itoa(int(gid))); err == nil && gid != 0 {
			return "run `sudo usermod -aG " + group.Name + " $USER` and log in again (that group is as strong as root)"
		}
	}
	return "run Glovebox with sudo"
}
