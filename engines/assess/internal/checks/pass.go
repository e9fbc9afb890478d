package checks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
	"glovebox/engines/iocs"
	"glovebox/engines/sigma"
)

// Env is what the checks of one assessment share.
type Env struct {
	*host.Host
	Baseline   *report.Baseline // may be nil
	Indicators *iocs.List
	Rules      *sigma.Rules
	Since      time.Time
	// Journal returns the host's journal as JSON lines, or nothing if it keeps none.
	Journal func() ([]byte, error)
}

// Pass is one run of one check.
type Pass struct {
	*Env
	Context context.Context
	Check   Check
	// Files are the entries that the check wants.
	Files []*host.File
	// Unlimited lifts the cap on findings.
	Unlimited bool

	Findings []*Finding
	Facts    []report.Fact

	gaps     []string
	moreGaps int
	denied   bool
	known    map[[2]string]string // the baseline's facts; nil if it does not cover this check
	seen     map[[2]string]bool
}

// NewPass prepares a check.
func NewPass(ctx context.Context, env *Env, c Check) *Pass {
	p := &Pass{Env: env, Context: ctx, Check: c, seen: map[[2]string]bool{}}
	if env.Baseline != nil && slices.Contains(env.Baseline.Checks, c.Name) {
		p.known = map[[2]string]string{}
		for _, f := range env.Baseline.Facts {
			if f.Check == c.Name {
				p.known[[2]string{f.Kind, f.Key}] = f.Value
			}
		}
	}
	return p
}

// Run runs the check. One that panics has failed, and the others go on.
func (p *Pass) Run() (outcome report.Check) {
	outcome = report.Check{Name: p.Check.Name, State: report.Clean}
	if p.Check.Live && !p.Live {
		outcome.State, outcome.Reason = report.NotApplicable, "it needs a running system"
		return outcome
	}
	defer func() {
		if fault := recover(); fault != nil {
			outcome.State, outcome.Reason = report.Failed, fmt.Sprintf("internal error: %v", fault)
		}
	}()
	p.Check.Run(p)
	switch {
	case len(p.gaps) > 0:
		outcome.State, outcome.Reason = report.Partial, p.reason()
	case len(p.Findings) > 0:
		outcome.State = report.Findings
	}
	return outcome
}

// Unseen makes the check partial, unless err is nil or says only that nothing is there.
func (p *Pass) Unseen(err error) {
	const mostNamed = 3
	if err == nil || host.Missing(err) || errors.Is(err, host.ErrIrregular) || slices.Contains(p.gaps, err.Error()) {
		return
	}
	if p.denied = p.denied || errors.Is(err, fs.ErrPermission); len(p.gaps) < mostNamed {
		p.gaps = append(p.gaps, err.Error())
	} else {
		p.moreGaps++
	}
}

func (p *Pass) reason() string {
	reason := strings.Join(p.gaps, "; ")
	if p.moreGaps > 0 {
		reason += fmt.Sprintf("; and %d more", p.moreGaps)
	}
	if p.denied {
		reason += "; run as root to see everything"
	}
	return reason
}

// fact records an item of the inventory, and reports whether it is new or changed since the
// baseline. With no baseline nothing is.
func (p *Pass) fact(kind, key, value string) (differs bool) {
	key, value = strings.ToValidUTF8(key, "\ufffd"), strings.ToValidUTF8(value, "\ufffd") // as they will be stored
	id := [2]string{kind, key}
	if !p.seen[id] {
		p.seen[id] = true
		p.Facts = append(p.Facts, report.Fact{Check: p.Check.Name, Kind: kind, Key: key, Value: value})
	}
	before, was := p.known[id]
	return p.known != nil && (!was || before != value)
}

// before returns a fact's value in the baseline.
func (p *Pass) before(kind, key string) (string, bool) {
	value, was := p.known[[2]string{kind, key}]
	return value, was
}

// gone returns the baseline's facts of one kind that were not recorded this time. What could
// not be read is not gone.
func (p *Pass) gone(kind string) (keys []string) {
	for id := range p.known {
		if id[0] == kind && !p.seen[id] && len(p.gaps) == 0 {
			keys = append(keys, id[1])
		}
	}
	slices.Sort(keys)
	return keys
}

// Finding is a finding being made.
type Finding struct {
	report.Finding
	// Runs is the program that the finding is about, if it is about one.
	Runs string

	key     string
	rotates bool // its path is that of a log, which will be renamed
}

// The severities, in short.
const (
	low      = report.Low
	medium   = report.Medium
	high     = report.High
	critical = report.Critical
)

// add reports a finding. Its summary holds no text of the host's: that goes in the evidence.
func (p *Pass) add(severity report.Severity, attack, summary string) *Finding {
	const most = 200
	f := &Finding{Finding: report.Finding{Check: p.Check.Name, Severity: severity, Attack: attack, Summary: summary, NextStep: p.Check.Advice}}
	if len(p.Findings) < most || p.Unlimited {
		p.Findings = append(p.Findings, f)
		return f
	}
	// Noise must not crowd out what matters.
	p.Unseen(fmt.Errorf("only the gravest %d findings are listed", most))
	if i := slices.IndexFunc(p.Findings, func(old *Finding) bool { return old.Severity.Rank() < severity.Rank() }); i >= 0 {
		p.Findings[i] = f
	}
	return f
}

// at places the finding in a file.
func (f *Finding) at(path string, line int) *Finding {
	f.Path, f.Line = path, line
	return f
}

// logged places the finding in a log.
func (f *Finding) logged(path string, line int) *Finding {
	f.rotates = true
	return f.at(path, line)
}

// program places the finding at a file that goes through triage.
func (f *Finding) program(path string) *Finding {
	f.Path, f.Program, f.Runs = path, path, path
	return f
}

// shows sets the evidence, which also tells this finding from others at the same path.
func (f *Finding) shows(format string, args ...any) *Finding {
	const longest = 600
	f.key = fmt.Sprintf(format, args...)
	if f.Evidence = f.key; len(f.Evidence) > longest {
		f.Evidence = strings.ToValidUTF8(f.Evidence[:longest], "") + "…"
	}
	return f
}

// keyed replaces what tells findings apart, for evidence that varies from run to run.
func (f *Finding) keyed(key string) *Finding {
	f.key = key
	return f
}

func (f *Finding) when(t time.Time) *Finding {
	if t.Year() > 1970 && t.Year() < 10000 {
		f.Time = t.UTC().Truncate(time.Second)
	}
	return f
}

// switchable says that the finding is one entry, which can be switched off.
func (f *Finding) switchable(kind report.Switch, exact string) *Finding {
	f.Disable, f.Exact, f.key = kind, exact, exact
	return f
}

// Identify returns the finding's fingerprint, which leaves out the line and the PID.
func (f *Finding) Identify() string {
	path := f.Path
	if f.rotates {
		path = ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s", f.Check, path, f.key)))
}
