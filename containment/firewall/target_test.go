package firewall

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestParseTarget(t *testing.T) {
	for text, want := range map[string]string{
		" 198.51.100[.]42 ":                       "198.51.100.42 0",
		"198(.)51 [dot] 100{.}42,":                "198.51.100.42 0",
		"\ufeff\"198.51.100.\u200b42\"\r\n":       "198.51.100.42 0",
		"198.51.100.42:4444":                      "198.51.100.42 4444",
		"198.51.100.42/24":                        "198.51.100.0/24 0",
		"198.51.100.42/gate.php":                  "198.51.100.42 0",
		"::FFFF:198.51.100.42":                    "198.51.100.42 0",
		"2001:DB8::1":                             "2001:db8::1 0",
		"[2001:db8::1]:443":                       "2001:db8::1 443",
		"2001[:]db8::/32":                         "2001:db8::/32 0",
		"hXXps[://]user:pw@Evil[.]Example/a?b=$c": "evil.example 0",
		"hxxp://good.example@[2001:db8::1]:81/24": "2001:db8::1 81",
		"http://evil.example\\@good.example/":     "evil.example 0",
		"*.BÜCHER.example.":                       "xn--bcher-kva.example 0",
		"_dmarc.r3---sn.example:53":               "_dmarc.r3---sn.example 53",
	} {
		got, err := ParseTarget(text, 0)
		if err != nil || fmt.Sprint(got.Host(), " ", got.Port()) != want {
			t.Errorf("%q: got %s %d, %v", text, got.Host(), got.Port(), err)
		}
	}
	for _, text := range []string{
		"", "localhost", "010.0.0.1", "3232235777", "0x7f.0x1", "1.2.3", "1.2.3.4/33", "1.2.3.4/255.255.0.0", "1.2.3.4:0", "1.2.3.4:99999",
		"fe80::1%eth0", "1.2.3.4 -j ACCEPT", "1.2.3.4;reboot", "1.2.3.4,5.6.7.8", "$(id).example", "a.example\nb.example", "-f.example",
		"1.2.3.4/;id", "a@b.example", "a..example", "1.2.3.4-1.2.3.9", strings.Repeat("a", 64) + ".example",
	} {
		if got, err := ParseTarget(text, 0); err == nil {
			t.Errorf("%q was read as %s", text, got.Host())
		}
	}
	if _, err := ParseTarget("198.51.100.42:80", 443); err == nil {
		t.Error("two ports were accepted")
	}
}

func FuzzParseTarget(f *testing.F) {
	f.Add("hxxp://u@bücher[.]example:80/a;b")
	f.Add("[2001:db8::1]:443")
	inert := regexp.MustCompile(`^[a-z0-9_:][a-z0-9_.:/-]*$`)
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := ParseTarget(text, 0); err == nil && !inert.MatchString(got.Host()) {
			t.Errorf("%q gave %q", text, got.Host())
		}
	})
}
