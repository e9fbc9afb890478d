package tools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"glovebox/engines/assess"
	"glovebox/engines/assess/report"
	"glovebox/internal/assessments"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
)

// Accepted is a new baseline.
type Accepted struct {
	Host     string           `json:"host"`
	RunID    string           `json:"run_id"`
	Facts    int              `json:"fact_count"`
	Findings []report.Finding `json:"findings"`
}

// AssessAccept makes the present state, or a stored run's, the baseline. No agent can call it.
var AssessAccept = &call.Tool[AssessInput, Accepted]{
	Name: "assess_accept", Traits: policy.Traits{Effect: policy.Destructive}, Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in AssessInput) (_ Accepted, err error) {
		history := assessments.History{DB: c.DB}
		var r *assess.Result
		if in.Run == "" {
			r, err = runAssessment(ctx, c, in)
		} else {
			r, err = history.Run(ctx, in.Run, nil)
		}
		if err != nil {
			return Accepted{}, err
		}
		warnUnseen(c, &r.Report)
		for _, f := range r.Findings {
			if f.Severity.Rank() >= report.High.Rank() {
				c.Warn("accepted_finding", "the baseline takes in a %s finding, which will no longer be new: %s (%s)", f.Severity, f.Summary, f.Fingerprint)
			}
		}
		b, err := history.Accept(ctx, r)
		if err != nil {
			return Accepted{}, err
		}
		return Accepted{r.Host, r.RunID, len(b.Facts), r.Findings}, nil
	},
}

// SuppressInput sets one finding apart for a while.
type SuppressInput struct {
	Fingerprint string `json:"fingerprint"`
	Reason      string `json:"reason"`
	Expires     string `json:"expires"` // a length of time or a date; 0 ends a suppression
}

// Suppression is one that is in force.
type Suppression struct {
	Fingerprint string    `json:"fingerprint"`
	Reason      string    `json:"reason"`
	Expires     time.Time `json:"expires_at"`
}

// AssessSuppress suppresses a finding. No agent can call it.
var AssessSuppress = &call.Tool[SuppressInput, Suppression]{
	Name: "assess_suppress", Traits: policy.Traits{Effect: policy.Destructive},
	Run: func(ctx context.Context, c *call.Call, in SuppressInput) (Suppression, error) {
		var length config.Duration
		until, err := time.Parse(time.DateOnly, in.Expires)
		if err != nil {
			err = length.Set(in.Expires)
			until = time.Now().UTC().Add(time.Duration(length)).Truncate(time.Second)
		}
		switch {
		case err != nil:
			return Suppression{}, hint.Wrap(err, "give --expires a length such as 30d, or a date such as 2027-01-31")
		case strings.TrimSpace(in.Reason) == "" && until.After(time.Now()):
			return Suppression{}, hint.Wrap(errors.New("a suppression needs a reason"), "give one with --reason; whoever is on call next will read it")
		}
		s := Suppression{strings.ToLower(in.Fingerprint), in.Reason, until}
		return s, assessments.History{DB: c.DB}.Suppress(ctx, s.Fingerprint, s.Reason, until)
	},
}

// FleetInput names result files, or folders of them.
type FleetInput struct {
	Paths      []string        `json:"paths"`
	Expect     []string        `json:"expect,omitempty"`
	QuietAfter config.Duration `json:"quiet_after"`
	FailOn     string          `json:"fail_on,omitempty" enum:"info,low,medium,high,critical"` // of the new findings
}

// Fleet is many hosts' newest results, those that need a look first.
type Fleet struct {
	Hosts []assessments.Summary `json:"hosts"`
}

// AssessMerge makes the morning view, for the operator.
var AssessMerge = &call.Tool[FleetInput, Fleet]{
	Name: "assess_merge", Traits: policy.Traits{Effect: policy.ReadOnly}, Untrusted: true,
	Run: func(_ context.Context, c *call.Call, in FleetInput) (Fleet, error) {
		var reports []*report.Report
		for _, path := range resultFiles(in.Paths) {
			if r, err := assessments.ReadFile(path); err != nil {
				c.Incomplete("result_unread", "%v", err)
			} else {
				reports = append(reports, r)
			}
		}
		hosts := assessments.Merge(reports, in.Expect, time.Now().Add(-time.Duration(in.QuietAfter)))
		if len(hosts) == 0 {
			c.Incomplete("no_results", "there is no result to show; name files from `glovebox assess --format json`, or a results_dir")
		}
		for _, h := range hosts {
			if in.FailOn != "" && h.Gravest.Rank() >= report.Severity(in.FailOn).Rank() {
				c.Negative()
			}
			if h.Quiet {
				c.Incomplete("host_quiet", "%s has not reported in the last %v; check that its timer runs and its file arrives", h.Host, in.QuietAfter)
			} else if len(h.Unseen) > 0 {
				c.Incomplete("check_partial", "on %s, these checks did not see everything: %s", h.Host, strings.Join(h.Unseen, ", "))
			}
		}
		return Fleet{hosts}, nil
	},
}

func resultFiles(paths []string) (files []string) {
	for _, path := range paths {
		entries, err := os.ReadDir(path + "/.")
		if err != nil {
			files = append(files, path) // reading it will say what is wrong
		}
		for _, e := range entries {
			if strings.EqualFold(filepath.Ext(e.Name()), ".json") {
				files = append(files, filepath.Join(path, e.Name()))
			}
		}
	}
	return files
}
