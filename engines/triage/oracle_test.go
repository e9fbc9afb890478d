package triage

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/report"
	"glovebox/internal/testenv"
)

// listing is what an oracle and triage must agree on.
type listing struct {
	Imphash                    string
	Sections, Imports, Exports []string
	Entropy                    []float64
}

func agree(t *testing.T, path string, got, want listing) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.EquateApprox(0, 1e-3), cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
		t.Errorf("%s (-oracle +triage):\n%.2000s", path, diff)
	}
	if len(want.Sections)+len(want.Imports) == 0 {
		t.Errorf("%s: the oracle listed nothing", path)
	}
}

func agreeWithPefile(t *testing.T, paths ...string) {
	if exec.Command("/usr/bin/python3", "-c", "import pefile").Run() != nil {
		testenv.Unavailable(t, "needs pefile: apt-get install python3-pefile")
	}
	oracle := json.NewDecoder(strings.NewReader(tool(t, ".", "python3", append([]string{"/usr/bin/python3", "testdata/pefile_oracle.py"}, paths...)...)))
	for _, path := range paths {
		var want listing
		if err := oracle.Decode(&want); err != nil {
			t.Fatal(err)
		}
		tree := examine(t, read(t, path))
		got := listing{Imphash: tree.Hashes.Imphash}
		for _, s := range tree.Sections {
			got.Sections, got.Entropy = append(got.Sections, fmt.Sprint(s.Name, " ", s.Offset, s.Size)), append(got.Entropy, s.Entropy)
		}
		for _, i := range tree.Imports {
			got.Imports = append(got.Imports, i.Library+" "+i.Name)
		}
		for _, e := range tree.Exports {
			got.Exports = append(got.Exports, fmt.Sprint(e.Ordinal, " ", e.Name, " ", e.ForwardsTo))
		}
		agree(t, path, got, want)
	}
}

func number(hex string) int64 {
	n, _ := strconv.ParseInt(hex, 16, 64)
	return n
}

func names(tree *report.Tree) (l listing) {
	for _, i := range tree.Imports {
		l.Imports = append(l.Imports, i.Name)
	}
	for _, e := range tree.Exports {
		l.Exports = append(l.Exports, e.Name)
	}
	return l
}

func matches(pattern, text string) [][]string {
	return regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(text, -1)
}

func agreeWithReadelf(t *testing.T, path string) {
	tree := examine(t, read(t, path))
	got, want := names(tree), listing{}
	for _, s := range tree.Sections {
		got.Sections = append(got.Sections, fmt.Sprint(s.Name, " ", s.Offset, s.VirtualSize))
	}
	symbols := "--dyn-syms"
	if !slices.ContainsFunc(tree.Segments, func(s report.Section) bool { return s.Name == "DYNAMIC" }) {
		symbols = "--syms"
	}
	text := tool(t, ".", "binutils", "readelf", "-W", "-S", symbols, path)
	for _, m := range matches(`^ +\[ *[1-9]\d*\] (\S+) +\S.*? +[0-9a-f]{8,} ([0-9a-f]{6,}) ([0-9a-f]{6,}) `, text) {
		want.Sections = append(want.Sections, fmt.Sprint(m[1], " ", number(m[2]), number(m[3])))
	}
	for _, m := range matches(`^ +\d+: .* (?:GLOBAL|WEAK|UNIQUE|<OS specific>: 10) +[A-Z]+ +(?:\[.*?\] +)?(\w+) ([^@\s]+)`, text) {
		if m[1] == "UND" {
			want.Imports = append(want.Imports, m[2])
		} else {
			want.Exports = append(want.Exports, m[2])
		}
	}
	agree(t, path, got, want)
}

func agreeWithLLVM(t *testing.T, path string) {
	tree := examine(t, read(t, path))
	got, want := names(tree), listing{}
	for _, s := range tree.Sections {
		got.Sections = append(got.Sections, fmt.Sprint(s.Name, " ", s.VirtualSize))
	}
	text := tool(t, ".", "llvm-14", "llvm-objdump-14", "--macho", "--arch=all", "--section-headers", "--syms", path)
	for _, m := range matches(`^ +\d+ (\S+) +([0-9a-f]{8,}) [0-9a-f]{8,}`, text) {
		want.Sections = append(want.Sections, fmt.Sprint(m[1], " ", number(m[2])))
	}
	for _, m := range matches(`^[0-9a-f]{8,} (.).{6} (\S+)(?:\s+\.hidden)?\s+_?(\S+)$`, text) {
		if m[2] == "*UND*" && m[1] != "l" {
			want.Imports = append(want.Imports, m[3])
		} else if m[1] == "g" {
			want.Exports = append(want.Exports, m[3])
		}
	}
	agree(t, path, got, want)
}

func agreeWithDexdump(t *testing.T, path string) {
	tree := examine(t, read(t, path))
	got, want := listing{Exports: names(tree).Exports}, listing{}
	for _, i := range tree.Imports {
		got.Imports = append(got.Imports, i.Library+"."+i.Name)
	}
	for _, s := range tree.Sections {
		got.Sections = append(got.Sections, fmt.Sprint(s.Name, " ", s.Offset))
	}
	text := tool(t, ".", "dexdump", "dexdump", "-f", "-d", path)
	for _, m := range matches(`^(\w+_ids|class_defs|data)_off +: (\d+)`, text) {
		want.Sections = append(want.Sections, m[1]+" "+m[2])
	}
	for _, m := range matches(`Class descriptor +: '(.*)'`, text) {
		want.Exports = append(want.Exports, m[1])
	}
	for _, m := range matches(`invoke-.*\}, (\S+?)\.(\S+?):`, text) {
		if call := m[1] + "." + m[2]; !slices.Contains(want.Exports, m[1]) && !slices.Contains(want.Imports, call) {
			want.Imports = append(want.Imports, call)
		}
	}
	agree(t, path, got, want)
}

func TestAgreesWithPefile(t *testing.T) {
	installed(t, distlib+"t32.exe", "python3-distlib")
	ordinals := write(t, t.TempDir(), "ordinals.exe", fixture.PE{Imports: []string{"WS2_32.dll #23 #115", "OLEAUT32.dll #2", "other.ocx #9"}}.Bytes())
	agreeWithPefile(t, distlib+"t32.exe", distlib+"t64.exe", distlib+"t64-arm.exe", ordinals)
}

func TestAgreesWithReadelf(t *testing.T) {
	installed(t, mipsLibc, "libc6-mips-cross")
	agreeWithReadelf(t, mipsLibc)
	agreeWithReadelf(t, "/bin/ls")
}

func TestAgreesWithLLVM(t *testing.T) {
	goroot := strings.TrimSpace(tool(t, ".", "golang", "go", "env", "GOROOT"))
	for _, name := range []string{"gcc-386-darwin-exec", "clang-amd64-darwin-exec-with-rpath", "fat-gcc-386-amd64-darwin-exec", "clang-amd64-darwin.obj"} {
		file, err := base64.StdEncoding.DecodeString(string(installed(t, filepath.Join(goroot, "src/debug/macho/testdata", name+".base64"), "golang")))
		if err != nil {
			t.Fatal(err)
		}
		agreeWithLLVM(t, write(t, t.TempDir(), name, file))
		equal(t, name, gaps(examine(t, file)), "")
	}
}

func TestAgreesWithDexdump(t *testing.T) {
	agreeWithDexdump(t, write(t, t.TempDir(), "classes.dex", assembleDEX(t)))
}
