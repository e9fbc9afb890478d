// Package mail reads MIME messages and Outlook's .msg files as a mail client would.
package mail

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/link"
	"glovebox/engines/triage/internal/markup"
	"glovebox/engines/triage/internal/sample"
)

// Is reports whether d starts with the header of a mail.
func Is(d sample.Data) bool {
	const firstLine, longestHeader = 1 << 10, 256 << 10
	line, _ := cutLine(normalize(d.At(0, firstLine)))
	if _, _, ok := cutField(line); !ok {
		return false
	}
	h, _ := readHeader(normalize(d.At(0, longestHeader)))
	count := func(names ...string) int {
		return len(slices.DeleteFunc(names, func(name string) bool { return h.all(name) == nil }))
	}
	telling := count("from", "received", "return-path", "message-id", "mime-version")
	return telling > 0 && telling+count("to", "subject", "date", "content-type") > 1
}

// normalize undoes what saving or pasting did to a mail.
func normalize(b []byte) []byte {
	b = bytes.TrimLeft(sample.Narrow(b), " \t\r\n")
	if !bytes.Contains(b[:min(len(b), 4<<10)], []byte("\n")) {
		b = bytes.ReplaceAll(b, []byte("\r"), []byte("\n"))
	}
	if line, rest := cutLine(b); bytes.HasPrefix(line, []byte("From ")) && !bytes.HasPrefix(line, []byte("From :")) {
		return rest
	}
	return b
}

// Read reads a MIME message. Of a mailbox with several, it returns each as a member.
func Read(b []byte, facts *sample.Facts) []archive.Member {
	if mails := mailboxMembers(b); len(mails) > 1 {
		facts.Format = "mbox"
		return mails
	}
	h, body := readHeader(normalize(b))
	s := &splitter{facts: facts}
	s.entity(h, body, "text/plain", 0)
	return describe(h, s.parts, facts)
}

func mailboxMembers(b []byte) (mails []archive.Member) {
	if !bytes.HasPrefix(b, []byte("From ")) {
		return nil
	}
	start := 0
	for at := 0; at < len(b) && len(mails) <= maxParts; {
		if next := bytes.Index(b[at:], []byte("\nFrom ")); next < 0 {
			at = len(b)
		} else if at += next + 1; !followsBlankLine(b[:at]) || !Is(sample.Bytes(b[at:])) {
			continue
		}
		mails, start = append(mails, archive.Held(fmt.Sprintf("mail-%d.eml", len(mails)+1), b[start:at])), at
	}
	return mails
}

func followsBlankLine(before []byte) bool {
	return bytes.HasSuffix(before, []byte("\n\n")) || bytes.HasSuffix(before, []byte("\n\r\n"))
}

// describe reports on a message, and returns its bodies and attachments.
func describe(h header, parts []part, facts *sample.Facts) (members []archive.Member) {
	m := envelope(h)
	facts.Mail = m
	texts := []string{m.Subject}
	var plain, rich string
	for i, p := range parts {
		if p.attached || p.mediaType != "text/plain" && p.mediaType != "text/html" {
			members = append(members, archive.Decoded(cmp.Or(p.name, nameFor(p.mediaType, i+1)), func() ([]byte, error) { return p.content(), nil }))
			continue
		}
		body := sample.Decode(p.content(), p.charset)
		if len(bytes.TrimSpace(body)) == 0 {
			continue
		}
		name, text := "body.txt", body
		if p.mediaType == "text/html" {
			name, text = "body.html", markup.Read(body, facts)
			rich = cmp.Or(rich, tidy(text))
		} else {
			link.InText(facts, body)
			plain = cmp.Or(plain, tidy(text))
		}
		members, texts = append(members, archive.Held(name, body)), append(texts, string(text))
	}
	m.Body, facts.Passwords = cmp.Or(rich, plain), passwords(texts) // clients show the HTML, and the two need not agree
	return members
}

func nameFor(mediaType string, number int) string {
	if mediaType == "message/rfc822" {
		return fmt.Sprintf("part-%d.eml", number)
	}
	return fmt.Sprintf("part-%d", number)
}

// tidy gives the start of a text, without runs of spaces or blank lines.
func tidy(text []byte) string {
	var out strings.Builder
	for line := range bytes.Lines(text) {
		if words := bytes.Fields(line); len(words) > 0 && out.Len() < sample.MaxExcerpt {
			out.Write(append(bytes.Join(words, []byte(" ")), '\n'))
		}
	}
	return sample.Clip(strings.TrimSpace(out.String()), sample.MaxExcerpt)
}
