package testrun

import (
	"slices"
	"strings"

	"glovebox/engines/testrun/internal/report"
)

// judge fills r in from the runner's report. A test that lacks a dependency has not failed.
func (r *Result) judge(rep report.Report) {
	for _, f := range rep.Failures {
		r.Failures = append(r.Failures, Failure{Test: f.Test, Path: f.Path, Line: f.Line, Message: f.Message})
		switch {
		case f.Missing != "":
			r.Missing = f.Missing
		case !f.Unloaded:
			r.Counts.Failed++
		}
	}
	r.Counts.Passed, r.Counts.Skipped = rep.Passed, rep.Skipped
	r.Counts.Total = r.Counts.Passed + r.Counts.Failed + r.Counts.Skipped
	if rep.Text != nil {
		r.Job.Stdout = []byte(*rep.Text)
	}
	if r.Job.ExitCode != 0 && r.Missing == "" && r.Counts.Failed == 0 {
		r.Missing = report.Missing(string(r.Job.Stderr) + string(r.Job.Stdout))
	}
	r.Outcome = r.outcome()
}

func (r *Result) outcome() Outcome {
	said := string(r.Job.Stdout) + string(r.Job.Stderr)
	saysEmpty := func(words string) bool { return strings.Contains(said, words) }
	switch {
	case r.Job.TimedOut:
		return TimedOut
	case r.Job.OutOfMemory:
		return OutOfMemory
	case r.Job.Truncated:
		return Aborted
	case r.Counts.Failed > 0:
		return Failed
	case r.Missing != "":
		return MissingDependency
	case len(r.Failures) > 0:
		return BuildFailed
	case r.Job.ExitCode == 0 && r.Counts.Passed > 0:
		return Passed
	case r.Job.ExitCode == 0 || r.Counts.Passed == 0 && slices.ContainsFunc(emptyRunWords, saysEmpty):
		return NoTests
	}
	return Aborted
}

// emptyRunWords are those of the runners that exit with an error when they find no test.
var emptyRunWords = []string{"no tests ran", " deselected in ", "NO TESTS RAN", "No tests found", "must contain at least one test", "matched no packages"}
