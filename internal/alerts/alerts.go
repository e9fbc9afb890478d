// Package alerts delivers summaries to the operator's file, syslog and webhook.
//
// A summary is stored before it is sent, and removed only once its sink has taken it. So one
// can arrive twice, and none is lost.
package alerts

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/syslog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/internal/config"
	"glovebox/internal/store"
)

// Outbox holds what has not been delivered.
type Outbox struct {
	DB     *sql.DB
	Config *config.Config
	// NoNetwork leaves what is for another machine waiting, for a process that may send it.
	NoNetwork bool
}

type sink struct {
	name   string
	remote bool
	send   func(ctx context.Context, body []byte) error
}

func (o Outbox) sinks() (all []sink) {
	c := o.Config.Alerts
	if c.File != "" {
		all = append(all, sink{"file", false, o.appendLine})
	}
	if c.Syslog != "" && c.Syslog != "false" {
		all = append(all, sink{"syslog", strings.HasPrefix(c.Syslog, "udp") || strings.HasPrefix(c.Syslog, "tcp"), o.syslog})
	}
	if c.Webhook != "" {
		all = append(all, sink{"webhook", true, o.post})
	}
	return all
}

// Send queues one line of JSON for every sink, and then does as [Outbox.Deliver].
func (o Outbox) Send(ctx context.Context, body []byte) error {
	for _, s := range o.sinks() {
		if _, err := o.DB.ExecContext(context.WithoutCancel(ctx), "INSERT INTO alerts (sink, body) VALUES (?, ?)", s.name, body); err != nil {
			return fmt.Errorf("queue the alert: %w", err)
		}
	}
	return o.Deliver(ctx)
}

// Deliver sends what waits, oldest first. A sink that fails keeps the rest for next time.
func (o Outbox) Deliver(ctx context.Context) (err error) {
	for _, s := range o.sinks() {
		if !s.remote || !o.NoNetwork {
			err = errors.Join(err, o.drain(ctx, s))
		}
	}
	return err
}

func (o Outbox) drain(ctx context.Context, s sink) error {
	waiting, err := store.Rows(ctx, o.DB, func(rows *sql.Rows, id *int64) error { return rows.Scan(id) }, "SELECT id FROM alerts WHERE sink = ? ORDER BY id", s.name)
	for i := 0; i < len(waiting) && err == nil; i++ {
		var body []byte
		if err := o.DB.QueryRowContext(ctx, "SELECT body FROM alerts WHERE id = ?", waiting[i]).Scan(&body); errors.Is(err, sql.ErrNoRows) {
			continue // another process has sent it
		} else if err != nil {
			return err
		}
		if err := s.send(ctx, body); err != nil {
			return fmt.Errorf("the alert %s failed, with %d waiting: %w", s.name, len(waiting)-i, err)
		}
		_, err = o.DB.ExecContext(ctx, "DELETE FROM alerts WHERE id = ?", waiting[i])
	}
	return err
}

func (o Outbox) appendLine(_ context.Context, body []byte) error {
	f, err := os.OpenFile(o.Config.Path(o.Config.Alerts.File), os.O_WRONLY|os.O_APPEND|os.O_CREATE|unix.O_NOFOLLOW, 0o640)
	if err != nil {
		return err
	}
	_, err = f.Write(append(body, '\n'))
	return errors.Join(err, f.Sync(), f.Close())
}

// syslog cuts a long summary, whose counts come first, to what a datagram carries.
func (o Outbox) syslog(_ context.Context, body []byte) error {
	const longest = 8000
	network, address, named := strings.Cut(o.Config.Alerts.Syslog, "://")
	switch {
	case !named && network != "local" && network != "true":
		return errors.New(`syslog must be "local", or a udp://, tcp:// or unix:// address`)
	case !named:
		network = ""
	case network == "unix":
		network = "unixgram"
	}
	w, err := syslog.Dial(network, address, syslog.LOG_DAEMON|syslog.LOG_NOTICE, "glovebox")
	if err != nil {
		return err
	}
	_, err = w.Write(body[:min(len(body), longest)])
	return errors.Join(err, w.Close())
}

func (o Outbox) post(ctx context.Context, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.Config.Alerts.Webhook, bytes.NewReader(body))
	if err != nil {
		return errors.New("webhook is no URL")
	}
	req.Header.Set("Content-Type", "application/json")
	if token := o.Config.Alerts.WebhookToken; token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	// A redirect would lead to an address that the operator did not configure.
	client := http.Client{Timeout: 15 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err // the URL itself is often the secret
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", resp.StatusCode)
	}
	return nil
}
