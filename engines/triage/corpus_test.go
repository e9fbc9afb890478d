//go:build full

package triage

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"glovebox/engines/triage/internal/elf"
	"glovebox/engines/triage/internal/pe"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
	"glovebox/internal/testenv"
)

func filesOf(t *testing.T, is func(sample.Data) bool, dirs ...string) (paths []string) {
	for _, dir := range dirs {
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			f, err := os.Open(path)
			if err == nil && is(sample.File(f, 1<<20)) {
				paths = append(paths, path)
			}
			return f.Close()
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(paths) == 0 {
		t.Fatalf("no such files in %v", dirs)
	}
	t.Logf("%d files", len(paths))
	return paths
}

func TestEveryPEAgreesWithPefile(t *testing.T) {
	for _, pkg := range []string{"python3-distlib", "shim-signed", "nsis-common", "win32-loader", "libmono-corlib4.5-dll", "libwine"} {
		t.Run(pkg, func(t *testing.T) { agreeWithPefile(t, filesOf(t, pe.Is, testenv.Unpacked(t, pkg))...) })
	}
}

func TestEveryELFAgreesWithReadelf(t *testing.T) {
	for _, pkg := range []string{"libc6-mips-cross", "libc6-arm64-cross", "libc6-ppc64-cross", "libc6-i386", "busybox-static", "libwine"} {
		t.Run(pkg, func(t *testing.T) {
			for _, path := range filesOf(t, elf.Is, testenv.Unpacked(t, pkg)) {
				agreeWithReadelf(t, path)
			}
		})
	}
}

func TestFewOrdinaryProgramsAreSuspicious(t *testing.T) {
	for _, paths := range [][]string{filesOf(t, pe.Is, testenv.Unpacked(t, "libwine")), filesOf(t, elf.Is, "/usr/bin", "/usr/sbin")} {
		suspicious := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			f, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer f.Close()
			tree, err := shared.File(t.Context(), f, path)
			if err != nil {
				t.Fatal(err)
			}
			return tree.Assessment.Level != report.Suspicious
		})
		if t.Logf("suspicious: %v", suspicious); len(suspicious)*100 > len(paths) {
			t.Errorf("%d of %d are suspicious", len(suspicious), len(paths))
		}
	}
}

func TestRealSignaturesInstallersAndManifests(t *testing.T) {
	from := func(pkg, path string) *report.Tree {
		return examine(t, read(t, filepath.Join(testenv.Unpacked(t, pkg), path)))
	}
	shim := from("shim-signed", "usr/lib/shim/shimx64.efi.signed")
	if len(shim.Signatures) == 0 || slices.ContainsFunc(shim.Signatures, func(s report.Signature) bool { return !s.DigestMatches || !s.SignatureVerifies }) {
		t.Errorf("shim: %+v", shim.Signatures)
	}
	t.Log(verdicts(shim))
	loader := from("win32-loader", "usr/share/win32/win32-loader.exe")
	equal(t, "installer", []string{loader.Identity.Installer, gaps(loader)}, []string{"NSIS", "not_opened"})
	app := from("android-framework-res", "usr/share/android-framework-res/framework-res.apk").Identity.Android
	equal(t, "manifest", []any{app.Package, len(app.Permissions) > 5, len(app.Components) > 10}, []any{"android", true, true})
}

func TestGoProgramsForOtherSystems(t *testing.T) {
	mac := checkGoProgram(t, "GOOS=darwin", "GOARCH=arm64")
	equal(t, "the linker's signature", verdicts(mac), "[ SHA-256 digest=true signature=false]")
	checkGoProgram(t, "GOOS=windows", "GOARCH=amd64")
}
