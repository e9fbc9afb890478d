package triageview

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"glovebox/engines/triage/report"
	"glovebox/internal/stix"
	"glovebox/internal/version"
)

// STIX writes a STIX 2.1 bundle. Every file and address is an observable. Only those of
// a suspicious file also become indicators, since receivers act on those.
func STIX(w io.Writer, trees []*report.Tree) error {
	b := stix.New()
	for _, tree := range ranked(trees) {
		parents := map[string]*stix.Object{tree.Ref: addFile(b, &tree.File)}
		for i := range tree.Children {
			c := &tree.Children[i]
			file := addFile(b, &c.File)
			if parent := parents[c.Parent]; parent != nil && !slices.Contains(parent.ContainsRefs, file.ID) {
				parent.ContainsRefs = append(parent.ContainsRefs, file.ID)
			}
			parents[c.Ref] = file
		}
	}
	return b.Write(w)
}

func addFile(b *stix.Bundle, f *report.File) *stix.Object {
	h := f.Hashes
	file, isNew := b.File(path.Base(f.Path), f.Size, map[string]string{"MD5": h.MD5, "SHA-1": h.SHA1, "SHA-256": h.SHA256, "SSDEEP": h.SSDeep})
	if !isNew {
		return file
	}
	analysis := b.Add(&stix.Object{Type: "malware-analysis", Product: "glovebox", Version: version.Number, Result: "unknown", SampleRef: file.ID})
	suspicious := f.Assessment.Level == report.Suspicious
	if suspicious && h.SHA256 != "" {
		analysis.Result = "suspicious"
		b.Indicator(stix.SHA256, h.SHA256, strings.Join(f.Assessment.Reasons, "; "))
	}
	listed := map[string]bool{}
	for _, i := range f.IOCs {
		if o := b.Address(i.Type, i.Value); o != nil {
			if !listed[o.ID] {
				listed[o.ID], analysis.Observed = true, append(analysis.Observed, o.ID)
			}
			if suspicious {
				b.Indicator(o.Type+":value", i.Value, fmt.Sprintf("At %s (%s) in the suspicious file %s. It may be harmless by itself.", i.OffsetHex, i.Encoding, f.Ref))
			}
		}
	}
	addNote(b, f, analysis)
	return file
}

// addNote has what STIX has no property for: the reasons, and what was not seen.
func addNote(b *stix.Bundle, f *report.File, analysis *stix.Object) {
	lines := slices.Concat(f.Assessment.Reasons, each(f.NotSeen, func(g report.Gap) string { return "not seen: " + g.Message }))
	if len(lines)+len(f.Capabilities) == 0 {
		return
	}
	about := []string{analysis.ID, analysis.SampleRef}
	for _, c := range f.Capabilities {
		about = append(about, b.Technique(c.Name, c.Attack).ID)
	}
	b.Add(&stix.Object{Type: "note", Content: join("\n", Level(f.Assessment.Level), strings.Join(lines, "\n")), ObjectRefs: about})
}
