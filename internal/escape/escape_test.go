package escape

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"glovebox/internal/testenv"
)

func TestText(t *testing.T) {
	for _, tt := range []struct {
		f        func(string) string
		in, want string
	}{
		{Line, "größe 日本", "größe 日本"},
		{Line, "a\x1b[2Jb\r\n", `a\x1b[2Jb\r\n`},
		{Line, "invoice\u202efdp.exe", `invoice\u202efdp.exe`},
		{Line, "\xff\u009b\u200b\u3164\ufe0f\U000e0041", `\xff\u009b\u200b\u3164\ufe0f\U000e0041`},
		{Block, "a\tb\nc\r", "a\tb\nc\\r"},
		{Defang, "https://a.example/x?u=http://b.example", "hxxps://a[.]example/x?u=http[:]//b[.]example"},
		{Defang, "198.51.100.7", "198[.]51[.]100[.]7"},
		{Defang, "2001:db8::1", "2001[:]db8::1"},
		{Defang, "a@b.example", "a[@]b[.]example"},
		{DefangText, "curl http://a.example/x.sh 192.0.2.1 b.org /etc/ld.so.preload", "curl hxxp://a[.]example/x.sh 192[.]0[.]2[.]1 b[.]org /etc/ld.so.preload"},
		{Shell, "/tmp/a.bin", "/tmp/a.bin"},
	} {
		if got := tt.f(tt.in); got != tt.want {
			t.Errorf("%q: got %s, want %s", tt.in, got, tt.want)
		}
	}
}

func TestJSONKeepsTheValueAndShowsNothingRaw(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text") + "\U000e0041\x7f"
		doc, _ := json.Marshal(want)
		doc = JSON(doc)
		var got string
		if err := json.Unmarshal(doc, &got); err != nil || got != want || Line(string(doc)) != string(doc) {
			t.Fatalf("%s reads as %q, %v", doc, got, err)
		}
	})
}

func TestShellWordsSurviveARealShell(t *testing.T) {
	words := []string{"", "a b", "it's", "$(echo x)", "`echo x`;|&", "new\nline\x1b'\\", "\xff7", "~", "*"}
	script := "printf '%s\\0'"
	for _, word := range words {
		script += " " + Shell(word)
	}
	out, err := exec.Command(testenv.Program(t, "bash", "bash"), "-c", script).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want || Line(script) != script {
		t.Errorf("%s\ngave %q, %v", script, out, err)
	}
}
