// Package ioc finds network indicators in a run of printable text.
//
// Programs are full of dotted names that are no addresses: versions, OIDs, file names
// and symbols. So a candidate counts only if its shape, or the text around it, sets it
// apart from those. The cost is linear in the text.
package ioc

import (
	"bytes"
	"net/netip"
	"slices"
	"strings"

	"glovebox/engines/triage/report"
)

// MaxLength bounds an indicator. A longer URL is cut off there.
const MaxLength = 2048

// Match is an indicator, by its place in the text.
type Match struct {
	Type       string
	Start, End int
	Bare       bool // a domain or an address that stands in no URL or e-mail address
}

// Find calls found for each indicator in text. The host of a URL is one of its own.
// In prose, such as a script or a list, an address on a line of its own is no version.
func Find(text []byte, prose bool, found func(Match)) {
	f := finder{text: text, prose: prose, found: found}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case class[c]&anchor == 0:
		case c == '.':
			i = max(i, f.dotted(i)-1)
		case c == '@':
			i = max(i, f.email(i)-1)
		case bytes.HasPrefix(text[i:], []byte("://")):
			i = max(i, f.url(i)-1)
		default:
			i = max(i, f.ipv6(i)-1)
		}
	}
}

// Each method of finder takes the place of an anchor, and returns where to go on.
type finder struct {
	text  []byte
	prose bool
	found func(Match)

	pathEnd int // of the last URL
}

const (
	digit = 1 << iota
	letter
	hostly  // in a host name, or in a symbol that looks like one
	mailbox // before the @
	hexly   // in an IPv6 address
	pathly  // in a URL after the host
	anchor
)

var class = func() (t [256]uint8) {
	mark := func(chars string, bits uint8) {
		for i := range len(chars) {
			t[chars[i]] |= bits
		}
	}
	mark("0123456789", digit|hostly|mailbox|hexly|pathly)
	mark("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", letter|hostly|mailbox|pathly)
	mark("abcdefABCDEF:.", hexly)
	mark(".-_", hostly|mailbox|pathly)
	mark("+", mailbox)
	mark("~:/?#[]@!$&()*+,;=%", pathly)
	mark(".:@", anchor)
	return t
}()

// at returns the byte at i, or 0 outside the text.
func (f *finder) at(i int) byte {
	if i < 0 || i >= len(f.text) {
		return 0
	}
	return f.text[i]
}

// back and ahead go over bytes of a class, but never further than an indicator is long.
func (f *finder) back(i int, bits uint8) int {
	for stop := max(i-MaxLength, 0); i > stop && class[f.text[i-1]]&bits != 0; {
		i--
	}
	return i
}

func (f *finder) ahead(i int, bits uint8) int {
	for stop := min(i+MaxLength, len(f.text)); i < stop && class[f.text[i]]&bits != 0; {
		i++
	}
	return i
}

// trim drops the punctuation that ends a sentence.
func (f *finder) trim(start, end int, chars string) int {
	return start + len(bytes.TrimRight(f.text[start:end], chars))
}

// Schemes lists the URL schemes that count, each before any that it ends with.
func Schemes() []string { return schemes }

var schemes = []string{"stratum+tcp", "stratum+ssl", "stratum+tls", "https", "http", "hxxps", "hxxp", "sftp", "tftp", "ftps", "ftp", "wss", "ws",
	"tcp", "udp", "tls", "ssl", "ssh", "smb", "ldaps", "ldap", "rmi", "ircs", "irc", "socks5h", "socks5", "socks4", "telnet", "git", "rsync",
	"smtps", "smtp", "imaps", "imap", "redis", "mongodb", "mysql", "postgres", "mqtt", "rtsp", "file"}

