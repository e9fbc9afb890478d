package tools

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"glovebox/engines/dag"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
)

// TeamInput is one action on the task graph. Each field's help names the actions that read it.
type TeamInput struct {
	Action     string `json:"action" enum:"init_pipeline,add_task,update_task,get_ready,get_summary,set_context,get_context,send_message,get_inbox,mark_processed,check_drainage,get_messages,recover_orphans,issue_committer_token,get_committer_token" help:"What to do. Each other parameter says which actions read it."`
	PipelineID string `json:"pipeline_id,omitempty" help:"By default the newest pipeline, or for init_pipeline, default."`
	TaskID     string `json:"task_id,omitempty" help:"add_task, update_task."`
	FromAgent  string `json:"from_agent,omitempty" help:"Your own name or role."`
	ToAgent    string `json:"to_agent,omitempty" help:"send_message: the recipient. add_task: whom it is meant for. get_inbox, check_drainage: whose inbox; by default from_agent's."`

	Template  string     `json:"template,omitempty" enum:"vulnerability_fix,incident,empty" help:"init_pipeline: a ready graph. By default there are no tasks."`
	Tasks     []dag.Spec `json:"tasks,omitempty" help:"init_pipeline, add_task: many tasks at once, in any order."`
	Title     string     `json:"title,omitempty" help:"add_task: what is to be done."`
	DependsOn []string   `json:"depends_on,omitempty" help:"add_task: the tasks that must be completed first."`

	Status  dag.State       `json:"status,omitempty" enum:"PENDING,READY,RUNNING,COMPLETED,FAILED" help:"update_task: RUNNING claims a ready task; READY gives it back, or retries a failed one."`
	Result  string          `json:"result,omitempty" help:"update_task: the outcome, or why it failed."`
	Attempt int             `json:"attempt,omitempty" min:"1" help:"update_task: that of your claim. With RUNNING, it renews the lease."`
	Claim   bool            `json:"claim,omitempty" help:"get_ready: claim the oldest task that is open to from_agent, and return only that."`
	Lease   config.Duration `json:"lease,omitzero" help:"How long a claim or the committer token lasts: seconds, or such as 30m. By default 15m; at most 24h."`

	Key      string            `json:"key,omitempty" help:"set_context, get_context."`
	Value    string            `json:"value,omitempty" help:"set_context."`
	Context  map[string]string `json:"context,omitempty" help:"set_context: many keys at once."`
	Findings []string          `json:"findings,omitempty" help:"set_context, update_task: findings to add for the whole team."`

	SpeechAct string `json:"speech_act,omitempty" enum:"INFORM,REQUEST,PROPOSE,CONFIRM,ESCALATE" help:"send_message."`
	Content   string `json:"content,omitempty" help:"send_message."`
	ThreadID  string `json:"thread_id,omitempty" help:"send_message, get_messages. A thread holds up to 20 messages."`
	MessageID int64  `json:"message_id,omitempty" help:"mark_processed: the message. send_message: the one that this answers."`

	CommitterToken string `json:"committer_token,omitempty" help:"issue_committer_token: the present token, to renew or release it."`
	Release        bool   `json:"release,omitempty" help:"issue_committer_token: give the token up."`
}

// TeamOutput has the fields that the action concerns.
type TeamOutput struct {
	PipelineID     string         `json:"pipeline_id,omitempty"`
	CommitterToken string         `json:"committer_token,omitempty" help:"Shown this once."`
	Committer      *dag.Committer `json:"committer,omitempty"`
	Drained        *bool          `json:"drained,omitempty"`
	Counts         *dag.Counts    `json:"counts,omitempty"`
	Tasks          []dag.Task     `json:"tasks"`
	Messages       []dag.Message  `json:"messages"`
	Context        []dag.Note     `json:"context"`
	Findings       []dag.Note     `json:"findings"`
	Mermaid        string         `json:"mermaid,omitempty"`
}

// Orchestrate is the task graph of a team of agents.
var Orchestrate = &call.Tool[TeamInput, TeamOutput]{
	Name:  "mcp_orchestrate_dag",
	Title: "Share tasks, context and mail in a team of agents",
	Description: "A task graph that several agents and servers share. Start with init_pipeline; take work with get_ready and claim; finish it " +
		"with update_task, once your inbox is drained. issue_committer_token gives the Lead Orchestrator the lock that mcp_apply_safe_patch needs.",
	Traits:    policy.Traits{Sets: []string{policy.Respond, policy.Code}, Effect: policy.Additive},
	Untrusted: true,
	Run:       orchestrate,
}

func team(env *call.Env, dir string) dag.Workspace {
	return dag.Workspace{DB: env.DB, Dir: dir, Now: time.Now}
}

