package tools

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"glovebox/engines/detonate"
	"glovebox/engines/detonate/analysis"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
)

// DetonateInput names a sample to run, or a task to ask about.
type DetonateInput struct {
	FilePath  string `json:"file_path,omitempty" help:"The sample: a path or a ref. Give this or task_id."`
	TaskID    string `json:"task_id,omitempty" help:"An id from task_ids to poll, or several with commas between them."`
	AsyncMode *bool  `json:"async_mode,omitempty" help:"true (the default) returns at once; false waits for the report."`
	Password  string `json:"password,omitempty" help:"An archive's password, for the server to open it with."`
	Force     bool   `json:"force,omitempty" help:"Upload even if the server has already analysed these bytes."`
}

// Detonation is what [Detonate] returns.
type Detonation struct {
	Server string `json:"server"`
	SHA256 string `json:"sha256,omitempty"`
	Reused bool   `json:"reused" help:"The server already had the sample, so nothing was uploaded."`
	analysis.Result
}

// Detonate has the operator's CAPE or Cuckoo server run a sample.
var Detonate = &call.Tool[DetonateInput, Detonation]{
	Name:  "mcp_submit_dynamic_sandbox",
	Title: "Run a sample on the CAPE or Cuckoo server",
	Description: "Has the operator's CAPEv2 or Cuckoo server run a sample, and returns its score, signatures, network indicators, " +
		"dropped files, process tree and configuration. An existing analysis of the same hash is reused. An upload sends the " +
		"sample off this machine, so it waits for a person's approval. Poll with task_id until state is reported or failed.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.Additive, Network: true, Gated: true, Role: policy.Analyst},
	Untrusted: true,
	Run:       runDetonation,
}

func runDetonation(ctx context.Context, c *call.Call, in DetonateInput) (out Detonation, err error) {
	if (in.FilePath == "") == (in.TaskID == "") {
		return out, hint.Errorf("name a file to detonate, or a task to ask about", "give one of file_path and task_id")
	}
	client, err := detonationClient(ctx, c)
	if err != nil {
		return out, err
	}
	out.Server = client.URL()
	var tasks []analysis.Task
	if in.TaskID != "" {
		tasks, err = detonate.ParseTasks(in.TaskID)
	} else {
		tasks, err = out.submit(ctx, c, client, in)
	}
	if err != nil {
		return out, err
	}

	var wait time.Duration
	if in.AsyncMode != nil && !*in.AsyncMode {
		wait = time.Duration(c.Config.Detonate.MaxWait)
	}
	out.Result, err = client.Follow(ctx, tasks, wait)
	again := "ask again with task_id " + strings.Join(out.TaskIDs, ",")
	switch {
	case ctx.Err() != nil:
		return out, hint.Errorf(again, "stopped waiting for task %s, which the server goes on with: %w", strings.Join(out.TaskIDs, ","), ctx.Err())
	case err != nil && in.TaskID != "" && out.Score == nil:
		return out, err
	case err != nil: // the ids of a sample that was sent must not be lost
		c.Incomplete("report_not_read", "%v; %s; then %s", err, hint.From(err), again)
	case !out.State.Over() && wait > 0:
		c.Incomplete("not_finished", "the analysis is still %s after %v; %s", out.State, wait, again)
	case !out.State.Over():
		c.Warn("not_finished", "the analysis is %s, so this is no verdict; in %v or more, %s", out.State, c.Config.Detonate.PollInterval, again)
	}
	ranIn(c, client.Place())
	noteTasks(c, out.Tasks)
	return out, nil
}

func detonationClient(ctx context.Context, c *call.Call) (*detonate.Client, error) {
	cfg := c.Config.Detonate
	if cfg.URL == "" {
		return nil, hint.Wrap(errors.New("no detonation server is configured"),
			"the operator sets CAPE_API_URL and CAPE_API_KEY, or url, api_key and kind (cape or cuckoo) in the [detonate] table of the operator's file")
	}
	box, err := c.Sandboxes.Default(ctx)
	if err != nil {
		return nil, err
	}
	client, err := detonate.New(box, detonate.Options{
		Kind: cfg.Kind, URL: cfg.URL, Key: cfg.APIKey, CAFile: c.Config.Path(cfg.CAFile),
		Route: cfg.Route, RunTime: time.Duration(cfg.RunTime), Poll: time.Duration(cfg.PollInterval),
		MaxUpload: cfg.MaxUploadMB << 20, MaxReport: cfg.MaxReportMB << 20,
		Dir:      filepath.Join(c.Config.CacheDir, "brokers"),
		Progress: func(message string) { c.Progress(call.Progress{Message: message}) },
	})
	if err == nil && client.InClear() {
		c.Warn("unencrypted", "%s is plain HTTP, so the key and samples can be read on the way; use https", client.URL())
	}
	return client, err
}

func noteTasks(c *call.Call, tasks []analysis.Task) {
	for _, t := range tasks {
		if t.State == analysis.Failed {
			why := strings.Join(t.Errors, "; ")
			if why == "" || t.ServerStatus != string(analysis.Reported) {
				why = strings.TrimSuffix(fmt.Sprintf("its status is %s; %s", t.ServerStatus, why), "; ")
			}
			c.Incomplete("analysis_failed", "task %s says nothing of the sample: %s. See the task on the server, or run the file again with force", t.ID, strings.TrimSuffix(why, "."))
		}
		for _, gap := range t.NotSeen {
			c.Incomplete(gap.Code, "task %s: %s", t.ID, gap.Message)
		}
	}
}
