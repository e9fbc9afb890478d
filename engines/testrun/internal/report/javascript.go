package report

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

var (
	jsPlace = pattern(`((?:file://)?/[^\s():']+\.[cm]?[jt]sx?):(\d+)`)
	// jestPlace is a frame in the text of a file that did not load, where names are relative.
	jestPlace  = pattern(`(?m)^ +at (?:.*\()?([^\s():]+):(\d+):\d+`)
	babelPlace = pattern(`SyntaxError: (/.+?): .* \((\d+):\d+\)`)
	colour     = pattern("\x1b\\[[0-9;]*m")
	tapResult  = pattern(`^ *(not ok|ok) \d+ - (.*?)( # (?:SKIP|TODO)\b.*)?$`)
	tapError   = pattern(`(?s)\n *error: (?:\|-\n)?(.*?)\n *(?:code|name|stack): `)
	tapCause   = pattern(`(?m)^# (\w*Error\b.*)$`)
)

// Jest reads the file that `jest --json` writes.
func Jest(o Output) (r Report) {
	var doc struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				FullName, Status string
				FailureMessages  []string
			}
		}
	}
	_ = json.Unmarshal(o.File, &doc) // a damaged file reports no tests
	for _, file := range doc.TestResults {
		before := len(r.Failures)
		for _, test := range file.AssertionResults {
			switch test.Status {
			case "passed":
				r.Passed++
			case "failed":
				r.Failures = append(r.Failures, o.jestFailure(test.FullName, file.Name, strings.Join(test.FailureMessages, "\n")))
			default:
				r.Skipped++
			}
		}
		if file.Status == "failed" && len(r.Failures) == before {
			name, _ := o.relative(o.Root, file.Name)
			f := o.jestFailure(name, file.Name, file.Message)
			f.Unloaded = len(file.AssertionResults) == 0
			if !strings.Contains(f.Message, "must contain at least one test") {
				r.Failures = append(r.Failures, f)
			}
		}
	}
	return r
}

func (o Output) jestFailure(test, file, text string) Failure {
	text = colour().ReplaceAllString(text, "")
	message, _, _ := strings.Cut(text, "    at ")
	for _, preamble := range []string{"Test suite failed to run\n", "Details:\n"} {
		if _, rest, ok := strings.Cut(message, preamble); ok && strings.Contains(text, "failed to run") {
			message = rest
		}
	}
	f := Failure{Test: test, Message: clip(message), Missing: Missing(message)}
	o.locate(&f, o.Root, [][]string{{"", file, ""}})
	o.locate(&f, o.Root, babelPlace().FindAllStringSubmatch(message, 1))
	o.innermost(&f, jestPlace().FindAllStringSubmatch(text, -1))
	o.innermost(&f, jsPlace().FindAllStringSubmatch(text, -1))
	return f
}

// innermost is locate for a stack that begins with the latest call.
func (o Output) innermost(f *Failure, frames [][]string) {
	slices.Reverse(frames)
	o.locate(f, o.Root, frames)
}

// NodeTest reads the TAP of `node --test`. Files are the names that it was given.
func NodeTest(o Output, files []string) (r Report) {
	lines := strings.Split(o.Stdout, "\n")
	previous := 0 // where the last result's details ended
	for i := 0; i < len(lines); i++ {
		m := tapResult().FindStringSubmatch(lines[i])
		if m == nil {
			continue
		}
		printed, start := strings.Join(lines[previous:i], "\n"), i
		if end := strings.Repeat(" ", strings.Index(m[0], m[1])) + "  ..."; i+1 < len(lines) && strings.TrimSpace(lines[i+1]) == "---" {
			for i < len(lines)-1 && lines[i] != end {
				i++
			}
		}
		details := strings.Join(lines[start:i+1], "\n")
		previous = i
		// Node reports a file as one test if it has none or does not load.
		wholeFile := slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix("/"+m[2], strings.TrimPrefix(file, ".")) })
		switch {
		case strings.Contains(details, "failureType: 'subtestsFailed'"), m[1] == "ok" && (wholeFile || strings.Contains(details, "type: 'suite'")):
		case m[3] != "":
			r.Skipped++
		case m[1] == "ok":
			r.Passed++
		default:
			r.Failures = append(r.Failures, o.nodeFailure(m[2], details, printed, wholeFile))
		}
	}
	return r
}

func (o Output) nodeFailure(test, details, printed string, wholeFile bool) Failure {
	f := Failure{Test: test}
	if m := tapError().FindStringSubmatch(details); m != nil {
		f.Message = clip(m[1])
	}
	declared, stack, _ := strings.Cut(details, " stack: ")
	o.innermost(&f, jsPlace().FindAllStringSubmatch(declared, 1))
	o.innermost(&f, jsPlace().FindAllStringSubmatch(stack, -1))
	if m := tapCause().FindStringSubmatch(printed); wholeFile && m != nil {
		f.Test, f.Message = cmp.Or(f.Path, test), clip(m[1])
		f.Unloaded = !strings.HasPrefix(m[1], "AssertionError")
		o.innermost(&f, jsPlace().FindAllStringSubmatch(printed, -1))
	}
	f.Missing = Missing(f.Message)
	return f
}
