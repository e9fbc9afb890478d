// Package triageview presents triage reports: as tables that the terminal and the HTML
// page share, as that page, and as STIX.
//
// In a table the first row names the columns. Indicators are defanged; escaping the rest
// is for whoever draws it.
package triageview

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/triage/report"
	"glovebox/internal/escape"
)

// Level is a level in words.
func Level(l report.Level) string { return strings.ReplaceAll(string(l), "_", " ") }

// Clip shortens s to about n characters.
func Clip(s string, n int) string {
	if runes := []rune(s); len(runes) > n {
		return string(runes[:n]) + "…"
	}
	return s
}

// Facts lists what a file is, as labels and values. It has no row of column names.
func Facts(f *report.File) (rows [][]string) {
	add := func(label string, values ...string) {
		if value := join(", ", values...); value != "" {
			rows = append(rows, []string{label, Clip(value, 300)})
		}
	}
	id, h := f.Identity, cmp.Or(f.Header, new(report.Header))
	add("Format", join(" ", cmp.Or(h.Class, f.Format), h.Kind), id.Language, id.Charset, f.Arch, h.Subsystem, fmt.Sprintf("%d bytes", f.Size))
	add("SHA-256", f.Hashes.SHA256)
	add("SHA-1", f.Hashes.SHA1)
	add("MD5", f.Hashes.MD5)
	add("imphash", f.Hashes.Imphash)
	add("Rich hash", f.Hashes.Rich)
	add("ssdeep", f.Hashes.SSDeep)
	add("Link time", h.Timestamp)
	add("Entry point", h.Entry)
	add("Compiler", id.Compiler)
	add("Packer", id.Packer)
	add("Installer", id.Installer)
	add("PDB path", id.PDBPath)
	for _, key := range []string{"FileDescription", "CompanyName", "ProductName", "FileVersion", "OriginalFilename"} {
		add(key, id.Version[key])
	}
	add("Interpreter", id.Interpreter)
	add("Run path", id.RunPath...)
	add("Hardening", hardening(id.Hardening)...)
	add("Entitlements", id.Entitlements...)
	add("Libraries", f.Libraries...)
	if len(f.Imports)+len(f.Exports) > 0 {
		add("Symbols", fmt.Sprintf("%d imported, %d exported", len(f.Imports), len(f.Exports)))
	}
	add("TLS callbacks", each(id.TLSCallbacks, func(c report.Callback) string { return c.Address })...)
	if o := id.Overlay; o != nil {
		add("Overlay", fmt.Sprintf("%d bytes at %#x, entropy %.2f", o.Size, o.Offset, o.Entropy))
	}
	if n := id.DotNet; n != nil {
		add(".NET", n.Module, n.Runtime, fmt.Sprintf("%d types, %d P/Invoke imports, %d user strings", len(n.Types), len(n.PInvoke), len(n.UserStrings)))
	}
	if g := id.Go; g != nil {
		add("Go module", g.Path, fmt.Sprintf("%d dependencies", len(g.Dependencies)), g.Settings["vcs.revision"])
	}
	if a := id.Android; a != nil {
		add("Android app", a.Package, a.Version, fmt.Sprintf("%d components", len(a.Components)))
		add("Permissions", each(a.Permissions, func(t report.Text) string { return strings.TrimPrefix(t.Value, "android.permission.") })...)
	}
	return rows
}

func hardening(h *report.Hardening) []string {
	if h == nil {
		return nil
	}
	has := map[string]bool{"PIE": h.PIE, "NX": h.NX, "canary": h.Canary, "fortify": h.Fortify}
	words := each(slices.Sorted(maps.Keys(has)), func(name string) string { return either(has[name], name, "no "+name) })
	return append(words, "RELRO "+h.RELRO, either(h.Stripped, "stripped", ""), either(h.Static, "static", ""))
}

