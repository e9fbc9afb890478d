// Package android reads the binary XML of an app's manifest.
package android

import (
	"cmp"
	"errors"
	"slices"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// MaxManifest bounds a manifest, in bytes.
const MaxManifest = 8 << 20

// The kinds of chunk that are read.
const (
	chunkStrings  = 0x001
	chunkElement  = 0x102
	chunkResource = 0x180
)

// attributeIDs name attributes as Android does: it ignores their text, so that may be false.
var attributeIDs = map[int64]string{0x01010003: "name", 0x01010006: "permission", 0x0101021c: "versionName"}

type manifest struct {
	app       *report.Android
	strings   sample.Data // the pool's chunk
	stringsAt int64
	ids       sample.Record
	elements  int
}

// Manifest returns what it could read of b, even with an error.
func Manifest(b []byte) (*report.Android, error) {
	const header, mostEntries = 8, 20_000
	m, d := &manifest{app: new(report.Android)}, sample.Bytes(b)
	for at := int64(header); at+header <= d.Size(); {
		r := d.LE(at, header)
		chunk := d.Slice(at, r.U32(4))
		if r.U32(4) < header || chunk.Size() < r.U32(4) {
			return m.app, errors.New("it is cut short, or is no binary XML")
		}
		switch body := chunk.Slice(r.U16(2), chunk.Size()); r.U16(0) {
		case chunkStrings:
			m.strings, m.stringsAt = chunk, at
		case chunkResource:
			m.ids = body.LE(0, body.Size())
		case chunkElement:
			if m.elements++; m.elements > mostEntries {
				return m.app, errors.New("it has more than 20000 elements")
			}
			m.element(body)
		}
		at += chunk.Size()
	}
	if m.app.Package == "" {
		return m.app, errors.New("it names no package")
	}
	return m.app, nil
}

func (m *manifest) element(body sample.Data) {
	const mostAttributes, isString = 128, 3
	head, attributes := body.LE(0, 20), map[string]report.Text{}
	for i := range min(head.U16(12), mostAttributes) {
		r := body.LE(head.U16(8)+i*head.U16(10), 20)
		value := r.U32(8)
		if r.U8(15) == isString {
			value = r.U32(16)
		}
		attributes[cmp.Or(attributeIDs[m.ids.U32(4*r.U32(4))], m.text(r.U32(4)).Value)] = m.text(value)
	}
	app, name := m.app, attributes["name"]
	switch tag := m.text(head.U32(4)).Value; tag {
	case "manifest":
		app.Package, app.Version = attributes["package"].Value, attributes["versionName"].Value
	case "uses-permission", "uses-permission-sdk-23":
		app.Permissions = append(app.Permissions, name)
	case "activity", "activity-alias", "service", "receiver", "provider":
		app.Components = append(app.Components, report.Component{Kind: tag, Name: name.Value, Permission: attributes["permission"].Value})
		if guard := attributes["permission"]; guard.Value != "" {
			app.Guards = append(app.Guards, guard)
		}
	case "action":
		if n := len(app.Components); n > 0 && !slices.Contains(app.Components[n-1].Actions, name.Value) {
			app.Components[n-1].Actions = append(app.Components[n-1].Actions, name.Value)
		}
	}
}

func (m *manifest) text(index int64) report.Text {
	const isUTF8, longest = 0x100, 512
	head := m.strings.LE(0, 28)
	if index >= head.U32(8) {
		return report.Text{}
	}
	at := head.U32(20) + m.strings.LE(head.U16(2)+4*index, 4).U32(0)
	if head.U32(16)&isUTF8 == 0 {
		length := m.strings.LE(at, 2).U16(0)
		value, _ := sample.Wide(m.strings.At(at+2, 2*min(length, longest)))
		return report.Text{Value: value, Offset: m.stringsAt + at + 2}
	}
	for range 2 { // its lengths in characters and in bytes, each of one or two bytes
		at += 1 + m.strings.LE(at, 1).U8(0)>>7
	}
	return report.Text{Value: sample.Text(m.strings.At(at, longest)), Offset: m.stringsAt + at}
}
