package ioc

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"

	"glovebox/engines/triage/report"
)

// dotted judges the name around a dot: an IPv4 address, a domain, or neither.
func (f *finder) dotted(dot int) int {
	const longestName = 253
	start, next := f.back(dot, hostly), f.ahead(dot, hostly)
	for start < dot && class[f.text[start]]&(letter|digit) == 0 && f.text[start] != '_' {
		start++
	}
	end := f.trim(start, next, ".-")
	if end-start < len("t.me") || end-start > longestName {
		return next
	}
	if f.at(next) == '@' && f.email(next) > next {
		return f.ahead(next+1, hostly)
	}
	if f.isIPv4(start, end) {
		f.found(Match{Type: report.IPv4, Start: start, End: end, Bare: true})
	} else if class[f.text[end-1]]&letter != 0 && f.isDomain(start, end) {
		f.found(Match{Type: report.Domain, Start: start, End: end, Bare: true})
	}
	return next
}

func (f *finder) isIPv4(start, end int) bool {
	if class[f.text[start]]&class[f.text[end-1]]&digit == 0 || bytes.Count(f.text[start:end], []byte(".")) != 3 {
		return false
	}
	addr, err := netip.ParseAddr(string(f.text[start:end]))
	if err != nil {
		return false
	}
	const firstReserved = 240
	a, before := addr.As4(), f.before(start)
	switch {
	case a[0] == 0 || a[0] >= firstReserved || a[3] == 0 && !f.hasPrefixLength(end):
		return false
	case f.hasPort(end) || strings.HasSuffix(before, "tcp/") || strings.HasSuffix(before, "udp/") || strings.HasSuffix(before, `\\`):
		return true
	case endsWithWord(before, "version", "fileversion", "productversion", "assemblyversion", "ver", "v", "build", "release", "rev", "oid", "section"):
		return false
	case !looksLikeVersion(a):
		return true
	}
	alone := f.prose && f.at(start-1) < ' ' && f.at(end) < ' '
	return alone || endsWithWord(before, "ip", "host", "server", "nameserver", "addr", "address", "ping", "connect", "dns", "nc", "curl", "wget", "c2", "from")
}

// looksLikeVersion holds for the small numbers that versions and OIDs are made of.
func looksLikeVersion(a [4]byte) bool {
	resolvers := [][4]byte{{8, 8, 8, 8}, {8, 8, 4, 4}, {1, 1, 1, 1}, {9, 9, 9, 9}}
	switch {
	case a[0] == 10 || a[0] == 127 || a[0] == 224 || slices.Contains(resolvers, a):
		return false
	case a[0] <= 2 && a[1] <= 40: // the arcs that an OID can start with
		return true
	}
	return a[1] == 0 && a[2] == 0 || a[0] <= 30 && a[1] <= 20 && a[2] <= 30
}

func (f *finder) hasPort(end int) bool {
	digits := f.ahead(end+1, digit) - end - 1
	return f.at(end) == ':' && digits >= 2 && digits <= 5 && f.at(end+1+digits) != ':'
}

func (f *finder) hasPrefixLength(end int) bool {
	digits := f.ahead(end+1, digit) - end - 1
	return f.at(end) == '/' && digits >= 1 && digits <= 2
}

// before returns a little of the text before i, in lower case.
func (f *finder) before(i int) string {
	const enough = 24
	return strings.ToLower(string(f.text[max(i-enough, 0):i]))
}

// endsWithWord reports whether the last word of text is one of words.
func endsWithWord(text string, words ...string) bool {
	text = strings.TrimRight(text, " \t=:\"'>(.")
	return slices.Contains(words, text[strings.LastIndexFunc(text, func(r rune) bool { return r < 'a' && (r < '0' || r > '9') || r > 'z' })+1:])
}

// ipv6 takes only ranges that are in use, since "dead::beef" is good C++ too.
func (f *finder) ipv6(colon int) int {
	const group, shortest, longest = 4, len("fe80::1"), 45
	start := colon - group
	if first := f.at(start) | 0x20; first != '2' && first != 'f' || class[f.at(start-1)]&(letter|digit) != 0 {
		return colon
	}
	next := f.ahead(start, hexly)
	end := f.trim(start, next, ".")
	if next <= colon || end-start < shortest || end-start > longest || class[f.at(next)]&hostly != 0 {
		return next
	}
	addr, err := netip.ParseAddr(string(f.text[start:end]))
	if err != nil || !addr.Is6() {
		return colon
	}
	if addr.As16()[0]&0xf0 == 0x20 || addr.IsPrivate() || addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast() {
		f.found(Match{Type: report.IPv6, Start: start, End: end, Bare: true})
	}
	return next
}
