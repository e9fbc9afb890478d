package cli

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/audit"
	"glovebox/internal/call"
)

// Reading the log is not itself logged: verifying would otherwise move the head that it reports.
func (a *app) logCommand() *cobra.Command {
	return parent("log", "Read and verify the audit log", a.logTailCommand(), a.logVerifyCommand())
}

type logEntries struct {
	Entries []audit.Entry `json:"entries"`
}

func (a *app) logTailCommand() *cobra.Command {
	var filter audit.Filter
	cmd := &cobra.Command{
		Use:   "tail",
		Short: "Show the latest calls, of one case if --case is given",
		Args:  arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter.Case = a.caseName
			return a.withEnv(cmd.Context(), func(env *call.Env) error {
				entries, err := audit.Tail(cmd.Context(), env.DB, filter)
				if err != nil {
					return err
				}
				return show(a, logEntries{entries}, drawLog)
			})
		},
	}
	cmd.Flags().IntVarP(&filter.Limit, "limit", "n", 20, "show the last `N` entries; -1 for all")
	cmd.Flags().StringVar(&filter.Tool, "tool", "", "show only calls to this `TOOL`")
	return cmd
}

func drawLog(p *page, log logEntries) {
	if len(log.Entries) == 0 {
		p.Line("No entries.")
		return
	}
	rows := [][]string{{"ID", "TIME", "CALLER", "CASE", "TOOL", "OUTCOME", "DETAIL"}}
	for _, e := range log.Entries {
		detail := fmt.Sprintf("%.200s", e.Arguments)
		if e.Error != "" {
			detail += " " + e.Error
		}
		if e.Approver != "" {
			detail += " approved by " + e.Approver
		}
		rows = append(rows, []string{strconv.FormatInt(e.ID, 10), e.Time.Format(time.RFC3339), e.Caller, e.Case, e.Tool, e.Outcome, detail})
	}
	p.Table("", rows)
}

func (a *app) logVerifyCommand() *cobra.Command {
	var head string
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that no entry or stored result was changed or removed",
		Long: `Check that no entry or stored result was changed or removed, and exit 1 if one was.

Whoever can write the database can rewrite the whole chain. Keep the head that this
command prints somewhere else, and pass it as --head later.`,
		Args: arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withEnv(cmd.Context(), func(env *call.Env) error {
				report, err := audit.Verify(cmd.Context(), env.DB, head)
				if err == nil {
					err = show(a, report, drawVerification)
				}
				if err == nil && !report.Intact {
					return exitCode(exitNegative)
				}
				return err
			})
		},
	}
	cmd.Flags().StringVar(&head, "head", "", "an earlier head `HASH` that must still be in the chain")
	return cmd
}

func drawVerification(p *page, r audit.Report) {
	switch {
	case !r.Intact:
		p.Line("The audit log is BROKEN: %s.\nThe first %d entries agree with each other. Keep a copy of the state directory as evidence.", r.Problem, r.Entries)
	case r.Entries == 0:
		p.Line("The audit log is empty.")
	default:
		p.Line("The audit log is intact. Entries: %d\nHead: %s", r.Entries, r.Head)
	}
}

// withEnv runs a command that reads Glovebox's own state and calls no tool.
func (a *app) withEnv(ctx context.Context, do func(*call.Env) error) error {
	env, err := a.open(ctx, call.Options{})
	if err != nil {
		return err
	}
	defer env.Close()
	return do(env)
}
