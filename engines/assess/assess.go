// Package assess asks whether a Linux host has been broken into, and what has changed.
//
// It reads a live host or a mounted image, changes nothing, and runs none of the host's
// programs. Start at [Run].
package assess

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"glovebox/engines/assess/internal/checks"
	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
	"glovebox/engines/internal/advice"
	"glovebox/engines/iocs"
	"glovebox/engines/sigma"
	"glovebox/engines/triage"
	"glovebox/sandbox"
)

// Options say what to assess, and against what.
type Options struct {
	Root *os.Root
	Live bool // Root is this running system's own

	Checks     []string  // by name or number; none means all
	Since      time.Time // logs are read from then on
	Baseline   *report.Baseline
	Indicators *iocs.List
	Rules      *sigma.Rules

	Triage *triage.Engine // for flagged programs; may be nil
	// Sandbox is asked for only to read a journal. Without it such checks are partial.
	Sandbox func(context.Context) (sandbox.Runner, error)
	// Skip names folders to leave out of the walk, by their path on this machine.
	Skip       func(path string) bool
	ScratchDir string
	Progress   func(done, total int, check string)
}

// Result is a report, with the inventory that a baseline is made from. The caller, who
// knows the history, gives the report its RunID and its findings their FirstSeen.
type Result struct {
	report.Report
	Facts []report.Fact
}

// Description names a check.
type Description struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	Live  bool   `json:"live_only"`
}

// Checks lists every check. A check's number is its place, from 1.
func Checks() (all []Description) {
	for _, c := range checks.All() {
		all = append(all, Description{c.Name, c.Title, c.Live})
	}
	return all
}

