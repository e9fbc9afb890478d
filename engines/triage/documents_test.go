package triage

import (
	"fmt"
	"strings"
	"testing"

	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/report"
)

// findings puts a file's links, actions and macros on a line.
func findings(f *report.File) string {
	var all []string
	for _, l := range f.Links {
		all = append(all, strings.TrimSpace(l.Kind+" "+l.Target+" "+l.Text))
	}
	for _, a := range f.Actions {
		all = append(all, fmt.Sprint(a.Kind, " ", a.Detail, " ", a.Automatic))
	}
	for _, m := range f.Macros {
		all = append(all, fmt.Sprint(m.Module, m.AutoRun, m.Source))
	}
	return strings.Join(all, "; ")
}

func TestWhatDocumentsDo(t *testing.T) {
	const address = "https://example.net/x"
	word := func(text []byte) fixture.File { return file("WordDocument", append(make([]byte, 1024), text...)) }
	moniker := "\xe0\xc9\xea\x79\xf9\xba\xce\x11\x8c\x82\x00\xaa\x00\x4b\xa9\x0b\x2c\x00\x00\x00" + string(fixture.Wide(address))
	for name, c := range map[string]struct {
		sample             []byte
		findings, children string
		level              report.Level
	}{
		"OOXML link": {sample: fixture.Word(`<w:hyperlink r:id="a"><w:t>www.exam</w:t><w:t>ple.com</w:t></w:hyperlink>`,
			`<Relationship Id="a" Type="x/hyperlink" Target="`+address+`" TargetMode="External"/><Relationship Type="x/attachedTemplate" Target="file:///C:\Normal.dotm" TargetMode="External"/>`),
			findings: "link " + address + " www.example.com", level: report.Notable},
		"OOXML DDE in pieces": {sample: fixture.Word(`<w:fldChar w:fldCharType="begin"/><w:instrText>DD</w:instrText><w:instrText>EAUTO cmd "/c echo"</w:instrText><w:fldChar w:fldCharType="end"/>`, ""),
			findings: `dde cmd "/c echo" true`, level: report.Suspicious},
		"OOXML object from a web page": {sample: fixture.Word("", `<Relationship Type="x/oleObject" Target="`+address+`.html!" TargetMode="External"/>`),
			findings: "object " + address + ".html!", level: report.Suspicious},
		"slide that starts a program": {sample: fixture.Word(`<a:hlinkHover action="ppaction://program"/>`, ""), findings: "launch one of its links false", level: report.Suspicious},
		"drawing":                     {[]byte(`<svg><path d="M1 2c0 1.52-.87 2.83-2.12 3.51.98.32 2.03.5"/></svg>`), "", "", report.NothingFound},
		"newsletter": {[]byte(`<a href="https://example.net/?u=aHR0cHM6Ly9zaG9wLmV4YW1wbGUuY29tL3NhbGU">example.com</a>`),
			"link https://example.net/?u=aHR0cHM6Ly9zaG9wLmV4YW1wbGUuY29tL3NhbGU example.com", "", report.Notable},
		"Excel DDE": {sample: fixture.Word("", "", file("xl/externalLinks/externalLink1.xml", []byte(`<ddeLink ddeService="cmd" ddeTopic="/c echo"/>`))),
			findings: "dde cmd /c echo true", level: report.Suspicious},
		"Word DDE in UTF-16": {fixture.Compound(word(fixture.Wide("\x13 DDEAUTO cmd echo\x14x\x15"))), "dde cmd echo true", "", report.Suspicious},
		"a macro that waits": {fixture.Compound(append(fixture.VBA("Macros/", "Sub Total() ' not Sub AutoOpen"), word(nil))...),
			"Module1[]Sub Total() ' not Sub AutoOpen", ">Module1.vba:script", report.Notable},
		"a harmless macro that starts": {fixture.Compound(fixture.VBA("", "Private Sub Workbook_Open()")...),
			"Module1[Workbook_Open]Private Sub Workbook_Open()", ">Module1.vba:script", report.Notable},
		"linked object":   {fixture.Compound(file("\x01Ole", []byte(moniker))), "object " + address, "", report.Notable},
		"embedded script": {fixture.Compound(fixture.OLE10Native(file("a.cmd", []byte("echo hello")))), "", ">a.cmd:script", report.Notable},
		"RTF template":    {[]byte(`{\rtf1{\*\template \u104?\'74tps://example.net/x}}`), "template " + address, "", report.Suspicious},
		"PDF link":        {fixture.PDF(`<</A<</S/URI/U#52I(https://ex\141mple.net/x)>>>>`), "link " + address, "", report.NothingFound},
		"PDF script on opening": {fixture.PDF("<</OpenAction 2 0 R>>", "<</S/JavaScript/JS 3 0 R>>", fixture.Deflated("", []byte("app.alert(1)"))),
			"javascript app.alert(1) true", ">script-1.js:script", report.Notable},
		"PDF launch after junk": {append([]byte("junk\n"), fixture.PDF("<</A<</S/Launch/Win<</F<636d64>/P(/c echo)>>>>>>")...),
			"launch cmd /c echo false", ">launch-1.cmd:script", report.Suspicious},
		"PDF with an archive appended": {append(fixture.PDF("<<>>"), fixture.Zip(file("a", []byte("text")))...), "", ">overlay", report.NothingFound},
		"sign-in page": {[]byte(`<html><form action="` + address + `"><input type=PASSWORD></form><meta http-equiv=Refresh content="0; URL='//example.org'">`),
			"form " + address + "; redirect //example.org; password_form " + address + " false", "", report.Notable},
		"page with an image":   {[]byte(`<html><img src="data:image/png;base64,` + fixture.Base64([]byte("\x89PNG\r\n"+strings.Repeat(" http://ns.adobe.com/xap/1.0/", 9))) + `">`), "", "", report.NothingFound},
		"command with carets":  {[]byte("@echo off\r\npowershell /e^C VwByAGkA^dABlAC0ASABvAHMAdAA="), "", ">encoded-command-1.ps1:script", report.NothingFound},
		"a flag of some other": {[]byte("#!/bin/sh\ngrep -e somelongword file"), "", "", report.NothingFound},
	} {
		tree := examine(t, c.sample)
		equal(t, name, findings(&tree.File)+gaps(tree), c.findings)
		equal(t, name, tree.Assessment.Level, c.level)
		if got := contents(tree); tree.Format != "ooxml" && (!strings.HasPrefix(got, c.children) || c.children == "" && got != "") {
			t.Errorf("%s holds %s", name, got)
		}
	}
}

