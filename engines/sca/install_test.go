package sca_test

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"glovebox/engines/sca"
)

// serving answers as OSV's bucket does, but sends body where it promised whole.
func serving(whole, body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/PyPI/all.zip" {
			http.NotFound(w, r)
			return
		}
		sum := binary.BigEndian.AppendUint32(nil, crc32.Checksum(whole, crc32.MakeTable(crc32.Castagnoli)))
		w.Header()["X-Goog-Hash"] = []string{"md5=unused", "crc32c=" + base64.StdEncoding.EncodeToString(sum)}
		w.Header().Set("Content-Length", fmt.Sprint(len(whole)))
		_, _ = w.Write(body)
	}
}

func update(t *testing.T, s sca.Store, handler http.HandlerFunc) (bool, error) {
	server := httptest.NewServer(handler)
	defer server.Close()
	return s.Update(t.Context(), server.URL+"/", "PyPI", func(int64, int64) {})
}

func TestUpdateKeepsTheOldDataUntilTheNewIsWhole(t *testing.T) {
	s, next := storeOf(t, record("OLD", below2, "")), export(t, record("NEW", below2, ""))
	other, page := export(t, record("NEX", below2, "")), []byte("<html>a portal</html>")
	for why, handler := range map[string]http.HandlerFunc{
		"unexpected EOF": serving(next, next[:len(next)/2]), "checksum": serving(next, other), "not a valid zip": serving(page, page),
		"no advisory": serving(export(t), export(t)), "404": http.NotFound,
	} {
		if _, err := update(t, s, handler); err == nil || !strings.Contains(err.Error(), why) || found(t, s, "1") != "OLD>2.0" {
			t.Errorf("got %v, want %q and the old data", err, why)
		}
	}
	write(t, s.Dir+"/PyPI/all.zip.part", []byte("what a killed update left"))
	for _, want := range []bool{true, false} {
		if changed, err := update(t, s, serving(next, next)); changed != want || err != nil || found(t, s, "1") != "NEW>2.0" {
			t.Errorf("got %t, %v; want %t", changed, err, want)
		}
	}
	if _, err := os.Stat(s.Dir + "/PyPI/all.zip.part"); err == nil {
		t.Error("a draft is left")
	}
}

func TestImportKnowsAnExportByItsContent(t *testing.T) {
	dir, data := t.TempDir(), export(t, record("A", below2, ""))
	write(t, dir+"/cache/osv-scanner/PyPI/all.zip", data)
	for _, path := range []string{write(t, dir+"/all (1).zip", data), dir + "/cache", dir + "/cache/osv-scanner/PyPI"} {
		s := sca.Store{Dir: t.TempDir(), CacheDir: t.TempDir()}
		exports, err := sca.FindExports(path)
		if err != nil || s.Import(t.Context(), exports[0]) != nil || found(t, s, "1") != "A>2.0" {
			t.Errorf("%s: got %v, %v", path, exports, err)
		}
	}
	foreign := export(t, strings.Replace(record("A", below2, ""), "PyPI", "Debian:12", 1))
	for _, path := range []string{write(t, dir+"/debian.zip", foreign), write(t, dir+"/text", []byte("x")), dir, dir + "/absent"} {
		if exports, err := sca.FindExports(path); err == nil {
			t.Errorf("%s is taken for %v", path, exports)
		}
	}
}