// Run assesses the host. One check's failure is in the report, not an error.
func Run(ctx context.Context, o Options) (*Result, error) {
	chosen, err := choose(o.Checks)
	if err != nil {
		return nil, err
	}
	env := newEnv(ctx, o)
	if err := looksLikeLinux(env.Host, o.Root.Name()); err != nil {
		return nil, err
	}
	r := &Result{Report: report.Report{Host: hostname(env.Host), StartedAt: now()}}
	var passes []*checks.Pass
	for _, c := range chosen {
		passes = append(passes, checks.NewPass(ctx, env, c))
	}
	o.progress(0, len(passes), "walking the file system")
	walk(ctx, env, passes, o.Skip)

	var findings []*checks.Finding
	for i, p := range passes {
		o.progress(i, len(passes), p.Check.Name)
		r.Checks = append(r.Checks, p.Run())
		findings, r.Facts, p.Files = append(findings, p.Findings...), append(r.Facts, p.Facts...), nil
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	findings = settle(findings)
	examine(ctx, env.Host, o.Triage, findings)
	r.Stories = stories(env.Host, findings)
	for _, f := range findings {
		f.NextStep = nextStep(f, o.Live)
		r.Findings = append(r.Findings, f.Finding)
	}
	r.compare(o.Baseline)
	r.FinishedAt = now()
	return r, ctx.Err()
}

// Locate finds the cron line, unit, key or preload entry that has this fingerprint, as it
// stands now. It needs no earlier run and no baseline.
func Locate(ctx context.Context, root *os.Root, fingerprint string) (report.Finding, error) {
	names := []string{"cron", "systemd_units", "systemd_triggers", "authorized_keys", "ld_preload"}
	// Against an empty baseline, every entry is a finding.
	env := newEnv(ctx, Options{Root: root, Baseline: &report.Baseline{Checks: names}, ScratchDir: os.TempDir()})
	chosen, err := choose(names)
	var unseen []string
	for _, c := range chosen {
		p := checks.NewPass(ctx, env, c)
		p.Unlimited = true
		if outcome := p.Run(); !outcome.State.Whole() {
			unseen = append(unseen, outcome.Reason)
		}
		for _, f := range p.Findings {
			if f.Fingerprint = f.Identify(); f.Fingerprint == fingerprint && f.Disable != "" {
				return f.Finding, err
			}
		}
	}
	if len(unseen) > 0 {
		return report.Finding{}, fmt.Errorf("%.40q was not found in what could be read (%s): %w", fingerprint, unseen[0], os.ErrPermission)
	}
	return report.Finding{}, advice.Errorf("assess again, and use the fingerprint of a finding that has a persistence field",
		"no cron line, systemd unit, authorized key or preload entry has the fingerprint %.40q now", fingerprint)
}

func newEnv(ctx context.Context, o Options) *checks.Env {
	h := host.New(ctx, o.Root, o.Live, o.ScratchDir)
	return &checks.Env{Host: h, Baseline: o.Baseline, Indicators: cmp.Or(o.Indicators, &iocs.List{}), Rules: o.Rules, Since: o.Since,
		Journal: sync.OnceValues(func() ([]byte, error) { return exportJournal(ctx, h, o) })}
}

func (o Options) progress(done, total int, what string) {
	if o.Progress != nil {
		o.Progress(done, total, what)
	}
}

func choose(names []string) ([]checks.Check, error) {
	all := checks.All()
	if len(names) == 0 {
		return all, nil
	}
	wanted := map[string]bool{}
	for name := range strings.FieldsFuncSeq(strings.ToLower(strings.Join(names, ",")), func(r rune) bool { return r == ',' || r == ' ' }) {
		number, _ := strconv.Atoi(name)
		i := slices.IndexFunc(all, func(c checks.Check) bool { return c.Name == strings.ReplaceAll(name, "-", "_") })
		if i < 0 && (number < 1 || number > len(all)) {
			var known []string
			for _, c := range all {
				known = append(known, c.Name)
			}
			return nil, advice.Errorf("use any of "+strings.Join(known, ", "), "unknown check %.40q", name)
		}
		wanted[all[max(i, number-1)].Name] = true
	}
	return slices.DeleteFunc(all, func(c checks.Check) bool { return !wanted[c.Name] }), nil
}

// looksLikeLinux keeps a wrong folder, or an image that is not mounted, from coming out clean.
func looksLikeLinux(h *host.Host, name string) error {
	for _, dir := range []string{"/etc", "/usr", "/var", "/bin", "/home", "/root"} {
		if _, err := h.Lstat(dir); !host.Missing(err) {
			return nil
		}
	}
	return advice.Errorf("name the folder that holds the image's etc and usr; is it mounted?", "%q is not the root of a Linux system", strings.TrimSuffix(name, "/."))
}

func hostname(h *host.Host) string {
	name, _ := h.Read("/etc/hostname")
	if h.Live {
		name, _ = os.Hostname()
	}
	name, _, _ = strings.Cut(strings.TrimSpace(name), "\n")
	return cmp.Or(fmt.Sprintf("%.100s", name), "unnamed")
}

// walk goes over the file system once, for all the checks that want files.
func walk(ctx context.Context, env *checks.Env, passes []*checks.Pass, skip func(string) bool) {
	const mostKept = 500_000
	passes = slices.DeleteFunc(slices.Clone(passes), func(p *checks.Pass) bool { return p.Check.Wants == nil })
	if len(passes) == 0 {
		return
	}
	env.Walk(ctx, skip, func(f *host.File) {
		for _, p := range passes {
			if !p.Check.Wants(env, f) {
				continue
			}
			if len(p.Files) < mostKept {
				p.Files = append(p.Files, f)
			} else {
				p.Unseen(fmt.Errorf("only the first %d files of interest were examined", mostKept))
			}
		}
	}, func(err error) {
		for _, p := range passes {
			p.Unseen(err)
		}
	})
}

// settle gives findings their fingerprints, and keeps the first of each, gravest first.
func settle(findings []*checks.Finding) []*checks.Finding {
	for _, f := range findings {
		f.Fingerprint = f.Identify()
	}
	slices.SortStableFunc(findings, func(a, b *checks.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	seen := map[string]bool{}
	return slices.DeleteFunc(findings, func(f *checks.Finding) bool {
		repeat := seen[f.Fingerprint]
		seen[f.Fingerprint] = true
		return repeat
	})
}

// nextStep names files by their refs, so that no text of the host's gets into a command.
func nextStep(f *checks.Finding, live bool) string {
	switch {
	case f.Disable != "":
		return "glovebox disable " + f.Fingerprint
	case f.PID != 0 && f.NextStep == "" || f.PID != 0 && f.Path != "" && !strings.HasPrefix(f.Path, "/proc/"):
		return fmt.Sprintf("glovebox assess --pid %d, and to stop it, glovebox kill %[1]d", f.PID)
	case f.Ref != "" && f.Program == f.Path && live:
		return fmt.Sprintf("glovebox triage %s, and to remove it, glovebox quarantine %[1]s", f.Ref)
	case f.Ref != "" && f.Program == f.Path:
		return "glovebox triage " + f.Ref
	}
	return cmp.Or(f.NextStep, "Examine the file with glovebox triage, and ask whether anyone here put it there.")
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
