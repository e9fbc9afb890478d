package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"glovebox/engines/dag"
	"glovebox/internal/tools"
)

// Eight servers race over a thousand tasks, and three are killed with a task in hand.
func TestRacingServersLoseNoTaskAndCompleteNoneTwice(t *testing.T) {
	t.Parallel()
	const total, servers, killed = 1000, 8, 3
	s, random, specs := newSite(t), rand.New(rand.NewPCG(1, 1)), make([]dag.Spec, total)
	for i := range specs {
		if specs[i].ID = fmt.Sprint("t", i); i >= 50 {
			specs[i].DependsOn = []string{fmt.Sprint("t", random.IntN(i-40))}
		}
	}
	lead := s.serve()
	lead.call("mcp_orchestrate_dag", arguments(t, tools.TeamInput{Action: "init_pipeline", Tasks: specs}), new(tools.TeamOutput))

	var mu sync.Mutex
	var wg sync.WaitGroup
	completions, deadline := map[string]int{}, time.Now().Add(5*time.Minute)
	working := func() bool {
		mu.Lock()
		defer mu.Unlock()
		return len(completions) < total && time.Now().Before(deadline)
	}
	for n := range servers {
		agent, name := s.serve(), fmt.Sprint("agent", n)
		act := func(format string, args ...any) (out tools.TeamOutput) {
			result, err := agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "mcp_orchestrate_dag", Arguments: json.RawMessage(fmt.Sprintf(format, args...))})
			if err == nil && !result.IsError { // a slow agent's claim may have been recovered
				_ = json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &out)
			}
			return out
		}
		wg.Go(func() {
			for claims := 0; working(); {
				claimed := act(`{"action": "get_ready", "claim": true, "from_agent": %q, "lease": 3}`, name).Tasks
				if len(claimed) == 0 {
					act(`{"action": "recover_orphans"}`)
					time.Sleep(100 * time.Millisecond)
					continue
				}
				if claims++; n < killed && claims > 10*n {
					_ = agent.server.Process.Kill()
					return
				}
				for _, done := range act(`{"action": "update_task", "status": "COMPLETED", "from_agent": %q, "task_id": %q, "attempt": %d}`, name, claimed[0].ID, claimed[0].Attempt).Tasks {
					mu.Lock()
					completions[done.ID]++
					mu.Unlock()
				}
			}
		})
	}
	wg.Wait()

	var summary tools.TeamOutput
	decode(t, s.run("call", "mcp_orchestrate_dag", `{"action": "get_summary"}`), &summary)
	retried := 0
	for _, task := range summary.Tasks {
		if retried += task.Attempt - 1; completions[task.ID] != 1 {
			t.Errorf("%+v was completed %d times", task, completions[task.ID])
		}
	}
	if *summary.Counts != (dag.Counts{Completed: total}) || retried < killed {
		t.Errorf("got %+v, with %d retries", summary.Counts, retried)
	}
	s.run("log", "verify")
}
