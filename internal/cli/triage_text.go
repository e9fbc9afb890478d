package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glovebox/engines/triage/report"
	"glovebox/internal/triageview"
)

// shownRows bounds each list of the text view, which is meant for a ticket.
const shownRows = 40

func drawTree(p *page, t *report.Tree) {
	p.Line("%s: %s", t.Path, triageview.Level(t.Assessment.Level))
	for _, reason := range t.Assessment.Reasons {
		p.Line("  - %s", reason)
	}
	if t.Assessment.Level == report.NothingFound {
		p.Line("  No check found anything. That does not show that the file is safe.")
	}
	p.Line("")
	p.Table("", triageview.Facts(&t.File))
	drawList(p, "Sections", triageview.Sections(&t.File))
	drawEntropy(p, t.Entropy)
	drawFindings(p, &t.File, "")
	drawList(p, "Imports worth a look", triageview.Imports(&t.File))
	drawChildren(p, t)
	for _, d := range t.Diagnostics {
		p.Heading("From %s", d.Tool)
		p.Block(d.Output)
	}
}

func drawFindings(p *page, f *report.File, where string) {
	for _, t := range triageview.Document(f) {
		drawList(p, t.Title+where, t.Rows)
	}
	drawList(p, "Signatures"+where, triageview.Signatures(f))
	drawList(p, "Capabilities"+where, triageview.Capabilities(f))
	drawList(p, "YARA matches"+where, triageview.Matches(f))
	drawList(p, "Indicators"+where+" (defanged)", triageview.Indicators(f))
}

// drawList draws rows, of which the first names the columns, unless there is no other.
func drawList(p *page, title string, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	p.Heading("%s", title)
	p.Table("  ", rows[:min(len(rows), shownRows+1)])
	drawMore(p, len(rows)-1)
}

func drawMore(p *page, count int) {
	if count > shownRows {
		p.Line("  and %d more; --format json has all", count-shownRows)
	}
}

func drawEntropy(p *page, e report.Entropy) {
	const shownRanges = 4
	if len(e.Curve) == 0 {
		return
	}
	p.Heading("Entropy %.2f of 8", e.Overall)
	p.Line("  %s", sparkline(e.Curve))
	largest := slices.SortedStableFunc(slices.Values(e.HighRanges), func(a, b report.Range) int { return cmp.Compare(b.Size, a.Size) })
	var ranges []string
	for _, r := range largest[:min(len(largest), shownRanges)] {
		ranges = append(ranges, fmt.Sprintf("%#x-%#x", r.Offset, r.Offset+r.Size))
	}
	if len(largest) > shownRanges {
		ranges = append(ranges, fmt.Sprintf("and %d shorter", len(largest)-shownRanges))
	}
	if len(ranges) > 0 {
		p.Line("  above %.4g: %s", e.Threshold, strings.Join(ranges, ", "))
	}
}

// sparkline shows the highest point under each bar, so that a short burst is not lost.
func sparkline(curve []float64) string {
	const width = 72
	bars, n := []rune("▁▂▃▄▅▆▇█"), min(len(curve), width)
	line := make([]rune, n)
	for i := range line {
		peak := slices.Max(curve[i*len(curve)/n : (i+1)*len(curve)/n])
		line[i] = bars[min(max(int(peak), 0), len(bars)-1)]
	}
	return string(line)
}
