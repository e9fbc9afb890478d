package link

import (
	"encoding/base64"
	"net/url"
	"strings"
)

// wrappers are the services that carry the target in a parameter.
var wrappers = []struct{ domain, path, parameter string }{
	{"safelinks.protection.outlook.com", "", "url"},
	{"safelinks.protection.office365.us", "", "url"},
	{"linkprotect.cudasvc.com", "/url", "a"},
	{"trendmicro.com", "/wis/clicktime", "url"},
	{"clicktime.symantec.com", "", "u"},
	{"fireeye.com", "/v1/url", "u"},
	{"urldefense.proofpoint.com", "/v1/", "u"},
	{"google.com", "/url", "q"},
	{"google.com", "/url", "url"},
	{"facebook.com", "/l.php", "u"},
	{"youtube.com", "/redirect", "q"},
	{"linkedin.com", "/redir", "url"},
	{"slack-redir.net", "/link", "url"},
}

// unwrap undoes link rewriting. A forwarded mail has several layers of it.
func unwrap(address string) string {
	const mostLayers = 8
	for range mostLayers {
		inner := unwrapOnce(address)
		if _, host := authority(inner); host == "" {
			break
		}
		address = inner
	}
	return address
}

func unwrapOnce(address string) string {
	_, host := authority(address)
	_, rest, _ := strings.Cut(address, host)
	path, query, _ := strings.Cut(rest, "?")
	under := func(domain string) bool { return strings.HasSuffix("."+strings.ToLower(host), "."+domain) }
	switch proofpoint := under("urldefense.com") || under("urldefense.proofpoint.com") || under("urldefense.us"); {
	case proofpoint && strings.HasPrefix(path, "/v2/"):
		return unescape(strings.NewReplacer("-", "%", "_", "/").Replace(parameter(query, "u")))
	case proofpoint && strings.HasPrefix(path, "/v3/__"):
		return proofpointV3(strings.TrimPrefix(rest, "/v3/__"))
	case under("secure-web.cisco.com"):
		return unescape(path[strings.LastIndexByte(path, '/')+1:])
	case under("protection.sophos.com"):
		return unbase64(parameter(query, "u"))
	case under("bing.com") && path == "/ck/a":
		return unbase64(strings.TrimPrefix(parameter(query, "u"), "a1"))
	case under("google.com") && strings.HasPrefix(path, "/amp/s/"):
		return "https://" + strings.TrimPrefix(rest, "/amp/s/")
	}
	for _, w := range wrappers {
		if !under(w.domain) || !strings.HasPrefix(path, w.path) {
			continue
		}
		if target := parameter(query, w.parameter); target != "" {
			return target
		}
	}
	return ""
}

// proofpointV3 puts back the characters that were moved to a list after the address. A
// star stands for one of them, and two stars and a digit for a run.
func proofpointV3(s string) string {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	address, tail, _ := strings.Cut(s, "__;")
	list, _, _ := strings.Cut(tail, "!")
	moved := []rune(unbase64(list))
	var out strings.Builder
	for {
		before, after, found := strings.Cut(address, "*")
		if out.WriteString(before); !found {
			return out.String()
		}
		n := 1
		if len(after) > 1 && after[0] == '*' {
			n, after = strings.IndexByte(digits, after[1])+2, after[2:]
		}
		n = min(n, len(moved))
		out.WriteString(string(moved[:n]))
		address, moved = after, moved[n:]
	}
}

func parameter(query, name string) string {
	for pair := range strings.SplitSeq(query, "&") {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return unescape(value)
		}
	}
	return ""
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

func unbase64(s string) string {
	b, _ := base64.RawURLEncoding.DecodeString(strings.NewReplacer("+", "-", "/", "_", "=", "").Replace(s)) // what precedes a fault is kept
	return string(b)
}
