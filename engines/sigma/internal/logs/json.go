package logs

import (
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"glovebox/engines/sigma/internal/rule"
)

// jsonLine reads one JSON object: an entry of `journalctl -o json`, or an event with Sigma's
// or the Elastic Common Schema's field names.
func (p *Parser) jsonLine(e *rule.Event, line string) bool {
	const deepest = 1000 // the validator recurses
	if len(line) > deepest && strings.Count(line, "{")+strings.Count(line, "[") > deepest || !gjson.Valid(line) {
		return false
	}
	flatten(e, "", gjson.Parse(line), 0)
	e.Time = timeOf(e)
	switch {
	case e.Get("__realtime_timestamp") != "":
		program, message := e.Get("syslog_identifier"), e.Get("message")
		e.Text = program + ": " + message
		p.message(e, program, message)
		return true
	case e.Get("targetfilename") != "":
		e.Source = rule.File
	case e.Get("destinationip") != "" || e.Get("destinationhostname") != "":
		e.Source = rule.Network
	case e.Get("commandline") != "" || e.Get("image") != "":
		e.Source = rule.Process
	default:
		e.Source = rule.Auditd | rule.Syslog | rule.Web
	}
	e.Source |= rule.Keywords
	if strings.Contains(line, `\`) { // keywords are written for the text, not for its escapes
		e.Text = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\/`, "/", `\u0026`, "&", `\u003c`, "<", `\u003e`, ">").Replace(line)
	}
	p.emit(e)
	return true
}

func flatten(e *rule.Event, name string, value gjson.Result, depth int) {
	const deepest = 8
	switch {
	case value.Type == gjson.Null:
	case value.Type != gjson.JSON || depth == deepest:
		e.Add(name, value.String())
		if sigmaName := alias(name); sigmaName != "" {
			e.Add(sigmaName, value.String())
		}
	case name == "message" && value.Get("0").Type == gjson.Number: // the journal's form for bytes that are not text
		var raw []byte
		for _, b := range value.Array() {
			raw = append(raw, byte(b.Int()))
		}
		e.Add(name, string(raw))
	default:
		value.ForEach(func(key, child gjson.Result) bool {
			childName := name
			if key.Type == gjson.String && name == "" {
				childName = strings.ToLower(key.Str)
			} else if key.Type == gjson.String {
				childName += "." + strings.ToLower(key.Str)
			}
			flatten(e, childName, child, depth+1)
			return true
		})
	}
}

func alias(name string) string {
	switch name {
	case "process.executable":
		return "image"
	case "process.command_line":
		return "commandline"
	case "process.parent.executable":
		return "parentimage"
	case "process.parent.command_line":
		return "parentcommandline"
	case "process.working_directory":
		return "currentdirectory"
	case "user.name":
		return "user"
	case "destination.ip":
		return "destinationip"
	case "destination.port":
		return "destinationport"
	}
	if _, inner, found := strings.Cut(name, "eventdata."); found { // Sysmon
		return inner
	}
	return ""
}

func timeOf(e *rule.Event) time.Time {
	for _, name := range []string{"__realtime_timestamp", "@timestamp", "timestamp", "time", "utctime", "ts"} {
		text := e.Get(name)
		if text == "" {
			continue
		}
		if name == "utctime" && !strings.HasSuffix(text, "Z") {
			text = strings.Replace(text, " ", "T", 1) + "Z"
		}
		if t, ok := parseTime(text); ok {
			return t
		}
		if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 && n < 1e20 {
			for n > 1e11 { // milliseconds, microseconds or nanoseconds
				n /= 1000
			}
			return time.UnixMilli(int64(n * 1000))
		}
	}
	return time.Time{}
}
