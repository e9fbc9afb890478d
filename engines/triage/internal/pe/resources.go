package pe

import (
	"strconv"
	"strings"

	"glovebox/engines/triage/internal/sample"
)

const (
	maxResources = 1 << 17
	versionType  = "16"
)

// resourceWalk goes through the tree of type, name and language.
type resourceWalk struct {
	*file
	root    int64
	visited int
}

func (f *file) resources() {
	if root, ok := f.locate(dirResource, "resource directory"); ok {
		(&resourceWalk{file: f, root: root}).directory(root, nil)
	}
}

func (w *resourceWalk) directory(at int64, path []string) {
	const isOffset, levels = 1 << 31, 3
	head := w.data.LE(at, 16)
	for i := range head.U16(12) + head.U16(14) {
		entry := w.data.LE(at+16+8*i, 8)
		if w.visited++; w.visited > maxResources {
			w.Capped("resources", maxResources)
			return
		}
		if entry.Len() < 8 || len(path) == levels {
			w.Damage("the resource directory at %#x cannot be read", at)
			return
		}
		name := strconv.FormatInt(entry.U32(0), 10)
		if entry.U32(0)&isOffset != 0 {
			const longest = 128
			text := w.root + entry.U32(0) - isOffset
			name, _ = sample.Wide(w.data.At(text+2, 2*min(w.data.LE(text, 2).U16(0), longest)))
		}
		if target := entry.U32(4); target&isOffset != 0 {
			w.directory(w.root+target-isOffset, append(path, name))
		} else {
			w.leaf(w.data.LE(w.root+target, 8), append(path, name))
		}
	}
}

func (w *resourceWalk) leaf(r sample.Record, path []string) {
	const smallestFile = 64
	span := sample.Span{Offset: w.offset(r.U32(0)), Size: r.U32(4)}
	switch {
	case span.Offset < 0: // packers leave the entries and move the data
	case path[0] == versionType:
		w.Quiet = append(w.Quiet, span)
		if w.Identity.Version == nil {
			w.Identity.Version = map[string]string{}
			w.versionBlocks(w.data.At(span.Offset, min(span.Size, 1<<16)), 0)
		}
	case span.Size >= smallestFile:
		w.Parts = append(w.Parts, sample.Part{Span: span, Kind: "resource", Name: "resource/" + strings.Join(path, "/")})
	}
}

// versionBlocks reads sibling blocks of a version resource. The strings lie at depth 3:
// VS_VERSION_INFO, StringFileInfo, a language, a key.
func (f *file) versionBlocks(b []byte, depth int) {
	const header, stringDepth = 6, 3
	for d := sample.Bytes(b); d.Size() >= header; {
		length := d.LE(0, 2).U16(0)
		if length < header {
			return
		}
		block := d.Slice(0, length)
		key, n := sample.Wide(block.At(header, length))
		value := sample.Align(header+n+2, 4)
		switch {
		case depth == stringDepth:
			if _, seen := f.Identity.Version[key]; !seen {
				f.Identity.Version[key], _ = sample.Wide(block.At(value, length))
			}
		case key != "VarFileInfo":
			f.versionBlocks(block.At(sample.Align(value+block.LE(2, 2).U16(0), 4), length), depth+1)
		}
		d = d.Slice(sample.Align(length, 4), d.Size())
	}
}
