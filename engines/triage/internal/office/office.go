// Package office reads Word, Excel and PowerPoint documents, old and new, OpenDocument
// and RTF, for their macros, what they load from outside, and what is embedded in them.
package office

import (
	"strings"

	"glovebox/engines/triage/internal/link"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// field records what a Word field does, given its instruction.
func field(facts *sample.Facts, instruction, shown string) {
	words := strings.Fields(instruction)
	if len(words) < 2 {
		return
	}
	target := words[1]
	if quoted := strings.Split(instruction, `"`); len(quoted) > 1 {
		target = quoted[1]
	}
	switch name := strings.ToUpper(words[0]); {
	case name == "DDE" || name == "DDEAUTO":
		facts.Action(report.ActionDDE, strings.Join(words[1:], " "), name == "DDEAUTO")
	case !isRemote(target):
	case name == "HYPERLINK":
		link.Add(facts, report.LinkPlain, target, shown)
	case name == "INCLUDEPICTURE":
		link.Add(facts, report.LinkImage, target, "")
	case name == "INCLUDETEXT" || name == "LINK" || name == "IMPORT":
		link.Add(facts, report.LinkObject, target, "")
	}
}

// isRemote reports whether target names anything but a file on the author's own disk.
func isRemote(target string) bool {
	path := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(target)), `\`, "/")
	if local, ok := strings.CutPrefix(path, "file:///"); ok {
		return strings.HasPrefix(local, "/")
	}
	return strings.HasPrefix(path, "//") || strings.IndexByte(path, ':') > 1
}

// external records an address that a document loads, unless it is a local file.
func external(facts *sample.Facts, kind, target string) {
	if isRemote(target) {
		link.Add(facts, kind, target, "")
	}
}

// fields gathers the fields of a Word text. They can nest.
type fields struct {
	facts *sample.Facts
	open  []openField
}

type openField struct {
	instruction, shown []byte
	separated          bool
}

// begin forgets the oldest field if many are open, since binary data is full of false starts.
func (f *fields) begin() {
	const mostOpen = 64
	f.open = append(f.open[max(len(f.open)-mostOpen, 0):], openField{})
}

func (f *fields) separate() {
	if n := len(f.open); n > 0 {
		f.open[n-1].separated = true
	}
}

func (f *fields) write(text []byte) {
	if len(f.open) == 0 {
		return
	}
	if top := &f.open[len(f.open)-1]; top.separated {
		top.shown = append(top.shown, text...)
	} else {
		top.instruction = append(top.instruction, text...)
	}
}

func (f *fields) end() {
	if n := len(f.open); n > 0 {
		top := f.open[n-1]
		f.open = f.open[:n-1]
		field(f.facts, string(sample.Decode(top.instruction, "")), string(sample.Decode(top.shown, "")))
		f.write(top.shown[:min(len(top.shown), sample.MaxName)]) // a field's result can be part of another's instruction
	}
}

func macroSheet(facts *sample.Facts, name string) {
	facts.Action(report.ActionMacroSheet, name, false)
	facts.Gap(sample.NotOpened, "the formulas of its Excel 4.0 macro sheets were not read; open it in a sandbox")
}
