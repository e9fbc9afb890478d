package tools

import (
	"glovebox/internal/call"
	"glovebox/sandbox"
)

// ranIn records where a job ran.
func ranIn(c *call.Call, place sandbox.Place) {
	c.RanIn(call.SandboxInfo{Backend: place.Backend, Image: place.Image, Network: "none"})
	if place.Fallback {
		c.Warn("builtin_sandbox", "this machine has no container engine, so the builtin sandbox was used; "+
			"install Docker or containerd, or choose it with --sandbox builtin")
	}
}

// metLimit makes the result incomplete, and reports so, if a job was stopped by a limit.
// Table is where the operator's file sets that job's limits.
func metLimit(c *call.Call, what, table string, r sandbox.Result) bool {
	switch {
	case r.TimedOut:
		c.Incomplete("timed_out", "%s was stopped after %v; ask for less, or raise timeout in [%s]", what, r.Limits.Time, table)
	case r.OutOfMemory:
		c.Incomplete("out_of_memory", "%s was killed for using more than %d MiB; ask for less, or raise memory_mb in [%s]", what, r.Limits.Memory>>20, table)
	case r.Truncated:
		c.Incomplete("output_truncated", "the output of %s was cut at %d MiB; ask for a smaller part", what, r.Limits.Output>>20)
	default:
		return false
	}
	return true
}
