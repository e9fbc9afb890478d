package tools

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"glovebox/engines/gitrepo"
	"glovebox/engines/sast"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
)

// ScanInput names what to scan.
type ScanInput struct {
	TargetPath   string `json:"target_path,omitempty" help:"A folder or a file. By default, the workspace."`
	CodeContent  string `json:"code_content,omitempty" help:"Code to scan instead. With target_path too, it is scanned as if that file held it."`
	Language     string `json:"language,omitempty" help:"The language of code_content: python, javascript, typescript, tsx, go, java, c, cpp or rust. By default it is guessed."`
	DeltaOnly    bool   `json:"delta_only,omitempty" help:"Report only what the changes since git HEAD have brought."`
	OutputFormat string `json:"output_format,omitempty" enum:"json,sarif" help:"With sarif, the field sarif also holds the findings as a SARIF 2.1.0 log."`
	Semgrep      string `json:"semgrep,omitempty" help:"A file of Semgrep rules. The installed semgrep runs them in the sandbox, and its findings are merged in."`
}

// Scan is what [ScanCode] returns.
type Scan struct {
	FilesScanned int             `json:"files_scanned"`
	Findings     []sast.Finding  `json:"findings"`
	Skipped      []sast.Skipped  `json:"skipped"`
	Suppressed   []sast.Finding  `json:"suppressed" help:"Findings that a glovebox:ignore comment sets aside."`
	Unchanged    int             `json:"unchanged,omitempty" help:"With delta_only, the findings in the scanned files that HEAD has too."`
	SARIF        json.RawMessage `json:"sarif,omitempty"`

	rules []sast.Rule
}

// ScanCode finds weaknesses in source code.
var ScanCode = &call.Tool[ScanInput, Scan]{
	Name:  "mcp_scan_vulnerabilities",
	Title: "Scan source code for weaknesses",
	Description: "Follows input through Python, JavaScript, TypeScript, Go and Java, across functions and files, to injections and other " +
		"weaknesses; C, C++ and Rust get simpler rules. Each finding has its trace, a CVSS score and a fix. Nothing is built or run.",
	Traits:    policy.Traits{Sets: []string{policy.Code}, Effect: policy.ReadOnly},
	Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in ScanInput) (Scan, error) {
		return scanCode(ctx, c, OperatorScanInput{ScanInput: in})
	},
}

// OperatorScanInput adds what only the command line needs.
type OperatorScanInput struct {
	ScanInput
	FailOn string `json:"fail_on,omitempty" enum:"info,low,medium,high,critical"`
}

// OperatorScan is [ScanCode] for the command line.
var OperatorScan = &call.Tool[OperatorScanInput, Scan]{Name: ScanCode.Name, Traits: ScanCode.Traits, Untrusted: true, Run: scanCode}

// scanner keeps lowered files for the life of the process.
var scanner sast.Scanner

func scanCode(ctx context.Context, c *call.Call, in OperatorScanInput) (Scan, error) {
	o, err := scanOptions(c)
	if err != nil {
		return Scan{}, err
	}
	if in.Semgrep != "" {
		if o.Semgrep, err = semgrepWith(ctx, c, in.Semgrep); err != nil {
			return Scan{}, err
		}
	}
	scan := scanTree
	if in.CodeContent != "" && (in.TargetPath == "" || !isThere(c, in.TargetPath)) {
		scan = scanSnippet
	}
	r, err := scan(ctx, c, in.ScanInput, o)
	if err != nil {
		return Scan{}, err
	}
	if o.Semgrep != nil && o.Semgrep.Place.Backend != "" {
		ranIn(c, o.Semgrep.Place)
	}
	noteUnscanned(c, r, in.DeltaOnly)
	if in.FailOn != "" && slices.ContainsFunc(r.Findings, func(f sast.Finding) bool { return sast.Rank(f.Severity) >= sast.Rank(in.FailOn) }) {
		c.Negative()
	}
	out := Scan{FilesScanned: r.FilesScanned, Findings: r.Findings, Skipped: r.Skipped, Suppressed: r.Suppressed, Unchanged: r.Unchanged, rules: r.Rules}
	if in.OutputFormat == "sarif" {
		out.SARIF, err = json.Marshal(out.AsSARIF().Log())
	}
	return out, err
}

