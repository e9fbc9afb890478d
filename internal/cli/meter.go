package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"glovebox/internal/call"
	"glovebox/internal/escape"
)

// meter shows progress on one line of a terminal, and nowhere else.
type meter struct {
	w     io.Writer // nil when there is no terminal
	next  time.Time
	shown bool
}

const eraseLine = "\r\x1b[K"

func newMeter(w io.Writer) *meter {
	if !isTerminal(w) {
		return &meter{}
	}
	return &meter{w: w, next: time.Now().Add(300 * time.Millisecond)} // quick work shows none
}

func (m *meter) show(p call.Progress) {
	if m.w == nil || time.Now().Before(m.next) {
		return
	}
	m.next, m.shown = time.Now().Add(100*time.Millisecond), true
	count := ""
	if p.Total > 0 {
		count = fmt.Sprintf("%d/%d ", p.Done, p.Total)
	}
	fmt.Fprintf(m.w, "%s%.76s", eraseLine, count+escape.Line(p.Message))
}

func (m *meter) clear() {
	if m.shown {
		fmt.Fprint(m.w, eraseLine)
		m.shown = false
	}
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
