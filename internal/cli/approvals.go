package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/approvals"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/jobs"
	"glovebox/internal/tools"
)

func (a *app) approvalsCommand() *cobra.Command {
	return parent("approvals", "Answer agents' requests to change the host",
		a.approvalsListCommand(), a.approveCommand(), a.rejectCommand(), a.relayCommand())
}

type waitingList struct {
	Approvals []jobs.Job `json:"approvals"`
}

func (a *app) approvalsListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the requests that wait",
		Args:  arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.asApprover(cmd.Context(), func(approver *approvals.Approver) error {
				waiting, err := approver.Waiting(cmd.Context())
				if err != nil {
					return err
				}
				return show(a, waitingList{waiting}, drawWaiting)
			})
		},
	}
}

func drawWaiting(p *page, list waitingList) {
	if len(list.Approvals) == 0 {
		p.Line("No request waits. A server that runs as another user has its own --state-dir.")
		return
	}
	rows := [][]string{{"ID", "ASKED BY", "EXPIRES", "TOOL", "ARGUMENTS"}}
	for _, job := range list.Approvals {
		rows = append(rows, []string{job.ID, job.Caller, job.Expires.Format(time.RFC3339), job.Tool, fmt.Sprintf("%.300s", job.Arguments)})
	}
	p.Table("", rows)
}

func (a *app) approveCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "approve ID...",
		Short: "See each request's plan and carry it out, with your own privileges",
		Long: `See each request's plan, worked out anew under your own configuration, and carry it
out with your own privileges. Requests run in the order given, and the first that fails
or is declined stops the rest. With --format json, each result is one line.`,
		Args: arity(1, -1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			format, err := a.chooseFormat()
			if err != nil {
				return err
			}
			return a.asApprover(cmd.Context(), func(approver *approvals.Approver) error {
				approver.Confirm = a.confirmer(cmd.Context(), format, yes)
				return a.approveAll(cmd.Context(), approver, format, ids)
			})
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "show each plan, but do not ask")
	a.riskFlag(cmd)
	return cmd
}

func (a *app) approveAll(ctx context.Context, approver *approvals.Approver, format string, ids []string) (exit error) {
	for _, id := range ids {
		job, reply, err := approver.Approve(ctx, id)
		switch {
		case err != nil:
			return err
		case format == "json":
			err = a.printJSON(reply.JSON)
		default:
			err = a.printText(func(p *page) { drawApproved(p, job.Tool, reply.JSON) })
			a.printWarnings(reply.Meta)
		}
		if err != nil {
			return err
		}
		if code := a.exitFor(reply); code != nil {
			exit = code
		}
	}
	return exit
}

// confirmer asks on the terminal. Anything but a yes is a no.
func (a *app) confirmer(ctx context.Context, format string, yes bool) func(jobs.Job, []string) error {
	answers, p := bufio.NewReader(a.stdin), &page{w: a.stdout}
	if format != "text" {
		p.w = a.stderr
	}
	return func(job jobs.Job, steps []string) error {
		p.Heading("%.40s: %.100s asks, through %s, to", job.ID, job.Caller, job.Tool)
		for _, step := range steps {
			p.Line("  - %s", step)
		}
		if yes {
			return nil
		}
		fmt.Fprint(a.stderr, "Carry this out? [y/N] ")
		typed := make(chan string, 1)
		go func() {
			line, _ := answers.ReadString('\n') // the end of input is a no
			typed <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case answer := <-typed:
			if answer == "y" || answer == "yes" {
				return nil
			}
		case <-ctx.Done():
		}
		fmt.Fprintln(a.stderr)
		return hint.Wrap(fmt.Errorf("%.40s was %w", job.ID, approvals.ErrDeclined),
			"nothing was changed and it still waits; answer y or pass --yes, or refuse it with `glovebox approvals reject`")
	}
}

