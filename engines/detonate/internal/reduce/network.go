package reduce

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"glovebox/engines/detonate/analysis"
	"glovebox/engines/triage/report"
)

// located is a text and its place in the report.
type located struct {
	text   string
	offset int64
	length int
}

func (r *reducer) located() located {
	const quote = 1
	r.in.Kind()
	start := r.in.Offset()
	text := r.in.Text()
	if r.in.Err() != nil { // half an address is another address
		return located{}
	}
	return located{text, start + quote, int(r.in.Offset()-start) - 2*quote}
}

func (l located) with(text string) located {
	l.text = text
	return l
}

func (r *reducer) network() {
	for key := range r.in.Object() {
		switch key {
		case "hosts", "dead_hosts":
			r.each(func() { r.hosts("host", "ip", "hostname") })
		case "domains":
			r.each(func() { r.hosts("dns", "domain", "ip") })
		case "dns":
			r.each(r.lookup)
		case "http", "http_ex", "https_ex":
			r.each(r.request)
		}
	}
}

// hosts reads an address, an address and its port as a list, or an object with these keys.
func (r *reducer) hosts(source string, keys ...string) {
	if r.in.Kind() != '{' {
		for range r.in.Each() {
			r.host(source, r.located())
		}
		return
	}
	for key := range r.in.Object() {
		if slices.Contains(keys, key) {
			r.host(source, r.located())
		}
	}
}

func (r *reducer) lookup() {
	for key := range r.in.Object() {
		switch key {
		case "request":
			r.host("dns", r.located())
		case "answers":
			r.each(func() { r.hosts("dns", "data") })
		}
	}
}

func (r *reducer) request() {
	var uri located
	var host, scheme string
	for key := range r.in.Object() {
		switch key {
		case "uri":
			uri = r.located()
		case "host":
			host = r.in.Text()
		case "protocol":
			scheme = r.in.Text()
		}
	}
	if strings.HasPrefix(uri.text, "/") {
		uri.text = cmp.Or(scheme, "http") + "://" + host + uri.text
	}
	r.url("http", uri)
}

// configured takes the addresses from a setting. A bare name counts only under a key that
// promises one, since a file name or a version can look the same.
func (r *reducer) configured(key string, value located) {
	key = strings.ToLower(key)
	promised := slices.ContainsFunc([]string{"c2", "cnc", "host", "domain", "server", "address", "url", "controller"},
		func(word string) bool { return strings.Contains(key, word) })
	if strings.Contains(value.text, "://") {
		r.url("config", value)
		return
	}
	host, _, err := net.SplitHostPort(value.text)
	if err != nil {
		host = value.text
	}
	_, public := publicsuffix.PublicSuffix(strings.ToLower(host))
	if _, notIP := netip.ParseAddr(host); notIP == nil && (promised || err == nil) || promised && (public || err == nil) {
		r.host("config", value.with(host))
	}
}

func (r *reducer) url(source string, at located) {
	scheme, rest, _ := strings.Cut(at.text, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")] // a sample's path need not be well formed
	if u, err := url.Parse(scheme + "://" + authority); err == nil && r.host(source, at.with(u.Hostname())) {
		r.indicator(report.URL, source, at)
	}
}

// host adds an address or a name, and reports whether a firewall rule could be about it.
func (r *reducer) host(source string, at located) bool {
	name := strings.ToLower(strings.TrimSuffix(at.text, "."))
	switch addr, err := netip.ParseAddr(name); {
	case err == nil && !addr.IsGlobalUnicast(), err != nil && !isDomain(name):
		return false
	case err != nil:
		r.indicator(report.Domain, source, at.with(name))
	case addr.Unmap().Is4():
		r.indicator(report.IPv4, source, at.with(addr.Unmap().String()))
	default:
		r.indicator(report.IPv6, source, at.with(addr.WithZone("").String()))
	}
	return true
}

func isDomain(name string) bool {
	labels := strings.Split(name, ".")
	top := labels[len(labels)-1]
	return len(name) <= 253 && len(labels) > 1 && top != "arpa" && strings.Trim(top, "0123456789") != "" &&
		!slices.Contains(labels, "") && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
}

func (r *reducer) indicator(kind, source string, at located) {
	if i, seen := r.indicators[at.text]; seen {
		r.IOCs[i].Count++
		return
	}
	// Each source has room of its own, so that a scan's targets cannot crowd out its controller.
	if r.perSource[source]++; r.room(source+" indicators", r.perSource[source]-1) {
		r.indicators[at.text] = len(r.IOCs)
		r.IOCs = append(r.IOCs, analysis.Indicator{Source: source, TaskID: r.task, Indicator: report.Indicator{
			Type: kind, Value: at.text, Offset: at.offset, OffsetHex: fmt.Sprintf("%#x", at.offset), Length: at.length, Encoding: report.ASCII, Count: 1}})
	}
}
