package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"glovebox/containment/process"
	"glovebox/containment/vault"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/secrets"
)

// QuarantineInput names a file to take out of its place.
type QuarantineInput struct {
	FilePath       string `json:"file_path" help:"The file to quarantine, or the ref of a file that an assessment or triage saw."`
	QuarantineDir  string `json:"quarantine_dir,omitempty" help:"A folder to use as the vault, such as .quarantine. By default the vault is in Glovebox's state directory."`
	ClearImmutable bool   `json:"clear_immutable,omitempty" help:"Lift an immutable or append-only flag on the file or its folder. Restore sets it again."`
}

// QuarantineOutput is the entry, and what of the file is still at large.
type QuarantineOutput struct {
	Stored
	StillRunning   []process.Info `json:"still_running" help:"Processes that run the file, map it or hold it open."`
	RemainingLinks int            `json:"remaining_links"`
	HardLinks      []string       `json:"hard_links" help:"Those of the remaining links that were found."`
}

// Quarantine moves a file into the vault.
var Quarantine = &call.Tool[QuarantineInput, QuarantineOutput]{
	Name:  "mcp_quarantine_artifact",
	Title: "Move a file into the vault",
	Description: "Stores an inert, verified copy of a file in the vault, then removes the file from its place. " +
		"mcp_restore_quarantined_file undoes it. Outside the workspace it waits for a person's approval. " +
		"It stops no process: the result names those still running the file.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.Destructive, Gated: true},
	Untrusted: true,
	Run:       quarantine,
}

func quarantine(ctx context.Context, c *call.Call, in QuarantineInput) (out QuarantineOutput, err error) {
	from, subject, err := holdSubject(ctx, c, in.FilePath)
	if err != nil {
		return out, err
	}
	defer from.close()
	var file *os.File
	if subject != nil {
		defer subject.Close()
		file = subject.File
	}
	to, err := locateVault(c, in.QuarantineDir)
	if err != nil {
		return out, err
	}
	defer to.close()

	rule := containmentRule(c, from.inside && to.inside)
	seen, err := observe(c, rule, from.path, file)
	if err != nil {
		return out, err
	}
	plan := call.Plan{Rule: rule, Identity: seen.identity, Privileged: true,
		Arguments: QuarantineInput{from.path, to.path, in.ClearImmutable},
		Steps:     quarantineSteps(seen, to, in.ClearImmutable),
		Ready: func() error {
			if subject == nil {
				return from.unseen
			}
			return subject.Movable(in.ClearImmutable)
		}}
	if subject != nil && subject.Locked() && !in.ClearImmutable {
		return out, plan.Ready() // no approver could carry it out
	}
	if err := c.Authorize(ctx, plan); err != nil {
		return out, err
	}

	entry, err := moveToVault(ctx, c, subject, from, to, in.ClearImmutable)
	if err != nil {
		return out, err
	}
	out.Stored = publish(ctx, c, entry)
	out.noteRemains(ctx, c, subject, from)
	return out, nil
}

// holdSubject opens the file that a path or a ref names. The subject is nil if this
// process may not read it.
func holdSubject(ctx context.Context, c *call.Call, name string) (place, *vault.Subject, error) {
	if refs.Is(name) {
		f, seen, err := c.Refs.OpenKind(ctx, name, refs.KindFile)
		if err != nil {
			return place{}, nil, err
		}
		f.Close()
		name = seen.Location
	}
	at, err := locate(c, name)
	if err != nil || at.unseen != nil {
		return at, nil, err
	}
	subject, err := vault.Hold(at.Dir, at.Name)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = hint.Errorf("check the path, and that this user may read it", "open %q: %w", at.path, pathErr.Err)
	}
	if errors.Is(err, fs.ErrPermission) {
		at.unseen, err = err, nil
	}
	if err != nil {
		at.close()
	}
	return at, subject, err
}

// locateVault returns a place with no path for the state directory's vault.
func locateVault(c *call.Call, dir string) (place, error) {
	if dir == "" || c.Abs(dir) == filepath.Join(c.Config.StateDir, "vault") {
		return place{inside: true}, nil
	}
	// A vault is itself protected, so what is judged is a plain name beside it.
	dir = filepath.Clean(dir)
	beside, err := locate(c, filepath.Join(filepath.Dir(dir), "vault"))
	if err != nil {
		return place{}, err
	}
	name := filepath.Base(dir)
	beside.path = filepath.Join(filepath.Dir(beside.path), name)
	if name == "." || name == ".." || name == "/" {
		err = hint.Errorf("name a folder of its own, such as .quarantine", "%q cannot be a vault", dir)
	} else if name != ".quarantine" {
		err = c.Workspace.CheckWrite(beside.path)
	}
	if err != nil {
		beside.close()
		return place{}, err
	}
	if beside.Entry != nil {
		beside.Name = name
	}
	return beside, nil
}

func quarantineSteps(file observed, to place, clearImmutable bool) []string {
	where := "the vault"
	if to.path != "" {
		where = fmt.Sprintf("the vault %q", to.path)
	}
	steps := []string{fmt.Sprintf("store a verified copy of %s in %s", file.text, where)}
	if clearImmutable {
		steps = append(steps, "lift any immutable or append-only flag on it and its folder")
	}
	return append(steps, "remove the file from its place")
}

func moveToVault(ctx context.Context, c *call.Call, s *vault.Subject, from, to place, clearImmutable bool) (*vault.Entry, error) {
	all, err := openVaults(c.Env)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	v := all.own
	if to.path != "" {
		root, err := to.openFolder()
		if err != nil {
			return nil, err
		}
		v = all.in(root)
	}
	return v.Quarantine(ctx, s, origin(c, from.path), clearImmutable)
}

// noteRemains says what quarantining the name did not stop.
func (out *QuarantineOutput) noteRemains(ctx context.Context, c *call.Call, s *vault.Subject, from place) {
	top := "/"
	if from.inside {
		top = c.Workspace.Dir()
	}
	if out.RemainingLinks, out.HardLinks = s.OtherLinks(ctx, filepath.Dir(from.path), top); out.RemainingLinks > 0 {
		c.Warn("hard_links_remain", "the same file has %d more names, of which %d were found; quarantine each of them too",
			out.RemainingLinks, len(out.HardLinks))
	}
	users, unseen, err := process.Using(ctx, s.Info)
	var pids []string
	for _, user := range users {
		user.CommandLine = secrets.Text(user.CommandLine)
		out.StillRunning, pids = append(out.StillRunning, user), append(pids, fmt.Sprint(user.PID))
	}
	if len(users) > 0 {
		c.Warn("still_running", "these processes still run the file or hold it open: %s; stop them with mcp_terminate_process (glovebox kill)", strings.Join(pids, ", "))
	}
	if err != nil {
		c.Incomplete("processes_unseen", "could not look for processes that run the file: %v", err)
	} else if unseen > 0 {
		c.Warn("processes_unseen", "processes that this user may not look into were not checked for running the file (%d); root sees most", unseen)
	}
}
