package macho

import (
	"bytes"
	"crypto"
	"encoding/xml"
	"hash"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/cms"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// The slots of a signature's blobs. Those below slotAlternate are hashed in the directory.
const (
	slotDirectory    = 0
	slotRequirements = 2
	slotEntitlements = 5
	slotDER          = 7
	slotAlternate    = 0x1000 // and the next four
	slotCMS          = 0x10000

	blobHeader = 8
)

func (f *file) signature(span sample.Span) {
	const superBlob, mostBlobs = 0xfade0cc0, 64
	if f.signed {
		return
	}
	f.signed = true
	all, blobs := f.data.Slice(span.Offset, span.Size), map[int64][]byte{}
	for i := range min(all.BE(8, 4).U32(0), mostBlobs) {
		entry := all.BE(12+8*i, 8)
		blobs[entry.U32(0)] = all.At(entry.U32(4), all.BE(entry.U32(4), blobHeader).U32(4))
	}
	out := report.Signature{Kind: "macho-adhoc", Offset: f.start + span.Offset}
	checks := f.directories(blobs, span.Offset, &out)
	if all.BE(0, 4).U32(0) != superBlob || len(checks) == 0 {
		f.Damage("the code signature at %#x cannot be read", out.Offset)
		return
	}
	if ber := blobs[slotCMS]; len(ber) > blobHeader {
		out.Kind = "macho"
		if signed, err := cms.Parse(ber[blobHeader:min(len(ber), cms.MaxSize)]); err != nil {
			out.Problem = sample.Text([]byte(err.Error()))
		} else {
			signed.Describe(blobs[slotDirectory], &out)
		}
	}
	f.entitlements(sample.Bytes(blobs[slotEntitlements]).At(blobHeader, 1<<20))
	f.Taps = append(f.Taps, sample.Tap{
		Chunk: func(off int64, chunk []byte) {
			for _, c := range checks {
				c.add(c.code.Clip(off, chunk))
			}
		},
		Done: func() {
			out.DigestMatches = !slices.ContainsFunc(checks, func(c *pageCheck) bool { return c.differs || c.seen < c.code.Size })
			f.Signatures = append(f.Signatures, out)
		},
	})
}

// directories returns a check for each code directory, or none if the first is unreadable.
func (f *file) directories(blobs map[int64][]byte, signatureAt int64, out *report.Signature) (checks []*pageCheck) {
	const magic, hasTeam, largestPage = 0xfade0c02, 0x20200, 31
	for _, slot := range []int64{slotDirectory, slotAlternate, slotAlternate + 1, slotAlternate + 2, slotAlternate + 3, slotAlternate + 4} {
		dir, r := sample.Bytes(blobs[slot]), sample.Record{Bytes: blobs[slot], Big: true}
		algorithm := map[int64]crypto.Hash{1: crypto.SHA1, 2: crypto.SHA256, 3: crypto.SHA256, 4: crypto.SHA384}[r.U8(37)]
		size := r.U8(36)
		if r.U32(0) != magic || algorithm == 0 || size < 20 || size > int64(algorithm.Size()) || r.U8(39) > largestPage {
			break
		}
		c := &pageCheck{code: sample.Span{Offset: f.start, Size: r.U32(32)}, page: 1 << r.U8(39), sum: algorithm.New(),
			hashes: dir.At(r.U32(16), r.U32(28)*size), size: int(size)}
		if c.page == 1 { // the code is one page
			c.page = c.code.Size
		}
		c.differs = c.code.Size < signatureAt
		for _, special := range []int64{slotRequirements, slotEntitlements, slotDER} {
			if blob, ok := blobs[special]; ok {
				c.sum.Write(blob)
				c.compare(dir.At(r.U32(16)-special*size, size))
			}
		}
		out.Algorithm, out.Identifier = algorithm.String(), dir.String(r.U32(20))
		if r.U32(8) >= hasTeam && r.U32(48) != 0 {
			out.Team = dir.String(r.U32(48))
		}
		checks = append(checks, c)
	}
	return checks
}

// pageCheck compares the code, page by page as it streams by, with a directory's hashes.
type pageCheck struct {
	code   sample.Span
	page   int64
	sum    hash.Hash
	hashes []byte
	size   int

	seen    int64
	differs bool
}

func (c *pageCheck) add(b []byte) {
	for len(b) > 0 && !c.differs {
		n := min(c.page-c.seen%c.page, int64(len(b)))
		c.sum.Write(b[:n])
		if c.seen, b = c.seen+n, b[n:]; c.seen%c.page == 0 || c.seen == c.code.Size {
			next := min(c.size, len(c.hashes))
			c.compare(c.hashes[:next])
			c.hashes = c.hashes[next:]
		}
	}
}

func (c *pageCheck) compare(want []byte) {
	c.differs = c.differs || !bytes.Equal(c.sum.Sum(nil)[:c.size], want)
	c.sum.Reset()
}

// entitlements lists a property list's keys: bare if true, else as key=value.
func (f *file) entitlements(plist []byte) {
	type node struct {
		XMLName  xml.Name
		Text     string   `xml:",chardata"`
		Elements []string `xml:",any"`
	}
	var doc struct {
		Dict struct {
			Nodes []node `xml:",any"`
		} `xml:"dict"`
	}
	if len(plist) > 0 && xml.Unmarshal(plist, &doc) != nil {
		f.Damage("the entitlements cannot be read")
	}
	for nodes := doc.Dict.Nodes; len(nodes) >= 2; nodes = nodes[2:] {
		entry, value := nodes[0].Text, nodes[1]
		switch value.XMLName.Local {
		case "true":
		case "false":
			entry += "=false"
		default:
			entry += "=" + strings.TrimSpace(value.Text) + strings.Join(value.Elements, ",")
		}
		if f.slice == "" || !slices.Contains(f.Identity.Entitlements, entry) {
			f.Identity.Entitlements = append(f.Identity.Entitlements, entry)
		}
	}
}
