package sast

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/internal/advice"
	"glovebox/sandbox"
)

// Semgrep runs the machine's semgrep in a sandbox. There is no network, so the rules are given.
type Semgrep struct {
	Runner sandbox.Runner
	Rules  []byte
	Limits sandbox.Limits

	// Place is where it ran, once it has.
	Place sandbox.Place
}

// semgrepOutput is the part of semgrep's JSON that is used.
type semgrepOutput struct {
	Results []struct {
		CheckID string `json:"check_id"`
		Path    string
		Start   struct{ Line int }
		Extra   struct {
			Message, Severity string
			Metadata          struct{ CWE json.RawMessage }
		}
	}
	Errors []struct{ Level, Message, Path string }
}

const semgrepTree = "/work"

// run adds semgrep's findings, except where there is one of the same CWE already.
func (s *Semgrep) run(ctx context.Context, r *reporter) error {
	out, err := s.scan(ctx, r.scanned)
	if err != nil {
		return err
	}
	for _, e := range out.Errors {
		if r.units[e.Path] != nil {
			r.Skipped = append(r.Skipped, Skipped{e.Path, "semgrep could not read all of it"})
		}
	}
	number, own := regexp.MustCompile(`\d+`), len(r.drafts)
	for _, found := range out.Results {
		cwe, _ := strconv.Atoi(string(number.Find(found.Extra.Metadata.CWE))) // 0 if the rule names none
		known := func(d draft) bool { return d.Path == found.Path && d.Line == found.Start.Line && d.CWE == cwe }
		if r.units[found.Path] == nil || slices.ContainsFunc(r.drafts[:own], known) {
			continue
		}
		level := strings.NewReplacer("error", "high", "warning", "medium").Replace(strings.ToLower(found.Extra.Severity))
		if Rank(level) < 0 {
			level = "info"
		}
		message := strings.Join(strings.Fields(found.Extra.Message), " ")
		for _, secret := range r.secrets[found.Path] { // a message may quote what matched
			message = strings.ReplaceAll(message, secret.Value, masked)
		}
		r.drafts = append(r.drafts, draft{Finding: Finding{
			Rule: "semgrep/" + found.CheckID, CWE: cwe, Severity: level, Path: found.Path, Line: found.Start.Line,
			Message: fmt.Sprintf("%.500s", message), Fix: "Follow the message of the Semgrep rule.",
			Trace: []Step{{Path: found.Path, Line: found.Start.Line, Note: "Semgrep matched here"}},
		}})
	}
	return nil
}

func (s *Semgrep) scan(ctx context.Context, units []*unit) (out semgrepOutput, err error) {
	fill := func(add func(sandbox.File) error) error {
		for _, u := range units {
			if err := add(sandbox.File{Path: u.path, Mode: 0o644, Size: int64(len(u.source)), Data: strings.NewReader(u.source)}); err != nil {
				return err
			}
		}
		return add(sandbox.File{Path: ".semgrepignore", Mode: 0o644, Data: strings.NewReader("")}) // or it leaves out tests
	}
	result, err := s.Runner.Run(ctx, sandbox.Spec{
		Image: sandbox.Host,
		Argv: []string{
			"semgrep", "scan", "--json", "--quiet", "--metrics=off", "--disable-version-check", "--no-git-ignore",
			"--no-rewrite-rule-ids", "--config", sandbox.InputDir + "/rules.yaml", ".",
		},
		Inputs: []sandbox.Input{{Name: "rules.yaml", Data: bytes.NewReader(s.Rules), Size: int64(len(s.Rules))}},
		Tree:   &sandbox.Tree{Path: semgrepTree, Fill: fill},
		Limits: s.Limits,
	})
	s.Place = result.Place
	switch {
	case errors.Is(err, sandbox.ErrNoProgram):
		return out, advice.Errorf("install it under /usr, or scan without it", "semgrep is not installed")
	case err != nil:
		return out, err
	case result.TimedOut || result.OutOfMemory || result.Truncated:
		return out, advice.Errorf("scan a smaller folder, or raise the limits in [sandbox]", "semgrep met a limit of the sandbox")
	}
	if err := json.Unmarshal(result.Stdout, &out); err != nil || result.ExitCode > 1 {
		why := strings.TrimSpace(string(result.Stderr))
		for _, e := range out.Errors {
			why = cmp.Or(why, e.Message)
		}
		return out, advice.Errorf("check the rules with `semgrep --validate`", "semgrep exited with %d: %.300s", result.ExitCode, why)
	}
	return out, nil
}
