package logs

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"glovebox/engines/sigma/internal/rule"
)

// syslogLine reads "TIME host program[pid]: message", with either form of time.
func (p *Parser) syslogLine(e *rule.Event, line string) bool {
	at, rest, ok := p.syslogTime(line)
	if !ok {
		return false
	}
	e.Time = at
	host, rest, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
	tag, message, _ := strings.Cut(rest, ": ")
	program, _, _ := strings.Cut(tag, "[")
	e.Add("host", host)
	if strings.Contains(program, " ") {
		program, message = "", rest
	}
	p.message(e, program, message)
	return true
}

func (p *Parser) syslogTime(line string) (at time.Time, rest string, ok bool) {
	if line[0] == '<' { // a priority, and perhaps a version
		_, line, _ = strings.Cut(line, ">")
		line = strings.TrimPrefix(line, "1 ")
	}
	if len(line) < len(time.Stamp) {
		return at, "", false
	}
	if line[4] == '-' {
		word, rest, _ := strings.Cut(line, " ")
		if at, ok = parseTime(word); !ok && len(line) >= len(time.DateTime) {
			rest = line[len(time.DateTime):]
			at, ok = parseTime(line[:len(time.DateTime)])
		}
		return at, rest, ok
	}
	if line[3] != ' ' || line[9] != ':' {
		return at, "", false
	}
	t, err := time.Parse(time.Stamp, line[:len(time.Stamp)])
	// The line cannot be from after its file was last written.
	for year := p.modified.Year(); at.IsZero() || at.After(p.modified.Add(48*time.Hour)); year-- {
		at = time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
	}
	return at, line[len(time.Stamp):], err == nil
}

func parseTime(s string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", time.DateTime, "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, s, time.Local); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// message emits a syslog message, which is a process event too if it tells of a command.
func (p *Parser) message(e *rule.Event, program, message string) {
	if program != "" {
		e.Add("program", program)
	}
	e.Add("message", message)
	switch lower := strings.ToLower(program); {
	case lower == "sudo":
		head, line, found := strings.Cut(message, "COMMAND=")
		for pair := range strings.SplitSeq(head, " ; ") {
			if name, value, ok := strings.Cut(pair, "="); ok {
				e.Add(strings.ToLower(name), value)
			}
		}
		if found {
			command(e, line)
		}
	case strings.Contains(lower, "cron"):
		if _, line, found := strings.Cut(message, "CMD ("); found {
			command(e, strings.TrimSuffix(line, ")"))
		}
	}
	p.emit(e)
}

// accessLine reads the common and combined formats of nginx and Apache.
func (p *Parser) accessLine(e *rule.Event) bool {
	who, rest, _ := strings.Cut(e.Text, " [")
	stamp, rest, found := strings.Cut(rest, `] "`)
	if !found {
		return false
	}
	at, err := time.Parse("02/Jan/2006:15:04:05 -0700", stamp)
	parts, quoted := strings.Fields(who), strings.Split(strings.ReplaceAll(rest, `\"`, "%22"), `"`)
	if err != nil || len(parts) < 3 || len(quoted) < 2 {
		return false
	}
	e.Source, e.Time = rule.Keywords|rule.Web, at
	e.Add("c-ip", parts[len(parts)-3])
	e.Add("cs-username", parts[len(parts)-1])
	method, target, _ := strings.Cut(quoted[0], " ")
	if i := strings.LastIndex(target, " HTTP/"); i >= 0 {
		target = target[:i]
	}
	e.Add("cs-method", method)
	addTarget(e, target)
	if decoded, err := url.QueryUnescape(target); err == nil && decoded != target {
		addTarget(e, decoded)
	}
	status, size, _ := strings.Cut(strings.TrimSpace(quoted[1]), " ")
	e.Add("sc-status", status)
	e.Add("sc-bytes", size)
	if len(quoted) > 4 {
		e.Add("cs-referer", quoted[2])
		e.Add("cs-user-agent", quoted[4])
		e.Add("c-useragent", quoted[4])
	}
	p.emit(e)
	return true
}

// addTarget gives cs-uri-query the whole target as well, since rules use it both ways.
func addTarget(e *rule.Event, target string) {
	stem, query, _ := strings.Cut(target, "?")
	for _, name := range []string{"cs-uri", "c-uri", "cs-uri-query"} {
		e.Add(name, target)
	}
	e.Add("cs-uri-stem", stem)
	e.Add("cs-uri-query", query)
}

// historyLine reads the history of bash, with or without times, and of zsh and fish.
func (p *Parser) historyLine(e *rule.Event) time.Time {
	line := strings.TrimPrefix(e.Text, "- cmd: ")
	if seconds, err := strconv.ParseInt(strings.TrimPrefix(line, "#"), 10, 64); err == nil && line[0] == '#' {
		p.historyTime = time.Unix(seconds, 0)
		return p.historyTime
	}
	e.Time, p.historyTime = p.historyTime, time.Time{}
	if head, rest, ok := strings.Cut(line, ";"); ok && strings.HasPrefix(head, ": ") {
		digits, _, _ := strings.Cut(head[2:], ":")
		if seconds, err := strconv.ParseInt(digits, 10, 64); err == nil {
			e.Time, line = time.Unix(seconds, 0), rest
		}
	}
	e.Source = rule.Keywords
	command(e, line)
	p.emit(e)
	return e.Time
}
