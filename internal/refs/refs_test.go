package refs

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glovebox/internal/store"
)

func TestARefGivesItsBytesOrAnError(t *testing.T) {
	dir := t.TempDir()
	db, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	r := New(db, dir, nil)
	write := func(name, content string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return Of(fmt.Sprintf("%x", sha256.Sum256([]byte(content))))
	}
	seen := func(name, content string) string {
		ref := write(name, content)
		if err := r.Record(t.Context(), File(ref, filepath.Join(dir, name))); err != nil {
			t.Fatal(err)
		}
		return ref
	}
	cases := map[string]string{
		strings.ToUpper(seen("a", "one")): "one",
		seen("b", "two"):                  "two", // its later sighting is changed below
		seen("c", "two"):                  "two",
		seen("d", "three"):                "have changed",
		seen("shadow", "x:y:z"):           "holds credentials",
		seen("notes", "-----BEGIN OPENSSH PRIVATE KEY-----"): "holds credentials",
		seen("miner.key", "\x7fELF"):                         "\x7fELF",
		write("e", "never seen"):                             "unknown ref",
		"sha256:abc":                                         "is not a ref",
	}
	write("c", "TWO")
	write("d", "THREE")
	for ref, want := range cases {
		var got []byte
		if f, _, err := r.Open(t.Context(), ref); err != nil {
			got = []byte(err.Error())
		} else {
			got, _ = io.ReadAll(f)
			f.Close()
		}
		if !strings.Contains(string(got), want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
