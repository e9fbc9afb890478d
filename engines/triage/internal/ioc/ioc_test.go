package ioc

import (
	"strings"
	"testing"
)

func find(text string, prose bool) string {
	var found []string
	Find([]byte(text), prose, func(m Match) { found = append(found, m.Type+" "+text[m.Start:m.End]) })
	return strings.Join(found, ", ")
}

func TestIndicators(t *testing.T) {
	for text, want := range map[string]string{
		"get http://evil.example.com/a.exe now":  "url http://evil.example.com/a.exe, domain evil.example.com",
		`("https://a.example.org/x?y=(1)")`:      "url https://a.example.org/x?y=(1), domain a.example.org",
		"[see http://example.net/p].":            "url http://example.net/p, domain example.net",
		"'HTTP://Example.COM:8080'":              "url HTTP://Example.COM:8080, domain Example.COM",
		"ftp://me:pw@203.0.113.9/x":              "url ftp://me:pw@203.0.113.9/x, ipv4 203.0.113.9",
		"http://[2001:db8::1]:80/":               "url http://[2001:db8::1]:80/, ipv6 2001:db8::1",
		"http://a.com/1,http://b.com/2":          "url http://a.com/1, domain a.com, url http://b.com/2, domain b.com",
		"http://3232235777/x":                    "url http://3232235777/x",
		"stratum+tcp://pool.example.io:3333":     "url stratum+tcp://pool.example.io:3333, domain pool.example.io",
		"write to first.last@example.co.uk.":     "email first.last@example.co.uk",
		"185.220.101.4 and 10.0.0.5, 8.8.8.8":    "ipv4 185.220.101.4, ipv4 10.0.0.5, ipv4 8.8.8.8",
		"1.2.3.4:4444":                           "ipv4 1.2.3.4",
		"bash -i /dev/tcp/5.6.7.8/53":            "ipv4 5.6.7.8",
		"peer 2001:db8:85a3::8a2e:370:7334 down": "ipv6 2001:db8:85a3::8a2e:370:7334",
		"badhost.ru update-check.top c2.evil.io": "domain badhost.ru, domain update-check.top, domain c2.evil.io",
		"name.duckdns.org www.shop.sh":           "domain name.duckdns.org, domain www.shop.sh",
		"badguy.top":                             "domain badguy.top",
		"file.badguy.com":                        "domain file.badguy.com",
		"abcdefghijklmnop.onion":                 "domain abcdefghijklmnop.onion",
	} {
		if got := find(text, false); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestNoise(t *testing.T) {
	for _, text := range []string{
		"1.0.0.0", "6.0.0.1", "4.2.1.7", "Version=40.31.2.7", "v52.10.3.9", "10.0.19041.1", "Chrome/120.0.0.0", "255.255.255.0", "300.1.2.3",
		"2.5.29.15", "1.3.6.1.4.1.311", "1.2.840.113549", "libfoo.so.52.3.44.1",
		"libc.so", "setup.py", "main.rs", "run.sh", "README.md", "backup.zip", "kernel32.dll", "config.in", "src/util.cc", "command.com",
		"System.IO", "System.Net", "java.net", "java.io.File", "com.example.app", "org.apache.commons.io", "android.net", "ASP.NET",
		"github.com/spf13/cobra.(*Command).Run", "golang.org/x/net/http2", "0github.com/a/b", "runtime.link", "net/http.Server.name",
		"logger.info", "www.style", "x = panel.top;", "rect.top", "tmp0.xyz", "this.store", ".data.rel.ro", "memcpy@GLIBC_2.14", "aes128-gcm@openssh.com", "icon@2x.png",
		"dead::beef", "std::vector", "12:30:45", "00:1a:2b:3c:4d:5e", "http://%s/%s", "https://", "%s.example.com",
	} {
		if got := find(text, false); got != "" {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestALineOfItsOwnInATextIsEnough(t *testing.T) {
	if got, want := find("1.2.3.4\r\nEvil.COM\nevil.top\nsetup.py\n", true), "ipv4 1.2.3.4, domain Evil.COM, domain evil.top"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzFind(f *testing.F) {
	f.Add("http://u@[::1]:80/a(b) x@y.com 1.2.3.4:55 fe80::1 www.a.b")
	f.Fuzz(func(t *testing.T, text string) {
		Find([]byte(text), len(text)%2 == 0, func(m Match) {
			if m.Start < 0 || m.End <= m.Start || m.End > len(text) {
				t.Errorf("%+v in %q", m, text)
			}
		})
	})
}
