package scan

import (
	"bytes"
	"cmp"
	"slices"

	"glovebox/engines/triage/internal/ioc"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// MaxIndicators bounds the distinct indicators of one type and encoding in a file, so
// that a flood of one kind hides no other.
const MaxIndicators = 5000

// textScanner finds indicators and phrases in a file's strings.
type textScanner struct {
	facts   *sample.Facts
	phrases *Phrases
	quiet   []sample.Span // in order, apart
	prose   bool
	view    view

	kinds map[kind]*tally
	hits  map[string]report.Evidence

	runs   runFinder
	base64 base64Decoder
	xor    xorDecoder
}

type kind struct{ typ, encoding string }

type tally struct {
	index  map[string]int // into facts.IOCs
	capped bool
}

// layer says how a text lies in the file.
type layer struct {
	encoding string
	key      byte
	wide     bool  // under base64 or XOR
	offset   int64 // of the text's first character
	stride   int   // bytes a character

	// within maps a span onward, when offset counts in decoded bytes.
	within func(sample.Span) sample.Span
	accept func(ioc.Match) bool // nil accepts all
}

func (l *layer) span(start, end int) sample.Span {
	s := sample.Span{Offset: l.offset + int64(start*l.stride), Size: int64((end - start) * l.stride)}
	if l.within != nil {
		return l.within(s)
	}
	return s
}

func (t *textScanner) reset(facts *sample.Facts, phrases *Phrases) {
	t.facts, t.phrases, t.prose = facts, phrases, facts.Identity.Charset != ""
	t.kinds, t.hits, t.quiet = map[kind]*tally{}, map[string]report.Evidence{}, nil
	slices.SortFunc(facts.Quiet, func(a, b sample.Span) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, s := range facts.Quiet {
		if n := len(t.quiet); n > 0 && s.Offset <= t.quiet[n-1].End() {
			t.quiet[n-1].Size = max(t.quiet[n-1].End(), s.End()) - t.quiet[n-1].Offset
		} else {
			t.quiet = append(t.quiet, s)
		}
	}
}

func (t *textScanner) scan(v view) {
	t.view = v
	t.runs.load(v.bytes)
	t.runs.ascii(func(start, end int) {
		if end <= v.lo || start >= v.hi {
			return
		}
		if from, to, ok := derString(v.bytes, start, end); ok {
			t.plain(v.bytes[from:to], &layer{encoding: report.ASCII, offset: v.base + int64(from), stride: 1})
			start = to
		}
		t.pieces(start, end)
	})
	wide, low := report.UTF16LE, 0
	if t.facts.Identity.Charset == report.UTF16BE {
		wide, low = report.UTF16BE, 1
	}
	t.runs.wide(v.bytes, low == 1, func(start int, text []byte) {
		t.plain(text, &layer{encoding: wide, offset: v.base + int64(start-low), stride: 2})
	})
	t.findXOR()
}

// derString finds the URL of a certificate in a run. The byte after it is often printable,
// so only its length says where it ends.
func derString(b []byte, start, end int) (from, to int, ok bool) {
	const uri, ia5 = 0x86, 0x16
	for from = max(start, 2); from <= start+1; from++ {
		if tag := b[from-2]; (tag == uri || tag == ia5) && bytes.HasPrefix(b[from:], []byte("http")) {
			to = from + int(b[from-1])
			return from, to, to <= end
		}
	}
	return 0, 0, false
}

// pieces scans an ASCII run, cut where the format says that one string ends.
func (t *textScanner) pieces(start, end int) {
	v, cuts := &t.view, t.facts.Cuts
	for start < end {
		stop := end
		for i := start + 1; len(cuts) > 0 && i < stop; i++ {
			if cuts.Has(v.base + int64(i)) {
				stop = i
			}
		}
		if stop-start >= minRun {
			t.plain(v.bytes[start:stop], &layer{encoding: report.ASCII, offset: v.base + int64(start), stride: 1})
		}
		start = stop
	}
}

// plain scans text that stands in the file as it is.
func (t *textScanner) plain(text []byte, l *layer) {
	t.search(text, l)
	if len(text) >= minBase64 {
		t.findBase64(text, *l)
	}
}

func (t *textScanner) search(text []byte, l *layer) {
	quiet := len(t.quiet) > 0 && t.isQuiet(l.span(0, 1).Offset)
	if !quiet || t.facts.Identity.Go != nil {
		t.phrases.find(text, func(phrase string, start int) {
			if _, seen := t.hits[phrase]; !seen {
				end := start + len(phrase)
				t.hits[phrase] = report.Evidence{Kind: "text", Value: string(text[start:end]), Offset: l.span(start, end).Offset, Encoding: l.encoding}
			}
		})
	}
	if bytes.IndexByte(text, '.') < 0 && bytes.IndexByte(text, ':') < 0 {
		return
	}
	ioc.Find(text, t.prose, func(m ioc.Match) {
		if (!quiet || !m.Bare) && (l.accept == nil || l.accept(m)) {
			t.record(m.Type, text[m.Start:m.End], l, l.span(m.Start, m.End))
		}
	})
}

func (t *textScanner) isQuiet(off int64) bool {
	i, exact := slices.BinarySearchFunc(t.quiet, off, func(s sample.Span, off int64) int { return cmp.Compare(s.Offset, off) })
	return exact || i > 0 && t.quiet[i-1].Holds(off)
}

func (t *textScanner) record(typ string, value []byte, l *layer, at sample.Span) {
	if !t.view.owns(at.Offset) {
		return
	}
	seen := t.kinds[kind{typ, l.encoding}]
	if seen == nil {
		seen = &tally{index: map[string]int{}}
		t.kinds[kind{typ, l.encoding}] = seen
	}
	switch i, known := seen.index[string(value)]; {
	case known:
		t.facts.IOCs[i].Count++
	case len(seen.index) < MaxIndicators:
		found := report.Indicator{Type: typ, Value: string(value), Offset: at.Offset, OffsetHex: sample.Hex(at.Offset),
			Length: int(at.Size), Encoding: l.encoding, Key: int(l.key), Wide: l.wide, Count: 1}
		seen.index[found.Value] = len(t.facts.IOCs)
		t.facts.IOCs = append(t.facts.IOCs, found)
	case !seen.capped:
		seen.capped = true
		t.facts.Capped("distinct indicators of type "+typ, MaxIndicators)
	}
}

// finish puts hidden indicators first, since a page or a screen may show only the first few.
func (t *textScanner) finish() {
	rank := func(i report.Indicator) int {
		if i.Hidden() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(t.facts.IOCs, func(a, b report.Indicator) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Offset, b.Offset))
	})
}
