package tools

import (
	"bytes"
	"context"
	"strings"

	"glovebox/engines/patch"
	"glovebox/engines/testrun"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
)

// ReproductionInput is a new test.
type ReproductionInput struct {
	SavePath          string `json:"save_path" help:"A test file that does not exist yet, such as tests/test_login.py, login_test.go, login.test.js or tests/login.rs."`
	TestCode          string `json:"test_code,omitempty" help:"A test that fails while the weakness is there. With none, a scaffold is written for you to fill in."`
	VulnerabilityType string `json:"vulnerability_type,omitempty" help:"For the scaffold: such as sql_injection or CWE-22."`
}

// Reproduction is what the new test showed.
type Reproduction struct {
	Path       string   `json:"path"`
	Reproduced bool     `json:"reproduced" help:"It ran, and failed as a test."`
	Scaffold   string   `json:"scaffold,omitempty"`
	Test       *TestRun `json:"test,omitempty"`
}

// CreateReproduction writes a test and runs it.
var CreateReproduction = &call.Tool[ReproductionInput, Reproduction]{
	Name:  "mcp_create_reproduction_test",
	Title: "Write a test that reproduces a weakness, and run it",
	Description: "Saves a new test file, never over an existing one, and runs it in the sandbox. reproduced is true only if it fails as a " +
		"test, not if it does not load. Then pass it to mcp_apply_safe_patch as test_path.",
	Traits:    policy.Traits{Sets: []string{policy.Code}, Effect: policy.Additive},
	Untrusted: true,
	Run:       createReproduction,
}

func createReproduction(ctx context.Context, c *call.Call, in ReproductionInput) (out Reproduction, err error) {
	s, err := openSubject(c, in.SavePath)
	if err != nil {
		return out, err
	}
	defer s.Close()
	switch out.Path = in.SavePath; {
	case !patch.IsTestFile(s.name):
		return out, hint.Errorf("name it test_x.py, x_test.go, x.test.js or tests/x.rs; other files go through mcp_apply_safe_patch", "%q is not the path of a test that can be run", in.SavePath)
	case s.Old != nil:
		return out, hint.Errorf("choose another name, or change it with mcp_apply_safe_patch", "%q exists already, and is never overwritten", in.SavePath)
	case strings.TrimSpace(in.TestCode) == "":
		out.Scaffold, err = s.writeScaffold(in.VulnerabilityType)
		return out, err
	}
	p, err := s.checkTest(ctx, in.TestCode)
	if err != nil {
		return out, err
	}
	// It is run first, so that a sandbox which cannot start leaves nothing behind.
	run, err := runTests(ctx, c, TestInput{TestPath: s.Path}, map[string][]byte{s.Path: p.Content})
	if err != nil {
		return out, err
	}
	if out.Test, out.Reproduced = &run, run.Outcome == testrun.Failed; run.Passed {
		c.Warn("not_reproduced", "the test passes, so it does not show the weakness; assert the safe behaviour, which the code lacks now")
	}
	return out, s.Write(bytes.NewReader(p.Content))
}

func (s *subject) checkTest(ctx context.Context, code string) (*patch.Proposal, error) {
	p, err := patch.Propose(s.name, nil, patch.Edit{Content: &code})
	if err != nil {
		return nil, err
	}
	if limit := s.settings.NewFileCapLimit; p.Added > limit {
		return nil, hint.Errorf("test the one weakness only; nothing was written", "the test has %d lines, and the limit for a new file is %d", p.Added, limit)
	}
	syntax, err := patch.Syntax(ctx, p)
	if err == nil && !syntax.Passed {
		err = hint.Errorf("send it again; nothing was written", "the test has a syntax error at %s", syntax.Reason)
	}
	return p, err
}

func (s *subject) writeScaffold(vulnerability string) (string, error) {
	root, err := s.call.OpenDir(s.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	text, err := patch.Scaffold(root.FS(), s.name, vulnerability)
	if err != nil {
		return "", err
	}
	s.call.Warn("scaffold", "the scaffold skips until it calls the code under test; fill it in with mcp_apply_safe_patch, and run it with mcp_execute_sandbox_test")
	return text, s.Write(strings.NewReader(text))
}
