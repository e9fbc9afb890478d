package mail

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"strings"

	"glovebox/engines/triage/internal/sample"
)

// The standard library's MIME reader and the ones built on it stop at faults that mail
// clients read past, and senders of malware rely on that. So the parts are split here.

const (
	maxNesting = 32
	maxParts   = 10_000
)

// part is a body or an attachment.
type part struct {
	mediaType, charset, name string
	attached                 bool
	content                  func() []byte
}

// splitter gathers the leaves of a MIME tree.
type splitter struct {
	facts *sample.Facts
	parts []part
	count int
}

func (s *splitter) entity(h header, body []byte, usualType string, depth int) {
	if s.count++; s.count > maxParts || depth > maxNesting {
		s.facts.Gap(sample.Limit, "it has more than %d parts, or parts more than %d deep, and those were not seen; extract them in a sandbox", maxParts, maxNesting)
		return
	}
	mediaType, parameters := h.parameters("content-type")
	disposition, file := h.parameters("content-disposition")
	encoding, _ := h.parameters("content-transfer-encoding")
	switch mediaType {
	case "multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime":
		s.facts.Gap(sample.Encrypted, "it is wrapped in S/MIME or PGP, so what it holds could not be seen; save it from a mail client that can open it")
	}
	if strings.HasPrefix(mediaType, "multipart/") {
		if s.multipart(mediaType, parameters["boundary"], body, depth) {
			return
		}
		mediaType = "text/plain"
	}
	name := cmp.Or(file["filename"], parameters["name"])
	s.parts = append(s.parts, part{mediaType: cmp.Or(mediaType, usualType), charset: parameters["charset"], name: name,
		attached: name != "" || disposition == "attachment", content: func() []byte { return decodeTransfer(body, encoding) }})
}

// multipart reports whether body has any part. A boundary that is wrong or missing is guessed.
func (s *splitter) multipart(mediaType, boundary string, body []byte, depth int) bool {
	pieces := split(body, boundary)
	if len(pieces) < 2 {
		pieces = split(body, guessBoundary(body))
	}
	if len(pieces) < 2 {
		return false
	}
	usualType := "text/plain"
	if mediaType == "multipart/digest" {
		usualType = "message/rfc822"
	}
	const longestNotice = 200 // such as "This is a multi-part message in MIME format."
	for i, piece := range pieces {
		if i > 0 && i < len(pieces)-1 {
			h, content := readHeader(piece)
			s.entity(h, content, usualType, depth+1)
		} else if len(bytes.TrimSpace(piece)) > longestNotice || bytes.Contains(piece, []byte("://")) {
			s.parts = append(s.parts, part{name: "between-parts.txt", attached: true, content: func() []byte { return piece }})
		}
	}
	return true
}

// split returns what is before the first boundary, each part, and what is after the last.
func split(body []byte, boundary string) (pieces [][]byte) {
	delimiter, start := []byte("--"+boundary), 0
	for at := 0; boundary != "" && len(pieces) <= maxParts; {
		i := bytes.Index(body[at:], delimiter)
		if i < 0 {
			break
		}
		i += at
		rest, next := cutLine(body[i+len(delimiter):])
		at = len(body) - len(next)
		rest, last := bytes.CutPrefix(rest, []byte("--"))
		if i > 0 && body[i-1] != '\n' || len(bytes.TrimSpace(rest)) > 0 {
			continue
		}
		pieces, start = append(pieces, bytes.TrimSuffix(bytes.TrimSuffix(body[start:i], []byte("\n")), []byte("\r"))), at
		if last {
			return append(pieces, body[start:])
		}
	}
	if pieces == nil {
		return nil
	}
	return append(pieces, body[start:], nil)
}

func guessBoundary(body []byte) string {
	for line := range bytes.Lines(body) {
		if boundary, ok := bytes.CutPrefix(bytes.TrimSpace(line), []byte("--")); ok && len(boundary) > 0 {
			return string(boundary)
		}
	}
	return ""
}

func cutLine(b []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(b, []byte("\n"))
	return bytes.TrimSuffix(line, []byte("\r")), rest
}

func decodeTransfer(body []byte, encoding string) []byte {
	switch encoding {
	case "base64":
		return sample.Base64(body)
	case "quoted-printable":
		return unquote(body)
	}
	return body
}

// unquote decodes quoted-printable, and keeps an equals sign that starts no escape.
func unquote(b []byte) []byte {
	out := make([]byte, 0, len(b))
	for {
		before, after, found := bytes.Cut(b, []byte("="))
		if out = append(out, before...); !found {
			return out
		}
		var c [1]byte
		if n, _ := hex.Decode(c[:], after[:min(len(after), 2)]); n == 1 {
			out, b = append(out, c[0]), after[2:]
		} else if rest := bytes.TrimLeft(after, " \t\r"); len(rest) == 0 || rest[0] == '\n' {
			b = rest[min(len(rest), 1):]
		} else {
			out, b = append(out, '='), after
		}
	}
}
