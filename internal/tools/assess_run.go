package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"glovebox/engines/assess"
	"glovebox/engines/assess/report"
	"glovebox/engines/iocs"
	"glovebox/engines/sigma"
	"glovebox/engines/triage"
	"glovebox/internal/alerts"
	"glovebox/internal/assessments"
	"glovebox/internal/call"
	"glovebox/internal/escape"
	"glovebox/internal/refs"
	"glovebox/internal/schema"
	"glovebox/internal/secrets"
	"glovebox/internal/workspace"
	"glovebox/sandbox"
)

// runAssessment assesses, records and alerts. A failure is alerted too, so that silence never
// looks like health.
func runAssessment(ctx context.Context, c *call.Call, in AssessInput) (*assess.Result, error) {
	lock, err := assessments.Lock(ctx, c.Config.StateDir, func() { c.Progress(call.Progress{Message: "waiting for another assessment to end"}) })
	if err != nil {
		return nil, err
	}
	defer lock.Close()

	host, _ := os.Hostname()
	summary := assessments.Summary{Host: host, Root: rootKey(c, in.Root), FinishedAt: time.Now().UTC().Truncate(time.Second), State: "failed"}
	r, err := assessAndRecord(ctx, c, in)
	if err == nil {
		summary = assessments.Summarise(&r.Report)
	} else {
		summary.Error = secrets.Text(err.Error())
	}
	if alertErr := alert(ctx, c, summary); alertErr != nil {
		c.Warn("alert_not_delivered", "%v; it will be sent again at the next run", alertErr)
	}
	return r, err
}

func assessAndRecord(ctx context.Context, c *call.Call, in AssessInput) (*assess.Result, error) {
	o, err := assessOptions(c, in)
	if err != nil {
		return nil, err
	}
	defer o.Root.Close()
	history, key := assessments.History{DB: c.DB}, rootKey(c, in.Root)
	if o.Baseline, err = history.Baseline(ctx, key); err != nil {
		return nil, fmt.Errorf("read the baseline: %w", err)
	}
	o.Triage = triage.New(triage.Options{ScratchDir: c.Config.StateDir})
	defer o.Triage.Close()
	r, err := assess.Run(ctx, o)
	if err != nil {
		return nil, err
	}
	r.Root = key
	withholdSecrets(c, &r.Report)
	if err := errors.Join(history.Record(ctx, r), recordFlagged(ctx, c, &r.Report)); err != nil {
		return nil, fmt.Errorf("store the run: %w", err)
	}
	if dir := c.Config.Assess.ResultsDir; dir != "" && c.Caller.Operator && len(in.Checks) == 0 {
		if err := assessments.Publish(c.Config.Path(dir), r.Report); err != nil {
			c.Warn("not_published", "the run is stored, but not in results_dir: %v", err)
		}
	}
	return r, nil
}

func assessOptions(c *call.Call, in AssessInput) (o assess.Options, err error) {
	o = assess.Options{Live: isLive(in.Root), Checks: in.Checks, Indicators: &iocs.List{}, Rules: &sigma.Rules{}, ScratchDir: c.Config.StateDir,
		Skip:    func(path string) bool { return path == c.Config.StateDir || path == c.Config.CacheDir },
		Sandbox: func(ctx context.Context) (sandbox.Runner, error) { return c.Sandboxes.Default(ctx) },
		Progress: func(done, total int, check string) {
			c.Progress(call.Progress{Done: int64(done), Total: int64(total), Message: check})
		},
	}
	if o.Live {
		in.Since = cmp.Or(in.Since, "7d")
	}
	if o.Since, err = parseMoment("since", in.Since); err != nil {
		return o, err
	}
	errs := []error{o.Rules.AddBuiltin(), callersReach(c).addIndicators(c, o.Indicators, in.IOCs...), callersReach(c).addRules(c, o.Rules, in.Sigma...)}
	for _, name := range c.Config.Assess.IOCs {
		errs = append(errs, anywhere.addIndicators(c, o.Indicators, c.Config.Path(name)))
	}
	for _, name := range c.Config.Assess.Sigma {
		errs = append(errs, anywhere.addRules(c, o.Rules, c.Config.Path(name)))
	}
	if err := cmp.Or(errs...); err != nil {
		return o, err
	}
	if o.Live {
		o.Root, err = os.OpenRoot("/")
	} else {
		o.Root, err = c.OpenDir(in.Root)
	}
	return o, err
}

// withholdSecrets masks what command lines and settings give away, and takes the ref from a
// file that no ref may open.
func withholdSecrets(c *call.Call, r *report.Report) {
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.Evidence = secrets.Text(f.Evidence); f.Ref == "" {
			continue
		}
		path := filepath.Join(r.Root, f.Program)
		if file, err := workspace.OpenAny(path); err == nil {
			if refs.HoldsCredentials(path, file) || c.Workspace.IsProtected(path) {
				f.Ref, f.Triage, f.NextStep = "", "", "It holds credentials or is Glovebox's own, so it has no ref: examine it by its path."
			}
			file.Close()
		}
	}
	for i := range r.Drift {
		d := &r.Drift[i]
		d.Key, d.Before, d.After = secrets.Text(d.Key), secrets.Text(d.Before), secrets.Text(d.After)
	}
}

// alertBody is a summary, with a line for chat services. That line holds no text of the host's.
type alertBody struct {
	Type string `json:"type"`
	Text string `json:"text"`
	assessments.Summary
}

func alert(ctx context.Context, c *call.Call, s assessments.Summary) error {
	self, _ := os.Hostname()
	body := alertBody{"assessment", fmt.Sprintf("Glovebox on %s: assessment %s; new findings: %d; changes: %d", self, s.State, s.New, s.Drift), s}
	if s.Gravest != "" {
		body.Text += "; gravest: " + string(s.Gravest)
	}
	doc, err := schema.Encode(&body)
	if err != nil {
		return err
	}
	return Outbox(c.Env).Send(ctx, escape.JSON(doc))
}

// Outbox returns the alerts of env that wait to be delivered.
func Outbox(env *call.Env) alerts.Outbox {
	return alerts.Outbox{DB: env.DB, Config: env.Config, NoNetwork: env.Policy.NoNetwork}
}
