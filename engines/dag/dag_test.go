package dag_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"glovebox/engines/dag"
	"glovebox/internal/store"
)

type team struct {
	dag.Pipeline
	t   *testing.T
	now time.Time
}

// newTeam makes a pipeline from words such as "c:a,b", which is c after a and b.
func newTeam(t *testing.T, graph string) *team {
	t.Helper()
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	m := &team{t: t, now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)}
	m.Pipeline = dag.Pipeline{Workspace: dag.Workspace{DB: db, Dir: "/w", Now: func() time.Time { return m.now }}, Name: "p"}
	m.want("", m.Create(t.Context(), "p", specs(graph)))
	return m
}

func specs(graph string) (all []dag.Spec) {
	for word := range strings.FieldsSeq(graph) {
		names := strings.FieldsFunc(word, func(r rune) bool { return r == ':' || r == ',' })
		all = append(all, dag.Spec{ID: names[0], DependsOn: names[1:]})
	}
	return all
}

// want requires an error that holds the text, or none if that is "".
func (m *team) want(text string, err error) {
	m.t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		m.t.Fatalf("got the error %v, want %q", err, text)
	}
}

func (m *team) set(id string, state dag.State, agent string, attempt int) error {
	_, err := m.Update(m.t.Context(), dag.Update{ID: id, State: state, Agent: agent, Attempt: attempt})
	return err
}

func (m *team) wantStates(want string) {
	m.t.Helper()
	s, err := m.Summary(m.t.Context())
	var states []string
	for _, task := range s.Tasks {
		states = append(states, strings.TrimSuffix(fmt.Sprint(task.State, task.BlockedBy), "[]"))
	}
	if got := strings.Join(states, " "); got != want || err != nil {
		m.t.Fatalf("got %s (%v), want %s", got, err, want)
	}
}

func TestBadGraphsAreRefusedByNameAndWhole(t *testing.T) {
	m := newTeam(t, "a")
	for graph, want := range map[string]string{
		"ok x:y y:z,a z:x": "x -> y -> z -> x",
		"ok self:self":     "self -> self",
		"ok x:ghost":       `unknown task, "ghost"`,
		"ok a":             `"a" exists already`,
	} {
		_, err := m.Add(t.Context(), specs(graph))
		m.want(want, err)
		m.wantStates("READY")
	}
	m.want("exists already", m.Create(t.Context(), "p", nil))
	for _, name := range []string{"vulnerability_fix", "incident"} {
		m.want("", m.Create(t.Context(), name, dag.Template(name)))
	}
}

func TestATaskRunsAfterItsNeedsAndAFailureBlocksVisibly(t *testing.T) {
	m := newTeam(t, "d:c c:a,b a b")
	m.want(`waits for a (READY), b (READY)`, m.set("c", dag.Running, "x", 0))
	m.want("", m.set("a", dag.Completed, "x", 0))
	m.want("COMPLETED already", m.set("a", dag.Completed, "x", 0))
	m.want("", m.set("b", dag.Failed, "x", 0))
	m.wantStates("PENDING[b] PENDING[b] COMPLETED FAILED")
	m.want("", m.set("b", dag.Ready, "x", 0))
	m.want("", m.set("b", dag.Running, "y", 0))
	m.want("", m.set("b", dag.Completed, "y", 0))
	m.wantStates("PENDING READY COMPLETED COMPLETED")
}

func TestLeases(t *testing.T) {
	m := newTeam(t, "a")
	later := func() {
		m.now = m.now.Add(10 * time.Minute)
		_, err := m.RecoverOrphans(t.Context())
		m.want("", err)
	}
	m.want("", m.set("a", dag.Running, "x", 0))
	m.want(`claimed by "x"`, m.set("a", dag.Running, "x", 0)) // a twin of the same name
	m.want(`claimed by "x"`, m.set("a", dag.Completed, "y", 0))
	later()
	m.want("", m.set("a", dag.Running, "x", 1))
	later()
	m.wantStates("RUNNING")
	later()
	m.want("has ended", m.set("a", dag.Completed, "x", 0))
	for range 3 {
		m.wantStates("READY")
		m.want("", m.set("a", dag.Running, "x", 0))
		m.want("in attempt", m.set("a", dag.Completed, "x", 1))
		later()
		later()
	}
	m.wantStates("FAILED")
}

func TestMail(t *testing.T) {
	m := newTeam(t, "a")
	first, err := m.Send(t.Context(), dag.Message{From: "lead", To: "QA Reviewer", Content: "look"}, 0)
	m.want("", err)
	m.want("not drained", m.set("a", dag.Completed, "qa_reviewer", 0))
	_, err = m.MarkProcessed(t.Context(), first.ID, "lead")
	m.want("is for", err)
	_, err = m.MarkProcessed(t.Context(), first.ID, "qa-reviewer")
	m.want("", err)
	m.want("", m.set("a", dag.Completed, "qa_reviewer", 0))

	for hop := 2; hop <= 20; hop++ {
		reply, err := m.Send(t.Context(), dag.Message{From: "x", To: "y"}, first.ID)
		if err != nil || reply.Hop != hop || reply.Thread != first.Thread {
			t.Fatalf("got %+v, %v", reply, err)
		}
	}
	_, err = m.Send(t.Context(), dag.Message{From: "x", To: "y", Thread: first.Thread}, 0)
	m.want("hop limit of 20", err)
}

func TestTheCommitterTokenIsAnExclusiveLease(t *testing.T) {
	m := newTeam(t, "")
	valid := func(w dag.Workspace, token string) bool {
		_, ok, err := w.Committer(t.Context(), token)
		m.want("", err)
		return ok
	}
	_, _, err := m.Issue(t.Context(), "Patch Author", "test", "", 0)
	m.want("only the Lead", err)
	token, _, err := m.Issue(t.Context(), "lead_orchestrator", "test", "", time.Minute)
	m.want("", err)
	_, _, err = m.Issue(t.Context(), dag.Lead, "test", "", 0)
	m.want("is held", err)
	m.want("is held", m.Release(t.Context(), "guess"))
	elsewhere := m.Workspace
	elsewhere.Dir = "/other"
	var stored string
	m.want("", m.DB.QueryRow("SELECT token_hash || holder FROM committers").Scan(&stored))
	if !valid(m.Workspace, token) || valid(m.Workspace, "") || valid(elsewhere, token) || strings.Contains(stored, token) {
		t.Error("the token is not this workspace's only key, or is stored as it is")
	}
	m.now = m.now.Add(time.Minute)
	if next, _, err := m.Issue(t.Context(), dag.Lead, "test", token, 0); err != nil || next == token || valid(m.Workspace, token) {
		t.Errorf("an expired token lives on: %v", err)
	}
}

func TestAnIDStaysTextInTheDrawing(t *testing.T) {
	s, err := newTeam(t, `a b"]<i>:a`).Summary(t.Context())
	want := "graph TD\n    t0[\"a: READY\"]\n    t1[\"b#34;#93;#60;i#62;: PENDING\"]\n    t0 --> t1\n"
	if diff := cmp.Diff(want, s.Mermaid); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
