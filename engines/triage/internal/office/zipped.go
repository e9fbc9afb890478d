package office

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/link"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// zipped is an OOXML or OpenDocument file that is being read. Its parts are members as in
// any ZIP file, so its macros are found in the one that holds them.
type zipped struct {
	facts *sample.Facts
	files map[string]*zip.File // by name in lower case
	room  int64
}

// ReadZipped reads r, and names its format, if it is a document.
func ReadZipped(r *zip.Reader, facts *sample.Facts) {
	z := &zipped{facts: facts, files: map[string]*zip.File{}, room: sample.MaxDocument}
	for _, f := range r.File {
		z.files[strings.ToLower(f.Name)] = f
	}
	switch {
	case z.files["[content_types].xml"] != nil && z.files["_rels/.rels"] != nil:
		facts.Format = "ooxml"
		for _, f := range r.File {
			z.officePart(strings.ToLower(f.Name))
		}
	case z.files["mimetype"] != nil && z.files["meta-inf/manifest.xml"] != nil:
		facts.Format = "odf"
		z.openDocument(r)
	}
}

func (z *zipped) officePart(name string) {
	folder, base := path.Split(name)
	switch {
	case strings.HasSuffix(folder, "_rels/") && strings.HasSuffix(base, ".rels"):
		z.relationships(name, path.Join(strings.TrimSuffix(folder, "_rels/"), strings.TrimSuffix(base, ".rels")))
	case strings.HasSuffix(base, ".xml") && !strings.HasSuffix(folder, "sheets/") && z.files[folder+"_rels/"+base+".rels"] == nil:
		z.content(name, nil)
	}
}

// relationships reads a part's relationships, and then the part, for the text of its links.
func (z *zipped) relationships(name, part string) {
	hyperlinks, shown := []xml.StartElement(nil), map[string]string{}
	z.each(name, func(t xml.Token) {
		e, _ := t.(xml.StartElement)
		switch target, typ := attribute(e, "Target"), strings.ToLower(path.Base(attribute(e, "Type"))); {
		case strings.HasSuffix(typ, "macrosheet"):
			macroSheet(z.facts, target)
		case !strings.EqualFold(attribute(e, "TargetMode"), "External"):
		case typ == "hyperlink":
			hyperlinks = append(hyperlinks, e.Copy())
		default:
			kinds := map[string]string{"attachedtemplate": report.LinkTemplate, "oleobject": report.LinkObject, "frame": report.LinkObject,
				"subdocument": report.LinkObject, "afchunk": report.LinkObject, "image": report.LinkImage}
			external(z.facts, cmp.Or(kinds[typ], report.LinkData), target)
		}
	})
	if !strings.HasSuffix(part, ".bin") && !strings.Contains(part, "sheets/") { // sheets are large, and their DDE is in parts of its own
		z.content(part, shown)
	}
	for _, e := range hyperlinks {
		link.Add(z.facts, report.LinkPlain, attribute(e, "Target"), shown[attribute(e, "Id")])
	}
}

// content finds fields and DDE links, and puts the text of each hyperlink in shown.
func (z *zipped) content(name string, shown map[string]string) {
	f, hyperlink := &fields{facts: z.facts}, ""
	z.eachIfAny(name, []string{"fld", "dde", "hyperlink", "webPr", "ppaction"}, func(t xml.Token) {
		switch t := t.(type) {
		case xml.CharData:
			if f.write(t); hyperlink != "" && shown != nil && len(shown[hyperlink]) < sample.MaxName {
				shown[hyperlink] += string(t)
			}
		case xml.EndElement:
			if t.Name.Local == "hyperlink" {
				hyperlink = ""
			}
		case xml.StartElement:
			switch t.Name.Local + attribute(t, "fldCharType") {
			case "hyperlink":
				hyperlink = attribute(t, "id")
				delete(shown, hyperlink)
			case "fldCharbegin":
				f.begin()
			case "fldCharseparate":
				f.separate()
			case "fldCharend":
				f.end()
			case "fldSimple":
				field(z.facts, attribute(t, "instr"), "")
			case "ddeLink":
				z.facts.Action(report.ActionDDE, attribute(t, "ddeService")+" "+attribute(t, "ddeTopic"), true)
			case "hlinkClick", "hlinkHover", "hlinkMouseOver":
				if attribute(t, "action") == "ppaction://program" {
					z.facts.Action(report.ActionLaunch, "one of its links", false)
				}
			case "webPr":
				external(z.facts, report.LinkData, attribute(t, "url"))
			}
		}
	})
	for len(f.open) > 0 {
		f.end()
	}
}

