// Package testenv gives tests the real things they need, all of them private: the built
// binary, container engines, and programs to compare with. Only tests import it.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Unavailable skips the test, saying why. Under GLOVEBOX_TEST_STRICT, as in CI, it fails
// instead, because a skipped test is not a passed one.
func Unavailable(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("GLOVEBOX_TEST_STRICT") != "" {
		tb.Fatalf("cannot run, and skips are failures: "+format, args...)
	}
	tb.Skipf(format, args...)
}

// Program returns the path of a program that the Debian package pkg provides.
func Program(tb testing.TB, name, pkg string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(tb, "needs %s: apt-get install %s", name, pkg)
	}
	return path
}

// Root requires the privileges to make namespaces and start engines.
func Root(tb testing.TB) {
	tb.Helper()
	if os.Geteuid() != 0 {
		Unavailable(tb, "needs root")
	}
}
