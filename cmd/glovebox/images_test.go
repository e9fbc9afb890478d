//go:build full

package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"glovebox/internal/testenv"
)

// TestImages builds every image from a root that mmdebstrap makes, carries them to
// containerd, and uses them on both engines with the host image off.
func TestImages(t *testing.T) {
	builder := sandboxSite(t, testenv.OwnEngine(t, "docker").Environ()...)
	// An imitation of jadx's release, which only shows that the archive gets to where it is called.
	jadx := zipOf(t, "bin/jadx", "#!/bin/sh\nmkdir /tmp/out; echo imitation > /tmp/out/A.java\n")
	makers := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(jadx) }))
	defer makers.Close()
	builder.run("image", "build", "--quiet", "--network", "host", "--base", debianBase(t), "--jadx", makers.URL, "--jadx-sha256", fmt.Sprintf("%X", sha256.Sum256(jadx)))
	archive := filepath.Join(t.TempDir(), "images.tar")
	builder.run("image", "export", archive)
	if out, err := builder.command("image", "export", archive).CombinedOutput(); err == nil || !bytes.Contains(out, []byte("exists")) {
		t.Errorf("exporting over a file: %v: %s", err, out)
	}

	other := sandboxSite(t, testenv.OwnEngine(t, "containerd").Environ()...)
	other.run("image", "import", archive)
	other.run("image", "export", archive+".back", "binutils")
	builder.run("image", "import", archive+".back")
	for name, s := range map[string]*site{"docker": builder, "containerd": other} {
		t.Run(name, func(t *testing.T) { s.tb = t; useImages(t, s) })
	}
}

func useImages(t *testing.T, s *site) {
	for name, text := range map[string]string{
		"elf.yar":          "rule elf { condition: uint32(0) == 0x464c457f }",
		"A.smali":          ".class public LA;\n.super Ljava/lang/Object;\n",
		"Empty":            "\xca\xfe\xba\xbe\x00\x00\x00\x34\x00\x05\x07\x00\x02\x01\x00\x05Empty\x07\x00\x04\x01\x00\x10java/lang/Object\x00\x21\x00\x01\x00\x03\x00\x00\x00\x00\x00\x00\x00\x00",
		"py/test_a.py":     "def test_a(): pass\n",
		"go/go.mod":        "module m\n",
		"go/a_test.go":     "package a\nimport \"testing\"\nfunc TestA(*testing.T) {}\n",
		"node/a.test.js":   "require('node:test')('a', () => {});\n",
		"web/package.json": `{"jest": {}}`,
		"web/a.test.js":    "test('ok', () => {});\ntest('bad', () => {\nexpect(1).toBe(2);\n});\ntest.skip('later', () => {});\n",
		"web/dep.js":       "require('not-installed');\n",
		"web/dep.test.js":  "require('./dep');\n",
	} {
		s.write(name, []byte(text))
	}
	assemble := exec.Command(testenv.Program(t, "smali", "libsmali-java"), "assemble", "-o", s.workspace+"/dex", s.workspace+"/A.smali")
	if out, err := assemble.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	config := s.write("operator.toml", []byte("[sandbox]\nhost_image = false\n"))
	for command, want := range map[string]string{
		"run readelf sample":                    "ELF Header",
		"run yara sample elf.yar":               "elf /input",
		"run r2 sample -- aa pdf@entry0 iz~GNU": "GNU coreutils",
		"run baksmali dex":                      ".class public LA;",
		"run procyon Empty":                     "public class Empty",
		"run jadx dex":                          "==> A.java <==\nimitation",
		"run cfr Empty":                         "or use procyon",
		"test py":                               "PASSED  pytest: 1 passed",
		"test go":                               "PASSED  go test: 1 passed",
		"test node":                             "PASSED  node --test: 1 passed",
		"test web/a.test.js":                    "web/a.test.js:3: bad",
		"test web::ok":                          "MISSING DEPENDENCY  jest: 1 passed, 0 failed, 2 skipped",
		"test web/dep.test.js":                  "Cannot find module 'not-installed'",
		"doctor":                                "image localhost/glovebox-radare2:latest",
	} {
		if out, _ := s.command(append([]string{"--config", config}, strings.Fields(command)...)...).CombinedOutput(); !bytes.Contains(out, []byte(want)) {
			t.Errorf("%s: want %q in\n%.3000s", command, want, out)
		}
	}
}

// debianBase makes a root from this machine's own mirror, with its own rule on stale lists.
func debianBase(t *testing.T) string {
	output := func(program string, args ...string) string {
		out, err := exec.Command(testenv.Program(t, program, program), args...).Output()
		if err != nil {
			t.Fatalf("%s: %v", program, err)
		}
		return string(out)
	}
	mirror := strings.Fields(output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"))
	if len(mirror) == 0 {
		testenv.Unavailable(t, "needs a Debian mirror: apt-get update")
	}
	base := filepath.Join(t.TempDir(), "base.tar")
	args := []string{"--variant=minbase", "bookworm", base, mirror[0]}
	if setting := strings.TrimSpace(output("apt-config", "dump", "Acquire::Check-Valid-Until")); setting != "" {
		args = append(args, "--aptopt="+setting)
	}
	output("mmdebstrap", args...)
	return base
}

func zipOf(t *testing.T, name, text string) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	f, err := w.Create(name)
	if err == nil {
		_, err = f.Write([]byte(text))
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}
