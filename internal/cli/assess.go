package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/spf13/cobra"

	"glovebox/engines/assess"
	"glovebox/internal/assessments"
	"glovebox/internal/assessview"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
)

func (a *app) assessCommand() *cobra.Command {
	var in tools.AssessInput
	var schedule string
	cmd := &cobra.Command{
		Use:   "assess",
		Short: "Look for signs that this host, or an image, was broken into",
		Long: `Look for signs that this host, or an image, was broken into. It changes nothing, and
sees most as root. Formats: text, json, html.`,
		Example: `  sudo glovebox assess
  sudo glovebox assess --root /mnt/image --iocs feed.csv --format html > report.html
  sudo glovebox assess --only-new --fail-on high`,
		Args: arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.strictWith(cmd, in.FailOn)
			if schedule != "" {
				return a.assessOnSchedule(cmd.Context(), schedule, in)
			}
			return a.assess(cmd.Context(), in)
		},
	}
	scopeFlags(cmd, &in)
	viewFlags(cmd, &in)
	cmd.Flags().IntVar(&in.PID, "pid", 0, "explain process `N` instead")
	cmd.Flags().StringVar(&schedule, "schedule", "", "stay, and assess on this `CRON` schedule, such as \"0 3 * * *\" or \"@every 6h\"")
	cmd.AddCommand(a.acceptCommand(), a.suppressCommand(), a.showCommand(), a.checksCommand())
	return cmd
}

func scopeFlags(cmd *cobra.Command, in *tools.AssessInput) {
	f := cmd.Flags()
	f.StringVar(&in.Root, "root", "", "assess the image or container under `DIR`, not the live host")
	f.StringSliceVar(&in.Checks, "checks", nil, "run only these `CHECKS`, by name or number")
	f.StringVar(&in.Since, "since", "", "read logs from this `TIME`, date or age on (default: 7d live, all of an image)")
	f.StringArrayVar(&in.IOCs, "iocs", nil, "look for the indicators in `FILE` (text, CSV or STIX)")
	f.StringArrayVar(&in.Sigma, "sigma", nil, "add the Sigma rules in `DIR` to the built-in ones")
	f.StringVar(&in.Run, "run", "", "take the stored run `ID`, or latest, instead of assessing")
}

func viewFlags(cmd *cobra.Command, in *tools.AssessInput) {
	cmd.Flags().BoolVar(&in.OnlyNew, "only-new", false, "leave out the findings that the baseline has")
	cmd.Flags().StringVar(&in.FailOn, "fail-on", "", "exit 1 on a finding of this `SEVERITY` or above; implies --strict")
}

// strictWith lets --fail-on imply --strict: a gate must not pass on what was not seen.
func (a *app) strictWith(cmd *cobra.Command, failOn string) {
	if failOn != "" && !cmd.Flags().Changed("strict") {
		a.strict = true
	}
}

func (a *app) assess(ctx context.Context, in tools.AssessInput) error {
	v := view[tools.Assessment]{Text: drawAssessment}
	if in.PID == 0 {
		v.Formats = map[string]func(io.Writer, call.Meta, tools.Assessment) error{
			"html": func(w io.Writer, meta call.Meta, out tools.Assessment) error {
				return assessview.Report(w, meta, out.Report)
			},
		}
	}
	return perform(ctx, a, tools.AssessHost, in, v)
}

// assessOnSchedule runs one assessment at a time, and so passes over a time that falls within one.
func (a *app) assessOnSchedule(ctx context.Context, spec string, in tools.AssessInput) error {
	schedule, err := cron.ParseStandard(spec)
	if err == nil && schedule.Next(time.Now()).IsZero() {
		err = errors.New("it never comes")
	}
	if err != nil {
		return hint.Errorf(`write five cron fields, such as "0 3 * * *", or @daily or "@every 6h"`, "the schedule %q: %w", spec, err)
	}
	if _, err := a.chooseFormat(); err != nil {
		return err
	}
	return a.withEnv(ctx, func(env *call.Env) error {
		notes := &page{w: a.stderr}
		for {
			next := schedule.Next(time.Now())
			notes.Line("glovebox: the next assessment is at %s", next.UTC().Format(time.RFC3339))
			if !awaitDelivering(ctx, env, next) {
				return nil
			}
			if err := a.assess(ctx, in); err != nil && !errors.As(err, new(exitCode)) {
				notes.Line("glovebox: the assessment failed: %v", err)
			}
		}
	})
}

