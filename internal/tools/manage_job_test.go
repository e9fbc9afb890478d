package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/jobs"
	"glovebox/internal/policy"
)

type slowResult struct {
	Answer int `json:"answer"`
}

// jobBench is a server with one slow call made, which ends when release yields.
type jobBench struct {
	t       *testing.T
	state   string
	env     *call.Env
	id      string
	release chan error
}

var impatient = call.Request{Caller: call.Caller{Name: "agent", Owner: "agent"}, Patience: time.Millisecond}

func startJob(t *testing.T) *jobBench {
	t.Helper()
	b := &jobBench{t: t, state: t.TempDir(), release: make(chan error, 1)}
	b.env = b.open()
	slow := &call.Tool[struct{}, slowResult]{Name: "slow", Untrusted: true,
		Traits: policy.Traits{Sets: []string{policy.Code}, Effect: policy.ReadOnly},
		Run: func(ctx context.Context, c *call.Call, _ struct{}) (slowResult, error) {
			c.Incomplete("unseen", "part was not seen")
			select {
			case err := <-b.release:
				return slowResult{42}, err
			case <-ctx.Done():
				return slowResult{}, ctx.Err()
			}
		}}
	request, done := context.WithCancel(t.Context())
	reply, err := b.env.Invoke(request, impatient, slow, nil)
	done() // the job outlives its request
	if err != nil || reply.Status != call.Running {
		t.Fatalf("got %+v, %v", reply, err)
	}
	b.id = reply.JobID
	return b
}

// open is another process on the same state.
func (b *jobBench) open() *call.Env {
	cfg, err := config.Load(config.Flags{StateDir: b.state, File: "/dev/null"}, func(string) string { return "" })
	if err != nil {
		b.t.Fatal(err)
	}
	env, err := call.Open(b.t.Context(), cfg, call.Options{Workspace: b.t.TempDir()})
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() { env.Close() })
	return env
}

func (b *jobBench) expect(env *call.Env, owner, args string, want ...string) {
	b.t.Helper()
	req := call.Request{Caller: call.Caller{Owner: owner}}
	reply, err := env.Invoke(b.t.Context(), req, ManageJob, fmt.Appendf(nil, `{"id": %q, %s}`, b.id, args))
	got := fmt.Sprint(err)
	if err == nil {
		got = string(reply.JSON)
	}
	for _, part := range want {
		if !strings.Contains(got, part) {
			b.t.Errorf("%s: got %s, want %s", args, got, part)
		}
	}
}

func TestAJobGivesItsCallsResult(t *testing.T) {
	b := startJob(t)
	b.expect(b.env, "agent", `"action": "status"`, `"status":"running"`, b.id)
	b.expect(b.env, "stranger", `"action": "cancel"`, "no job or approval")
	b.release <- nil
	b.expect(b.open(), "agent", `"wait": 30`, `"status":"incomplete"`, `"untrusted"`, `"unseen"`, `"answer":42}`)
	b.expect(b.env, "agent", `"action": "cancel"`, `"not_cancelled"`, `"answer":42}`)
}

func TestAFailedJobIsAnError(t *testing.T) {
	b := startJob(t)
	b.release <- errors.New("no luck")
	b.expect(b.env, "agent", `"wait": 30`, "slow failed: no luck")
}

func TestAnotherProcessCancelsAJob(t *testing.T) {
	b := startJob(t)
	b.expect(b.open(), "agent", `"action": "cancel"`, `"status":"complete"`, `"job_state":"cancelled"`)
	b.expect(b.env, "agent", `"action": "status"`, `"status":"incomplete"`, `"job_state":"cancelled"`)
}

func TestARestartInterruptsAJob(t *testing.T) {
	b := startJob(t)
	b.env.Close()
	next := b.open()
	b.expect(next, "agent", `"action": "status"`, `"status":"incomplete"`, `"job_state":"interrupted"`)

	// A killed server leaves its row running, and nobody holding it.
	b.id = "job-killed"
	if err := next.Jobs.Add(t.Context(), &jobs.Job{ID: b.id, Owner: "agent", State: jobs.Running}); err != nil {
		t.Fatal(err)
	}
	b.expect(next, "agent", `"action": "status"`, `"job_state":"interrupted"`)
}
