package analyse

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/cfb"
	"glovebox/engines/triage/internal/mail"
	"glovebox/engines/triage/internal/markup"
	"glovebox/engines/triage/internal/office"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/internal/script"
)

// parser reads a document that is in memory, and returns the files in it. Which those are
// must not depend on the document's name, which is unknown when a ref is opened.
type parser func(b []byte, facts *sample.Facts) []archive.Member

// open reads a file's structure, and returns the walk over its members, if it has any.
func (f format) open(d sample.Data, facts *sample.Facts) (members archive.Walk) {
	members = f.members
	guard(facts, func() {
		if f.read != nil {
			f.read(d, facts)
		}
		if f.parse != nil && facts.Format != "unknown" {
			members = archive.List(f.parse(documentBytes(d, facts), facts))
		}
	})
	return members
}

// documentBytes returns as much of a document as is parsed. Of plain text, such as a log,
// that is little, and no gap: the pass still finds its indicators, under base64 too.
func documentBytes(d sample.Data, facts *sample.Facts) []byte {
	if b, ok := d.Memory(); ok {
		return b
	}
	size := min(d.Size(), sample.MaxDocument)
	if facts.Format == "text" {
		size = inMemory
	} else if size < d.Size() {
		facts.Gap(sample.Limit, "only the first %d MiB of it were parsed; split it, or extract what it holds in a sandbox", size>>20)
	}
	b := make([]byte, size)
	n, _ := io.ReadFull(d.Reader(), b) // the pass meets a failure too, and reports it
	return b[:n]
}

func parseCompound(b []byte, facts *sample.Facts) []archive.Member {
	root := cfb.Open(b, facts)
	if mail.IsOutlook(root) {
		facts.Format = "msg"
		return mail.ReadOutlook(root, facts)
	}
	return office.ReadOLE(root, facts)
}

func parseText(b []byte, facts *sample.Facts) []archive.Member {
	text := sample.Narrow(b)
	if facts.Format == "html" || facts.Format == "svg" {
		markup.Read(sample.Decode(text, ""), facts)
	}
	if bytes.HasPrefix(text, []byte("#@~^")) {
		facts.Gap(sample.NotOpened, "this script is scrambled by Microsoft's Script Encoder, and was not decoded; decode it in a sandbox, and triage that")
	}
	return script.Carried(text)
}

// isPDF allows junk before the header, as viewers do, unless that is a script.
func isPDF(d sample.Data) bool {
	head := d.At(0, 1<<10)
	before, after, found := bytes.Cut(head, []byte("%PDF-"))
	return found && (len(before) == 0 || bytes.Contains(after, []byte(" obj")) && languageOf("\n"+strings.ToLower(string(before)), "") == "")
}

// markupFormat tells HTML and SVG from other text, which is in lower case.
func markupFormat(text, name string) string {
	has := func(tags ...string) bool {
		return slices.ContainsFunc(tags, func(tag string) bool { return strings.Contains(text, tag) })
	}
	named := slices.Contains([]string{".html", ".htm", ".shtml", ".xhtml", ".hta", ".svg"}, strings.ToLower(path.Ext(name)))
	switch {
	case has("<?php") || !named && !strings.HasPrefix(strings.TrimSpace(text), "<"):
		return ""
	case has("<svg") && !has("<html", "<body"):
		return "svg"
	case has("<html", "<!doctype html", "<body", "<head>", "<iframe", "<a href", "<form ", "<meta http", "<script>", "<script src") || named && has("<"):
		return "html"
	}
	return ""
}
