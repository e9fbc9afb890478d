package analyse

import (
	"encoding/hex"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"glovebox/engines/triage/internal/android"
	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/internal/wire"
)

// checker is a sink that fails on a reader's panic, and on a value that is not at its offset.
type checker struct {
	*testing.T
	file []byte
}

func (c checker) Send(m *wire.Message, _ io.Reader) error {
	gaps := m.Gaps
	if m.File != nil {
		gaps = m.File.NotSeen
	}
	for _, gap := range gaps {
		if gap.Code == sample.Crashed {
			c.Error(gap.Message)
		}
	}
	if m.File != nil && m.Number == 0 {
		if err := fixture.CheckOffsets(c.file, m.File); err != nil {
			c.Error(err)
		}
	}
	_, err := wire.Frame(m)
	return err
}

// fuzz analyses whole files. Each keeps the first bytes of its seed, so that it stays with one reader.
func fuzz(f *testing.F, magic int, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed[:magic], seed[magic:])
	}
	a := New(nil) // under this limit nothing is large enough for a scratch file
	f.Fuzz(func(t *testing.T, head, rest []byte) {
		if !slices.ContainsFunc(seeds, func(seed []byte) bool { return slices.Equal(seed[:magic], head) }) {
			head = seeds[0][:magic]
		}
		file := slices.Concat(head, rest)
		job := wire.Job{Name: "sample", Size: int64(len(file)), Threshold: 7.2, MaxExpanded: 1 << 20, Time: time.Minute}
		if err := a.Do(job, sample.Bytes(file), checker{t, file}); err != nil {
			t.Error(err)
		}
	})
}

// seed reads a small, harmless file that a real program made; testdata/README.md says how.
func seed(f *testing.F, name string) []byte {
	text, err := os.ReadFile("testdata/" + name + ".hex")
	if err != nil {
		f.Fatal(err)
	}
	b, err := hex.DecodeString(string(slices.DeleteFunc(text, func(c byte) bool { return c == '\n' })))
	if err != nil {
		f.Fatal(err)
	}
	return b
}

func FuzzPE(f *testing.F) {
	fuzz(f, 2, fixture.PE{TLS: true, RichAt: 0x80, Resource: fixture.ELF(5, nil), Imports: []string{"a.dll A #2"}, Overlay: fixture.Injector()}.Bytes(),
		fixture.PE{Narrow: true, Imports: []string{"ws2_32.dll #23"}}.Bytes(), fixture.DotNet(), seed(f, "signed.exe"))
}

func FuzzELF(f *testing.F) { fuzz(f, 4, fixture.ELF(7, []byte("UPX!")), seed(f, "library.so")) }

func FuzzMachO(f *testing.F) {
	thin := fixture.MachO(5, "<plist><dict><key>a</key><true/></dict></plist>", nil)
	fuzz(f, 4, thin, fixture.Fat(thin))
}

func FuzzDEX(f *testing.F) { fuzz(f, 8, seed(f, "classes.dex")) }

func FuzzClass(f *testing.F) { fuzz(f, 8, seed(f, "Main.class")) }

func FuzzArchives(f *testing.F) {
	text := fixture.File{Name: "a", Bytes: []byte("#!/bin/sh\n")}
	fuzz(f, 4, fixture.Zip(text), fixture.Gzip(fixture.Tar(text)), seed(f, "zipcrypto.zip"), seed(f, "aes.zip"),
		[]byte("!<arch>\na/              0           0     0     644     2         `\nhi"))
}

func FuzzManifest(f *testing.F) {
	f.Add(fixture.Manifest([]string{"manifest", "package", "a"}, []string{"service", "name", "b", "permission", "c"}, []string{"action", "name", "d"}))
	f.Fuzz(func(t *testing.T, file []byte) {
		if app, err := android.Manifest(file); app == nil || err == nil && app.Package == "" {
			t.Errorf("%+v, %v", app, err)
		}
	})
}
