package triage

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"glovebox/engines/triage/internal/analyse"
	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/report"
)

func member(name string, content []byte) fixture.File {
	return fixture.File{Name: name, Bytes: content}
}

// reopen gets each child's bytes from its parent's, and checks them against its report.
func reopen(t *testing.T, file []byte, tree *report.Tree) {
	t.Helper()
	known := map[string][]byte{tree.Ref: file}
	for _, c := range tree.Children {
		r, err := shared.Open(t.Context(), opened(t, known[c.Parent]), c.Origin, c.Size)
		if err == nil {
			known[c.Ref], err = io.ReadAll(r)
		}
		if err == nil {
			err = fixture.CheckOffsets(known[c.Ref], &c.File)
		}
		if err != nil || fmt.Sprintf("sha256:%x", sha256.Sum256(known[c.Ref])) != c.Ref {
			t.Errorf("%s does not open as its ref: %v", c.Path, err)
		}
	}
}

func TestChildrenAtAnyDepth(t *testing.T) {
	dropper := fixture.PE{Resource: fixture.Injector(), Overlay: slices.Concat([]byte("junk MZ junk"), fixture.ELF(5, []byte("x")), []byte("more junk"))}.Bytes()
	large := append(make([]byte, 17<<20), "http://far.example.com"...)
	file := fixture.Gzip(fixture.Tar(member("a.zip", fixture.Zip(member("../../etc/x.exe", dropper), member("empty", nil), member("large", large))), member("note", []byte("hello"))))
	tree := examine(t, file)
	equal(t, "contents", contents(tree), ">sample:tar >>a.zip:zip >>>../../etc/x.exe:pe >>>>resource/10/101/0@0x658:pe >>>>overlay@0x120c:elf >>>empty:unknown >>>large:unknown >>note:text")
	equal(t, "gaps", gaps(tree), "")
	equal(t, "a large member", values(&tree.Children[6].File), "http://far.example.com far.example.com")
	wantAssessment(t, &tree.File, report.Suspicious, "inject code")
	wantAssessment(t, &tree.Children[7].File, report.NothingFound)
	reopen(t, file, tree)
}

func TestArchivesMadeByRealPrograms(t *testing.T) {
	const secret = "s3cret-pässword"
	for name, c := range map[string]struct{ pkg, command, unlockedBy string }{
		"ZipCrypto":        {"zip", "zip -P infected out.zip x.exe", "infected"},
		"ZipCrypto stored": {"zip", "zip -0 -P " + secret + " out.zip x.exe", "given"},
		"AES-256":          {"p7zip-full", "7z a -tzip -mem=AES256 -pinfected out.zip x.exe", "infected"},
		"AES-128":          {"p7zip-full", "7z a -tzip -mem=AES128 -pplain-secret out.zip x.exe", "given"},
		"7z":               {"p7zip-full", "7z a out.7z x.exe", ""},
		"7z encrypted":     {"p7zip-full", "7z a -pinfected out.7z x.exe", "infected"},
		"7z stored":        {"p7zip-full", "7z a -mx0 -p" + secret + " out.7z x.exe", "given"},
		"7z hidden names":  {"p7zip-full", "7z a -mhe -p" + secret + " out.7z x.exe", "given"},
		"xz":               {"xz-utils", "xz -S .out x.exe", ""},
		"bzip2":            {"p7zip-full", "7z a out.bz2 x.exe", ""},
		"ar":               {"binutils", "ar rS out.a x.exe", ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, "x.exe", fixture.Injector())
			tool(t, dir, c.pkg, append([]string{"env", "LC_ALL=C.UTF-8"}, strings.Fields(c.command)...)...)
			made, _ := filepath.Glob(filepath.Join(dir, "*out*"))
			file, e := read(t, made[0]), shared
			var kept []byte
			if c.unlockedBy == report.GivenPassword {
				locked := examine(t, file)
				equal(t, "without the password", []any{gaps(locked), len(locked.Children), locked.Assessment.Level}, []any{"encrypted", 0, report.Notable})
				password := map[bool]string{true: secret, false: "plain-secret"}[strings.Contains(c.command, secret)]
				e = engine(t, Options{Password: password, Keep: func(_ *report.Child, r io.Reader) (err error) {
					kept, err = io.ReadAll(r)
					return err
				}})
			}
			tree := examineWith(t, e, file)
			if doc, _ := json.Marshal(tree); len(tree.Children) != 1 || bytes.Contains(doc, []byte("cret")) {
				t.Fatalf("%s", doc)
			}
			equal(t, "member", []string{tree.Children[0].Format, tree.Children[0].Origin.UnlockedBy, gaps(tree)}, []string{"pe", c.unlockedBy, ""})
			if c.unlockedBy == report.GivenPassword {
				equal(t, "kept", kept, fixture.Injector())
			} else {
				reopen(t, file, tree)
			}
		})
	}
}

func TestWhatIsNotOpenedIsSaid(t *testing.T) {
	nested := []byte("core")
	for range analyse.MaxDepth + 1 {
		nested = fixture.Gzip(nested)
	}
	two := fixture.Zip(member("a.exe", fixture.Injector()), member("b", fixture.Random(4000)))
	bomb := make([]byte, 2<<20)
	small := engine(t, Options{MaxExpanded: 1 << 20})
	for name, c := range map[string]struct {
		file     []byte
		gaps     string
		children int
	}{
		"RAR":           {[]byte("Rar!\x1a\x07\x01\x00 and so on"), "not_opened", 0},
		"too deep":      {nested, "limit", analyse.MaxDepth},
		"declared bomb": {fixture.Zip(member("bomb", bomb), member("after", []byte("x"))), "limit", 1},
		"streamed bomb": {fixture.Gzip(bomb), "limit", 0},
		"cut short":     {two[:len(two)-2000], "damaged", 2},
		"wrong sum":     {flipped(two, len(two)-2000), "damaged", 2},
	} {
		tree := examineWith(t, small, c.file)
		equal(t, name, []any{gaps(tree), len(tree.Children), tree.Assessment.Level != report.NothingFound}, []any{c.gaps, c.children, true})
		reopen(t, c.file, tree)
	}
}

func TestTooManyMembers(t *testing.T) {
	tree := examine(t, fixture.Tar(slices.Repeat([]fixture.File{member("x", nil)}, analyse.MaxChildren+1)...))
	equal(t, "result", []any{gaps(tree), len(tree.Children)}, []any{"limit", analyse.MaxChildren})
}

func TestNothingIsUnpackedToAPath(t *testing.T) {
	scratch, target := t.TempDir(), filepath.Join(t.TempDir(), "planted")
	tree := examineWith(t, engine(t, Options{ScratchDir: scratch}), fixture.Zip(member(target, make([]byte, 17<<20))))
	left, _ := os.ReadDir(scratch)
	if _, err := os.Stat(target); err == nil || len(left) > 0 || tree.Children[0].Path != target {
		t.Errorf("planted: %v, left: %v, %s", err, left, contents(tree))
	}
}
