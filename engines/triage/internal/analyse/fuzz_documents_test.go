package analyse

import (
	"os"
	"os/exec"
	"slices"
	"testing"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/internal/sample"
	"glovebox/internal/testenv"
)

var embedded = fixture.File{Name: "a.js", Bytes: []byte("alert(1)")}

func FuzzMail(f *testing.F) {
	fuzz(f, 5, fixture.Mail("Password: a1 https://example.net", embedded),
		[]byte("From: =?koi8-r?q?a?= <a@b.c>, d (e)\nReceived: from a ([::1]) by b; c\nAuthentication-Results: a; spf=fail header.d=b\n"+
			"Content-Type: text/html; name*0*=a''%41\nContent-Transfer-Encoding: quoted-printable\n\n<a href=3D//a>=\nb"),
		[]byte("From a\nFrom: a\nTo: b\n\nFrom b\nFrom: a\nTo: b\n"))
}

func FuzzOutlook(f *testing.F) {
	inner := "__attach_0/__substg1.0_3701000D/"
	fuzz(f, 8, fixture.Outlook(fixture.Property("", "007D", "From: a@b"), fixture.Property("__recip_0/", "3001", "a"),
		fixture.File{Name: inner + "__properties_version1.0", Bytes: make([]byte, 40)},
		fixture.File{Name: "__substg1.0_10090102", Bytes: []byte("12345678LZFu1234\x01\x00\x0a\\fromht\x00ml1\\html\x00tag <a>")}))
}

func FuzzOLE(f *testing.F) {
	fuzz(f, 8, fixture.Compound(append(fixture.VBA("", "Sub AutoOpen()"), fixture.OLE10Native(embedded))...),
		fixture.Compound(fixture.File{Name: "WordDocument", Bytes: []byte("\x13DDE a\x13b\x14c\x15\x15")},
			fixture.File{Name: "Workbook", Bytes: []byte("\x85\x00\x09\x00....\x02\x01\x01\x00M\xae\x01\x08\x00\x00\x00\x03\x00\x00a\x03b")},
			fixture.File{Name: "PowerPoint Document", Bytes: []byte("\x10\x00\x11\x10\x08\x00\x00\x00\x01\x00\x00\x00\x78\x9c\x03\x00")}))
}

// FuzzZippedDocuments changes the XML, since changes to the ZIP file would only fail its checksums.
func FuzzZippedDocuments(f *testing.F) {
	f.Add(`<w:hyperlink r:id="a">b</w:hyperlink><fldChar fldCharType="begin"/>DDE a<text:a href="//a">b</text:a>`, `<Relationship Id="a" Type="hyperlink" Target="//a" TargetMode="External"/>`)
	f.Fuzz(func(t *testing.T, body, relationships string) {
		odf := fixture.Zip(fixture.File{Name: "mimetype"}, fixture.File{Name: "META-INF/manifest.xml"}, fixture.File{Name: "content.xml", Bytes: []byte(body)})
		for format, file := range map[string][]byte{"ooxml": fixture.Word(body, relationships), "odf": odf} {
			facts := new(sample.Facts)
			if readZip(sample.Bytes(file), facts); facts.Format != format {
				t.Errorf("%s is taken for %q", format, facts.Format)
			}
		}
	})
}

func FuzzRTF(f *testing.F) {
	fuzz(f, 4, fixture.RTF(embedded), []byte(`{\rtf1{\*\template \u104?\'74tp:}{\fldinst DDE a}{\objdata\bin2 ab}}`))
}

func FuzzPDF(f *testing.F) {
	fuzz(f, 5, fixture.PDF("<</JS 2 0 R>>", fixture.Deflated("", []byte("a"))),
		[]byte("%PDF-1 0 obj<</OpenAction<</S/Launch/F(a\\101)/Next[1 0 R]>>/EF<</F 2 0 R>>/XFA[2 0 R]/U#52I<41>>>endobj\n"+
			"2 0 obj<</N 1/First 4/Filter[/AHx]>>stream\n332030203c3c3e3e\nendstream trailer<<>>%%EOF"))
}

func FuzzShortcut(f *testing.F) {
	fuzz(f, 8, fixture.Shortcut(`C:\a\cmd.exe`, fixture.Encoded("a"), "b"))
}

func FuzzMarkup(f *testing.F) {
	fuzz(f, 5, []byte(`<html><base href=//a><a href=b download=c>d</a><form action=e><input type=password><meta http-equiv=refresh content="0;url=f">`),
		[]byte(`<svg onload="location='//a'"><script>createObjectURL;a.download="b";atob("`+fixture.Base64(fixture.Zip(embedded))+`")</script>`))
}

func FuzzScript(f *testing.F) {
	fuzz(f, 9, []byte("@echo off\npowershell "+fixture.Encoded("a")+" FromBase64String('"+fixture.Base64(fixture.Gzip(embedded.Bytes))+"')"))
}

// FuzzDiscImage writes a few bytes over a real image's structures, which is far quicker than changing so large a file at random.
func FuzzDiscImage(f *testing.F) {
	dir := f.TempDir()
	if err := os.WriteFile(dir+"/a.txt", []byte("a"), 0o644); err != nil {
		f.Fatal(err)
	}
	image, err := exec.Command(testenv.Program(f, "genisoimage", "genisoimage"), "-quiet", "-no-pad", "-J", "-R", "-udf", "-graft-points", "b/="+dir).Output()
	if err != nil {
		f.Fatal(err)
	}
	var used []int
	for i, c := range image {
		if c != 0 && c != ' ' {
			used = append(used, i)
		}
	}
	f.Add(uint16(0), []byte{1}, uint16(900), []byte{0xff, 0xff})
	f.Fuzz(func(t *testing.T, first uint16, a []byte, second uint16, b []byte) {
		changed := slices.Clone(image)
		copy(changed[used[int(first)%len(used)]:], a)
		copy(changed[used[int(second)%len(used)]:], b)
		d := sample.Bytes(changed)
		_ = archive.ISO(archive.Source{Data: d}, func(m archive.Member) bool { // damage is expected
			if !d.Has(m.Offset, m.Size) {
				t.Errorf("%+v lies outside the image", m)
			}
			return true
		})
	})
}