// scanOptions gathers the project's settings for a scan.
func scanOptions(c *call.Call) (sast.Options, error) {
	p := c.Settings("exclude_dirs")
	o := sast.Options{ExcludeDirs: p.ExcludeDirs, SourceParameters: p.SAST.SourceParameters, CVSSVersion: p.CVSSVersion, Models: map[string][]byte{}}
	o.OnProgress = func(done, total int) {
		c.Progress(call.Progress{Done: int64(done), Total: int64(total), Message: "reading"})
	}
	for _, name := range p.SAST.Models {
		content, err := readRules(c.Workspace.OpenFile(name))
		if err != nil {
			return o, hint.Errorf("correct sast.models in "+p.File, "read the model file %q: %w", name, err)
		}
		o.Models[name] = content
	}
	return o, nil
}

func readRules(f *os.File, err error) ([]byte, error) {
	const largest = 4 << 20
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, largest+1))
	if len(content) > largest {
		return nil, hint.Errorf("split it, or leave out what is not needed", "%s is larger than %d MiB", filepath.Base(f.Name()), largest>>20)
	}
	return content, err
}

func semgrepWith(ctx context.Context, c *call.Call, rulesFile string) (*sast.Semgrep, error) {
	rules, err := readRules(c.OpenFile(rulesFile))
	if err != nil {
		return nil, err
	}
	box, err := c.Sandboxes.Default(ctx)
	return &sast.Semgrep{Runner: box, Rules: rules, Limits: c.Sandboxes.Limits()}, err
}

func isThere(c *call.Call, name string) bool {
	_, _, err := locateCode(c, name)
	return !errors.Is(err, fs.ErrNotExist)
}

func scanSnippet(ctx context.Context, _ *call.Call, in ScanInput, o sast.Options) (_ *sast.Report, err error) {
	if in.DeltaOnly {
		return nil, hint.Errorf("name the file that it would replace as target_path", "a snippet has no HEAD to be compared with")
	}
	name := in.TargetPath
	if in.Language != "" || !sast.Scannable(name) {
		if name, err = sast.SnippetName(ctx, in.Language, in.CodeContent); err != nil {
			return nil, err
		}
	}
	o.Overlay = map[string][]byte{name: []byte(in.CodeContent)}
	return scanner.Scan(ctx, nil, o)
}

func scanTree(ctx context.Context, c *call.Call, in ScanInput, o sast.Options) (*sast.Report, error) {
	tree, err := openCodeTree(c, in.TargetPath)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	o.Under, o.Hidden, o.Neighbours = tree.under, tree.hidden, tree.real != "/"
	dir := filepath.Join(tree.real, tree.under)
	if info, err := tree.Stat(tree.under); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	} else if in.CodeContent != "" {
		return nil, hint.Errorf("name a file as target_path, or leave it out", "code_content cannot stand in for the folder %q", in.TargetPath)
	}
	if in.CodeContent != "" {
		o.Overlay = map[string][]byte{tree.under: []byte(in.CodeContent)}
	}
	if in.DeltaOnly {
		repo, err := gitrepo.Open(dir, c.OpenDir)
		if err != nil {
			return nil, hint.Wrap(err, "scan all of it, without --delta or delta_only")
		}
		defer repo.Close()
		o.Baseline = func(name string) ([]byte, error) {
			inRepo, _ := filepath.Rel(repo.Top, filepath.Join(tree.real, name)) // both are absolute
			return repo.AtHead(inRepo)
		}
	}
	r, err := scanner.Scan(ctx, tree.FS(), o)
	if err == nil {
		r.Rename(tree.shown)
	}
	return r, err
}

func noteUnscanned(c *call.Call, r *sast.Report, delta bool) {
	if len(r.Skipped) > 0 {
		c.Incomplete("files_skipped", "files that were not scanned in full: %d, such as %s (%s); have .gitignore or exclude_dirs name those that do not matter",
			len(r.Skipped), r.Skipped[0].Path, r.Skipped[0].Reason)
	} else if r.FilesScanned == 0 && !delta {
		c.Incomplete("no_source", "no Python, JavaScript, TypeScript, Go, Java, C, C++ or Rust file was found; check the path, .gitignore and exclude_dirs")
	}
	if bad := r.SyntaxErrors; len(bad) > 0 {
		c.Warn("syntax_errors", "files with lines that could not be parsed: %d, such as %s:%d; the rest of each was scanned", len(bad), bad[0].Path, bad[0].Line)
	}
}
