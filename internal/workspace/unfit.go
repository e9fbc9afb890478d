package workspace

import (
	"path/filepath"
	"slices"
)

// Unfit reports whether dir is a place that a server must not take as its workspace
// unasked: the root, a home, or a system directory. Clients start servers in such
// places by accident.
func Unfit(dir, home string) bool {
	dir = realPath(dir)
	if home != "" && Under(dir, realPath(home)) {
		return true
	}
	whole := []string{"/", "/home", "/root", "/tmp", "/var", "/var/tmp", "/var/lib", "/var/log", "/var/www",
		"/opt", "/srv", "/mnt", "/media", "/usr", "/usr/local", "/usr/src", "/usr/local/src"}
	if slices.Contains(whole, dir) || filepath.Dir(dir) == "/home" {
		return true
	}
	if Under("/usr/src", dir) || Under("/usr/local/src", dir) {
		return false
	}
	trees := []string{"/bin", "/boot", "/dev", "/etc", "/lib", "/lib32", "/lib64", "/proc", "/run", "/sbin", "/sys",
		"/usr", "/var/spool", "/var/log", "/var/cache"}
	return slices.ContainsFunc(trees, func(tree string) bool { return Under(tree, dir) })
}
