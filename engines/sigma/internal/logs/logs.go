// Package logs turns the lines of Linux logs into events.
//
// The format is told line by line, so a file may mix them, and a line of no known format is
// still searched for keywords.
package logs

import (
	"strings"
	"time"

	"glovebox/engines/sigma/internal/rule"
)

// Parser reads one log.
type Parser struct {
	emit     func(*rule.Event)
	modified time.Time // of the file: classic syslog has no year
	history  bool

	event       rule.Event
	derived     rule.Event // from several audit records
	historyTime time.Time
	audit       auditState
}

// New returns a parser that calls emit with each event, which is valid during that call only.
func New(name string, modified time.Time, emit func(*rule.Event)) *Parser {
	base := name[strings.LastIndexByte(name, '/')+1:]
	return &Parser{emit: emit, modified: modified, history: strings.Contains(base, "history") && !strings.Contains(base, ".log") && !strings.Contains(base, ".json")}
}

// Line reads one line, and returns its time, or the zero time if it has none.
func (p *Parser) Line(number int, line string) time.Time {
	e := &p.event
	e.Reset(rule.Keywords|rule.Syslog, number, time.Time{}, line)
	switch trimmed := strings.TrimLeft(line, " \t\x00"); {
	case trimmed == "":
	case p.history:
		return p.historyLine(e)
	case (trimmed[0] == '{' || strings.HasPrefix(trimmed, "[{")) && p.jsonLine(e, strings.Trim(trimmed, "[], ")):
	case p.auditLine(e), p.syslogLine(e, trimmed), p.accessLine(e):
	default:
		p.emit(e)
	}
	return e.Time
}

// Flush emits what is still being put together.
func (p *Parser) Flush() {
	for len(p.audit.open) > 0 {
		p.closeGroup(0)
	}
}

// command makes e a process event from a command line alone. The program's folder is a guess,
// which serves rules that ask how its path ends.
func command(e *rule.Event, line string) {
	e.Source |= rule.Process
	e.Add("commandline", line)
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '|' || r == ';' || r == '&' }) {
		for word := range strings.FieldsSeq(part) {
			if strings.Contains(word, "=") || word[0] == '-' {
				continue
			}
			if word[0] != '/' {
				word = "/usr/bin/" + word
			}
			if e.Add("image", word); !strings.HasSuffix(word, "/sudo") {
				break
			}
		}
	}
}
