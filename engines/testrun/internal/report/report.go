// Package report reads what test runners print. All of it is the tested code's to forge,
// so a reader takes what it can and fails on nothing.
package report

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const maxMessage = 2000

// Report is what a run says of itself.
type Report struct {
	Passed, Skipped int
	Failures        []Failure
	// Text, if set, is the output as a person would have seen it.
	Text *string
}

// Failure is a test that failed, or code that could not be loaded.
type Failure struct {
	Test, Path string
	Line       int
	Message    string
	Unloaded   bool   // it is no test: a file or package did not compile or import
	Missing    string // the line that says a dependency is not installed, if that is the cause
}

// Output is what a runner left.
type Output struct {
	Stdout, Stderr string
	File           []byte // the report that it was asked to write

	Tree string // the copy's path in the sandbox
	Root string // the runner's directory, relative to the copy
}

var missingLine = pattern(`(?m)^.*(?:No module named |Cannot find (?:module|package) '[^./]|ERR_MODULE_NOT_FOUND.*package` +
	`|lookup disabled by GOPROXY=off|no required module provides|missing go\.sum entry|cannot find (?:module providing|package ")|requires go >= ` +
	`|no matching package named|but --offline was specified|you are in the offline mode|failed to download).*$`)

// Missing returns the line of text which says that a dependency is not installed, or "".
func Missing(text string) string { return clip(missingLine().FindString(text)) }

// pattern compiles on first use, so that start-up does not pay.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

// locate gives f the last of the places, each a match of a file and a line, that is the
// project's own code. Relative names start at dir.
func (o Output) locate(f *Failure, dir string, places [][]string) {
	for _, m := range places {
		if name, ok := o.relative(dir, m[1]); ok {
			f.Path, f.Line = name, number(m[2])
		}
	}
}

func (o Output) relative(dir, name string) (string, bool) {
	name = strings.TrimPrefix(name, "file://")
	if !path.IsAbs(name) {
		name = path.Join(o.Tree, dir, name)
	}
	name, ok := strings.CutPrefix(name, o.Tree+"/")
	return name, ok && !strings.Contains(name, "node_modules/") && !strings.Contains(name, "site-packages/") && !strings.ContainsAny(name, "<>")
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // what is no number counts as none
	return n
}

func clip(text string) string {
	if text = strings.TrimSpace(text); len(text) > maxMessage {
		return strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return text
}