// drawApproved draws a result as the matching command would.
func drawApproved(p *page, tool string, result []byte) {
	views := map[string]func(*page, []byte){
		tools.DisablePersistence.Name: fromJSON(drawDisabled),
		tools.Collect.Name:            fromJSON(drawCollected),
		tools.Quarantine.Name:         fromJSON(drawQuarantined),
		tools.Restore.Name:            fromJSON(drawRestored),
		tools.TerminateProcess.Name:   fromJSON(drawTerminated),
		tools.ManageFirewall.Name:     fromJSON(drawFirewall),
	}
	if draw, ok := views[tool]; ok {
		draw(p, result)
	} else {
		p.Line("%s", string(result))
	}
}

func fromJSON[Out any](draw func(*page, Out)) func(*page, []byte) {
	return func(p *page, result []byte) {
		var out Out
		if err := json.Unmarshal(result, &out); err != nil {
			p.Line("%s", string(result))
			return
		}
		draw(p, out)
	}
}

type rejected struct {
	Rejected []string `json:"rejected"`
}

func (a *app) rejectCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reject ID...",
		Short: "Refuse requests for good",
		Args:  arity(1, -1),
		RunE: func(cmd *cobra.Command, ids []string) error {
			return a.asApprover(cmd.Context(), func(approver *approvals.Approver) error {
				for _, id := range ids {
					if err := approver.Reject(cmd.Context(), id); err != nil {
						return err
					}
				}
				return show(a, rejected{ids}, func(p *page, r rejected) { p.Line("Rejected: %s", strings.Join(r.Rejected, ", ")) })
			})
		},
	}
}

// asApprover opens the desk that --state-dir names. When that is another user's, root keeps
// its own records in its own state directory, and reaches the desk through a relay.
func (a *app) asApprover(ctx context.Context, do func(*approvals.Approver) error) error {
	cfg, err := config.Load(a.flags, os.Getenv)
	if err != nil {
		return err
	}
	approver := &approvals.Approver{Person: a.operator(), Find: tools.Find}
	if _, _, foreign := foreignOwner(cfg.StateDir); foreign {
		relay, err := approvals.StartRelay(relayProcess(cfg.StateDir))
		if err != nil {
			return fmt.Errorf("reach %s: %w", cfg.StateDir, err)
		}
		defer relay.Close()
		approver.Desk = relay
		if cfg, err = a.rootsOwnConfig(cfg.StateDir); err != nil {
			return err
		}
	}
	if approver.Env, err = a.openWith(ctx, cfg, call.Options{}); err != nil {
		return err
	}
	defer approver.Env.Close()
	if approver.Desk == nil {
		approver.Desk = &approvals.Local{Env: approver.Env}
	}
	return do(approver)
}

func (a *app) rootsOwnConfig(serverState string) (*config.Config, error) {
	flags := a.flags
	flags.StateDir = ""
	cfg, err := config.Load(flags, func(name string) string {
		value := os.Getenv(name)
		if name == "GLOVEBOX_STATE_DIR" {
			if _, _, foreign := foreignOwner(value); foreign {
				return ""
			}
		}
		return value
	})
	if err != nil {
		return nil, err
	}
	if uid, _, foreign := foreignOwner(cfg.StateDir); foreign {
		return nil, hint.Errorf("give the server a state directory of its own, or set GLOVEBOX_STATE_DIR to one of root's",
			"root's state directory %s belongs to user %d", cfg.StateDir, uid)
	}
	cfg.Protected = append(cfg.Protected, serverState)
	return cfg, nil
}

// relayProcess has no terminal and none of root's environment. It gives up root as it opens
// the directory, as any command does.
func relayProcess(stateDir string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", "--config", os.DevNull, "--workspace", "/", "--state-dir", stateDir, "approvals", "relay")
	cmd.Env, cmd.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	return cmd
}

func (a *app) relayCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "relay",
		Hidden: true,
		Args:   arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.stderr = io.Discard
			env, err := a.open(cmd.Context(), call.Options{})
			if err != nil {
				return approvals.ServeFailure(err, a.stdout)
			}
			defer env.Close()
			return approvals.Serve(cmd.Context(), &approvals.Local{Env: env, Deposit: tools.Deposit}, a.stdin, a.stdout)
		},
	}
}
