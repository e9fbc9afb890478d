package pull

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

// firstTexts reads every other member of a document, so that reading and skipping alternate.
func firstTexts(r *Reader) (texts []string) {
	for i := range r.Array() {
		if i%2 == 0 && r.Kind() == '"' {
			texts = append(texts, r.Text())
		}
	}
	return texts
}

func FuzzAgreesWithEncodingJSON(f *testing.F) {
	f.Add([]byte(`["a\"\\\u00e9\ud83d\ude00", {"x": ["]}\\", 1]}, "b", "\"", 1e3, null, "c"]`))
	f.Add([]byte(`["cut`))
	f.Fuzz(func(t *testing.T, doc []byte) {
		r := NewReader(iotest.OneByteReader(bytes.NewReader(doc)))
		got := firstTexts(r)
		var items []json.RawMessage
		if json.Unmarshal(doc, &items) != nil || len(doc) > MaxText || !utf8.Valid(doc) || items == nil {
			return
		}
		var want []string
		for i, item := range items {
			var s string
			if i%2 == 0 && item[0] == '"' && json.Unmarshal(item, &s) == nil {
				want = append(want, s)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || r.Err() != nil {
			t.Errorf("%v\n%s", r.Err(), diff)
		}
	})
}

func TestCutsALongTextInsideAnEscape(t *testing.T) {
	start := strings.Repeat("a", MaxText-3)
	r := NewReader(strings.NewReader(`["` + start + `\u00e9 and more", 0, "next"]`))
	if got := firstTexts(r); !cmp.Equal(got, []string{start + "…", "next"}) || r.Err() != nil {
		t.Errorf("got %q, %v", got, r.Err())
	}
}
