package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Unpacked returns a folder with the files of a Debian package, which is fetched once into
// the user's cache and never installed.
func Unpacked(tb testing.TB, pkg string) string {
	tb.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		tb.Fatal(err)
	}
	dir := filepath.Join(cache, "glovebox-tests", pkg)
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
