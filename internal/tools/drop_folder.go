package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"glovebox/engines/triage/report"
	"glovebox/internal/call"
	"glovebox/internal/escape"
	"glovebox/internal/schema"
	"glovebox/internal/triageview"
	"glovebox/internal/watch"
	"glovebox/internal/workspace"
)

// WatchFolders triages what arrives in the drop folders, until ctx ends. Of the processes that
// share a state directory, one watches and the others stand by.
func WatchFolders(ctx context.Context, env *call.Env) error {
	settings := env.Config.Watch
	if err := call.CheckCase(settings.Case); err != nil {
		return err
	}
	lock, err := os.OpenFile(filepath.Join(env.Config.StateDir, "watch.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	var drops []*drop
	for _, path := range settings.Folders {
		drops = append(drops, newDrop(env, env.Config.Path(path)))
	}
	polls, retries := time.Tick(min(max(time.Duration(settings.Settle)/2, 50*time.Millisecond), time.Second)), time.Tick(time.Minute)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-retries:
			_ = Outbox(env).Deliver(ctx) // the next alert reports what still fails
		case <-polls:
			for i := 0; i < len(drops) && unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil; i++ {
				drops[i].poll(ctx)
			}
		}
	}
}

// drop is one folder being watched.
type drop struct {
	watch.Folder
	env     *call.Env
	reports string
	problem string // the last that was reported
}

func newDrop(env *call.Env, path string) *drop {
	settings := env.Config.Watch
	d := &drop{env: env, reports: cmp.Or(env.Config.Path(settings.ReportsDir), filepath.Join(env.Config.StateDir, "cases", settings.Case))}
	d.Folder = watch.Folder{DB: env.DB, Path: path, Settle: time.Duration(settings.Settle), Handle: d.triage,
		Skip: func(dir string) bool { return dir == d.reports || dir != path && env.Workspace.IsProtected(dir) }}
	return d
}

// poll alerts once of a folder that cannot be read, so that its silence does not look like health.
func (d *drop) poll(ctx context.Context) {
	problem := ""
	if err := d.Poll(ctx, time.Now()); err != nil && ctx.Err() == nil {
		if problem = err.Error(); problem != d.problem {
			d.alert(ctx, dropAlert{Path: d.Path, State: "failed", Error: problem})
		}
	}
	d.problem = problem
}

// triage opens the file as an agent would, since whoever dropped it may swap it for a link.
func (d *drop) triage(ctx context.Context, name string) error {
	a := dropAlert{Path: filepath.Join(d.Path, name), State: "failed"}
	folder, err := workspace.Open(d.Path, workspace.Options{Protected: d.env.Config.Protected})
	if err != nil {
		return err
	}
	defer folder.Close()
	req := call.Request{Caller: call.Caller{Name: "watch", Owner: "local"}, Case: d.env.Config.Watch.Case}
	reply, out, err := call.Do(ctx, d.env.In(folder), req, Triage, TriageInput{FilePath: a.Path})
	if err == nil && out.Tree != nil {
		a.State, a.AuditID, a.Ref, a.Level, a.Reasons = string(reply.Status), reply.AuditID, out.Ref, out.Assessment.Level, out.Assessment.Reasons
		a.Report, err = d.writeReport(reply, out.Tree)
	}
	if err != nil {
		a.Error = err.Error()
	}
	slog.Info("triaged a dropped file", "path", escape.Line(a.Path), "state", a.State, "level", a.Level, "report", a.Report)
	if (err != nil || a.Level == report.Suspicious) && ctx.Err() == nil {
		d.alert(ctx, a)
	}
	if out.Tree != nil { // it was triaged, whatever became of its report
		return nil
	}
	return err
}

// writeReport names it by nothing that the dropper chose.
func (d *drop) writeReport(reply *call.Reply, tree *report.Tree) (string, error) {
	var page bytes.Buffer
	if err := errors.Join(os.MkdirAll(d.reports, 0o750), triageview.HTML(&page, reply.Meta, []*report.Tree{tree})); err != nil {
		return "", err
	}
	stem := filepath.Join(d.reports, fmt.Sprintf("%06d-%s-%.12s", reply.AuditID, tree.Assessment.Level, tree.Hashes.SHA256))
	return stem + ".html", errors.Join(renameio.WriteFile(stem+".json", reply.JSON, 0o640), renameio.WriteFile(stem+".html", page.Bytes(), 0o640))
}

// dropAlert is a line like an assessment's. Its text holds nothing that the dropper chose.
type dropAlert struct {
	Type    string       `json:"type"`
	Text    string       `json:"text"`
	Host    string       `json:"host"`
	Time    time.Time    `json:"finished_at"`
	State   string       `json:"state"`
	Level   report.Level `json:"level,omitempty"`
	Case    string       `json:"case"`
	AuditID int64        `json:"audit_id,omitempty"`
	Ref     string       `json:"ref,omitempty"`
	Report  string       `json:"report,omitempty"`
	Path    string       `json:"path"`
	Error   string       `json:"error,omitempty"`
	Reasons []string     `json:"reasons"`
}

func (d *drop) alert(ctx context.Context, a dropAlert) {
	a.Host, _ = os.Hostname()
	a.Type, a.Case, a.Time = "triage", d.env.Config.Watch.Case, time.Now().UTC().Truncate(time.Second)
	if a.Text = fmt.Sprintf("Glovebox on %s: a suspicious file arrived in %s", a.Host, d.Path); a.Level != report.Suspicious {
		a.Text = fmt.Sprintf("Glovebox on %s: something in %s could not be triaged or reported", a.Host, d.Path)
	}
	slog.Warn(a.Text, "path", escape.Line(a.Path), "error", escape.Line(a.Error))
	doc, err := schema.Encode(&a)
	if err == nil {
		err = Outbox(d.env).Send(ctx, escape.JSON(doc))
	}
	if err != nil {
		slog.Warn("an alert was not delivered, and will be sent again", "error", err)
	}
}
