package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"glovebox/engines/detonate"
	"glovebox/engines/detonate/analysis"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
	"glovebox/internal/workspace"
	"glovebox/sandbox"
)

// submit returns the sample's tasks: those that the server has, or else new ones.
func (out *Detonation) submit(ctx context.Context, c *call.Call, client *detonate.Client, in DetonateInput) ([]analysis.Task, error) {
	file, err := openUpload(ctx, c, in.FilePath)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if !c.Caller.Operator && refs.HoldsCredentials(file.Path, file) {
		return nil, hint.Errorf("if it is a sample, the operator can send it with `glovebox detonate`", "%q is not sent for an agent: %w", in.FilePath, refs.ErrCredentials)
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	sample, err := client.Prepare(sandbox.Input{Name: file.Shown, Data: file, Size: size}, in.Password)
	if err != nil {
		return nil, err
	}
	out.SHA256, in.FilePath = sample.SHA256, cmp.Or(file.Path, file.Ref)

	var known []analysis.Task
	searched := !in.Force
	if searched {
		if known, err = client.Lookup(ctx, sample); errors.Is(err, detonate.ErrNoLookup) {
			searched = false
			c.Warn("no_lookup", "%v, so it may already have this sample; its operator can turn the search on in api.conf", detonate.ErrNoLookup)
		} else if err != nil {
			return nil, err
		}
	}
	// A request that is being approved has to be answered, even if it needs no upload any more.
	if out.Reused = len(known) > 0; !out.Reused || c.Approving() {
		if err := c.Authorize(ctx, uploadPlan(c, client, sample, in, out.Reused)); err != nil {
			return nil, err
		}
	}
	if out.Reused {
		return known, nil
	}
	made, err := client.Upload(ctx, sample, searched)
	if made.Recovered {
		c.Warn("reply_lost", "the reply to the upload was lost; its task was found by the sample's hash, and nothing was sent twice")
	}
	for _, left := range made.Left {
		c.Incomplete("part_not_analysed", "the server made no task for a part of the sample: %s", left)
	}
	return made.Tasks, err
}

// openUpload lets an approver, who sees the path in the plan, work from another directory.
func openUpload(ctx context.Context, c *call.Call, name string) (*call.Sample, error) {
	if !c.Approving() || refs.Is(name) {
		return c.OpenSample(ctx, name)
	}
	f, err := workspace.OpenAny(name)
	if err != nil {
		return nil, err
	}
	sample := &call.Sample{File: f, Shown: name, Path: workspace.PathOf(f)}
	if c.Hidden(sample.Path) {
		f.Close()
		return nil, fmt.Errorf("%q: %w", name, workspace.ErrProtected)
	}
	return sample, nil
}

func uploadPlan(c *call.Call, client *detonate.Client, s detonate.Sample, in DetonateInput, reused bool) call.Plan {
	steps := []string{
		fmt.Sprintf("upload %s (%d bytes, SHA-256 %s) to %s as %q; whoever uses that server can then read it", in.FilePath, s.Size, s.SHA256, client.URL(), s.Name),
		fmt.Sprintf("have the server run it, with the guest's network route set to %q", client.Route()),
	}
	if in.Password != "" {
		steps = append(steps, "send the archive's password with it")
	}
	if reused {
		steps = []string{fmt.Sprintf("upload nothing: %s now has an analysis of %s (SHA-256 %s), which is read instead", client.URL(), in.FilePath, s.SHA256)}
	}
	return call.Plan{Rule: policy.Rule(c.Config.Detonate.Uploads), Steps: steps, Arguments: in,
		Identity: jobs.Identity{"sha256": s.SHA256, "server": client.URL()}}
}
