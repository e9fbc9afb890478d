package scan

import (
	"bytes"
	"encoding/base64"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

func scanned(d sample.Data, sections ...report.Section) *sample.Facts {
	facts := &sample.Facts{File: report.File{Sections: sections}}
	new(Scanner).Scan(d, facts, Options{Threshold: 7.2, CurvePoints: 64})
	return facts
}

func TestPlantedIndicatorsAreFoundAtTheirOffsets(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	values := rapid.OneOf(rapid.StringMatching(`https?://[a-z]{4,9}\.example\.com/[a-z0-9]{1,300}`),
		rapid.StringMatching(`c2-[a-z]{4,12}\.(com|net|org)`), rapid.StringMatching(`19[0-8]\.[1-9][0-9]\.[1-9][0-9]\.[1-9][0-9]`))
	rapid.Check(t, func(t *rapid.T) {
		value, key := values.Draw(t, "value"), rapid.ByteMin(1).Draw(t, "key")
		plain, wide := []byte(value), fixture.Wide(value)
		encoded := map[string][]byte{
			"ascii": plain, "utf-16le": wide, "xor": fixture.XOR([]byte("\x00"+value+"\x00"), key),
			"base64":      base64.StdEncoding.AppendEncode(nil, []byte(strings.Repeat(" ", int(key%3))+value)),
			"base64 wide": fixture.Wide(base64.StdEncoding.EncodeToString(wide)),
		}
		how := rapid.SampledFrom([]string{"ascii", "utf-16le", "xor", "base64", "base64 wide"}).Draw(t, "how")
		file := fixture.Random(chunkSize + 3*margin)
		at := chunkSize + rapid.OneOf(rapid.IntRange(-700, 70), rapid.IntRange(-2*margin, 2*margin)).Draw(t, "at")
		copy(file[at:], slices.Concat([]byte{0, 0, 0}, encoded[how], []byte{0, 0, 0}))

		facts := scanned(sample.Bytes(file))
		if !slices.ContainsFunc(facts.IOCs, func(i report.Indicator) bool {
			return i.Value == value && i.Count == 1 && strings.HasPrefix(how, i.Encoding)
		}) {
			t.Fatalf("not found once: %+v", facts.IOCs)
		}
		if err := fixture.CheckOffsets(file, &facts.File); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(facts.File, scanned(sample.File(bytes.NewReader(file), int64(len(file)))).File); diff != "" {
			t.Fatalf("memory and stream differ: %s", diff)
		}
	})
}

func TestHardToSeeIndicators(t *testing.T) {
	const url = "http://hidden.example.com/stage2"
	blob := base64.StdEncoding.EncodeToString(slices.Concat(fixture.Random(chunkSize+40), []byte("\x00"+url+"\x00"), fixture.Random(999)))
	var wrapped string
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x ", 50)+url))), 76) {
		wrapped += string(line) + "\r\n"
	}
	for name, file := range map[string][]byte{
		"deep in a blob":       []byte("x=" + blob),
		"across lines":         []byte(wrapped),
		"stuck to a word":      []byte("key" + base64.StdEncoding.EncodeToString([]byte(url))),
		"wide under XOR":       fixture.XOR(fixture.Wide(url), 0x21),
		"key is in the text":   slices.Concat(fixture.XOR([]byte(url), 'e'), make([]byte, 8)),
		"printable padding":    slices.Concat(make([]byte, 8), fixture.XOR([]byte(url), 'A'), make([]byte, 8)),
		"in a certificate":     []byte("\x86\x20" + url + "0Z"),
		"wide after an ASCII":  slices.Concat([]byte("name\x00"), fixture.Wide(url)),
		"at the very last bit": []byte(strings.Repeat("\x01", 64-len(url)) + url),
	} {
		facts := scanned(sample.Bytes(file))
		if len(facts.IOCs) == 0 || facts.IOCs[0].Value != url || fixture.CheckOffsets(file, &facts.File) != nil {
			t.Errorf("%s: %+v", name, facts.IOCs)
		}
	}
}

func entropyOf(b []byte) (bits float64) {
	for v := range 256 {
		if p := float64(bytes.Count(b, []byte{byte(v)})) / float64(len(b)); p > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

func TestEntropy(t *testing.T) {
	file := slices.Concat(make([]byte, 700<<10), fixture.Random(3<<10), bytes.Repeat([]byte("abcd"), 5001))
	facts := scanned(sample.Bytes(file), report.Section{Offset: 700<<10 - 77, Size: 5000}, report.Section{Offset: 701 << 10, Size: 1 << 30})
	e := facts.Entropy
	for i, pair := range [][2]float64{{e.Overall, entropyOf(file)}, {facts.Sections[0].Entropy, entropyOf(file[700<<10-77:][:5000])},
		{facts.Sections[1].Entropy, entropyOf(file[701<<10:])}, {e.Curve[len(e.Curve)-1], 2}} {
		if math.Abs(pair[0]-pair[1]) > 1e-3 {
			t.Errorf("%d: got %v, want %v", i, pair[0], pair[1])
		}
	}
	if len(e.HighRanges) != 1 || e.HighRanges[0].Offset != 700<<10 || e.HighRanges[0].Size != 3<<10 || len(e.Curve) > 64 {
		t.Errorf("ranges %+v, %d points", e.HighRanges, len(e.Curve))
	}
}

func TestAFloodIsCappedAndHidesNoOtherType(t *testing.T) {
	var b bytes.Buffer
	for i := range MaxIndicators + 1 {
		fmt.Fprintf(&b, "host%d.example.com\n", i)
	}
	facts := scanned(sample.Bytes(append(b.Bytes(), "203.0.113.7"...)))
	if n := len(facts.IOCs); n != MaxIndicators+1 || facts.IOCs[n-1].Type != report.IPv4 || len(facts.NotSeen) != 1 {
		t.Errorf("%d indicators, gaps %v", n, facts.NotSeen)
	}
}

type countingReader struct {
	*bytes.Reader
	read int
}

func (c *countingReader) ReadAt(p []byte, off int64) (int, error) {
	c.read += len(p)
	return c.Reader.ReadAt(p, off)
}

func TestEachByteIsReadOnce(t *testing.T) {
	r := &countingReader{Reader: bytes.NewReader(fixture.Random(3*chunkSize + 5))}
	if scanned(sample.File(r, r.Size())); int64(r.read) != r.Size() {
		t.Errorf("read %d of %d bytes", r.read, r.Size())
	}
	if facts := scanned(sample.File(r, r.Size()+1)); facts.Hashes.SHA256 != "" || len(facts.NotSeen) != 1 {
		t.Errorf("a file that shrank gave %+v, %v", facts.Hashes, facts.NotSeen)
	}
}

func FuzzScan(f *testing.F) {
	f.Add(slices.Concat(fixture.Wide("http://a.example.com/"), fixture.XOR([]byte("\x00198.51.100.7\x00"), 9), []byte("aHR0cDovL2V4YW1wbGUuY29tLw==")))
	f.Fuzz(func(t *testing.T, file []byte) {
		if err := fixture.CheckOffsets(file, &scanned(sample.Bytes(file)).File); err != nil {
			t.Error(err)
		}
	})
}
