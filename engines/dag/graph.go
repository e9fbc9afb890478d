package dag

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"glovebox/engines/internal/advice"
)

// State is where a task stands.
type State string

// The states.
const (
	Pending   State = "PENDING" // a task that it depends on is not completed
	Ready     State = "READY"
	Running   State = "RUNNING"
	Completed State = "COMPLETED"
	Failed    State = "FAILED"
)

// Spec is a task to add.
type Spec struct {
	ID        string   `json:"task_id"`
	Title     string   `json:"title,omitempty"`
	Role      string   `json:"assigned_to,omitempty" help:"The agent that it is meant for. With none, any agent is offered it."`
	DependsOn []string `json:"depends_on,omitempty"`
}

// Task is a task as it stands.
type Task struct {
	ID         string    `json:"task_id"`
	Title      string    `json:"title"`
	State      State     `json:"status" enum:"PENDING,READY,RUNNING,COMPLETED,FAILED"`
	Role       string    `json:"assigned_to,omitempty"`
	DependsOn  []string  `json:"depends_on"`
	BlockedBy  []string  `json:"blocked_by,omitempty" help:"The failed tasks that keep it from running."`
	Agent      string    `json:"agent,omitempty" help:"Who claimed it last."`
	Attempt    int       `json:"attempt" help:"How often it was claimed."`
	LeaseUntil time.Time `json:"lease_expires_at,omitzero"`
	Result     string    `json:"result,omitempty"`
}

// Add adds tasks, all or none, and returns them.
func (p Pipeline) Add(ctx context.Context, specs []Spec) ([]Task, error) {
	return within(ctx, p, func(t *tx) ([]Task, error) {
		if err := t.add(specs); err != nil {
			return nil, err
		}
		return t.tasks("rowid IN (SELECT rowid FROM tasks WHERE pipeline = ?1 ORDER BY rowid DESC LIMIT ?2)", len(specs))
	})
}

// add looks for cycles among the new tasks only, since an old one cannot depend on them.
func (t *tx) add(specs []Spec) error {
	var count int
	if err := t.row("SELECT count(*) FROM tasks WHERE pipeline = ?", t.pipeline).Scan(&count); err != nil || count+len(specs) > maxTasks {
		return cmp.Or(err, advice.Errorf("start another pipeline", "a pipeline holds up to %d tasks", maxTasks))
	}
	for _, s := range specs {
		if err := t.insert(s); err != nil {
			return err
		}
	}
	if cycle := findCycle(specs); cycle != nil {
		return advice.Errorf("drop one of those dependencies; nothing was added", "the tasks form a cycle: %.1000s", strings.Join(cycle, " -> "))
	}
	for _, s := range specs {
		for _, need := range s.DependsOn {
			if _, err := t.task(need); err != nil {
				return advice.Errorf("add that task first, or both at once in tasks; nothing was added", "the task %q depends on an unknown task, %.200q", s.ID, need)
			}
			if err := t.exec("INSERT OR IGNORE INTO task_needs (pipeline, task, needs) VALUES (?, ?, ?)", t.pipeline, s.ID, need); err != nil {
				return err
			}
		}
		if err := t.promote("id = ?2", s.ID); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) insert(s Spec) error {
	if err := cmp.Or(checkName("task_id", s.ID), checkText("title", s.Title), checkName("assigned_to", cmp.Or(s.Role, "anyone"))); err != nil {
		return err
	}
	if _, err := t.task(s.ID); err == nil {
		return advice.Errorf("choose another task_id; nothing was added", "the task %q exists already", s.ID)
	}
	return t.exec("INSERT INTO tasks (pipeline, id, title, role, state) VALUES (?, ?, ?, ?, ?)", t.pipeline, s.ID, s.Title, s.Role, Pending)
}

// findCycle returns a path that ends where it starts, or nil.
func findCycle(specs []Spec) []string {
	needs := map[string][]string{}
	for _, s := range specs {
		needs[s.ID] = s.DependsOn
	}
	var path []string
	onPath := map[string]bool{}
	var visit func(id string) []string
	visit = func(id string) []string {
		if onPath[id] {
			return append(path[slices.Index(path, id):], id)
		}
		path, onPath[id] = append(path, id), true
		for _, need := range needs[id] {
			if cycle := visit(need); cycle != nil {
				return cycle
			}
		}
		path, onPath[id], needs[id] = path[:len(path)-1], false, nil
		return nil
	}
	for _, s := range specs {
		if cycle := visit(s.ID); cycle != nil {
			return cycle
		}
	}
	return nil
}

// promote makes ready those of the chosen tasks that wait for nothing. ?1 is the pipeline.
func (t *tx) promote(where string, args ...any) error {
	return t.exec(`UPDATE tasks SET state = 'READY' WHERE pipeline = ?1 AND +state = 'PENDING' AND `+where+` AND NOT EXISTS (
		SELECT 1 FROM task_needs n CROSS JOIN tasks other ON other.pipeline = ?1 AND other.id = n.needs
		WHERE n.pipeline = ?1 AND n.task = tasks.id AND other.state <> 'COMPLETED')`, append([]any{t.pipeline}, args...)...)
}

// tasks returns the chosen tasks, oldest first. ?1 is the pipeline.
func (t *tx) tasks(where string, args ...any) ([]Task, error) {
	return collect(t, func(rows *sql.Rows, task *Task) error {
		var lease int64
		var needs []byte
		if err := rows.Scan(&task.ID, &task.Title, &task.State, &task.Role, &task.Agent, &task.Attempt, &lease, &task.Result, &needs); err != nil {
			return err
		}
		task.LeaseUntil = moment(lease)
		return json.Unmarshal(needs, &task.DependsOn)
	}, `SELECT id, title, state, role, agent, attempt, lease_until, result,
		(SELECT json_group_array(needs) FROM task_needs n WHERE n.pipeline = ?1 AND n.task = tasks.id)
		FROM tasks WHERE pipeline = ?1 AND `+where+` ORDER BY rowid`, append([]any{t.pipeline}, args...)...)
}

func (t *tx) task(id string) (Task, error) {
	found, err := t.tasks("id = ?2", id)
	if len(found) == 0 {
		return Task{}, cmp.Or(err, checkName("task_id", id), advice.Errorf("get_summary lists the tasks", "there is no task %q", id))
	}
	return found[0], err
}
