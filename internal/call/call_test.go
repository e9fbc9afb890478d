package call

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"glovebox/internal/audit"
	"glovebox/internal/config"
	"glovebox/internal/policy"
)

type echoInput struct {
	Text     string `json:"text"`
	Times    int    `json:"times,omitempty"`
	Password string `json:"password,omitempty"`
}

type echoOutput struct {
	Lines []string `json:"lines"`
}

func echo(traits policy.Traits) *Tool[echoInput, echoOutput] {
	traits.Sets = []string{policy.Respond}
	return &Tool[echoInput, echoOutput]{Name: "echo", Traits: traits, Untrusted: true,
		Run: func(ctx context.Context, c *Call, in echoInput) (out echoOutput, err error) {
			switch in.Text {
			case "fail":
				return out, errors.New("the password " + in.Password + " is wrong")
			case "panic":
				panic("oops")
			case "escape":
				_, err = c.OpenSample(ctx, "../x")
			case "partly":
				c.Incomplete("unseen", "part was not seen")
			}
			for range in.Times {
				out.Lines = append(out.Lines, in.Text)
			}
			return out, err
		}}
}

var agent = Request{Caller: Caller{Name: "agent", Owner: "agent"}}

func openEnv(t *testing.T, stateDir string, p policy.Policy) *Env {
	t.Helper()
	cfg, err := config.Load(config.Flags{StateDir: stateDir, File: "/dev/null"}, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	env, err := Open(t.Context(), cfg, Options{Workspace: t.TempDir(), Policy: p})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { env.Close() })
	return env
}

func tail(t *testing.T, env *Env) []audit.Entry {
	t.Helper()
	entries, err := audit.Tail(t.Context(), env.DB, audit.Filter{Limit: -1})
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func TestEveryCallIsAuditedWithoutItsSecrets(t *testing.T) {
	env := openEnv(t, t.TempDir(), policy.Policy{NoNetwork: true})
	reads := policy.Traits{Effect: policy.ReadOnly}
	for _, c := range []struct {
		traits policy.Traits
		args   string
	}{
		{reads, `{"text": "hi", "password": "hunter2", "case": "IR-1"}`},
		{reads, `{"text": "partly"}`},
		{reads, `{"text": "fail", "password": "hunter2"}`},
		{reads, `{"text": "panic"}`},
		{reads, `{"text": "escape"}`},
		{reads, `{"txet": "hi", "password": "hunter2"}`},
		{reads, `{"text": "hi", "password": ["hunter2"]}`},
		{reads, `{"text": "hi", "case": "../x"}`},
		{reads, `{"text": "` + strings.Repeat("x", MaxArguments) + `"}`},
		{policy.Traits{Effect: policy.ReadOnly, Network: true}, `{"text": "hi"}`},
		{policy.Traits{Effect: policy.Destructive}, `{"text": "hi"}`},
	} {
		_, _ = env.Invoke(t.Context(), agent, echo(c.traits), []byte(c.args))
	}
	var got []string
	for _, e := range tail(t, env) {
		got = append(got, strings.TrimSpace(e.Outcome+" "+e.Case))
		if text := fmt.Sprint(string(e.Arguments), e.Error); strings.Contains(text, "hunter2") || e.Caller != "agent" {
			t.Errorf("entry %d by %q: %s", e.ID, e.Caller, text)
		}
	}
	want := []string{"complete IR-1", "incomplete", "failed", "failed", "refused", "refused", "refused", "refused", "refused", "refused", "started", "complete"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheReply(t *testing.T) {
	env := openEnv(t, t.TempDir(), policy.Policy{})
	tool := echo(policy.Traits{Effect: policy.ReadOnly})
	reply, _, err := Do(t.Context(), env, agent, tool, echoInput{Text: "hi"})
	want := `{"status":"complete","untrusted":"` + UntrustedNotice + `","warnings":[],"audit_id":1,"lines":[]}`
	if err != nil || string(reply.JSON) != want || tail(t, env)[0].Result != audit.Sum(reply.JSON) {
		t.Errorf("got %s, %v", reply.JSON, err)
	}
	if _, out, err := Do(t.Context(), env, agent, tool, echoInput{Text: "caf\xe9", Times: 1}); err != nil || out.Lines[0] != "caf\xe9" {
		t.Errorf("a name that is not UTF-8 became %q, %v", out.Lines, err)
	}
}

func TestOnlyTheOwnerPagesAResult(t *testing.T) {
	env := openEnv(t, t.TempDir(), policy.Policy{})
	tool, paged := echo(policy.Traits{Effect: policy.ReadOnly}), agent
	paged.Paged = true
	reply, err := env.Invoke(t.Context(), paged, tool, []byte(`{"text": "a line of text", "times": 5000}`))
	if err != nil {
		t.Fatal(err)
	}
	next := fmt.Appendf(nil, `{"text": "fail", "cursor": "%s.2"}`, reply.stored.Handle)
	if page, err := env.Invoke(t.Context(), paged, tool, next); err != nil || page.AuditID != reply.AuditID {
		t.Errorf("the owner got %v, %v", page, err)
	}
	paged.Caller.Owner = "other"
	if _, err := env.Invoke(t.Context(), paged, tool, next); err == nil {
		t.Error("another caller read the page")
	}
}

func TestTamperingShows(t *testing.T) {
	for change, want := range map[string]string{
		"SELECT 1": "",
		"UPDATE audit SET entry = replace(entry, 'agent', 'other') WHERE id = 2":                           "entry 2 was changed",
		"DELETE FROM audit WHERE id = 2":                                                                   "entry 2 is missing",
		"DELETE FROM audit WHERE id = 3":                                                                   "the log ends at entry 2",
		"DELETE FROM audit":                                                                                "the log ends at entry 0",
		"UPDATE results SET body = '{}' WHERE audit_id = 1":                                                "result of entry 1 was changed",
		"DELETE FROM audit WHERE id = 3; UPDATE sqlite_sequence SET seq = 2":                               "cut off or rewritten",
		`UPDATE audit SET entry = '{"id":2}', hash = '` + audit.Sum([]byte(`{"id":2}`)) + `' WHERE id = 2`: "does not follow",
	} {
		env := openEnv(t, t.TempDir(), policy.Policy{})
		for range 3 {
			if _, _, err := Do(t.Context(), env, agent, echo(policy.Traits{Effect: policy.ReadOnly}), echoInput{}); err != nil {
				t.Fatal(err)
			}
		}
		head := tail(t, env)[2].Hash
		if _, err := env.DB.Exec(change); err != nil {
			t.Fatal(err)
		}
		report, err := audit.Verify(t.Context(), env.DB, head)
		if err != nil || report.Intact != (want == "") || !strings.Contains(report.Problem, want) {
			t.Errorf("%s: got %+v, %v", change, report, err)
		}
	}
}

func TestRivalWritersKeepOneChain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "state")
	var wg sync.WaitGroup
	env := openEnv(t, dir, policy.Policy{})
	for range 4 {
		rival := openEnv(t, dir, policy.Policy{})
		wg.Go(func() {
			for range 25 {
				if _, _, err := Do(t.Context(), rival, agent, echo(policy.Traits{Effect: policy.ReadOnly}), echoInput{}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if report, err := audit.Verify(t.Context(), env.DB, ""); err != nil || !report.Intact || report.Entries != 100 {
		t.Errorf("got %+v, %v", report, err)
	}
}