// awaitDelivering waits until a time, trying undelivered alerts again meanwhile.
func awaitDelivering(ctx context.Context, env *call.Env, until time.Time) bool {
	for time.Now().Before(until) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(time.Until(until), time.Minute)):
			_ = tools.Outbox(env).Deliver(ctx) // the next run reports what still fails
		}
	}
	return true
}

func (a *app) acceptCommand() *cobra.Command {
	var in tools.AssessInput
	cmd := &cobra.Command{
		Use:   "accept",
		Short: "Record the present state as the baseline",
		Long: `Record the present state, or with --run one that you have read, as the baseline. Later
runs mark what is new, and report drift. A baseline taken after an intrusion accepts it.`,
		Args: arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return perform(cmd.Context(), a, tools.AssessAccept, in, view[tools.Accepted]{Text: func(p *page, out tools.Accepted) {
				p.Line("The baseline of %s is now run %s. Facts: %d. Findings: %d.", out.Host, out.RunID, out.Facts, len(out.Findings))
			}})
		},
	}
	scopeFlags(cmd, &in)
	return cmd
}

func (a *app) suppressCommand() *cobra.Command {
	var in tools.SuppressInput
	cmd := &cobra.Command{
		Use:   "suppress FINGERPRINT --reason TEXT",
		Short: "Set one finding apart, for a reason and for a while",
		Args:  arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Fingerprint = args[0]
			return perform(cmd.Context(), a, tools.AssessSuppress, in, view[tools.Suppression]{Text: func(p *page, s tools.Suppression) {
				p.Line("%s is suppressed until %s.", s.Fingerprint, s.Expires.Format(time.RFC3339))
			}})
		},
	}
	cmd.Flags().StringVar(&in.Reason, "reason", "", "the `TEXT` that says why it is harmless")
	cmd.Flags().StringVar(&in.Expires, "expires", "30d", "end it after this `TIME`, or on this date; 0 ends it now")
	return cmd
}

func (a *app) showCommand() *cobra.Command {
	var one tools.AssessInput
	many := tools.FleetInput{QuietAfter: config.Duration(26 * time.Hour)}
	cmd := &cobra.Command{
		Use:   "show [FILE|DIR...]",
		Short: "Print the last run, or merge many hosts' result files into one view",
		RunE: func(cmd *cobra.Command, args []string) error {
			a.strictWith(cmd, one.FailOn)
			if many.Paths, many.FailOn = args, one.FailOn; len(args) == 0 {
				one.Run = cmp.Or(one.Run, assessments.Latest)
				return a.assess(cmd.Context(), one)
			}
			return perform(cmd.Context(), a, tools.AssessMerge, many, view[tools.Fleet]{Text: drawFleet, Formats: map[string]func(io.Writer, call.Meta, tools.Fleet) error{
				"html": func(w io.Writer, meta call.Meta, out tools.Fleet) error { return assessview.Fleet(w, meta, out.Hosts) },
			}})
		},
	}
	viewFlags(cmd, &one)
	f := cmd.Flags()
	f.StringVar(&one.Run, "run", "", "print the stored run `ID`, not the last")
	f.StringVar(&one.Root, "root", "", "print the last run of the image under `DIR`")
	f.Var(&many.QuietAfter, "quiet-after", "flag a host whose newest result is older than this")
	f.StringSliceVar(&many.Expect, "expect", nil, "flag these `HOSTS` if they have no result at all")
	return cmd
}

type checkList struct {
	Checks []assess.Description `json:"checks"`
}

func (a *app) checksCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "checks",
		Short: "List the checks",
		Args:  arity(0, 0),
		RunE: func(*cobra.Command, []string) error {
			return show(a, checkList{assess.Checks()}, drawChecks)
		},
	}
}
