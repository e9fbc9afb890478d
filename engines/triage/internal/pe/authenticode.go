package pe

import (
	"bytes"
	"crypto"
	"crypto/x509/pkix"
	"encoding/asn1"
	"hash"

	"glovebox/engines/triage/internal/cms"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

const maxSignatures = 32

// authenticode gathers the digests that the signatures claim, to compare after the pass.
type authenticode struct {
	*file
	sums   map[crypto.Hash]hash.Hash
	claims []claim
}

type claim struct {
	signature report.Signature
	hash      crypto.Hash // 0 if it could not be read
	digest    []byte
}

func (f *file) signatures() {
	const header, pkcsSignedData = 8, 2
	table := f.directory(dirSecurity)
	if table.Offset == 0 || table.Size == 0 {
		return
	}
	a := &authenticode{file: f, sums: map[crypto.Hash]hash.Hash{}}
	for at := table.Offset; at+header <= table.End() && len(a.claims) <= maxSignatures; {
		r := f.data.LE(at, header)
		size := r.U32(0)
		if size == 0 && at > table.Offset && r.Len() == header {
			break // padding
		}
		if size <= header || size > cms.MaxSize || !f.data.Has(at, size) || r.U16(6) != pkcsSignedData {
			f.Damage("the certificate table's entry at %#x cannot be read", at)
			break
		}
		a.read(f.data.At(at+header, size-header), at, false)
		at += sample.Align(size, 8)
	}
	a.tap(table)
}

func (a *authenticode) read(der []byte, at int64, nested bool) {
	if len(a.claims) >= maxSignatures {
		a.Capped("signatures", maxSignatures)
		return
	}
	c := claim{signature: report.Signature{Kind: "authenticode", Offset: at, Nested: nested}}
	signed, err := cms.Parse(der)
	if err == nil {
		signed.Describe(signed.Content(), &c.signature)
		c.hash, c.digest, err = indirectData(signed.Content())
	}
	if err != nil {
		c.signature.Problem = sample.Text([]byte(err.Error()))
		a.Damage("the signature at %#x cannot be read", at)
		a.claims = append(a.claims, c)
		return
	}
	c.signature.Algorithm, a.sums[c.hash] = c.hash.String(), c.hash.New()
	a.claims = append(a.claims, c)
	for _, inner := range signed.Unsigned(asn1.ObjectIdentifier{1, 3, 6, 1, 4, 1, 311, 2, 4, 1}) {
		a.read(inner, at, true)
	}
}

// indirectData reads the file's digest from the fields of an SpcIndirectDataContent.
func indirectData(fields []byte) (crypto.Hash, []byte, error) {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Digest    []byte
	}
	rest, err := asn1.Unmarshal(fields, new(asn1.RawValue))
	if err == nil {
		_, err = asn1.Unmarshal(rest, &info)
	}
	if err != nil {
		return 0, nil, err
	}
	algorithm, err := cms.Hash(info.Algorithm.Algorithm)
	return algorithm, info.Digest, err
}

// tap hashes all but the checksum, the table and its directory entry. Bytes after the
// table are hashed too, so that appending to a signed file shows.
func (a *authenticode) tap(table sample.Span) {
	checksum, entry := a.start+coffSize+64, a.directoryAt(dirSecurity)
	between := func(from, to int64) sample.Span { return sample.Span{Offset: from, Size: to - from} }
	covered := []sample.Span{between(0, checksum), between(checksum+4, entry), between(entry+8, table.Offset), between(table.End(), a.data.Size())}
	a.Taps = append(a.Taps, sample.Tap{
		Chunk: func(off int64, chunk []byte) {
			for _, sum := range a.sums {
				for _, span := range covered {
					sum.Write(span.Clip(off, chunk))
				}
			}
		},
		Done: func() {
			for _, c := range a.claims {
				c.signature.DigestMatches = c.hash != 0 && bytes.Equal(a.sums[c.hash].Sum(nil), c.digest)
				a.Signatures = append(a.Signatures, c.signature)
			}
		},
	})
}
