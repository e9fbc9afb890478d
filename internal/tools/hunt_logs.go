package tools

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/engines/assess/report"
	"glovebox/engines/iocs"
	"glovebox/engines/sigma"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/secrets"
	"glovebox/internal/workspace"
)

// logFolder is the one place outside the workspace in which an agent may hunt.
const logFolder = "/var/log"

// HuntInput says where to look, and for what.
type HuntInput struct {
	Paths   []string `json:"paths,omitempty" help:"Log files, folders or refs: in the workspace, an evidence root or /var/log, which is the default."`
	Pattern string   `json:"pattern,omitempty" help:"Plain text to find, in any letter case."`
	IOCs    []string `json:"iocs,omitempty" help:"Indicator lists (text, CSV or STIX) by path, or addresses, domains and hashes themselves."`
	Sigma   []string `json:"sigma,omitempty" help:"Sigma rule files or folders, or builtin. With no pattern, iocs or sigma, the built-in rules are used."`
	Since   string   `json:"since,omitempty" help:"A time in UTC, a date, or how long ago, such as 24h."`
	Until   string   `json:"until,omitempty" help:"Likewise. A line that has no time is never left out."`
	FailOn  string   `json:"fail_on,omitempty" enum:"info,low,medium,high,critical" help:"For the command line: exit 1 on a match of this level or above."`
}

// HuntOutput is the matches, gravest first.
type HuntOutput struct {
	RulesLoaded int                 `json:"rules_loaded"`
	Indicators  int                 `json:"indicators_loaded"`
	Files       int                 `json:"files_searched"`
	Lines       int64               `json:"lines_searched"`
	MatchCount  int                 `json:"match_count"`
	Matches     []sigma.Match       `json:"matches"`
	Unsupported []sigma.Unsupported `json:"unsupported_rules"`
}

// HuntLogs searches logs.
var HuntLogs = &call.Tool[HuntInput, HuntOutput]{
	Name:  "mcp_hunt_logs",
	Title: "Search logs with Sigma rules, indicators or a pattern",
	Description: "Searches auditd, syslog and auth logs, journal JSON, web access logs, shell history and JSON lines, rotated and gzipped " +
		"ones too, within a time range. Each match gives the rule with its author, and the line's place and time.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.ReadOnly, Role: policy.Responder},
	Untrusted: true,
	Run:       huntLogs,
}

// hunter is one hunt under way.
type hunter struct {
	sigma.Hunt
	call    *call.Call
	out     HuntOutput
	perRule map[string]int
	gravest int
}

func huntLogs(ctx context.Context, c *call.Call, in HuntInput) (HuntOutput, error) {
	h := &hunter{call: c, perRule: map[string]int{}, gravest: -1, Hunt: sigma.Hunt{Pattern: in.Pattern, Rules: &sigma.Rules{}, Indicators: &iocs.List{}}}
	if err := h.prepare(in); err != nil {
		return HuntOutput{}, err
	}
	if len(in.Paths) == 0 {
		in.Paths = []string{logFolder}
	}
	for _, name := range in.Paths {
		if err := h.search(ctx, name); err != nil {
			return HuntOutput{}, err
		}
	}
	out := h.out
	out.RulesLoaded, out.Unsupported, out.Indicators, out.Lines = h.Rules.Len(), h.Rules.Unsupported, h.Indicators.Len(), h.Lines
	slices.SortStableFunc(out.Matches, func(a, b sigma.Match) int { return matchRank(b) - matchRank(a) })
	if out.Files == 0 {
		c.Incomplete("no_logs", "no log was searched; check the paths")
	}
	if out.MatchCount > len(out.Matches) {
		c.Incomplete("too_many_matches", "%d of %d matches are listed; narrow the time or the paths", len(out.Matches), out.MatchCount)
	}
	if in.FailOn != "" && h.gravest >= report.Severity(in.FailOn).Rank() {
		c.Negative()
	}
	return out, nil
}

func (h *hunter) prepare(in HuntInput) (err error) {
	if in.Pattern == "" && len(in.IOCs)+len(in.Sigma) == 0 {
		in.Sigma = []string{"builtin"}
	}
	h.Found = h.found
	if h.Since, err = parseMoment("since", in.Since); err != nil {
		return err
	}
	if h.Until, err = parseMoment("until", in.Until); err != nil {
		return err
	}
	if !h.Until.IsZero() && h.Until.Before(h.Since) {
		return hint.Wrap(errors.New("until is before since"), "swap them")
	}
	if err := callersReach(h.call).addIndicators(h.call, h.Indicators, in.IOCs...); err != nil {
		return err
	}
	return callersReach(h.call).addRules(h.call, h.Rules, in.Sigma...)
}

// matchRank counts a pattern, which has no level, as medium.
func matchRank(m sigma.Match) int { return max(report.Severity(cmp.Or(m.Level, "medium")).Rank(), 0) }

// found keeps room for a rare rule after a noisy one has had its share.
func (h *hunter) found(m sigma.Match) {
	const plenty, ofEachRule, most = 5000, 20, 20_000
	h.out.MatchCount++
	h.gravest = max(h.gravest, matchRank(m))
	if h.perRule[m.Rule]++; len(h.out.Matches) < plenty || h.perRule[m.Rule] <= ofEachRule && len(h.out.Matches) < most {
		m.Text = secrets.Text(m.Text)
		h.out.Matches = append(h.out.Matches, m)
	}
}

func (h *hunter) search(ctx context.Context, name string) error {
	if refs.Is(name) {
		s, err := h.call.OpenSample(ctx, name)
		if err != nil {
			return err
		}
		return h.file(ctx, s.File, s.Shown)
	}
	r := callersReach(h.call)
	if !h.call.Caller.Operator && workspace.Under(logFolder, filepath.Clean(name)) {
		logs, err := workspace.Open(logFolder, workspace.Options{Protected: h.call.Config.Protected})
		if err != nil {
			return err
		}
		defer logs.Close()
		r = reach{logs.OpenFile, logs.OpenDir}
	}
	f, err := r.file(name)
	if err == nil {
		return h.file(ctx, f, name)
	}
	if !errors.Is(err, workspace.ErrIsDir) {
		return err
	}
	dir, err := r.dir(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	return fs.WalkDir(dir.FS(), ".", func(file string, d fs.DirEntry, err error) error {
		shown := path.Join(name, file)
		if err == nil && (d.IsDir() || loginRecords(d.Name())) {
			return ctx.Err()
		}
		if err == nil {
			f, err = r.file(name + "/" + file)
		}
		if err != nil {
			h.call.Incomplete("log_unread", "%s was not searched: %v", shown, err)
			return nil
		}
		return h.file(ctx, f, shown)
	})
}

// loginRecords are binary by design, and the assessment's to read.
func loginRecords(name string) bool {
	base, _, _ := strings.Cut(name, ".")
	return slices.Contains([]string{"wtmp", "btmp", "lastlog", "faillog"}, base)
}

// file searches f and closes it.
func (h *hunter) file(ctx context.Context, f *os.File, shown string) error {
	defer f.Close()
	h.call.Progress(call.Progress{Message: shown})
	info, err := f.Stat()
	if err == nil {
		err = h.Log(ctx, f, shown, info.ModTime())
	}
	if err == nil {
		h.out.Files++
	} else if ctx.Err() == nil {
		h.call.Incomplete("log_unread", "%s was not searched to its end: %v", shown, err)
	}
	return ctx.Err()
}
