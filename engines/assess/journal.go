package assess

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"glovebox/engines/assess/internal/host"
	"glovebox/sandbox"
)

// Limits on the journal. The newest files are taken first.
const (
	maxJournalFiles  = 256 << 20
	maxJournalExport = 48 << 20
)

// exportJournal has journalctl read the journal's files inside the sandbox: their format is
// systemd's own, and no program of a suspect host is run on it unconfined. What was exported
// comes beside an error.
func exportJournal(ctx context.Context, h *host.Host, o Options) ([]byte, error) {
	files, unseen := journalFiles(h, o)
	if len(files) == 0 {
		return nil, unseen
	}
	spec := sandbox.Spec{Image: sandbox.Host, Limits: sandbox.Limits{Output: maxJournalExport},
		Argv: []string{"journalctl", "--output=json", "--output-fields=MESSAGE,SYSLOG_IDENTIFIER", "--reverse", "--directory=" + sandbox.InputDir}}
	if !o.Since.IsZero() {
		spec.Argv = append(spec.Argv, "--since=@"+strconv.FormatInt(o.Since.Unix(), 10))
	}
	var total int64
	for i, file := range files {
		if total += file.Size(); total > maxJournalFiles && i > 0 {
			unseen = fmt.Errorf("only the newest %d MiB of the journal were read; narrow the time with --since", maxJournalFiles>>20)
			break
		}
		f, err := h.Open(file.path)
		if err != nil {
			unseen = err
			continue
		}
		defer f.Close()
		spec.Inputs = append(spec.Inputs, sandbox.Input{Name: fmt.Sprintf("system@%d.journal", i), Data: f, Size: file.Size()})
	}
	if len(spec.Inputs) == 0 {
		return nil, unseen
	}
	export, err := runJournalctl(ctx, o, spec)
	if err != nil { // not wrapped: a missing journalctl must not pass for a missing journal
		return export, errors.New("the journal was not read whole: " + err.Error())
	}
	return export, unseen
}

func runJournalctl(ctx context.Context, o Options, spec sandbox.Spec) ([]byte, error) {
	if o.Sandbox == nil {
		return nil, errors.New("there is no sandbox to run journalctl in")
	}
	runner, err := o.Sandbox(ctx)
	if err != nil {
		return nil, err
	}
	r, err := runner.Run(ctx, spec)
	switch {
	case err != nil:
	case r.Truncated:
		err = fmt.Errorf("its export passed %d MiB; narrow the time with --since", maxJournalExport>>20)
	case r.ExitCode != 0:
		err = fmt.Errorf("journalctl exited with %d: %.200s", r.ExitCode, r.Stderr)
	}
	return r.Stdout, err
}

type journalFile struct {
	fs.FileInfo
	path string
}

func journalFiles(h *host.Host, o Options) (files []journalFile, unseen error) {
	for _, pattern := range []string{"/var/log/journal/*/*.journal*", "/run/log/journal/*/*.journal*"} {
		paths, err := h.Glob(pattern)
		unseen = errors.Join(unseen, err)
		for _, path := range paths {
			if info, err := h.Stat(path); err == nil && !info.ModTime().Before(o.Since) {
				files = append(files, journalFile{info, path})
			}
		}
	}
	slices.SortFunc(files, func(a, b journalFile) int { return b.ModTime().Compare(a.ModTime()) })
	return files, unseen
}
