package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"glovebox/internal/call"
	"glovebox/internal/escape"
)

// progress tells a client that a call is alive and what it is doing.
//
// The protocol wants a number that only grows, and a call's own counts start again with
// each stage. So the number counts notifications, and the counts go in the message.
type progress struct {
	latest atomic.Pointer[call.Progress]
	stop   func() // returns once nothing more will be sent
}

func (s *Server) startProgress(ctx context.Context, token mcp.ProgressToken) *progress {
	const (
		often  = 250 * time.Millisecond
		atMost = 8 // ticks of silence before a repeat that only shows life
	)
	p := &progress{}
	sent := 0
	send := func(message string) {
		sent++
		// Progress is a courtesy: a client that is not reading just misses it.
		_ = s.mcp.SendNotificationToClient(ctx, "notifications/progress",
			map[string]any{"progressToken": token, "progress": sent, "message": message})
	}
	send("started")

	ticking, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	p.stop = func() { cancel(); wg.Wait() }
	wg.Go(func() {
		ticker := time.NewTicker(often)
		defer ticker.Stop()
		var shown *call.Progress
		for quiet := 1; ; quiet++ {
			select {
			case <-ticking.Done():
				return
			case <-ticker.C:
			}
			if now := p.latest.Load(); now != shown || quiet >= atMost {
				send(describe(now))
				shown, quiet = now, 0
			}
		}
	})
	return p
}

func (p *progress) report(now call.Progress) { p.latest.Store(&now) }

func describe(p *call.Progress) string {
	if p == nil {
		return "working"
	}
	return escape.Line(p.String())
}
