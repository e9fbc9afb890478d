package triage

import (
	"slices"
	"strings"
	"testing"

	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/report"
)

const phish = `Return-Path: <bounce@mailer.example.net>
Received: from [10.0.0.1] (relay.example.net [198.51.100.7])
	by mx.example.org (Postfix) with ESMTP; Tue, 3 Mar 2026 09:00:02 +0000
Authentication-Results: mx.example.org; spf=pass (a; comment) smtp.mailfrom=bounce@mailer.example.net;
 dkim=none; dmarc=fail header.from=example.com
Authentication-Results: forged.example; dmarc=pass
From: =?koi8-r?B?4sHOyw==?= <help@example.com>
Reply-To: Doe, Jane <jane@example.net>
To: you@example.org
Subject: =?iso-8859-1?Q?Rechnung_f=FCr?= =?shift_jis?B?k/qWew==?=
Content-Type: text/html; charset=windows-1251
Content-Transfer-Encoding: quoted-printable

<p>=CF=F0=E8=E2=E5=F2 <a href=3D"https://eur01.safelinks.protection.outlook.com/?url=3Dhttps%3A%2F%2Flog=
in.example.net%2Fa&amp;data=3D1">https://www.<b>example</b>.com/</a>
`

func TestMailReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := &report.Mail{
		Subject: "Rechnung für日本", From: []report.Mailbox{{Name: "Банк", Address: "help@example.com"}}, To: []report.Mailbox{{Address: "you@example.org"}},
		ReplyTo: []report.Mailbox{{Name: "Doe, Jane", Address: "jane@example.net"}}, ReturnPath: "bounce@mailer.example.net",
		Disagreements: []string{"reply_to", "return_path"}, Body: "Привет https://www.example.com/",
		Received: []report.Hop{{From: "[10.0.0.1]", Address: "198.51.100.7", By: "mx.example.org", Time: "Tue, 3 Mar 2026 09:00:02 +0000"}},
		Authentication: []report.Verdict{{Method: "spf", Result: "pass", Domain: "mailer.example.net", By: "mx.example.org"},
			{Method: "dkim", Result: "none", By: "mx.example.org"}, {Method: "dmarc", Result: "fail", Domain: "example.com", By: "mx.example.org"},
			{Method: "dmarc", Result: "pass", By: "forged.example"}},
	}
	for name, saved := range map[string]string{
		"LF": phish, "CRLF": strings.ReplaceAll(phish, "\n", "\r\n"), "CR": strings.ReplaceAll(phish, "\n", "\r"), "BOM": "\ufeff" + phish,
		"UTF-16": "\xff\xfe" + string(fixture.Wide(phish)), "pasted": "\n\n" + phish, "from a mailbox": "From a@example.com Tue Mar  3 09:00:02 2026\n" + phish,
		"stray line": strings.Replace(phish, "To: you", "stray\nTo: you", 1), "no blank line": strings.Replace(phish, "\n\n", "\n", 1),
	} {
		tree := examine(t, []byte(saved))
		equal(t, name, tree.Mail, want)
		equal(t, name, tree.Links, []report.Link{{Kind: "link", Target: "https://login.example.net/a", Text: "https://www.example.com/", Misleading: true,
			Wrapped: "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Flogin.example.net%2Fa&data=1"}})
		wantAssessment(t, &tree.File, report.Suspicious, "DMARC failed", "shows one site", "replies go")
		if found := strings.Fields(values(&tree.File)); !slices.Contains(found, "https://login.example.net/a") || slices.Contains(found, "you@example.org") {
			t.Errorf("%s: the indicators are %q", name, found)
		}
	}
}

func TestBrokenMIMEKeepsItsAttachment(t *testing.T) {
	sound := string(fixture.Mail("Hello", file("a.txt", []byte("See "+finalAddress))))
	for _, c := range []struct{ old, broken, name string }{
		{"\r\n--=_b--\r\n", "", "a.txt"},
		{`boundary="=_b"`, "boundary==_b", "a.txt"},
		{`; boundary="=_b"`, "", "a.txt"},
		{"--=_b\r\n", "--=_b \t\r\n", "a.txt"},
		{"U2VlIG", "U2 V*l\r\nIG", "a.txt"},
		{"=\r\n--=_b--", "\r\n--=_b--", "a.txt"},
		{"Encoding: base64", "Encoding :BASE64 (so)", "a.txt"},
		{`"a.txt"`, `a b.txt;;`, "a b.txt"},
		{`"a.txt"`, `"=?utf-8?q?=C3=A9.txt?="`, "é.txt"},
		{`filename="a.txt"`, "filename*0*=iso-8859-1''%E9;\r\n filename*1=.txt", "é.txt"},
	} {
		tree := examine(t, []byte(strings.ReplaceAll(sound, c.old, c.broken)))
		equal(t, c.broken, contents(tree), ">body.txt:text >"+c.name+":text")
		equal(t, c.broken, each(tree.Children, func(c report.Child) string { return values(&c.File) }), " "+finalAddress+" 203.0.113.9")
	}
}

func TestEachMailInAMailboxIsAChild(t *testing.T) {
	one := "From a@example.com Tue Mar  3 09:00:02 2026\nFrom: a@example.com\nSubject: Hi\n\nFrom here on, text.\n\n"
	equal(t, "contents", contents(examine(t, []byte(one+one))), ">mail-1.eml:mail >>body.txt:text >mail-2.eml:mail >>body.txt:text")
}

func TestOutlookMessageWithOnlyRichText(t *testing.T) {
	rich := `{\rtf1\ansi\ansicpg1252\fromhtml1 {\*\htmltag <a href="` + finalAddress + `">}\htmlrtf {\ul \htmlrtf0 Caf\'e9\htmlrtf }\htmlrtf0 {\*\htmltag </a>}}`
	tree := examine(t, fixture.Outlook(fixture.Property("", "007D", "From: Bank <a@example.com>\r\nReply-To: b@example.net\r\n\r\n"),
		fixture.Property("", "0037", "Hi"), file("__substg1.0_10090102", []byte("12345678MELA1234"+rich))))
	equal(t, "format, subject and disagreement", tree.Format+tree.Mail.Subject+tree.Mail.Disagreements[0], "msgHireply_to")
	equal(t, "links", tree.Links, []report.Link{{Kind: "link", Target: finalAddress, Text: "Café"}})
}
