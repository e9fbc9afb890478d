// Package link works out where a link really leads, from its text alone.
package link

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"glovebox/engines/triage/internal/ioc"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// Add records a link with its real target. One that stays inside the document is left out.
func Add(facts *sample.Facts, kind, target, text string) {
	const longestText = 300
	scheme, _, _ := strings.Cut(target, ":")
	if target = strings.TrimSpace(target); target == "" || target[0] == '#' || strings.EqualFold(scheme, "cid") || strings.EqualFold(scheme, "data") {
		return
	}
	l := report.Link{Kind: kind, Target: target[:min(len(target), 4*sample.MaxName)], Text: sample.Clip(strings.Join(strings.Fields(text), " "), longestText)}
	if !facts.NewLink(l) {
		return
	}
	written := strings.Join(strings.FieldsFunc(l.Target, func(r rune) bool { return r < ' ' }), "") // browsers drop these wherever they stand
	if l.Target = unwrap(written); l.Target != written {
		l.Wrapped = sample.Clip(written, sample.MaxName)
	}
	l.Target, l.Misleading = sample.Clip(l.Target, sample.MaxName), misleads(l)
	facts.Links = append(facts.Links, l)
}

// InText records the URLs that stand in plain text.
func InText(facts *sample.Facts, text []byte) {
	ioc.Find(text, true, func(m ioc.Match) {
		if m.Type == report.URL {
			Add(facts, report.LinkPlain, string(text[m.Start:m.End]), "")
		}
	})
}

// Site returns the domain that a host is registered under, or else the host.
func Site(host string) string {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

// authority returns the user and host of a URL or a UNC path, as a browser parts them.
func authority(address string) (user, host string) {
	_, rest, ok := strings.Cut(strings.ReplaceAll(address, `\`, "/"), "//")
	if !ok {
		return "", ""
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	at := strings.LastIndexByte(rest, '@')
	return rest[:max(at, 0)], (&url.URL{Host: rest[at+1:]}).Hostname()
}

func misleads(l report.Link) bool {
	user, host := authority(l.Target)
	if host == "" {
		return false
	}
	shown := shownHost(unwrap(l.Text))
	return shown != "" && Site(shown) != Site(host) || strings.HasPrefix(l.Target, "http") && shownHost(user) != ""
}

// shownHost returns the host that a reader would take text to name, if any.
func shownHost(text string) string {
	if text = strings.ToLower(text); strings.ContainsAny(text, " @") {
		return ""
	}
	if _, host := authority(text); strings.HasPrefix(text, "http") && host != "" {
		return host
	}
	_, host := authority("//" + text)
	suffix, known := publicsuffix.PublicSuffix(host)
	alsoFiles := []string{"zip", "mov", "md", "py", "sh", "pl", "rs", "so", "ps", "ai", "cc"}
	if strings.HasPrefix(host, "www.") || known && host != suffix && !slices.Contains(alsoFiles, suffix) {
		return host
	}
	return ""
}
