package cli

import (
	"context"

	"github.com/spf13/cobra"

	"glovebox/internal/call"
	"glovebox/internal/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check what works on this machine, and say how to mend the rest",
		Long:  "Check what works on this machine, and say how to mend the rest. Exits 1 if a main job cannot be done.",
		Args:  arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := a.examine(cmd.Context())
			if err := show(a, report, drawDoctor); err != nil || report.Healthy {
				return err
			}
			return exitCode(exitNegative)
		},
	}
}

func (a *app) examine(ctx context.Context) doctor.Report {
	env, err := a.open(ctx, call.Options{ForAgents: true})
	if err != nil {
		return doctor.Report{Checks: []doctor.Check{doctor.Failure("start", err)}}
	}
	defer env.Close()
	return doctor.Examine(ctx, env)
}

func drawDoctor(p *page, r doctor.Report) {
	var rows [][]string
	for _, c := range r.Checks {
		rows = append(rows, []string{string(c.State), c.Name, c.Detail})
		if c.Remedy != "" {
			rows = append(rows, []string{"", "", "remedy: " + c.Remedy})
		}
	}
	p.Table("", rows)
}
