package firewall

import (
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"glovebox/containment/internal/advice"
)

// Target is a network or a domain, and perhaps a port. Only [ParseTarget] makes one, and it
// keeps none of its input's text: what is printed comes from parsed values.
type Target struct {
	prefix netip.Prefix
	domain string // lower-case letters, digits, hyphens, underscores and dots
	port   uint16
}

// ParseTarget reads an address, a CIDR, a domain, a URL or host:port, defanged or not. A
// port other than 0 must agree with any in the text. Nothing is looked up.
func ParseTarget(text string, port int) (Target, error) {
	t, err := parseTarget(text)
	switch {
	case err != nil:
	case port < 0 || port > 65535:
		err = errors.New("the port must be from 1 to 65535")
	case port != 0 && t.port != 0 && int(t.port) != port:
		err = errors.New("it names another port than the port parameter does")
	case port != 0:
		t.port = uint16(port)
	}
	if err != nil {
		return Target{}, advice.Errorf("give one address, CIDR, domain or URL, such as 198.51.100[.]42, 2001:db8::/32 or hxxp://example.org/a",
			"%.100q is not a target: %w", text, err)
	}
	return t, nil
}

func parseTarget(text string) (t Target, err error) {
	const longest = 8192
	if len(text) > longest {
		return t, errors.New("it is too long")
	}
	s := refang(text)
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		return t, errors.New("it is empty or more than one word")
	}
	scheme, rest, isURL := strings.Cut(s, "://")
	if isURL = isURL && !strings.ContainsAny(scheme, "./"); isURL {
		s = rest
	} else if address, bits, ok := strings.Cut(s, "/"); ok && isAddress(address) && strings.Trim(bits, "0123456789.-") == "" && bits != "" {
		t.prefix, err = parsePrefix(s)
		return t, err
	}
	// Only a URL may go on after the host, lest "a;rm -rf /" or two targets pass for one.
	if end := strings.IndexAny(s, `/?#\`); end >= 0 && (isURL || s[end] == '/') {
		if !isURL && strings.ContainsAny(s[end:], ";|&$`<>") {
			return t, errors.New("it holds characters of a command")
		}
		s = s[:end]
	}
	if isURL {
		s = s[strings.LastIndexByte(s, '@')+1:]
	}
	if s, t.port, err = cutPort(s); err != nil {
		return t, err
	}
	if isAddress(s) {
		t.prefix, err = parsePrefix(s)
	} else {
		t.domain, err = parseDomain(s)
	}
	return t, err
}

// refang undoes the ways in which analysts and their documents disguise an indicator.
func refang(text string) string {
	s := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) { // zero-width characters and direction marks
			return -1
		}
		return unicode.ToLower(r)
	}, text)
	var pairs []string
	for _, brackets := range []string{"[]", "()", "{}"} {
		for inner, plain := range map[string]string{".": ".", "dot": ".", ":": ":", "://": "://", "/": "/"} {
			fanged := brackets[:1] + inner + brackets[1:]
			pairs = append(pairs, " "+fanged+" ", plain, fanged, plain)
		}
	}
	s = strings.NewReplacer(append(pairs, `\.`, ".")...).Replace(strings.TrimSpace(s))
	return strings.TrimRight(strings.Trim(s, `"'<>“”‘’`), ".,")
}

func isAddress(s string) bool {
	_, err := netip.ParseAddr(s)
	return err == nil
}

func parsePrefix(s string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(s); err == nil {
		s += "/" + strconv.Itoa(addr.BitLen())
	}
	p, err := netip.ParsePrefix(s)
	if err != nil {
		return p, errors.New("it has a zone or a bad prefix length")
	}
	const mappedBits = 96
	if p.Addr().Is4In6() && p.Bits() >= mappedBits { // on the wire it is IPv4
		p = netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-mappedBits)
	}
	return p.Masked(), nil
}

func cutPort(s string) (host string, port uint16, err error) {
	host, digits, found := strings.Cut(s, ":")
	if strings.HasPrefix(s, "[") {
		if host, digits, found = strings.Cut(s[1:], "]:"); !found {
			host = strings.TrimSuffix(host, "]")
		}
	} else if isAddress(s) {
		return s, 0, nil
	}
	if !found {
		return host, 0, nil
	}
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || n == 0 {
		return "", 0, errors.New("it is no valid address, or its port is not from 1 to 65535")
	}
	return host, uint16(n), nil
}

func parseDomain(s string) (string, error) {
	profile := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.VerifyDNSLength(true))
	domain, err := profile.ToASCII(strings.TrimSuffix(strings.TrimPrefix(s, "*."), "."))
	labels := strings.Split(domain, ".")
	last := labels[len(labels)-1]
	malformed := func(label string) bool {
		return label == "" || label[0] == '-' || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != ""
	}
	switch {
	case err != nil || slices.ContainsFunc(labels, malformed):
		return "", errors.New("it holds characters that no host name has")
	case strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x"):
		return "", errors.New("it is no plain address: leading zeros, hex and single numbers are read differently by different programs")
	case len(labels) < 2:
		return "", errors.New("a domain has at least one dot")
	}
	return domain, nil
}

// Host is the address, the network or the domain, without the port.
func (t Target) Host() string {
	switch {
	case t.domain != "":
		return t.domain
	case t.prefix.IsSingleIP():
		return t.prefix.Addr().String()
	}
	return t.prefix.String()
}

// Port is 0 for all traffic.
func (t Target) Port() int { return int(t.port) }

// Prefix is the network, and is not valid for a domain.
func (t Target) Prefix() netip.Prefix { return t.prefix }
