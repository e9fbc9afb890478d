package checks

import (
	"slices"
	"testing"
)

// No test can have the kernel hide a process, so this one stands in for the kernel.
func TestOnlyAProcessThatStaysUnlistedIsHidden(t *testing.T) {
	const listed, hidden, justStarted, justEnded = 1, 2, 3, 4
	listings, asked := 0, map[int]int{}
	got := unlisted(10, func(pid int) bool {
		asked[pid]++
		return pid == listed || pid == hidden || pid == justStarted || pid == justEnded && asked[pid] == 1
	}, func() map[int]bool {
		listings++
		return map[int]bool{listed: true, justStarted: listings > 1}
	})
	if !slices.Equal(got, []int{hidden}) {
		t.Errorf("got %v", got)
	}
}
