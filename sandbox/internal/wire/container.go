package wire

import "fmt"

// What every container has, whoever builds it.
const (
	Hostname     = "sandbox"
	SharedMemory = 64 << 20
)

// EtcFiles returns the files that programs need to find their user and localhost.
func EtcFiles(user int) map[string]string {
	return map[string]string{
		"/etc/passwd": fmt.Sprintf("nobody:x:%d:%[1]d::%s:/bin/false\n", user, TempDir),
		"/etc/group":  fmt.Sprintf("nogroup:x:%d:\n", user),
		"/etc/hosts":  "127.0.0.1 localhost " + Hostname + "\n::1 localhost\n",
	}
}

// Options returns the tmpfs options of scratch space. Files cost memory even when they
// are empty, so their number is bounded too.
func (m Mount) Options(user int) string {
	return fmt.Sprintf("size=%d,nr_inodes=%d,mode=755,uid=%d,gid=%[3]d", m.Size, 1024+m.Size/4096, user)
}