func (z *zipped) openDocument(r *zip.Reader) {
	if bytes.Contains(z.read("meta-inf/manifest.xml"), []byte("encryption-data")) {
		z.facts.Locked()
		return
	}
	for _, f := range r.File {
		if (strings.HasPrefix(f.Name, "Basic/") || strings.HasPrefix(f.Name, "Scripts/")) && f.UncompressedSize64 > 0 && !strings.HasPrefix(path.Base(f.Name), "script-l") {
			z.facts.Action(report.ActionBasic, f.Name, false)
		}
	}
	var anchor, shown string
	z.eachIfAny("content.xml", []string{"href", "dde-"}, func(t xml.Token) {
		switch t := t.(type) {
		case xml.CharData:
			if anchor != "" && len(shown) < sample.MaxName {
				shown += string(t)
			}
		case xml.EndElement:
			if t.Name.Local == "a" {
				link.Add(z.facts, report.LinkPlain, anchor, shown)
				anchor = ""
			}
		case xml.StartElement:
			switch href := attribute(t, "href"); t.Name.Local {
			case "a":
				anchor, shown = href, ""
			case "event-listener":
				z.facts.Action(report.ActionBasic, href, strings.Contains(attribute(t, "event-name"), "load"))
			case "dde-source", "dde-connection-decl":
				z.facts.Action(report.ActionDDE, attribute(t, "dde-application")+" "+attribute(t, "dde-topic"), attribute(t, "automatic-update") != "false")
			case "image":
				external(z.facts, report.LinkImage, href)
			case "object", "object-ole", "floating-frame", "section-source":
				external(z.facts, report.LinkObject, href)
			}
		}
	})
}

func attribute(e xml.StartElement, name string) string {
	if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return e.Attr[i].Value
	}
	return ""
}

func (z *zipped) each(name string, visit func(xml.Token)) { z.eachIfAny(name, []string{"<"}, visit) }

// eachIfAny visits the tokens of a part, unless it has none of words: searching is far quicker than parsing.
func (z *zipped) eachIfAny(name string, words []string, visit func(xml.Token)) {
	text := z.read(name)
	if !slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) }) || !bytes.HasPrefix(bytes.TrimSpace(text), []byte("<")) {
		return
	}
	d := xml.NewDecoder(bytes.NewReader(sample.Decode(text, "")))
	d.Strict, d.CharsetReader = false, func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		t, err := d.RawToken()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			z.facts.Damage("%.100q is malformed XML", name)
			return
		}
		visit(t)
	}
}

// read leaves it to the walk over the members to report one that cannot be read.
func (z *zipped) read(name string) []byte {
	f := z.files[name]
	if f == nil {
		return nil
	}
	if f.UncompressedSize64 > uint64(z.room) {
		z.facts.Gap(sample.Limit, "its XML is larger than %d MiB, so not all of it was read for links and fields; open it in a sandbox", sample.MaxDocument>>20)
		return nil
	}
	z.room -= int64(f.UncompressedSize64)
	r, err := f.Open()
	if err != nil {
		return nil
	}
	defer r.Close()
	text, _ := io.ReadAll(r)
	return sample.Narrow(text)
}
