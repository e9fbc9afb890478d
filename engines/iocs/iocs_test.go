package iocs

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const sum = "d41d8cd98f00b204e9800998ecf8427e"

func TestAListReadsHoweverItIsKept(t *testing.T) {
	plain := "198.51.100.42\n2001:db8::/32\nevil.example\n" + sum + "\n/var/tmp/.x/a b\n"
	csv := "Feed export, week 2\n\nType,IOC Value,Source\nip,198.51.100[.]42,vendor.example.com\ncidr,2001:DB8::/32,\ndomain,\"EVIL[.]example\",https://blog.example.com/a\nmd5," +
		strings.ToUpper(sum) + ",\npath,/var/tmp/.x/a b,\n,,\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(csv)
	for _, file := range []string{
		plain, "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"), csv, wide, strings.ReplaceAll(csv, ",", ";"), strings.ReplaceAll(csv, ",", "\t"),
		"# ours\n- 198.51.100.42:443  # seen at other.example\n2001:db8::/32, hxxp://evil[.]example/\n" + sum + "  /usr/bin/ls\n'/var/tmp/.x/a b'",
		`{"type": "bundle", "objects": [
			{"type": "indicator", "pattern": "[ipv4-addr:value = '198.51.100.42' OR ipv6-addr:value ISSUBSET '2001:db8::/32']"},
			{"type": "indicator", "pattern": "[file:hashes.'MD5' = '` + sum + `' AND file:name = 'run.sh'] OR [directory:path = '/var/tmp/.x/a b']"},
			{"type": "indicator", "revoked": true, "pattern": "[domain-name:value = 'old.example']"},
			{"type": "domain-name", "value": "evil.example"}]}`,
	} {
		var l List
		skipped, err := l.Read(strings.NewReader(file))
		if err != nil || skipped != nil || l.Len() != 5 || !l.Hash(sum) || !cmp.Equal(l.Paths(), []string{"/var/tmp/.x/a b"}) {
			t.Errorf("%q: %d indicators, skipped %v, %v", file, l.Len(), skipped, err)
		}
	}
}

func TestWhatIsNotUnderstoodIsReported(t *testing.T) {
	skipped, err := new(List).Read(strings.NewReader("198.51.100.420\n198.51.100.42\nloader.exe\n" + sum[1:] + "\n192.0.2.1,192.0.2.300\n"))
	want := []Skipped{{1, "198.51.100.420"}, {3, "loader.exe"}, {4, sum[1:]}, {5, "192.0.2.1,192.0.2.300"}}
	if diff := cmp.Diff(want, skipped); diff != "" || err != nil {
		t.Error(err, diff)
	}
	for _, file := range []string{"", "# only a comment", `{"objects": [`} {
		if _, err := new(List).Read(strings.NewReader(file)); err == nil {
			t.Errorf("%q is no error", file)
		}
	}
}

func TestFindTakesWholeWords(t *testing.T) {
	var l List
	for _, indicator := range []string{"198.51.100.4", "2001:db8::/32", "evil.example", "hxxps://shared[.]example/u/evil", sum, "/tmp/a"} {
		l.Add(indicator)
	}
	for text, want := range map[string]string{
		"from 198.51.100.4:22.": "198.51.100.4", "rhost=::ffff:198.51.100.4": "198.51.100.4", "from 198.51.100.42": "",
		"[2001:db8::5]:1": "2001:db8::/32", "GET http://A.Evil.example/": "evil.example", "notevil.example evil.example.org": "",
		"https://shared.example/u/evil": "shared.example/u/evil", "https://shared.example/u/good": "",
		"md5:" + sum: sum, `exe="/tmp/a"`: "/tmp/a", "/tmp/ab": "",
	} {
		if got, _ := l.Find(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("type,value\nip,198.51.100[.]1\n")
	f.Add(`{"type": "indicator", "pattern": "[url:value IN ('http://a.example/b')]"}`)
	f.Fuzz(func(_ *testing.T, file string) {
		var l List
		_, _ = l.Read(strings.NewReader(file))
		l.Find(file)
	})
}
