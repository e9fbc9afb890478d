package scan

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

const (
	window    = 1024
	maxRanges = 20_000
)

type histogram [256]uint64

// entropyMeter counts each byte once. A section's histogram is the difference between
// the running totals at its two ends, so overlapping sections cost nothing more.
type entropyMeter struct {
	facts *sample.Facts
	out   *report.Entropy

	at     int64
	total  histogram
	marks  []int64 // the ends of sections that are still ahead, in order
	totals map[int64]*histogram

	stepSum     float64
	stepWindows int64
	overflowed  bool
}

func newEntropyMeter(facts *sample.Facts, size int64, o Options) *entropyMeter {
	perPoint := int64(window * o.CurvePoints)
	facts.Entropy = report.Entropy{Threshold: o.Threshold, Step: max((size+perPoint-1)/perPoint, 1) * window}
	m := &entropyMeter{facts: facts, out: &facts.Entropy, totals: map[int64]*histogram{}}
	m.eachSpan(func(s sample.Span, _ *float64) { m.marks = append(m.marks, s.Offset, s.End()) })
	slices.Sort(m.marks)
	m.marks = slices.Compact(m.marks)
	return m
}

func (m *entropyMeter) eachSpan(visit func(sample.Span, *float64)) {
	for _, list := range [][]report.Section{m.facts.Sections, m.facts.Segments} {
		for i := range list {
			if s := &list[i]; s.Size > 0 {
				visit(sample.Span{Offset: s.Offset, Size: s.Size}, &s.Entropy)
			}
		}
	}
	id := m.facts.Identity
	for _, r := range []*report.Range{id.Overlay, id.Certificates, id.Symbols} {
		if r != nil {
			visit(sample.Span{Offset: r.Offset, Size: r.Size}, &r.Entropy)
		}
	}
}

// add takes whole windows, but for the file's last.
func (m *entropyMeter) add(chunk []byte) {
	for w := range slices.Chunk(chunk, window) {
		for ; len(m.marks) > 0 && m.marks[0] < m.at+int64(len(w)); m.marks = m.marks[1:] {
			total := m.total
			for _, b := range w[:max(m.marks[0]-m.at, 0)] {
				total[b]++
			}
			m.totals[m.marks[0]] = &total
		}
		m.note(m.count(w), int64(len(w)))
	}
}

// weights holds n·log₂n, in units that keep a window's sum whole and within 32 bits.
var weights = sync.OnceValue(func() *[2 * window]uint32 {
	var t [2 * window]uint32
	for n := 1; n <= window; n++ {
		t[n] = uint32(math.Round(float64(n) * math.Log2(float64(n)) * weightUnit))
	}
	return &t
})

const weightUnit = 1 << 18

// count adds w to the total and returns its entropy.
func (m *entropyMeter) count(w []byte) float64 {
	if bytes.Equal(w[1:], w[:len(w)-1]) { // padding, which is also the slowest to count
		m.total[w[0]] += uint64(len(w))
		return 0
	}
	// With four tables, a repeated byte does not wait for its own last increment.
	var a, b, c, d [256]uint16
	rest := w
	for ; len(rest) >= 8; rest = rest[8:] {
		a[rest[0]]++
		b[rest[1]]++
		c[rest[2]]++
		d[rest[3]]++
		a[rest[4]]++
		b[rest[5]]++
		c[rest[6]]++
		d[rest[7]]++
	}
	for _, v := range rest {
		a[v]++
	}
	var sum uint32
	weight, total := weights(), &m.total
	for i := range 256 {
		n := a[i] + b[i] + c[i] + d[i]
		total[i] += uint64(n)
		sum += weight[n%(2*window)]
	}
	return float64(weight[len(w)]-sum) / weightUnit / float64(len(w))
}

// note puts one window in the curve and the ranges. Until finish, a range's entropy is a sum.
func (m *entropyMeter) note(entropy float64, size int64) {
	if entropy > m.out.Threshold {
		switch ranges, n := m.out.HighRanges, len(m.out.HighRanges); {
		case n > 0 && ranges[n-1].Offset+ranges[n-1].Size == m.at:
			ranges[n-1].Size += size
			ranges[n-1].Entropy += entropy * float64(size)
		case n < maxRanges:
			m.out.HighRanges = append(ranges, report.Range{Offset: m.at, Size: size, Entropy: entropy * float64(size)})
		default:
			m.overflowed = true
		}
	}
	m.at += size
	m.stepSum += entropy
	if m.stepWindows++; m.stepWindows*window == m.out.Step {
		m.point()
	}
}

func (m *entropyMeter) point() {
	m.out.Curve = append(m.out.Curve, math.Round(m.stepSum/float64(m.stepWindows)*100)/100)
	m.stepSum, m.stepWindows = 0, 0
}

func (m *entropyMeter) finish() {
	if m.stepWindows > 0 {
		m.point()
	}
	if m.overflowed {
		m.facts.Gap(sample.Limit, "only the first %d ranges of high entropy are listed; the curve covers the whole file", maxRanges)
	}
	for i, r := range m.out.HighRanges {
		m.out.HighRanges[i].Entropy = round(r.Entropy / float64(r.Size))
	}
	m.out.Overall = between(new(histogram), &m.total)
	for _, mark := range m.marks {
		m.totals[mark] = &m.total
	}
	m.eachSpan(func(s sample.Span, entropy *float64) { *entropy = between(m.totals[s.Offset], m.totals[s.End()]) })
}

func between(from, to *histogram) float64 {
	var size, sum float64
	for i := range to {
		if n := float64(to[i] - from[i]); n > 0 {
			size += n
			sum += n * math.Log2(n)
		}
	}
	if size == 0 {
		return 0
	}
	return round(max(math.Log2(size)-sum/size, 0))
}

func round(entropy float64) float64 { return math.Round(entropy*1e4) / 1e4 }
