// Package pdf reads a PDF file for its links, scripts, actions and embedded files. No
// page is drawn.
//
// The libraries that there are want a sound cross-reference table, which a hostile file
// need not have, so the objects are found here.
package pdf

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/link"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// reader looks through a file's objects.
type reader struct {
	*file
	automatic map[*value]bool // the actions that opening the document sets off
	taken     map[*value]bool // what is already a member
	members   []archive.Member
}

// Read reads a PDF file. Its members are its scripts and embedded files.
func Read(b []byte, facts *sample.Facts) []archive.Member {
	r := &reader{file: parse(b, facts), automatic: map[*value]bool{}, taken: map[*value]bool{}}
	if end := bytes.LastIndex(b, []byte("%%EOF")); end >= 0 && len(bytes.Trim(b[end+5:], " \r\n\x00")) > 0 {
		facts.Overlay(int64(end+5), int64(len(b)))
	}
	if r.encrypted(b) {
		facts.Locked()
		return nil
	}
	r.openObjectStreams()
	for _, visit := range []func(*value){r.trigger, r.action, r.attachment, r.orphan} {
		for _, object := range r.objects {
			eachDictionary(object, visit)
		}
	}
	if r.values < 0 || r.expanded < 0 {
		facts.Gap(sample.Limit, "it has more than %d values, nests them more than %d deep, or expands past %d MiB, so not all was seen; open it in a sandbox", maxValues, maxNesting, sample.MaxDocument>>20)
	} else if len(r.objects) == 0 {
		facts.Damage("it starts like a PDF file, but has no objects")
	}
	return r.members
}

func eachDictionary(v *value, visit func(*value)) {
	if v.kind == dictionary {
		visit(v)
	}
	for _, item := range v.items {
		eachDictionary(item, visit)
	}
}

// encrypted looks in each trailer and cross-reference stream.
func (r *reader) encrypted(b []byte) bool {
	for p := (&parser{b: b, room: &r.values}); ; {
		i := bytes.Index(b[p.at:], []byte("trailer"))
		if i < 0 {
			break
		}
		if p.at += i + len("trailer"); p.take("<<") && r.get(&value{kind: dictionary, items: p.items(">>", 0)}, "Encrypt") != nil {
			return true
		}
	}
	for _, v := range r.objects {
		if r.get(v, "Encrypt") != nil {
			return true
		}
	}
	return false
}

// trigger marks the actions that run when the document or a page opens.
func (r *reader) trigger(d *value) {
	events := r.get(d, "AA")
	for _, action := range []*value{r.get(d, "OpenAction"), r.get(events, "O"), r.get(events, "PO"), r.get(events, "PV"), r.get(d, "JavaScript")} {
		r.mark(action, 0)
	}
}

// mark follows a chain of actions, or the name tree of a document's own scripts.
func (r *reader) mark(v *value, depth int) {
	if v == nil || r.automatic[v] || depth > maxNesting {
		return
	}
	r.automatic[v] = true
	for _, key := range []string{"Next", "Names", "Kids"} {
		for _, next := range r.list(r.get(v, key)) {
			r.mark(next, depth+1)
		}
	}
}

func (r *reader) action(d *value) {
	automatic := r.automatic[d]
	if script := r.get(d, "JS"); script != nil && !r.taken[script] {
		code := decodeText(r.content(script))
		r.facts.Action(report.ActionJavaScript, sample.Clip(string(code), 300), automatic)
		r.take(script, fmt.Sprintf("script-%d.js", len(r.members)+1), code)
	}
	if address := r.text(d, "URI"); address != "" {
		link.Add(r.facts, report.LinkPlain, address, "")
		if automatic {
			r.facts.Action(report.ActionOpen, address, true)
		}
	}
	switch r.text(d, "S") {
	case "Launch":
		windows := r.get(d, "Win")
		command := strings.TrimSpace(cmp.Or(r.fileName(windows), r.fileName(d)) + " " + r.text(windows, "P"))
		r.facts.Action(report.ActionLaunch, command, automatic)
		r.take(d, fmt.Sprintf("launch-%d.cmd", len(r.members)+1), []byte(command+"\n"))
	case "SubmitForm":
		link.Add(r.facts, report.LinkForm, r.fileName(d), "")
	case "GoToR", "GoToE", "ImportData":
		if link.Add(r.facts, report.LinkData, r.fileName(d), ""); automatic {
			r.facts.Action(report.ActionOpen, r.fileName(d), true)
		}
	}
}

// fileName reads d's file, which is a string or a file specification.
func (r *reader) fileName(d *value) string {
	spec := r.get(d, "F")
	return cmp.Or(r.text(d, "UF"), r.text(d, "F"), r.text(spec, "UF"), r.text(spec, "F"))
}

func (r *reader) attachment(d *value) {
	if embedded := r.get(d, "EF"); embedded != nil {
		for _, key := range []string{"UF", "F", "DOS", "Unix", "Mac"} {
			r.takeStream(r.get(embedded, key), r.fileName(d))
		}
	}
	if packets := r.list(r.get(d, "XFA")); packets != nil && !r.taken[d] { // a form in XML, which can have scripts of its own
		var form []byte
		for _, packet := range packets {
			if packet != nil && packet.stream != nil && r.expanded >= 0 {
				form = append(form, r.content(packet)...)
			}
		}
		r.take(d, "form.xfa", form)
	}
}

// orphan takes an embedded file that nothing names.
func (r *reader) orphan(d *value) {
	if r.text(d, "Type") == "EmbeddedFile" {
		r.takeStream(d, "")
	}
}

func (r *reader) takeStream(v *value, name string) {
	if v != nil && v.stream != nil && !r.taken[v] {
		r.take(v, cmp.Or(name, fmt.Sprintf("embedded-%d", len(r.members)+1)), r.content(v))
	}
}

func (r *reader) take(v *value, name string, content []byte) {
	if r.taken[v] = true; len(content) > 0 {
		r.members = append(r.members, archive.Held(name, content))
	}
}
