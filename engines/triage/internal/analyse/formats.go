package analyse

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/android"
	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/cfb"
	"glovebox/engines/triage/internal/class"
	"glovebox/engines/triage/internal/dex"
	"glovebox/engines/triage/internal/elf"
	"glovebox/engines/triage/internal/lnk"
	"glovebox/engines/triage/internal/macho"
	"glovebox/engines/triage/internal/mail"
	"glovebox/engines/triage/internal/office"
	"glovebox/engines/triage/internal/pdf"
	"glovebox/engines/triage/internal/pe"
	"glovebox/engines/triage/internal/sample"
)

// format is one kind of file. A new one is a line in formats.
type format struct {
	name    string
	is      func(sample.Data) bool
	read    func(sample.Data, *sample.Facts) // its structure; may be nil
	members archive.Walk                     // nil if it has none
	parse   parser                           // for a document, in place of those two
	program bool
	closed  bool // it holds files or code that nothing here can reach
}

func magic(off int64, texts ...string) func(sample.Data) bool {
	return func(d sample.Data) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return d.Is(off, text) })
	}
}

// formats are tried in order.
func formats() []format {
	return []format{
		{name: "pe", is: pe.Is, read: pe.Read, program: true},
		{name: "elf", is: elf.Is, read: elf.Read, program: true},
		{name: "macho", is: macho.Is, read: macho.Read, program: true},
		{name: "dex", is: dex.Is, read: dex.Read, program: true},
		{name: "class", is: class.Is, read: class.Read, program: true},

		{name: "zip", is: archive.IsZip, read: readZip, members: archive.Zip},
		{name: "7z", is: magic(0, "7z\xbc\xaf\x27\x1c"), members: archive.SevenZip},
		{name: "gzip", is: magic(0, "\x1f\x8b\x08"), members: archive.Gzip},
		{name: "xz", is: magic(0, "\xfd7zXZ\x00"), members: archive.XZ},
		{name: "bzip2", is: func(d sample.Data) bool { return d.Is(0, "BZh") && d.Is(4, "1AY&SY") }, members: archive.Bzip2},
		{name: "zstd", is: magic(0, "\x28\xb5\x2f\xfd"), members: archive.Zstd},
		{name: "ar", is: magic(0, "!<arch>\n"), members: archive.Ar},
		{name: "tar", is: magic(257, "ustar\x00", "ustar  \x00"), members: archive.Tar},
		{name: "iso", is: archive.IsISO, members: archive.ISO},

		{name: "ole", is: magic(0, cfb.Magic), parse: parseCompound},
		{name: "rtf", is: magic(0, `{\rt`), parse: office.ReadRTF},
		{name: "lnk", is: magic(0, lnk.Magic), parse: lnk.Read},
		{name: "mail", is: mail.Is, parse: mail.Read},
		{name: "pdf", is: isPDF, parse: pdf.Read},

		{name: "rar", is: magic(0, "Rar!\x1a\x07"), closed: true},
		{name: "cab", is: magic(0, "MSCF\x00\x00\x00\x00"), closed: true},
		{name: "ace", is: magic(7, "**ACE**"), closed: true},
		{name: "lz4", is: magic(0, "\x04\x22\x4d\x18"), closed: true},
		{name: "lzma", is: magic(0, "\x5d\x00\x00\x80\x00", "\x5d\x00\x00\x00\x04", "LZIP\x01"), closed: true},
		{name: "cpio", is: magic(0, "07070100", "07070200"), closed: true},
		{name: "rpm", is: magic(0, "\xed\xab\xee\xdb"), closed: true},
		{name: "xar", is: magic(0, "xar!\x00"), closed: true},
		{name: "squashfs", is: magic(0, "hsqs"), closed: true},
		{name: "vhd", is: magic(0, "conectix", "vhdxfile"), closed: true},
		{name: "onenote", is: magic(0, "\xe4\x52\x5c\x7b\x8c\xd8\xa7\x4d"), closed: true},
		{name: "tnef", is: magic(0, "\x78\x9f\x3e\x22"), closed: true},
		{name: "chm", is: magic(0, "ITSF\x03\x00"), closed: true},
		{name: "activemime", is: magic(0, "ActiveMime\x00"), closed: true},
		{name: "pst", is: magic(0, "!BDN"), closed: true},

		// These are named so that their high entropy needs no explaining.
		{name: "image", is: magic(0, "\x89PNG\r\n", "\xff\xd8\xff", "GIF87a", "GIF89a")},
		{name: "image", is: func(d sample.Data) bool { return d.Is(0, "BM") && d.LE(2, 4).U32(0) == d.Size() }},
		{name: "media", is: func(d sample.Data) bool { return magic(0, "RIFF", "OggS", "ID3", "wOFF", "wOF2")(d) || d.Is(4, "ftyp") }},
	}
}

// detect goes by content alone, since a name proves nothing.
func (a *Analyser) detect(d sample.Data) format {
	for _, f := range a.formats {
		if f.is(d) {
			return f
		}
	}
	return format{name: "unknown", parse: parseText}
}

// describe says what needs no reader.
func (f format) describe(d sample.Data, facts *sample.Facts) {
	facts.Format = f.name
	if f.closed {
		facts.Gap(sample.NotOpened, "this %s file was recognised but not opened; extract what it holds in a sandbox, and triage that", f.name)
	}
	if f.name == "unknown" {
		describeText(d, facts)
	}
	if facts.Format == "unknown" && d.Is(0, "MZ") {
		facts.Damage("it starts like a Windows or DOS program, but has no PE header")
	}
}

// readZip tells Java and Android packages and documents from other archives.
func readZip(d sample.Data, facts *sample.Facts) {
	r, err := zip.NewReader(d, d.Size())
	if err != nil {
		return // walking the members reports it
	}
	has := func(match func(string) bool) bool {
		return slices.ContainsFunc(r.File, func(f *zip.File) bool { return match(f.Name) })
	}
	switch {
	case has(func(name string) bool { return name == manifestName }):
		facts.Format = "apk"
		readManifest(d, facts)
	case has(func(name string) bool { return name == "META-INF/MANIFEST.MF" || strings.HasSuffix(name, ".class") }):
		facts.Format = "jar"
	default:
		office.ReadZipped(r, facts)
	}
}

const manifestName = "AndroidManifest.xml"

func readManifest(d sample.Data, facts *sample.Facts) {
	_ = archive.Zip(archive.Source{Data: d}, func(m archive.Member) bool { // it opened a moment ago
		if m.Name != manifestName {
			return true
		}
		var manifest bytes.Buffer
		_, err := m.Read(func(r io.Reader) error {
			_, err := manifest.ReadFrom(io.LimitReader(r, android.MaxManifest))
			return err
		})
		if err == nil {
			facts.Identity.Android, err = android.Manifest(manifest.Bytes())
		}
		if err != nil {
			facts.Damage("%s cannot be read: %v", manifestName, err)
		}
		return false
	})
}
