package toolchain

import (
	"bytes"
	"debug/buildinfo"
	"encoding/binary"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// Prepare reads Go's build information, before the pass. Go and Rust store strings end
// to end, so for them it also finds where each starts.
func Prepare(d sample.Data, facts *sample.Facts) {
	const mostMappings = 32
	facts.Mappings = facts.Mappings[:min(len(facts.Mappings), mostMappings)]
	isGo := hasBuildInfo(d, facts)
	if isGo {
		readBuildInfo(d, facts)
	}
	if isGo || strings.Contains(facts.Identity.Compiler, "rustc") {
		(&cutter{facts: facts, isGo: isGo}).cut(d)
	}
}

func hasBuildInfo(d sample.Data, facts *sample.Facts) bool {
	const magic = "\xff Go buildinf:"
	return slices.ContainsFunc(facts.Sections, func(s report.Section) bool { return d.Is(s.Offset, magic) }) ||
		slices.ContainsFunc(facts.Mappings, func(m sample.Mapping) bool {
			return !m.Code && bytes.Contains(d.At(m.Offset, min(m.Size, 8<<10)), []byte(magic))
		})
}

func readBuildInfo(d sample.Data, facts *sample.Facts) {
	facts.Identity.Compiler = "Go"
	info, err := buildinfo.Read(d)
	if err != nil {
		return // obfuscators blank it
	}
	build := &report.GoBuild{Version: sample.Text([]byte(info.GoVersion)), Path: info.Path, Settings: map[string]string{}}
	for _, dep := range info.Deps {
		if facts.Room(dep.Path, dep.Version) {
			build.Dependencies = append(build.Dependencies, dep.Path+"@"+dep.Version)
		}
	}
	for _, setting := range info.Settings {
		if facts.Room(setting.Key, setting.Value) {
			build.Settings[setting.Key] = setting.Value
		}
	}
	facts.Identity.Go, facts.Identity.Compiler = build, "Go "+strings.TrimPrefix(build.Version, "go")
}

// dropModuleHosts takes out the domains that only start the path of one of the program's modules.
func dropModuleHosts(d sample.Data, facts *sample.Facts) {
	hosts := map[string]bool{}
	for _, module := range slices.Concat(facts.Identity.Go.Dependencies, []string{facts.Identity.Go.Path}) {
		host, _, _ := strings.Cut(module, "/")
		hosts[host] = true
	}
	facts.IOCs = slices.DeleteFunc(facts.IOCs, func(i report.Indicator) bool {
		return hosts[i.Value] && d.Is(i.Offset, i.Value+"/") && !d.Is(i.Offset-2, "//")
	})
}

// cutter marks each place in the data that code or a string header points to.
type cutter struct {
	facts *sample.Facts
	isGo  bool
}

func (c *cutter) cut(d sample.Data) {
	const step, overlap, most = 1 << 20, 16, 256 << 20
	budget := int64(most)
	for _, m := range c.facts.Mappings {
		for at := int64(0); at < min(m.Size, d.Size()-m.Offset) && budget > 0; at, budget = at+step, budget-step {
			b, address := d.At(m.Offset+at, min(step+overlap, m.Size-at)), m.Address+uint64(at)
			switch {
			case m.Code && strings.HasPrefix(c.facts.Arch, "x86"):
				c.x86(b, address)
			case m.Code && strings.HasPrefix(c.facts.Arch, "arm64"):
				c.arm64(b, address)
			}
			if c.isGo {
				c.headers(b)
				c.quietSymbols(m, at, b)
			}
		}
	}
}

// mark cuts at an address, and after length bytes from it.
func (c *cutter) mark(address, length uint64) {
	for _, m := range c.facts.Mappings {
		if into := address - m.Address; address >= m.Address && into < uint64(m.Size) {
			c.facts.Cuts.Add(m.Offset + int64(into))
			c.facts.Cuts.Add(m.Offset + int64(into+length))
			return
		}
	}
}

// x86 follows LEA of an address, which on amd64 is relative to the next instruction.
func (c *cutter) x86(code []byte, address uint64) {
	const lea, size = 0x8d, 6
	for i := 1; i+size <= len(code); i++ {
		if code[i] != lea || code[i+1]&0xc7 != 0x05 {
			continue
		}
		operand := binary.LittleEndian.Uint32(code[i+2:])
		if c.facts.Arch == "x86" {
			c.mark(uint64(operand), 0)
		} else if code[i-1]&0xfb == 0x48 {
			c.mark(address+uint64(int64(i+size)+int64(int32(operand))), 0)
		}
	}
}

// arm64 follows ADRP and then ADD to the same register.
func (c *cutter) arm64(code []byte, address uint64) {
	for i := 0; i+8 <= len(code); i += 4 {
		adrp, add := binary.LittleEndian.Uint32(code[i:]), binary.LittleEndian.Uint32(code[i+4:])
		if adrp&0x9f000000 == 0x90000000 && add&0xffc00000 == 0x91000000 && add>>5&31 == adrp&31 {
			pages := int64(int32((adrp>>5&0x7ffff<<2|adrp>>29&3)<<11) >> 11)
			c.mark((address+uint64(i))&^0xfff+uint64(pages<<12)+uint64(add>>10&0xfff), 0)
		}
	}
}

// headers follows each pointer that has a plausible length after it. In a 32-bit file too
// many numbers would pass for pointers.
func (c *cutter) headers(data []byte) {
	const longest, lowestAddress = 4096, 64 << 10
	if c.facts.Header == nil || c.facts.Header.Bits != 64 {
		return
	}
	for ; len(data) >= 16; data = data[8:] {
		pointer, length := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[8:])
		if length-1 < longest && pointer >= lowestAddress {
			c.mark(pointer, length)
		}
	}
}

// quietSymbols finds the table of function and file names, which in a PE file has no section.
func (c *cutter) quietSymbols(m sample.Mapping, at int64, data []byte) {
	if i := bytes.Index(data, []byte("\xf1\xff\xff\xff\x00\x00")); i >= 0 && i%8 == 0 && !m.Code && c.facts.Format == "pe" {
		table := sample.Record{Bytes: data[i:]}
		if word := table.U8(7); word == 4 || word == 8 {
			names, end := table.Int(8+3*word, word), table.Int(8+6*word, word)
			c.facts.Quiet = append(c.facts.Quiet, sample.Span{Offset: m.Offset + at + int64(i) + names, Size: min(end, m.Size) - names})
		}
	}
}
