// Package toolchain names what made a program: its compiler, packer and installer.
package toolchain

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// packerSections are the section names that packers and protectors leave.
var packerSections = []struct{ packer, names string }{
	{"UPX", "UPX0 UPX1 UPX2 UPX_DATA __XHDR"},
	{"ASPack", ".aspack"},
	{"MPRESS", ".MPRESS1 .MPRESS2"},
	{"Themida", ".themida .winlice"},
	{"VMProtect", ".vmp0 .vmp1"},
	{"Enigma", ".enigma1 .enigma2"},
	{"PECompact", "PEC2 PECompact2 pec1"},
	{"Petite", ".petite"},
	{"NsPack", ".nsp0 nsp0"},
	{"Upack", ".Upack .ByDwing"},
}

// marker is a text that names a tool.
type marker struct{ text, tool string }

// The markers, each list with the most telling first.
var (
	compilers = []marker{
		{"/rustc/", "Rust"}, {"Nuitka", "Nuitka"}, {"fatal.nim", "Nim"}, {`SOFTWARE\Borland\Delphi`, "Delphi"}, {"Embarcadero Delphi", "Delphi"},
		{"FPC 3.", "Free Pascal"}, {"MSVBVM60.DLL", "Visual Basic 6"}, {"Mingw-w64 runtime", "MinGW"}, {"mingw runtime", "MinGW"},
		{"libswiftCore", "Swift"}, {"clang version", "Clang"}, {"GCC: (", "GCC"},
	}
	installers = []marker{
		{"NullsoftInst", "NSIS"}, {"Inno Setup Setup Data", "Inno Setup"}, {"InstallShield Setup", "InstallShield"}, {".wixburn", "WiX Burn"},
		{"AU3!EA06", "AutoIt"}, {";!@Install@!UTF-8!", "7-Zip SFX"}, {"sfxrar.pdb", "WinRAR SFX"}, {"wextract.pdb", "IExpress"},
		{"Could not load PyInstaller", "PyInstaller"}, {"_MEIPASS", "PyInstaller"},
	}
	protectors = []marker{{"ConfusedByAttribute", "ConfuserEx"}, {"ConfuserEx v", "ConfuserEx"}, {"Powered by SmartAssembly", "SmartAssembly"}}
)

// Phrases lists the texts that [Identify] wants found.
func Phrases() (phrases []string) {
	for _, m := range slices.Concat(compilers, installers, protectors) {
		phrases = append(phrases, m.text)
	}
	return phrases
}

// Identify names the tools, after the pass, and says what they hide.
func Identify(d sample.Data, facts *sample.Facts, found map[string]report.Evidence, threshold float64) {
	id := &facts.Identity
	first := func(markers []marker) string {
		i := slices.IndexFunc(markers, func(m marker) bool { return found[m.text].Value == m.text })
		if i < 0 {
			return ""
		}
		return markers[i].tool
	}
	if compiler := first(compilers); id.Compiler == "" || compiler == "Rust" && id.Go == nil && id.DotNet == nil && facts.Format == "pe" {
		id.Compiler = compiler
	}
	if id.Overlay != nil && facts.Format == "pe" || hasSection(facts, "pydata") || found["AU3!EA06"].Value != "" && facts.Format == "pe" {
		id.Installer = first(installers)
	}
	if id.Installer != "" && id.Installer != "7-Zip SFX" {
		facts.Gap(sample.NotOpened, "what this %s package holds was not unpacked; extract it in a sandbox and triage the files", id.Installer)
	}
	if id.Go != nil {
		dropModuleHosts(d, facts)
	}
	if id.DotNet != nil {
		id.Packer = first(protectors)
	}
	id.Packer = cmp.Or(packer(d, facts), id.Packer)
	dense := slices.ContainsFunc(slices.Concat(facts.Sections, facts.Segments), func(s report.Section) bool {
		const least = 4 << 10
		return strings.HasSuffix(s.Perms, "x") && s.Size >= least && s.Entropy > threshold && (len(facts.Sections) == 0 || s.Name != "LOAD")
	})
	if id.Packer == "" && dense && slices.ContainsFunc(facts.Sections, unpackedInto) {
		id.Packer = "an unknown packer"
	}
	if id.Packer != "" || dense {
		facts.Gap(sample.Packed, "its code is packed or encrypted, so its capabilities could not be seen; unpack it in a sandbox, or detonate it")
	}
}

// unpackedInto reports whether s is room for code that the file does not hold as it is.
func unpackedInto(s report.Section) bool { return s.WX && s.Size == 0 && s.VirtualSize >= 4<<10 }

func packer(d sample.Data, facts *sample.Facts) string {
	for _, p := range packerSections {
		if slices.ContainsFunc(strings.Fields(p.names), func(name string) bool { return hasSection(facts, name) }) {
			return p.packer
		}
	}
	const head, tail = 1024, 64
	magic := []byte("UPX!")
	if bytes.Contains(d.At(0, head), magic) || bytes.Contains(d.At(d.Size()-tail, tail), magic) {
		return "UPX"
	}
	return ""
}

func hasSection(facts *sample.Facts, name string) bool {
	named := func(s report.Section) bool { return s.Name == name }
	return slices.ContainsFunc(facts.Sections, named) || slices.ContainsFunc(facts.Segments, named)
}
