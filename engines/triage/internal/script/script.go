// Package script finds what a text carries in base64: PowerShell's encoded commands, and whole files.
package script

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/sample"
)

const (
	shortestCommand = 8      // digits
	shortestFile    = 40     // digits
	mostCarried     = 10_001 // one more than a sample may have children, so that the excess is reported
)

// files are how the files that are worth smuggling begin. Images and fonts are not.
var files = []struct{ magic, extension string }{
	{"PK\x03\x04", ".zip"}, {"MZ", ".exe"}, {"\x7fELF", ""}, {"\xcf\xfa\xed\xfe", ""}, {"%PDF-", ".pdf"}, {"\xd0\xcf\x11\xe0", ""},
	{"7z\xbc\xaf", ".7z"}, {"Rar!", ".rar"}, {"\x1f\x8b\x08", ".gz"}, {"MSCF", ".cab"}, {"L\x00\x00\x00\x01\x14", ".lnk"}, {`{\rt`, ".rtf"},
	{"\xe4\x52\x5c\x7b", ".one"}, {"ActiveMime", ".mso"}, {"conectix", ".vhd"}, {"vhdxfile", ".vhdx"}, {"#!/", ""}, {"@echo", ".cmd"},
	{"<!doctype h", ".html"}, {"<html", ".html"}, {"<script", ".html"}, {"<head", ".html"}, {"<body", ".html"}, {"<meta", ".html"},
}

// Carried returns the commands and files in UTF-8 text, each once.
func Carried(text []byte) (members []archive.Member) {
	seen := map[string]bool{}
	for start, end := nextBlob(text, 0); start < end && len(members) < mostCarried; start, end = nextBlob(text, end) {
		if m, ok := carried(text[:start], text[start:end], len(members)+1); ok && !seen[string(text[start:end])] {
			seen[string(text[start:end])], members = true, append(members, m)
		}
	}
	return members
}

// nextBlob finds the next run of digits, going on over the ends of long, even lines.
func nextBlob(text []byte, from int) (start, end int) {
	const shortestLine = 60
	for start = from; start < len(text); start = end + 1 {
		line := start
		for end = start; end < len(text); end++ {
			if c := text[end]; sample.IsBase64(c) || c == '^' { // cmd.exe drops carets
				continue
			} else if c != '\r' && c != '\n' || end-line < shortestLine || (end-line)%4 != 0 {
				break
			}
			if bytes.HasPrefix(text[end:], []byte("\r\n")) {
				end++
			}
			line = end + 1
		}
		if end-start >= shortestCommand {
			return start, end
		}
	}
	return 0, 0
}

func carried(before, blob []byte, number int) (archive.Member, bool) {
	if followsEncodedFlag(before) {
		if command := sample.Base64(blob); isWide(command) {
			return archive.Held(fmt.Sprintf("encoded-command-%d.ps1", number), sample.UTF16(command)), true
		}
	}
	if len(blob) < shortestFile {
		return archive.Member{}, false
	}
	extension, ok := fileExtension(blob)
	if call := bytes.TrimRight(before[max(len(before)-32, 0):], `'" `); !ok && bytes.HasSuffix(bytes.ToLower(call), []byte("frombase64string(")) {
		ok = true
	}
	if !ok {
		return archive.Member{}, false
	}
	return archive.Decoded(fmt.Sprintf("base64-%d%s", number, extension), func() ([]byte, error) { return sample.Base64(blob), nil }), true
}

// followsEncodedFlag knows that PowerShell takes any start of -EncodedCommand, and several dashes.
func followsEncodedFlag(before []byte) bool {
	const enough = 64
	before = bytes.TrimRight(before[max(len(before)-enough, 0):], " \t'\",")
	dash := bytes.LastIndexAny(before, "-/–—―")
	if dash < 0 {
		return false
	}
	flag := strings.ToLower(strings.ReplaceAll(strings.TrimLeft(string(before[dash:]), "-/–—―"), "^", ""))
	return flag == "ec" || flag != "" && strings.HasPrefix("encodedcommand", flag)
}

// isWide reports whether b is UTF-16LE in which most is ASCII.
func isWide(b []byte) bool {
	ascii := 0
	for pair := range slices.Chunk(b, 2) {
		if len(pair) == 2 && pair[0] != 0 && pair[1] == 0 {
			ascii++
		}
	}
	return ascii > len(b)/4
}

func fileExtension(blob []byte) (string, bool) {
	const isoDigits = 48 << 10
	head := sample.Base64(blob[:shortestFile])
	for _, f := range files {
		// Two bytes begin too many other blobs, so a program has to have a DOS header's zeros too.
		if len(head) >= len(f.magic) && (string(head[:len(f.magic)]) == f.magic || f.magic[0] == '<' && bytes.EqualFold(head[:len(f.magic)], []byte(f.magic))) {
			return f.extension, f.magic != "MZ" || bytes.Count(head, []byte{0}) > 4
		}
	}
	if len(blob) > isoDigits && archive.IsISO(sample.Bytes(sample.Base64(blob[:isoDigits]))) {
		return ".iso", true
	}
	return "", false
}
