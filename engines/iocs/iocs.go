// Package iocs reads lists of indicators as analysts keep them, and matches against them.
//
// The zero [List] is empty and ready for use.
package iocs

import (
	"maps"
	"net/netip"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"glovebox/containment/firewall"
)

// List is hashes, addresses, networks, domains, URLs and paths.
type List struct {
	hashes, domains, paths map[string]bool
	urls                   map[string][]string // by host; without the scheme, in lower case
	networks               map[netip.Prefix]bool
	lengths                []int // the prefix lengths in networks
	count                  int
}

// Len is the number of distinct indicators.
func (l *List) Len() int { return l.count }

// Add takes one indicator, defanged or not, and reports whether it is one.
func (l *List) Add(indicator string) bool {
	s := strings.TrimFunc(indicator, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("\"'`“”‘’", r)
	})
	lower := strings.ToLower(s)
	if kind, sum, ok := strings.Cut(lower, ":"); ok && slices.Contains([]string{"md5", "sha1", "sha256"}, kind) {
		lower = strings.TrimSpace(sum)
	}
	switch {
	case isHash(strings.TrimRight(lower, ".,")):
		insert(l, &l.hashes, strings.TrimRight(lower, ".,"))
	case len(s) > 1 && s[0] == '/' && s[1] != '/':
		insert(l, &l.paths, path.Clean(strings.ReplaceAll(s, "[.]", ".")))
	default:
		return l.addNetwork(lower)
	}
	return true
}

func (l *List) addNetwork(s string) bool {
	t, err := firewall.ParseTarget(s, 0)
	if err != nil {
		return false
	}
	if p := t.Prefix(); p.IsValid() {
		if insert(l, &l.networks, p); !slices.Contains(l.lengths, p.Bits()) {
			l.lengths = append(l.lengths, p.Bits())
		}
		return true
	}
	if !isDomain(t.Host()) {
		return false
	}
	// One page of a shared site does not make the site an indicator.
	s = strings.NewReplacer("[://]", "://", "[.]", ".").Replace(s)
	if _, afterScheme, ok := strings.Cut(s, "//"); ok {
		s = afterScheme
	}
	if _, page, _ := strings.Cut(s, "/"); page != "" {
		if l.urls == nil {
			l.urls = map[string][]string{}
		}
		if !slices.Contains(l.urls[t.Host()], "/"+page) {
			l.urls[t.Host()] = append(l.urls[t.Host()], "/"+page)
			l.count++
		}
		return true
	}
	insert(l, &l.domains, t.Host())
	return true
}

func insert[K comparable](l *List, set *map[K]bool, key K) {
	if *set == nil {
		*set = map[K]bool{}
	}
	if !(*set)[key] {
		(*set)[key] = true
		l.count++
	}
}

func isHash(s string) bool {
	return (len(s) == 32 || len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// isDomain tells a domain from a file's name by its ending.
func isDomain(host string) bool {
	tld := host[strings.LastIndexByte(host, '.')+1:]
	_, icann := publicsuffix.PublicSuffix("x." + tld)
	return icann || slices.Contains([]string{"example", "test", "invalid", "local", "internal", "lan", "corp", "bit"}, tld)
}

// HasHashes reports whether files are worth hashing.
func (l *List) HasHashes() bool { return len(l.hashes) > 0 }

// Hash reports whether the MD5, SHA-1 or SHA-256, in lower-case hex, is listed.
func (l *List) Hash(sum string) bool { return l.hashes[sum] }

// Paths returns the listed paths, sorted.
func (l *List) Paths() []string {
	return slices.Sorted(maps.Keys(l.paths))
}

// Address returns the listed address or network that holds a.
func (l *List) Address(a netip.Addr) (indicator string, found bool) {
	for _, bits := range l.lengths {
		if p, err := a.Unmap().Prefix(bits); err == nil && l.networks[p] {
			if p.IsSingleIP() {
				return p.Addr().String(), true
			}
			return p.String(), true
		}
	}
	return "", false
}

// Find returns the first indicator that text mentions as a whole word. A domain covers its
// subdomains. The cost does not depend on the length of the list.
func (l *List) Find(text string) (indicator string, found bool) {
	if l.count == 0 {
		return "", false
	}
	if len(l.paths) > 0 {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"'=;|&(),:<>`, r) }) {
			if l.paths[word] {
				return word, true
			}
		}
	}
	lower := strings.ToLower(text)
	for word := range strings.FieldsFuncSeq(lower, outsideHost) {
		if a, ok := parseAddress(word); ok {
			if indicator, found = l.Address(a); found {
				return indicator, true
			}
			continue
		}
		for part := range strings.SplitSeq(word, ":") { // host:port, sha256:sum
			if indicator, found = l.findWord(strings.Trim(part, ".-"), lower); found {
				return indicator, true
			}
		}
	}
	return "", false
}

func outsideHost(r rune) bool {
	return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' && r != '_' && r != ':'
}

// parseAddress is netip.ParseAddr, without the cost of an error for every ordinary word.
func parseAddress(word string) (netip.Addr, bool) {
	if strings.Count(word, ":") < 2 && (strings.Count(word, ".") < 3 || word[0] > '9') {
		return netip.Addr{}, false
	}
	a, err := netip.ParseAddr(strings.TrimSuffix(word, "."))
	return a, err == nil
}

func (l *List) findWord(word, text string) (string, bool) {
	if l.hashes[word] {
		return word, true
	}
	if a, ok := parseAddress(word); ok {
		return l.Address(a)
	}
	for _, page := range l.urls[word] {
		if strings.Contains(text, page) {
			return word + page, true
		}
	}
	for domain, more := word, true; more; _, domain, more = strings.Cut(domain, ".") {
		if l.domains[domain] {
			return domain, true
		}
	}
	return "", false
}
