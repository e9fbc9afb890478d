package dag

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Summary is a whole pipeline.
type Summary struct {
	Counts  Counts
	Tasks   []Task
	Mermaid string
}

// Counts are numbers of tasks. Those that are blocked are among the pending.
type Counts struct {
	Pending   int `json:"pending"`
	Blocked   int `json:"blocked"`
	Ready     int `json:"ready"`
	Running   int `json:"running"`
	Completed int `json:"completed"`
	Failed    int `json:"failed"`
}

// Summary returns every task, with the failures that block it.
func (p Pipeline) Summary(ctx context.Context) (Summary, error) {
	tasks, err := within(ctx, p, func(t *tx) ([]Task, error) { return t.tasks("true") })
	index := map[string]int{}
	for i, task := range tasks {
		index[task.ID] = i
	}
	markBlocked(tasks, index)
	s := Summary{Tasks: tasks, Mermaid: draw(tasks, index)}
	counters := map[State]*int{Pending: &s.Counts.Pending, Ready: &s.Counts.Ready, Running: &s.Counts.Running, Completed: &s.Counts.Completed, Failed: &s.Counts.Failed}
	for _, task := range tasks {
		if *counters[task.State]++; len(task.BlockedBy) > 0 {
			s.Counts.Blocked++
		}
	}
	return s, err
}

func markBlocked(tasks []Task, index map[string]int) {
	const mostNamed = 10
	done := make([]bool, len(tasks))
	var failures func(i int) []string
	failures = func(i int) []string {
		task := &tasks[i]
		if task.State == Failed {
			return []string{task.ID}
		}
		if !done[i] && task.State == Pending {
			var all []string
			for _, need := range task.DependsOn {
				all = append(all, failures(index[need])...)
			}
			all = slices.Compact(slices.Sorted(slices.Values(all)))
			done[i], task.BlockedBy = true, all[:min(len(all), mostNamed)]
		}
		return task.BlockedBy
	}
	for i := range tasks {
		failures(i)
	}
}

// draw numbers the nodes, and writes every sign in a label as an entity, so that no task's id
// can be read as Mermaid or HTML.
func draw(tasks []Task, index map[string]int) string {
	var b strings.Builder
	b.WriteString("graph TD\n")
	for i, task := range tasks {
		fmt.Fprintf(&b, `    t%d["`, i)
		for _, r := range task.ID {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" _-", r) {
				b.WriteRune(r)
			} else {
				fmt.Fprintf(&b, "#%d;", r)
			}
		}
		if b.WriteString(": " + string(task.State)); len(task.BlockedBy) > 0 {
			b.WriteString(", blocked")
		}
		b.WriteString("\"]\n")
		for _, need := range task.DependsOn {
			fmt.Fprintf(&b, "    t%d --> t%d\n", index[need], i)
		}
	}
	return b.String()
}