func orchestrate(ctx context.Context, c *call.Call, in TeamInput) (out TeamOutput, err error) {
	p := dag.Pipeline{Workspace: team(c.Env, c.Workspace.Dir()), Name: in.PipelineID}
	if in.Action == "issue_committer_token" || in.Action == "get_committer_token" {
		return committerAction(ctx, c, p.Workspace, in)
	}
	if p.Name == "" && in.Action != "init_pipeline" {
		names, err := p.Pipelines(ctx)
		if err != nil {
			return out, err
		}
		p.Name = cmp.Or(names...)
	}
	switch p.Name = cmp.Or(p.Name, "default"); in.Action {
	case "set_context", "get_context":
		out, err = contextAction(ctx, p, in)
	case "send_message", "get_inbox", "mark_processed", "check_drainage", "get_messages":
		out, err = mailAction(ctx, p, in)
	default:
		out, err = taskAction(ctx, p, in)
	}
	out.PipelineID = p.Name
	return out, err
}

func taskAction(ctx context.Context, p dag.Pipeline, in TeamInput) (out TeamOutput, err error) {
	switch lease := time.Duration(in.Lease); in.Action {
	case "init_pipeline":
		if err := p.Create(ctx, p.Name, append(dag.Template(in.Template), in.Tasks...)); err != nil {
			return out, err
		}
		fallthrough
	case "get_summary":
		s, err := p.Summary(ctx)
		return TeamOutput{Counts: &s.Counts, Tasks: s.Tasks, Mermaid: s.Mermaid}, err
	case "add_task":
		if in.TaskID != "" || len(in.Tasks) == 0 {
			in.Tasks = append(in.Tasks, dag.Spec{ID: in.TaskID, Title: in.Title, Role: in.ToAgent, DependsOn: in.DependsOn})
		}
		out.Tasks, err = p.Add(ctx, in.Tasks)
	case "update_task":
		task, err := p.Update(ctx, dag.Update{ID: in.TaskID, State: in.Status, Agent: in.FromAgent, Attempt: in.Attempt, Lease: lease, Result: in.Result})
		if err == nil && len(in.Findings) > 0 {
			err = p.Share(ctx, notesOf(TeamInput{FromAgent: task.Agent, Findings: in.Findings}))
		}
		return TeamOutput{Tasks: []dag.Task{task}}, err
	case "recover_orphans":
		out.Tasks, err = p.RecoverOrphans(ctx)
	case "get_ready":
		if in.Claim {
			out.Tasks, err = p.Claim(ctx, in.FromAgent, lease)
		} else {
			out.Tasks, err = p.Ready(ctx, in.FromAgent)
		}
	}
	return out, err
}

func notesOf(in TeamInput) (notes []dag.Note) {
	if in.Key != "" {
		notes = append(notes, dag.Note{Key: in.Key, Value: in.Value, Agent: in.FromAgent})
	}
	for _, key := range slices.Sorted(maps.Keys(in.Context)) {
		notes = append(notes, dag.Note{Key: key, Value: in.Context[key], Agent: in.FromAgent})
	}
	for _, finding := range in.Findings {
		notes = append(notes, dag.Note{Value: finding, Agent: in.FromAgent})
	}
	return notes
}

func contextAction(ctx context.Context, p dag.Pipeline, in TeamInput) (out TeamOutput, err error) {
	if in.Action == "set_context" {
		notes := notesOf(in)
		if len(notes) == 0 {
			return out, hint.Wrap(errors.New("there is nothing to set"), "give key and value, context, or findings")
		}
		if err := p.Share(ctx, notes); err != nil {
			return out, err
		}
	}
	notes, err := p.Notes(ctx, in.Key)
	for _, n := range notes {
		if n.Key == "" {
			out.Findings = append(out.Findings, n)
		} else {
			out.Context = append(out.Context, n)
		}
	}
	return out, err
}

func mailAction(ctx context.Context, p dag.Pipeline, in TeamInput) (out TeamOutput, err error) {
	out.Messages = make([]dag.Message, 1)
	switch owner := cmp.Or(in.ToAgent, in.FromAgent); {
	case in.Action == "send_message":
		out.Messages[0], err = p.Send(ctx, dag.Message{From: in.FromAgent, To: in.ToAgent, Act: in.SpeechAct, Content: in.Content, Thread: in.ThreadID}, in.MessageID)
	case in.Action == "mark_processed":
		out.Messages[0], err = p.MarkProcessed(ctx, in.MessageID, owner)
	case in.Action == "get_messages":
		out.Messages, err = p.Messages(ctx, in.ThreadID)
	case in.Action == "check_drainage" && owner == "":
		out.Messages, err = p.Unprocessed(ctx)
		out.Drained = new(len(out.Messages) == 0)
	default:
		out.Messages, err = p.Inbox(ctx, owner)
		out.Drained = new(len(out.Messages) == 0)
	}
	return out, err
}

func committerAction(ctx context.Context, c *call.Call, w dag.Workspace, in TeamInput) (out TeamOutput, err error) {
	switch out.Committer = &(dag.Committer{}); {
	case in.Action == "get_committer_token":
		*out.Committer, _, err = w.Committer(ctx, "")
	case in.Release:
		err = w.Release(ctx, in.CommitterToken)
	default:
		out.CommitterToken, *out.Committer, err = w.Issue(ctx, cmp.Or(in.FromAgent, dag.Lead), c.Caller.Name, in.CommitterToken, time.Duration(in.Lease))
		c.ShowOnce(out.CommitterToken)
	}
	return out, err
}
