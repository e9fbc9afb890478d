package testenv

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Unpacked returns a folder with the files of a Debian package, which is fetched once into
// the user's cache and never installed.
func Unpacked(tb testing.TB, pkg string) string {
	tb.Helper()
	dir := filepath.Join(cacheDir(tb), pkg)
	if _, err := os.Stat(dir); err == nil {
		return dir
	}
	const script = `mkdir -p "$2.new" && apt-get download "$1" && dpkg-deb -x ./*.deb "$2.new" && mv "$2.new" "$2"`
	cmd := exec.Command("sh", "-c", script, "sh", pkg, dir)
	cmd.Dir = tb.TempDir()
	if out, err := cmd.CombinedOutput(); err != nil {
		Unavailable(tb, "needs the Debian package %s: %v\n%s", pkg, err, out)
	}
	return dir
}

// Debian returns a fresh root of a Debian release with these packages, for one test to
// change. The first call builds it with mmdebstrap, into the user's cache.
func Debian(tb testing.TB, suite string, packages ...string) string {
	tb.Helper()
	Root(tb)
	Program(tb, "mmdebstrap", "mmdebstrap")
	include := strings.Join(packages, ",")
	archive := filepath.Join(cacheDir(tb), fmt.Sprintf("%s-%.4x.tar", suite, sha256.Sum256([]byte(include))))
	root := filepath.Join(tb.TempDir(), "root")
	const script = `[ -e "$1" ] || { mmdebstrap --quiet --format=tar --include="$3" "$2" "$1.new" && mv "$1.new" "$1"; }
		mkdir "$4" && tar --xattrs --xattrs-include='*' --numeric-owner -xpf "$1" -C "$4"`
	if out, err := exec.Command("sh", "-ec", script, "sh", archive, suite, include, root).CombinedOutput(); err != nil {
		Unavailable(tb, "needs a root of Debian %s: %v\n%s", suite, err, out)
	}
	return root
}

func cacheDir(tb testing.TB) string {
	tb.Helper()
	cache, err := os.UserCacheDir()
	if cache = filepath.Join(cache, "glovebox-tests"); err == nil {
		err = os.MkdirAll(cache, 0o755)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return cache
}
