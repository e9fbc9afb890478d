package sigma

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"glovebox/engines/internal/text"
	"glovebox/engines/iocs"
	"glovebox/engines/sigma/internal/logs"
	"glovebox/engines/sigma/internal/rule"
)

// ErrBinary marks a file that is no text log.
var ErrBinary = errors.New("it is no text log")

// Match is one rule that one line met. An indicator and a pattern count as rules.
type Match struct {
	Rule   string    `json:"rule"`
	ID     string    `json:"id,omitempty"`
	Author string    `json:"author,omitempty"`
	Level  string    `json:"level,omitempty"`
	Tags   []string  `json:"tags"`
	Path   string    `json:"path"`
	Line   int       `json:"line"`
	Time   time.Time `json:"time,omitzero"`
	Text   string    `json:"text"`
}

// Hunt searches logs, in memory that does not grow with them. It is not safe for concurrent use.
type Hunt struct {
	Rules        *Rules     // may be nil
	Indicators   *iocs.List // may be nil
	Pattern      string     // plain text, in any letter case
	Since, Until time.Time  // either may be zero; a line with no time is never left out
	Found        func(Match)
	// Message, if set, is given each syslog or journal message in the time range.
	Message func(program, message string, line int, at time.Time)

	Lines int64 // read so far

	index *rule.Index
}

// Log searches one log, which may be compressed with gzip or bzip2. Its modification time
// gives a year to lines that have none. Matches before an error stand.
func (h *Hunt) Log(ctx context.Context, r io.Reader, name string, modified time.Time) error {
	in, err := decode(r)
	if err != nil {
		return err
	}
	pattern := strings.ToLower(h.Pattern)
	// What an audit record holds in hex is only seen in its event, which so counts as a line too.
	searched := map[int]bool{}
	search := func(line int, at time.Time, s string) {
		if !searched[line] && h.search(pattern, name, line, at, s) {
			if len(searched) > 1000 {
				clear(searched)
			}
			searched[line] = true
		}
	}
	parser := logs.New(name, modified, func(e *rule.Event) {
		if h.inRange(e.Time) {
			h.event(name, e)
			if e.Source&rule.Auditd == 0 {
				search(e.Line, e.Time, e.Text)
			}
		}
	})
	err = text.Lines(in, func(number int, line string) bool {
		if at := parser.Line(number, line); h.inRange(at) {
			search(number, at, line)
		}
		h.Lines++
		return h.Lines%1024 != 0 || ctx.Err() == nil
	})
	parser.Flush()
	return errors.Join(err, ctx.Err())
}

// Process is a running process, as rules for process creation see it.
type Process struct {
	Image, CommandLine, ParentImage, ParentCommandLine, User, CurrentDirectory string
	Started                                                                    time.Time
}

// Process matches the rules against p. A match has no path and no line.
func (h *Hunt) Process(p Process) {
	var e rule.Event
	e.Reset(rule.Process|rule.Keywords, 0, p.Started, p.CommandLine)
	e.Add("image", p.Image)
	e.Add("commandline", p.CommandLine)
	e.Add("parentimage", p.ParentImage)
	e.Add("parentcommandline", p.ParentCommandLine)
	e.Add("user", p.User)
	e.Add("currentdirectory", p.CurrentDirectory)
	h.event("", &e)
}

func (h *Hunt) inRange(t time.Time) bool {
	return t.IsZero() || !t.Before(h.Since) && (h.Until.IsZero() || !t.After(h.Until))
}

func (h *Hunt) event(name string, e *rule.Event) {
	if h.Message != nil && e.Source&rule.Syslog != 0 {
		h.Message(e.Get("program"), e.Get("message"), e.Line, e.Time)
	}
	if h.Rules == nil {
		return
	}
	if h.index == nil {
		h.index = rule.NewIndex(h.Rules.rules)
	}
	h.index.Match(e, func(r *rule.Rule) {
		h.report(Match{Rule: r.Title, ID: r.ID, Author: r.Author, Level: r.Level, Tags: r.Tags, Path: name, Line: e.Line, Time: e.Time, Text: e.Text})
	})
}

func (h *Hunt) search(pattern, name string, line int, at time.Time, s string) (found bool) {
	m := Match{Path: name, Line: line, Time: at, Text: s}
	if pattern != "" && strings.Contains(strings.ToLower(s), pattern) {
		m.Rule, found = "pattern", true
		h.report(m)
	}
	if h.Indicators != nil {
		if indicator, listed := h.Indicators.Find(s); listed {
			m.Rule, m.Level, found = "indicator "+indicator, "high", true
			h.report(m)
		}
	}
	return found
}

func (h *Hunt) report(m Match) {
	const longest = 2000
	if m.Text = strings.Clone(m.Text[:min(len(m.Text), longest)]); m.Time.Year() > 9999 || m.Time.Year() < 1 {
		m.Time = time.Time{}
	}
	m.Time = m.Time.UTC()
	h.Found(m)
}

func decode(r io.Reader) (in *bufio.Reader, err error) {
	in = bufio.NewReader(r)
	switch magic, _ := in.Peek(4); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		if r, err = gzip.NewReader(in); err != nil {
			return nil, err
		}
	case bytes.HasPrefix(magic, []byte("BZh")):
		r = bzip2.NewReader(in)
	case string(magic) == "LPKS":
		return nil, fmt.Errorf("%w, but a journal: export it with `journalctl -o json --file`", ErrBinary)
	case string(magic) == "\xfd7zX", string(magic) == "\x28\xb5\x2f\xfd":
		return nil, fmt.Errorf("%w, but compressed with xz or zstd: decompress it first", ErrBinary)
	default:
		r = in
	}
	in = text.NewReader(r)
	// A log that was truncated under its writer, or cut by a crash, has one run of NULs.
	head, _ := in.Peek(1024)
	if runs := bytes.FieldsFunc(head, func(r rune) bool { return r == 0 }); len(runs) > 2 {
		return nil, ErrBinary
	}
	return in, nil
}