func (f *finder) url(colon int) int {
	i := slices.IndexFunc(schemes, func(s string) bool {
		return colon >= len(s) && bytes.EqualFold(f.text[colon-len(s):colon], []byte(s))
	})
	if i < 0 {
		return colon
	}
	start, hostStart := colon-len(schemes[i]), colon+len("://")
	if user := f.userinfo(hostStart); user > 0 {
		hostStart = user
	}
	host, end, ok := f.host(hostStart)
	if !ok {
		return hostStart
	}
	if f.at(end) == ':' && class[f.at(end+1)]&digit != 0 {
		end = f.ahead(end+1, digit)
	}
	authority := end
	if c := f.at(end); c == '/' || c == '?' || c == '#' {
		if end >= f.pathEnd { // a URL inside another ends where that does
			f.pathEnd = f.path(end, start+MaxLength)
		}
		end = f.pathEnd
	}
	f.found(Match{Type: report.URL, Start: start, End: end})
	if host.Type != "" {
		f.found(host)
	}
	// Redirectors and lists put one URL inside or straight after another.
	if next := bytes.Index(f.text[authority:end], []byte("://")); next >= 0 {
		return authority + next
	}
	return end
}

// userinfo returns where the host starts after "name:password@", or 0.
func (f *finder) userinfo(start int) int {
	const longest = 256
	for i := start; i < start+longest && class[f.at(i)]&pathly != 0; i++ {
		switch f.at(i) {
		case '@':
			return i + 1
		case '/', '?', '#', ',', ';':
			return 0
		}
	}
	return 0
}

// host reads a URL's host. One that is no indicator itself has no type.
func (f *finder) host(start int) (host Match, end int, ok bool) {
	if f.at(start) == '[' {
		end = f.ahead(start+1, hexly)
		addr, err := netip.ParseAddr(string(f.text[start+1 : end]))
		return Match{Type: report.IPv6, Start: start + 1, End: end}, end + 1, err == nil && addr.Is6() && f.at(end) == ']'
	}
	end = f.trim(start, f.ahead(start, hostly), ".-_")
	name := string(f.text[start:end])
	if registered(strings.ToLower(name)) {
		return Match{Type: report.Domain, Start: start, End: end}, end, true
	}
	if _, err := netip.ParseAddr(name); err == nil {
		return Match{Type: report.IPv4, Start: start, End: end}, end, true
	}
	// An inner or numeric host counts if something follows to show that it is whole.
	const shortestNumber = 8
	whole := f.at(end) == '/' || f.at(end) == ':' && class[f.at(end+1)]&digit != 0
	numeric := len(name) >= shortestNumber && (f.ahead(start, digit) == end || strings.HasPrefix(name, "0x"))
	return Match{}, end, whole && (numeric || strings.Contains(name, ".") && wellFormed(name))
}

// path ends a URL at a bracket that it did not open, or where a list's next one starts.
func (f *finder) path(start, limit int) int {
	end, depth := start, 0
	for ; end < limit && class[f.at(end)]&pathly != 0 && depth >= 0; end++ {
		switch c := f.text[end]; {
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
		case strings.ContainsRune(",;@*", rune(c)) && bytes.HasPrefix(f.text[end+1:], []byte("http")), c == ';' && f.prose, c == '&' && f.at(end+1) == '&':
			depth = -1
		}
	}
	if depth < 0 {
		end--
	}
	return f.trim(start, end, ".,;:!?([")
}

func (f *finder) email(sign int) int {
	const longestMailbox = 64
	start := f.back(sign, mailbox)
	end := f.trim(sign+1, f.ahead(sign+1, hostly), ".-_")
	for start < sign && class[f.text[start]]&(letter|digit) == 0 {
		start++
	}
	if sign-start < 2 || sign-start > longestMailbox || bytes.IndexByte(f.text[sign:end], '.') < 0 {
		return sign
	}
	name := string(f.text[sign+1 : end])
	if sshAlgorithm := name == "openssh.com" || name == "libssh.org"; sshAlgorithm {
		return end
	}
	if !mailDomain(name) {
		return sign
	}
	f.found(Match{Type: report.Email, Start: start, End: end})
	return end
}
