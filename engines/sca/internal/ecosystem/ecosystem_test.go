package ecosystem

import (
	"cmp"
	"strings"
	"testing"
)

// Each line rises; versions joined by = are equal.
func TestOrder(t *testing.T) {
	for _, c := range [][2]string{
		{PyPI, "1.0.dev1 1.0a1=1.0-alpha1 1.0b2 1.0rc1=1.0.0RC1=1.0c1 1.0=1.0.0=v1=1.0+cpu 1.0.post1=1.0-1 1.0.1 1.9 1.10 2024.1 1!0.1"},
		{PyPI, "0.9 0.10.0-nightly-x 0.10.0 0.10.0.1-foo 0.11"}, // two are not PEP 440
		{NPM, "1.0.0-2 1.0.0-10 1.0.0-alpha 1.0.0-alpha.1 1.0.0=1.0.0+build 1.9.0 1.10.0"},
		{Go, "0.0.0-20190101000000-abcdefabcdef 0.0.0-20220906165146-f3363e06e74c 0.1.0 1.21.0-0 1.21.0-rc.2 2.0.0=v2.0.0+incompatible"},
		{Crates, "0.0.0-0 0.0.0 0.1.0"},
		{Maven, "1.0-alpha1 1.0-beta9 1.0-M1 1.0-rc1=1.0-CR1 1.0-SNAPSHOT 1=1.0.0=1.0.Final=1.0.0.RELEASE 1.0-sp1 1.0.1 2.9.10 2.9.10.8 2.10 30.0-android 30.0-jre"},
	} {
		order, steps := OrderOf(c[0]), strings.Fields(c[1])
		for i, left := range steps {
			for j, right := range steps {
				for a := range strings.SplitSeq(left, "=") {
					for b := range strings.SplitSeq(right, "=") {
						if got := cmp.Compare(order.Compare(a, b), 0); got != cmp.Compare(i, j) {
							t.Errorf("%s: %s against %s gives %d", c[0], a, b, got)
						}
					}
				}
			}
		}
	}
}

func FuzzOrderIsAntisymmetric(f *testing.F) {
	f.Add("1.0-x", "1.0.0_y+")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, name := range []string{PyPI, NPM} {
			if order := OrderOf(name); cmp.Compare(order.Compare(a, b), 0) != cmp.Compare(0, order.Compare(b, a)) {
				t.Errorf("%s: %q and %q", name, a, b)
			}
		}
		OrderOf(Maven).Compare(a, b)
	})
}
