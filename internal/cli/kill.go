package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/config"
	"glovebox/internal/escape"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
)

func (a *app) killCommand() *cobra.Command {
	var in tools.TerminateInput
	timeout := config.Duration(5 * time.Second)
	cmd := &cobra.Command{
		Use:   "kill PID",
		Short: "Record a process tree and end it, or freeze or resume it",
		Args:  arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.PID, err = strconv.Atoi(args[0]); err != nil {
				return hint.Errorf("give the process's number", "%q is not a PID", args[0])
			}
			in.Timeout = new(time.Duration(timeout).Seconds())
			return perform(cmd.Context(), a, tools.TerminateProcess, in, view[tools.TerminateOutput]{Text: drawTerminated})
		},
	}
	cmd.Flags().StringVar(&in.Action, "action", "kill", "the `ACTION`: kill, freeze (for memory capture) or resume")
	cmd.Flags().Var(&timeout, "timeout", "the time between TERM and KILL; 0 sends KILL alone, so that no handler runs")
	return cmd
}

func drawTerminated(p *page, out tools.TerminateOutput) {
	for _, line := range []struct {
		label string
		pids  []int
	}{{"Terminated", out.Terminated}, {"Frozen", out.Frozen}, {"Resumed", out.Resumed}, {"SURVIVORS", out.Survivors}} {
		if len(line.pids) > 0 {
			p.Line("%s: %s", line.label, strings.Trim(fmt.Sprint(line.pids), "[]"))
		}
	}
	if len(out.Frozen) > 0 {
		p.Line("Undo: glovebox kill %d --action resume", out.Frozen[0])
	}
	for _, m := range out.Processes {
		p.Heading("%d %s (parent %d, user %s)", m.PID, m.Name, m.Parent, m.User)
		rows := [][]string{{"command", m.CommandLine}, {"executable", m.Executable}, {"sha256", cmp.Or(m.SHA256, "unknown")}}
		if m.Ref != "" {
			rows = append(rows, []string{"saved", "the executable was deleted, and is in the vault as " + m.Ref})
		}
		for _, c := range m.Connections {
			rows = append(rows, []string{c.Protocol, strings.Join([]string{escape.Defang(c.Local), escape.Defang(c.Remote), c.State}, " ")})
		}
		p.Table("  ", rows)
	}
}
