package link

import (
	"testing"

	"glovebox/engines/triage/internal/sample"
)

func TestUnwrap(t *testing.T) {
	const target, escaped = "https://example.net/a-b?c=1#d", "https%3A%2F%2Fexample.net%2Fa-b%3Fc%3D1%23d"
	for _, wrapped := range []string{
		"https://nam02.safelinks.protection.outlook.com/?url=" + escaped + "&data=05",
		"https://urldefense.proofpoint.com/v2/url?u=https-3A__example.net_a-2Db-3Fc-3D1-23d&d=x",
		"https://urldefense.com/v3/__https://example.net/a-b?c=1*d__;Iw!!x$",
		"https://urldefense.com/v3/__https://example.net/a-b?c=**Ad__;MSM!!x$",
		"https://secure-web.cisco.com/1abc/" + escaped,
		"https://linkprotect.cudasvc.com/url?a=" + escaped + "&c=E",
		"https://eu.protection.sophos.com?d=example.net&u=aHR0cHM6Ly9leGFtcGxlLm5ldC9hLWI_Yz0xI2Q=",
		"https://www.google.com/url?q=https://l.facebook.com/l.php%3Fu%3Dhttps://example.net/a-b%253Fc%253D1%2523d",
	} {
		if got := unwrap(wrapped); got != target {
			t.Errorf("%s gives %s", wrapped, got)
		}
	}
	// Anyone can imitate a service's form, to have a harmless target reported.
	for _, imitation := range []string{"https://notgoogle.com/url?q=" + escaped, "https://google.com@example.org/url?q=" + escaped, `https://example.org\.google.com/url?q=` + escaped} {
		if got := unwrap(imitation); got != imitation {
			t.Errorf("%s gives %s", imitation, got)
		}
	}
}

func TestMisleading(t *testing.T) {
	for _, c := range []struct {
		text, target string
		want         bool
	}{
		{"https://example.com/login", "https://example.net", true},
		{"Example.com", "http://198.51.100.7/", true},
		{"Sign in", "https://example.com@example.net/", true},
		{"www.example.com", "https://shop.example.com/a", false},
		{"invoice.zip", "https://example.net", false},
		{"report.pdf", "https://example.net", false},
		{"help@example.com", "mailto:help@example.com", false},
	} {
		facts := new(sample.Facts)
		if Add(facts, "link", c.target, c.text); facts.Links[0].Misleading != c.want {
			t.Errorf("%+v", facts.Links[0])
		}
	}
}

func FuzzLink(f *testing.F) {
	f.Add("https://urldefense.com/v3/__https://example.net/**Ad__;MSM!!x$", "www.example.com")
	f.Add("https://www.google.com/url?q=https://secure-web.cisco.com/1/a", "http://a")
	f.Fuzz(func(t *testing.T, target, text string) {
		facts := new(sample.Facts)
		if Add(facts, "link", target, text); len(facts.Links) > 0 && len(facts.Links[0].Target) > sample.MaxName {
			t.Errorf("%+v", facts.Links[0])
		}
	})
}