func TestShortcuts(t *testing.T) {
	tree := examine(t, fixture.Shortcut(`C:\Windows\mshta.exe`, strings.Repeat(" ", 300)+finalAddress, `\\example.net\a.ico`))
	equal(t, "shortcut", tree.Shortcut, &report.Shortcut{Target: `C:\Windows\mshta.exe`, Arguments: finalAddress, Icon: `\\example.net\a.ico`})
	wantAssessment(t, &tree.File, report.Suspicious, "command to mshta", "padded", "icon is on another computer")
	wantAssessment(t, &examine(t, fixture.Shortcut(`C:\Apps\editor.exe`, "--new", "")).File, report.NothingFound)
}

func TestWhatCannotBeReadIsNeverNothingFound(t *testing.T) {
	for name, c := range map[string]struct {
		sample []byte
		gap    string
	}{
		"encrypted OOXML":   {fixture.Compound(file("EncryptedPackage", []byte("x"))), "encrypted"},
		"encrypted Word":    {fixture.Compound(file("WordDocument", []byte("\xec\xa5........\x00\x01"))), "encrypted"},
		"encrypted Excel":   {fixture.Compound(file("Workbook", []byte("\x2f\x00\x00\x00"))), "encrypted"},
		"encrypted PDF":     {[]byte("%PDF-1.4\n1 0 obj<<>>endobj trailer<</Encr#79pt 1 0 R>>"), "encrypted"},
		"encrypted mail":    {[]byte("From: a@example.com\nContent-Type: application/pkcs7-mime\n\nx"), "encrypted"},
		"wrong password":    {fixture.Mail("Password: other", file("a.zip", packed(t, lure(), "zip", "zip", "-q", "-r", "-P", "right", "../out.x", "."))), "encrypted"},
		"OneNote":           {[]byte("\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d"), "not_opened"},
		"installer":         {fixture.Compound(file("Tables", []byte("x"))), "not_opened"},
		"Excel 4.0 macros":  {fixture.Compound(file("Workbook", []byte("\x85\x00\x09\x00....\x02\x01\x01\x00M"))), "not_opened"},
		"PDF script in LZW": {fixture.PDF("<</JS 2 0 R>>", "<</Filter/LZWDecode>>stream\nx\nendstream"), "not_opened"},
		"macros, no source": {fixture.Compound(fixture.VBA("", "")[0]), "damaged"},
		"cut compound file": {fixture.Compound(fixture.VBA("", "")...)[:600], "damaged"},
		"cut shortcut":      {lure().Bytes[:200], "damaged"},
		"deep PDF":          {fixture.PDF(strings.Repeat("[", 100)), "limit"},
		"many parts":        {[]byte("From: a@example.com\nContent-Type: multipart/mixed; boundary=b\n\n" + strings.Repeat("--b\n\n", 11_000)), "limit"},
	} {
		tree := examine(t, c.sample)
		if equal(t, name, gaps(tree), c.gap); tree.Assessment.Level == report.NothingFound {
			t.Errorf("%s: nothing found", name)
		}
	}
}

func TestMisleadingNames(t *testing.T) {
	program, text := fixture.PE{}.Bytes(), []byte("hello")
	for _, c := range []struct {
		file   fixture.File
		level  report.Level
		reason string
	}{
		{file("Invoice.PDF.exe", program), report.Suspicious, "double extension"},
		{file("Invoice.pdf      .js", text), report.Suspicious, "double extension"},
		{file("Invoice\u202efdp.exe", program), report.Suspicious, "reverses the text"},
		{file("Invoice.pdf", program), report.Suspicious, "it is a program"},
		{file("Invoice.pdf", []byte("<html>")), report.Notable, "its content is html"},
		{file("a.js", []byte("from:1\nto:2\nx:WScript.Echo(1)")), report.Suspicious, "would be run"},
		{file("setup.1.2.exe", program), report.NothingFound, ""},
		{file("letter.doc", []byte(`{\rtf1}`)), report.NothingFound, ""},
	} {
		wantAssessment(t, &examine(t, fixture.Zip(c.file)).File, c.level, c.reason)
	}
}
