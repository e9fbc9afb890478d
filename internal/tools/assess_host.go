package tools

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"glovebox/engines/assess"
	"glovebox/engines/assess/report"
	"glovebox/engines/triage"
	"glovebox/internal/assessments"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/secrets"
)

// AssessInput says what to assess, or which process or stored run to show.
type AssessInput struct {
	Root    string   `json:"root,omitempty" help:"A mounted image or unpacked container, in the workspace or an evidence root. By default, the live host."`
	Checks  []string `json:"checks,omitempty" help:"Run only these checks, by name or number. By default, all 45."`
	Since   string   `json:"since,omitempty" help:"Read logs from then on: a time in UTC, a date, or how long ago. By default 7d for the live host, and all of an image's."`
	PID     int      `json:"pid,omitempty" min:"1" max:"4194304" help:"Explain this one process instead: ancestry, command line, CPU, unit or container, files and peers."`
	Run     string   `json:"run,omitempty" help:"Return a stored run instead: its run_id, or latest, which may be the privileged timer's."`
	IOCs    []string `json:"iocs,omitempty" help:"Indicator lists (text, CSV or STIX) by path, or addresses, domains and hashes themselves."`
	Sigma   []string `json:"sigma,omitempty" help:"Sigma rule files or folders, besides the built-in rules."`
	OnlyNew bool     `json:"only_new,omitempty" help:"Leave out the findings that the accepted baseline has."`
	FailOn  string   `json:"fail_on,omitempty" enum:"info,low,medium,high,critical" help:"For the command line: exit 1 on a finding of this severity or above."`
}

// Assessment is a report, or one process explained.
type Assessment struct {
	Process *report.Process `json:"process,omitempty"`
	*report.Report
}

// AssessHost looks for signs of compromise.
var AssessHost = &call.Tool[AssessInput, Assessment]{
	Name:  "mcp_assess_host",
	Title: "Assess a Linux host for compromise",
	Description: "Runs 45 read-only checks of processes, sockets, persistence, accounts, files, the kernel and logs on this host or a mounted " +
		"image. Read stories first: they join related findings. Each finding has evidence, an ATT&CK technique, a next step and, for a " +
		"program, a ref. A partial check saw only part: that is not clean. Without root, try run=latest.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.ReadOnly, Role: policy.Responder},
	Untrusted: true,
	Run:       assessHost,
}

func assessHost(ctx context.Context, c *call.Call, in AssessInput) (Assessment, error) {
	var r *report.Report
	var err error
	switch {
	case in.PID != 0 && (in.Run != "" || !isLive(in.Root)):
		err = hint.Wrap(errors.New("pid names a process of the live host"), "leave root and run out")
	case in.PID != 0:
		return explainProcess(ctx, c, in.PID)
	case in.Run != "":
		r, err = storedRun(ctx, c, in)
	default:
		var result *assess.Result
		if result, err = runAssessment(ctx, c, in); err == nil {
			r = &result.Report
		}
	}
	if err != nil {
		return Assessment{}, err
	}
	warnUnseen(c, r)
	if in.OnlyNew {
		r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return !f.New })
		r.Stories = assessments.Told(r.Stories, r.Findings)
	}
	if in.FailOn != "" && slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Severity.Rank() >= report.Severity(in.FailOn).Rank() }) {
		c.Negative()
	}
	return Assessment{Report: r}, nil
}

func isLive(root string) bool { return root == "" || filepath.Clean(root) == "/" }

// warnUnseen gives one warning for each reason, since without root most checks share one.
func warnUnseen(c *call.Call, r *report.Report) {
	var reasons []string
	names := map[string][]string{}
	for _, check := range r.Checks {
		if check.State != report.Partial && check.State != report.Failed {
			continue
		}
		if names[check.Reason] == nil {
			reasons = append(reasons, check.Reason)
		}
		names[check.Reason] = append(names[check.Reason], check.Name)
	}
	for _, reason := range reasons {
		c.Incomplete("check_partial", "%s did not see everything: %s", strings.Join(names[reason], ", "), reason)
	}
}

// storedRun takes the newer of this state directory's run and a published one.
func storedRun(ctx context.Context, c *call.Call, in AssessInput) (*report.Report, error) {
	var root *string
	if in.Root != "" {
		root = new(rootKey(c, in.Root))
	}
	var newest *report.Report
	own, err := assessments.History{DB: c.DB}.Run(ctx, in.Run, root)
	if err == nil {
		newest = &own.Report
	} else if !errors.Is(err, assessments.ErrNoRun) {
		return nil, err
	}
	for _, r := range published(c) {
		if (in.Run == assessments.Latest || in.Run == r.RunID) && (root == nil || *root == r.Root) && (newest == nil || r.FinishedAt.After(newest.FinishedAt)) {
			newest, err = r, recordFlagged(ctx, c, r)
		}
	}
	if err == nil && time.Since(newest.FinishedAt) > 2*24*time.Hour {
		c.Warn("old_run", "this run is from %s; the host may have changed since", newest.FinishedAt.Format(time.RFC3339))
	}
	return newest, err
}

func published(c *call.Call) []*report.Report {
	if c.Config.Assess.ResultsDir == "" {
		return nil
	}
	reports, err := assessments.Published(c.Config.Path(c.Config.Assess.ResultsDir))
	if err != nil {
		c.Incomplete("results_unread", "a newer run may be in results_dir, which could not be read whole: %v; this user needs the folder's group", err)
	}
	return reports
}

// rootKey is what the history knows a root by.
func rootKey(c *call.Call, root string) string {
	if isLive(root) {
		return ""
	}
	if real, err := filepath.EvalSymlinks(c.Abs(root)); err == nil {
		return real
	}
	return c.Abs(root)
}

// recordFlagged lets the other tools open the programs that r gives refs. A stored report does
// not say which of a finding's files that is, so each is offered: the hash decides.
func recordFlagged(ctx context.Context, c *call.Call, r *report.Report) error {
	var sightings []refs.Sighting
	for _, f := range r.Findings {
		places := []string{f.Program}
		if f.Program == "" {
			places = append([]string{f.Path}, f.Starts...)
		}
		for _, place := range places {
			if f.Ref != "" {
				sightings = append(sightings, refs.File(f.Ref, filepath.Join(r.Root, place)))
			}
		}
	}
	return c.Refs.Record(ctx, sightings...)
}

func explainProcess(ctx context.Context, c *call.Call, pid int) (Assessment, error) {
	root, err := os.OpenRoot("/")
	if err != nil {
		return Assessment{}, err
	}
	defer root.Close()
	engine := triage.New(triage.Options{ScratchDir: c.Config.StateDir})
	defer engine.Close()
	p, program, unseen, err := assess.Explain(ctx, assess.Options{Root: root, Live: true, Triage: engine, ScratchDir: c.Config.StateDir}, pid)
	if err != nil {
		return Assessment{}, err
	}
	if unseen != nil {
		c.Incomplete("process_unseen", "the executable, files and peers of process %d could not be read: %v; run as root", pid, unseen)
	}
	p.CommandLine = secrets.Text(p.CommandLine)
	for _, relatives := range [][]report.Relative{p.Ancestry, p.Children} {
		for i := range relatives {
			relatives[i].CommandLine = secrets.Text(relatives[i].CommandLine)
		}
	}
	if p.Ref != "" {
		err = c.Refs.Record(ctx, refs.File(p.Ref, program))
	}
	return Assessment{Process: &p}, err
}
