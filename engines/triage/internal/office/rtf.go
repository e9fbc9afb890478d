package office

import (
	"fmt"
	"strings"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/rtf"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// ReadRTF reads a rich text document, whose members are its embedded objects.
func ReadRTF(b []byte, facts *sample.Facts) (members []archive.Member) {
	d := rtf.Parse(b)
	for _, instruction := range d.Fields {
		field(facts, instruction, "")
	}
	for _, template := range d.Templates {
		external(facts, report.LinkTemplate, template)
	}
	if d.Updates {
		facts.Action(report.ActionObjectUpdate, "", true)
	}
	if trailing := int64(len(b)) - d.End; trailing > 16 {
		facts.Overlay(d.End, int64(len(b)))
	}
	for i, object := range d.Objects {
		members = append(members, oleObject(object, fmt.Sprintf("object-%d", i+1), facts))
	}
	return members
}

// oleObject unwraps an OLE 1.0 object (MS-OLEDS 2.2). A malformed one is given as it is.
func oleObject(b []byte, name string, facts *sample.Facts) archive.Member {
	const linked = 1
	c := &cursor{Data: sample.Bytes(b), at: 8}
	class, topic := strings.ToLower(sample.Text(c.counted())), sample.Text(c.counted())
	c.counted() // the item
	if strings.HasPrefix(class, "equation") {
		facts.Action(report.ActionEquation, "", false)
	}
	if c.LE(4, 4).U32(0) == linked {
		external(facts, report.LinkObject, topic)
	} else if native := c.counted(); len(native) > 0 && class == "package" {
		return packaged(native, name)
	} else if len(native) > 0 {
		b = native
	}
	return archive.Held(name, b)
}

// packaged unwraps the file in an object of the Packager, which is how any file is put in a document.
func packaged(b []byte, name string) archive.Member {
	c := &cursor{Data: sample.Bytes(b), at: 2}
	label := c.terminated()
	c.terminated() // the path that it came from
	c.at += 4
	temporary := string(sample.Decode(c.counted(), ""))
	content := c.counted()
	if !c.Is(0, "\x02\x00") || len(content) == 0 {
		return archive.Held(name, b)
	}
	// The label is only shown. It is the temporary path whose extension decides how the file is run.
	if name = strings.TrimRight(temporary[strings.LastIndexAny(temporary, `\/`)+1:], "\x00"); name == "" {
		name = label
	}
	return archive.Held(name, content)
}

// cursor reads one field after another.
type cursor struct {
	sample.Data
	at int64
}

func (c *cursor) counted() []byte {
	b := c.At(c.at+4, c.LE(c.at, 4).U32(0))
	c.at += 4 + int64(len(b))
	return b
}

func (c *cursor) terminated() string {
	text, _, _ := strings.Cut(string(c.At(c.at, sample.MaxName)), "\x00")
	c.at += int64(len(text)) + 1
	return string(sample.Decode([]byte(text), ""))
}
