package secrets

import (
	"strings"
	"testing"
)

func TestJSON(t *testing.T) {
	for doc, want := range map[string]string{
		`{"file_path":"a.zip","pid":9007199254740993}`:      `{"file_path":"a.zip","pid":9007199254740993}`,
		`{"Password":1234,"x":{"committer_token":"abc"}}`:   `{"Password":"[masked]","x":{"committer_token":"[masked]"}}`,
		`{"u":["https://bob:hunter2@example.org/"]}`:        `{"u":["https://bob:[masked]@example.org/"]}`,
		`{"c":"curl -H 'Authorization: Bearer abc.def' x"}`: `{"c":"curl -H 'Authorization: Bearer [masked]' x"}`,
		`{"c":"export API_KEY=abc; run configured-value"}`:  `{"c":"export API_KEY=[masked] run [masked]"}`,
		`{"c":"id AKIA` + strings.Repeat("A", 16) + `"}`:    `{"c":"id [masked]"}`,
		`{"c":"/etc/passwd:3 a ALL=NOPASSWD: ALL"}`:         `{"c":"/etc/passwd:3 a ALL=NOPASSWD: ALL"}`,
	} {
		if got, _ := JSON([]byte(doc), "configured-value"); string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestWhatCannotBeMaskedIsHashed(t *testing.T) {
	for _, doc := range []string{
		`{"password": "hunter2"`,
		`{"content": "hunter2` + strings.Repeat(" ", longestRecorded) + `"}`,
		`"{\"password\": \"hunter2\"}"`,
	} {
		if got, _ := JSON([]byte(doc)); strings.Contains(string(got), "hunter2") {
			t.Errorf("%.40s is recorded as %s", doc, got)
		}
	}
}
