package mail

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"mime"
	"net/url"
	"slices"
	"strings"
	"time"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/cfb"
	"glovebox/engines/triage/internal/sample"
)

// The properties of a message, a recipient and an attachment (MS-OXPROPS).
const (
	propSubject, propSent, propHeaders, propMessageID     = 0x0037, 0x0039, 0x007d, 0x1035
	propSenderName, propSenderAddress, propSenderSMTP     = 0x0c1a, 0x0c1f, 0x5d01
	propText, propRTF, propHTML                           = 0x1000, 0x1009, 0x1013
	propInternetCodePage, propCodePage                    = 0x3fde, 0x3ffd
	propName, propAddress, propSMTP                       = 0x3001, 0x3003, 0x39fe
	propData, propShortName, propLongName, propLinkedPath = 0x3701, 0x3704, 0x3707, 0x370d
)

const propertiesStream = "__properties_version1.0"

// IsOutlook reports whether a compound file is an Outlook message.
func IsOutlook(root *cfb.Entry) bool { return root.Get(propertiesStream) != nil }

// ReadOutlook reads an Outlook message.
func ReadOutlook(root *cfb.Entry, facts *sample.Facts) []archive.Member {
	h, parts := outlookMessage(root, facts)
	return describe(h, parts, facts)
}

// properties is a message, a recipient or an attachment.
type properties struct {
	*cfb.Entry
	charset string // of its 8-bit strings
}

func (p properties) value(id, typ int) *cfb.Entry {
	return p.Get(fmt.Sprintf("__substg1.0_%04X%04X", id, typ))
}

func (p properties) binary(id int) []byte { return cmp.Or(p.value(id, 0x102), new(cfb.Entry)).Bytes }

func (p properties) text(id int) string {
	var text []byte
	if wide := p.value(id, 0x1f); wide != nil {
		text = sample.UTF16(wide.Bytes)
	} else if narrow := p.value(id, 0x1e); narrow != nil {
		text = sample.Decode(narrow.Bytes, p.charset)
	}
	return strings.TrimRight(string(text), "\x00")
}

// number finds a property of fixed size. The table's header is 24 or 32 bytes, and its rows 16.
func (p properties) number(id int64, size int64) uint64 {
	table := sample.Record{Bytes: p.Stream(propertiesStream)}
	for at := 16 + table.Len()%16; at < table.Len(); at += 16 {
		if table.U16(at+2) == id {
			return table.Uint(at+8, size)
		}
	}
	return 0
}

func (p properties) mailbox(name int, addresses ...int) string {
	return fmt.Sprintf(`"%s" <%s>`, strings.ReplaceAll(p.text(name), `"`, `'`), cmp.Or(p.text(addresses[0]), p.text(addresses[1])))
}

func outlookMessage(e *cfb.Entry, facts *sample.Facts) (h header, parts []part) {
	m := properties{Entry: e}
	m.charset = sample.CodePage(int64(m.number(propCodePage, 4)))
	parts = []part{
		{mediaType: "text/plain", content: func() []byte { return []byte(m.text(propText)) }},
		{mediaType: "text/html", content: func() []byte {
			return append(sample.Decode(m.binary(propHTML), sample.CodePage(int64(m.number(propInternetCodePage, 4)))), m.text(propHTML)...)
		}},
	}
	if compressed := m.binary(propRTF); compressed != nil {
		parts = append(parts, rtfBody(compressed)...)
	}
	var recipients []string
	for _, child := range e.Entries {
		switch p := (properties{child, m.charset}); {
		case strings.HasPrefix(child.Name, "__recip_"):
			recipients = append(recipients, p.mailbox(propName, propSMTP, propAddress))
		case strings.HasPrefix(child.Name, "__attach_"):
			parts = append(parts, p.attachment(facts)...)
		}
	}
	// A mail that came from the internet has its header. For the others it is made up from properties.
	transport := m.text(propHeaders)
	h, _ = readHeader([]byte(strings.TrimLeft(transport, "\r\n")))
	for _, f := range []field{{"from", m.mailbox(propSenderName, propSenderSMTP, propSenderAddress)}, {"to", strings.Join(recipients, ", ")},
		{"subject", m.text(propSubject)}, {"message-id", m.text(propMessageID)}, {"date", fileTime(m.number(propSent, 8))}} {
		if h.get(f.name) == "" {
			h = append(h, f)
		}
	}
	return h, parts
}

func fileTime(ticks uint64) string {
	const perSecond, before1970 = 10_000_000, 11_644_473_600
	if ticks == 0 {
		return ""
	}
	return time.Unix(int64(ticks/perSecond)-before1970, 0).UTC().Format(time.RFC1123Z)
}

func (p properties) attachment(facts *sample.Facts) []part {
	name := sample.Clip(cmp.Or(p.text(propLongName), p.text(propShortName), p.text(propName)), sample.MaxName)
	switch inner := p.value(propData, 0x0d); {
	case IsOutlook(inner):
		h, parts := outlookMessage(inner, facts)
		return []part{{name: cmp.Or(name, "attached") + ".eml", attached: true, content: func() []byte { return asMIME(h, parts) }}}
	case p.value(propData, 0x102) != nil:
		return []part{{name: name, attached: true, content: func() []byte { return p.binary(propData) }}}
	case p.text(propLinkedPath) != "":
		return []part{{mediaType: "text/plain", content: func() []byte { return []byte(p.text(propLinkedPath)) }}}
	}
	facts.Gap(sample.NotOpened, "the attachment %.100q is an OLE object or has no content, and was not opened; extract it in a sandbox, and triage that", name)
	return nil
}

// asMIME writes out an attached message, which in Outlook's format has no bytes of its own.
// The parts that are messages in turn are not encoded, so that nesting does not multiply their size.
func asMIME(h header, parts []part) []byte {
	var b bytes.Buffer
	for _, f := range slices.DeleteFunc(slices.Clone(h), func(f field) bool { return strings.HasPrefix(f.name, "content-") }) {
		fmt.Fprintf(&b, "%s: %s\r\n", f.name, strings.Join(strings.Fields(f.value), " "))
	}
	contents, size := make([][]byte, len(parts)), 0
	for i, p := range parts {
		contents[i] = p.content()
		size += len(contents[i])
	}
	boundary := fmt.Sprintf("part-%d", size) // which no message inside it has, being smaller
	fmt.Fprintf(&b, "mime-version: 1.0\r\ncontent-type: %s\r\n", mime.FormatMediaType("multipart/mixed", map[string]string{"boundary": boundary}))
	for i, p := range parts {
		fmt.Fprintf(&b, "\r\n--%s\r\ncontent-type: %s; charset=utf-8\r\n", boundary, cmp.Or(p.mediaType, "application/octet-stream"))
		if p.attached {
			fmt.Fprintf(&b, "content-disposition: attachment; filename*=utf-8''%s\r\n", url.PathEscape(p.name))
		}
		if strings.HasSuffix(p.name, ".eml") && !bytes.Contains(contents[i], []byte(boundary)) {
			fmt.Fprintf(&b, "\r\n%s", contents[i])
		} else {
			fmt.Fprintf(&b, "content-transfer-encoding: base64\r\n\r\n%s", base64.StdEncoding.EncodeToString(contents[i]))
		}
	}
	fmt.Fprintf(&b, "\r\n--%s--\r\n", boundary)
	return b.Bytes()
}
