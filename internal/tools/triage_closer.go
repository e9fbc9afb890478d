package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"glovebox/engines/diagnose"
	"glovebox/engines/triage"
	"glovebox/engines/triage/report"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/sandbox"
)

// closerLook is the part of triage that runs in the sandbox: YARA, and the tools of --deep.
type closerLook struct {
	*call.Call
	deep bool
	yara *diagnose.Rules

	running sync.Mutex // one tool at a time, so that a folder does not fill the sandbox's queue
	pruned  sync.Once

	// The children's bytes lie end to end in one file with no name.
	spool    *os.File
	used     atomic.Int64
	children sync.Map // ref to *io.SectionReader
}

func newCloserLook(c *call.Call, in OperatorTriageInput) (l *closerLook, err error) {
	l = &closerLook{Call: c, deep: in.Deep}
	if len(in.Yara) > 0 || in.Deep && len(c.Config.Sandbox.YaraRules) > 0 {
		if l.yara, err = yaraRules(c, in.Yara); err != nil {
			return nil, err
		}
	}
	if l.wanted() {
		if l.spool, err = os.OpenFile(c.Config.StateDir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err != nil {
			return nil, hint.Errorf("put the state directory on a local file system", "make room for unpacked members: %w", err)
		}
	}
	return l, nil
}

func (l *closerLook) wanted() bool { return l.deep || l.yara != nil }

func (l *closerLook) close() {
	if l.spool != nil {
		l.spool.Close()
	}
}

// keep is the engine's [triage.Options.Keep].
func (l *closerLook) keep(child *report.Child, content io.Reader) error {
	if l.wanted() {
		if child.Size < 0 || child.Size > sandbox.MaxInput {
			return errors.New("it is too large for the sandbox")
		}
		at := l.used.Add(child.Size) - child.Size
		if _, err := io.CopyN(io.NewOffsetWriter(l.spool, at), content, child.Size); err != nil {
			return err
		}
		l.children.LoadOrStore(child.Ref, io.NewSectionReader(l.spool, at, child.Size))
		content = io.NewSectionReader(l.spool, at, child.Size)
	}
	if !child.Origin.NeedsPassword() {
		return nil
	}
	l.pruned.Do(keptMembers(l.Env).prune)
	return keptMembers(l.Env).put(child.Ref, content)
}

func (l *closerLook) child(f *report.File) (sandbox.Input, bool) {
	data, ok := l.children.Load(f.Ref)
	if !ok {
		return sandbox.Input{}, false
	}
	content := data.(*io.SectionReader)
	return sandbox.Input{Name: f.Path, Data: content, Size: content.Size()}, true
}

// runYARA scans the trees' files and children together. open gives a tree's own bytes.
func (l *closerLook) runYARA(ctx context.Context, trees []*report.Tree, open func(i int) (*call.Sample, func(), error)) error {
	if l.yara == nil || len(trees) == 0 {
		return nil
	}
	var inputs []sandbox.Input
	var files []*report.File
	samples := &oneOpen{open: open}
	defer samples.close()
	for i, tree := range trees {
		for n, f := range tree.All() {
			input, ok := l.child(f)
			if n == 0 {
				input, ok = sandbox.Input{Data: openedLater{samples, i}, Size: f.Size}, f.Size <= sandbox.MaxInput
			}
			if !ok {
				f.NotSeen = append(f.NotSeen, report.Gap{Code: "yara", Message: "YARA did not scan it, as it is too large or was not read whole; split it"})
				continue
			}
			inputs, files = append(inputs, input), append(files, f)
		}
	}
	l.Progress(call.Progress{Message: fmt.Sprintf("running YARA on %d files", len(inputs))})
	box, err := l.Sandboxes.Default(ctx)
	if err != nil {
		return err
	}
	scan, err := l.yara.Scan(ctx, box, inputs, l.Sandboxes.Limits())
	if err != nil {
		return err
	}
	if len(inputs) > 0 {
		ranIn(l.Call, scan.Place)
	}
	for i, scanned := range scan.Files {
		addMatches(files[i], scanned)
	}
	for i, tree := range trees {
		if err := samples.failed[i]; err != nil {
			tree.NotSeen = append(tree.NotSeen, report.Gap{Code: "yara", Message: fmt.Sprintf("it could not be read again for YARA (%v); triage it by itself", err)})
		}
		triage.Reassess(tree)
	}
	return nil
}

func addMatches(f *report.File, scanned diagnose.ScannedFile) {
	for _, m := range scanned.Matches {
		match := report.Match{Rule: m.Rule}
		for _, hit := range m.Hits {
			match.Evidence = append(match.Evidence, report.Evidence{Kind: "string", Value: hit.Identifier, Offset: hit.Offset})
		}
		f.YARA = append(f.YARA, match)
	}
	if scanned.Problem != "" {
		f.NotSeen = append(f.NotSeen, report.Gap{Code: "yara", Message: scanned.Problem + "; scan fewer files, or raise the limits in [sandbox]"})
	}
}

// oneOpen keeps one file of a batch open at a time, since a batch can outnumber descriptors.
type oneOpen struct {
	open func(i int) (*call.Sample, func(), error)

	mu      sync.Mutex
	index   int
	current *call.Sample
	release func()
	failed  map[int]error
}

type openedLater struct {
	*oneOpen
	i int
}

// ReadAt gives zeros for what it cannot read, so that one file does not stop the rest.
func (o openedLater) ReadAt(p []byte, off int64) (n int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.current == nil || o.index != o.i {
		o.close()
		o.index = o.i
		o.current, o.release, err = o.open(o.i)
	}
	if err == nil {
		n, err = o.current.ReadAt(p, off)
	}
	if n < len(p) {
		if clear(p[n:]); o.failed == nil {
			o.failed = map[int]error{}
		}
		o.failed[o.i] = err
	}
	return len(p), nil
}

func (o *oneOpen) close() {
	if o.current != nil {
		o.release()
		o.current = nil
	}
}

// diagnose runs tools on a sample, and on the few programs inside it that matter most.
func (l *closerLook) diagnose(ctx context.Context, tree *report.Tree, s *call.Sample) {
	const mostChildren = 4
	if !l.deep {
		return
	}
	l.running.Lock()
	defer l.running.Unlock()
	l.runTools(ctx, &tree.File, sandbox.Input{Name: s.Shown, Data: s, Size: tree.Size})
	programs := slices.DeleteFunc(tree.All()[1:], func(f *report.File) bool { return f.Header == nil })
	slices.SortStableFunc(programs, func(a, b *report.File) int { return b.Assessment.Score - a.Assessment.Score })
	for _, f := range programs[:min(len(programs), mostChildren)] {
		if input, ok := l.child(f); ok {
			l.runTools(ctx, f, input)
		}
	}
	triage.Reassess(tree)
}

// suitableTools lists the commands that add to what triage says of f.
func suitableTools(f *report.File) [][]string {
	const entryBytes = 96
	commands := [][]string{{"file", "-b"}}
	switch f.Format {
	case "elf":
		commands = append(commands, []string{"readelf", "-n", "-W"})
	case "dex":
		commands = append(commands, []string{"baksmali"})
	case "class":
		commands = append(commands, []string{"procyon"})
	}
	if f.Header != nil && (f.Format == "pe" && f.Identity.DotNet == nil || f.Format == "elf") && f.Header.Entry != f.Header.ImageBase {
		if entry, err := strconv.ParseUint(f.Header.Entry, 0, 64); err == nil && entry != 0 {
			commands = append(commands, []string{"objdump", "-d", fmt.Sprintf("--start-address=%#x", entry), fmt.Sprintf("--stop-address=%#x", entry+entryBytes)})
		}
	}
	return commands
}

func (l *closerLook) runTools(ctx context.Context, f *report.File, input sandbox.Input) {
	for _, argv := range suitableTools(f) {
		output, err := l.runTool(ctx, argv, input)
		if err != nil {
			next := hint.From(err)
			if next == "" {
				next = "`glovebox run " + argv[0] + "` shows more"
			}
			f.NotSeen = append(f.NotSeen, report.Gap{Code: "tool_failed", Message: fmt.Sprintf("%s added nothing: %v; %s", argv[0], err, next)})
		} else if output != "" {
			f.Diagnostics = append(f.Diagnostics, report.Diagnostic{Tool: strings.Join(argv, " "), Output: output})
		}
	}
}

func (l *closerLook) runTool(ctx context.Context, argv []string, input sandbox.Input) (string, error) {
	const mostOutput = 8 << 10
	command, err := diagnose.Parse(argv[0], argv[1:])
	if err != nil {
		return "", err
	}
	box, err := l.Sandboxes.Default(ctx)
	if err != nil {
		return "", err
	}
	r, err := command.Run(ctx, box, input, l.Sandboxes.Limits())
	if err != nil {
		return "", err
	}
	ranIn(l.Call, r.Place)
	output := strings.TrimSpace(string(r.Stdout))
	if r.ExitCode != 0 && output == "" {
		return "", fmt.Errorf("it exited with %d (%.200s)", r.ExitCode, strings.TrimSpace(string(r.Stderr)))
	}
	if len(output) > mostOutput {
		output = strings.ToValidUTF8(output[:mostOutput], "") + "\n[this is the start; run the tool itself for the rest]"
	}
	return output, nil
}