// Sections lists the sections, or the segments if there are none or one is writable code.
func Sections(f *report.File) [][]string {
	rows := [][]string{{"NAME", "OFFSET", "SIZE", "PERMS", "ENTROPY", ""}}
	segments := slices.DeleteFunc(slices.Clone(f.Segments), func(s report.Section) bool { return len(f.Sections) > 0 && !s.WX })
	for _, s := range slices.Concat(segments, f.Sections) {
		notes := join(", ", either(s.WX, "writable and executable", ""), either(s.Entropy > f.Entropy.Threshold, "high entropy", ""))
		rows = append(rows, []string{join(" ", s.Arch, Clip(cmp.Or(s.LongName, s.Name), 40)), hex(s.Offset),
			strconv.FormatInt(s.Size, 10), s.Perms, fmt.Sprintf("%.2f", s.Entropy), notes})
	}
	return rows
}

// Signatures lists the signatures, and what was and was not checked.
func Signatures(f *report.File) [][]string {
	rows := [][]string{{"OFFSET", "DIGEST", "SIGNATURE", "SIGNER (chain not checked)"}}
	for _, s := range f.Signatures {
		digest, signature := either(s.DigestMatches, "matches", "DOES NOT MATCH"), either(s.SignatureVerifies, "verifies", "DOES NOT VERIFY")
		signer := join(" ", Clip(s.Signer, 120), either(s.SelfSigned, "(self-signed)", ""))
		if s.Kind == "macho-adhoc" {
			signature, signer = "none", "ad hoc: nobody"
		}
		if s.Algorithm == "" {
			digest, signature, signer = "not checked", "not checked", s.Problem
		}
		rows = append(rows, []string{hex(s.Offset), digest, signature, signer})
	}
	return rows
}

// Capabilities lists the capabilities, each with its evidence.
func Capabilities(f *report.File) [][]string {
	rows := [][]string{{"SEVERITY", "ATT&CK", "HAS THE MEANS TO", "EVIDENCE"}}
	for _, c := range f.Capabilities {
		rows = append(rows, []string{c.Severity, c.Attack, c.Name, evidence(c.Evidence)})
	}
	return rows
}

// Matches lists the YARA matches.
func Matches(f *report.File) [][]string {
	rows := [][]string{{"RULE", "EVIDENCE"}}
	for _, m := range f.YARA {
		rows = append(rows, []string{m.Rule, evidence(m.Evidence)})
	}
	return rows
}

func evidence(all []report.Evidence) string {
	const most = 4
	return join(", ", each(all[:min(len(all), most)], func(e report.Evidence) string {
		value := Clip(e.Value, 40)
		if e.Kind == "text" {
			value = escape.Defang(value)
		}
		return value + " " + hex(e.Offset)
	})...)
}

// Indicators lists the indicators.
func Indicators(f *report.File) [][]string {
	rows := [][]string{{"OFFSET", "TYPE", "ENCODING", "VALUE"}}
	for _, i := range f.IOCs {
		encoding := join(" ", i.Encoding, either(i.Encoding == report.XOR, fmt.Sprintf("%#02x", i.Key), ""))
		rows = append(rows, []string{i.OffsetHex, i.Type, encoding, escape.Defang(i.Value)})
	}
	return rows
}

// Imports lists the imports that are worth a look, a few to a row.
func Imports(f *report.File) [][]string {
	const width = 80
	rows := [][]string{{"FOR", "NAME AND OFFSET"}}
	sorted := slices.SortedStableFunc(slices.Values(f.SuspiciousImports), func(a, b report.Import) int { return cmp.Compare(a.Category, b.Category) })
	for i, entry := range sorted {
		last, cell := rows[len(rows)-1], entry.Name+" "+hex(entry.Offset)
		switch {
		case i == 0 || sorted[i-1].Category != entry.Category:
			rows = append(rows, []string{entry.Category, cell})
		case len(last[1])+len(cell) > width:
			rows = append(rows, []string{"", cell})
		default:
			last[1] += ", " + cell
		}
	}
	return rows
}

func hex(n int64) string { return fmt.Sprintf("%#x", n) }

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// join leaves out empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
