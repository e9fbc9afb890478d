package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/triage/report"
	"glovebox/internal/escape"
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
	drawChildren(p, t.Children)
	for _, d := range t.Diagnostics {
		p.Heading("From %s", d.Tool)
		p.Block(d.Output)
	}
}

func drawFindings(p *page, f *report.File, where string) {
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

// drawChildren draws the tree, and then the findings in its most notable members.
func drawChildren(p *page, children []report.Child) {
	const detailed = 10
	if len(children) == 0 {
		return
	}
	hasFindings := func(c report.Child) bool {
		return c.Assessment.Score > 0 || len(c.IOCs)+len(c.Capabilities)+len(c.Signatures) > 0
	}
	shown := slices.Clone(children)
	if len(shown) > shownRows { // a child's score is its parent's too, so the tree stays joined
		shown = slices.DeleteFunc(shown, func(c report.Child) bool { return c.Assessment.Score == 0 })
	}
	rows := [][]string{{"NAME", "FORMAT", "SIZE", "ASSESSMENT", "REF"}}
	for _, c := range shown[:min(len(shown), shownRows)] {
		name := strings.Repeat("   ", max(c.Depth-2, 0)) + strings.Repeat("└─ ", min(c.Depth-1, 1)) + triageview.Clip(c.Path, 60)
		rows = append(rows, []string{name, c.Format, strconv.FormatInt(c.Size, 10), triageview.Level(c.Assessment.Level), c.Ref})
	}
	p.Heading("Contents (%d)", len(children))
	if len(rows) > 1 {
		p.Table("  ", rows)
	}
	if hidden := len(children) - (len(rows) - 1); hidden > 0 {
		p.Line("  %d are not shown; --format json has all", hidden)
	}
	notable := slices.DeleteFunc(slices.Clone(children), func(c report.Child) bool { return !hasFindings(c) })
	slices.SortStableFunc(notable, func(a, b report.Child) int { return b.Assessment.Score - a.Assessment.Score })
	for _, c := range notable[:min(len(notable), detailed)] {
		if reasons := c.Assessment.Reasons; len(reasons) > 1 { // the first is already among its parent's
			p.Heading("%s: %s", c.Path, triageview.Level(c.Assessment.Level))
			for _, reason := range reasons {
				p.Line("  - %s", reason)
			}
		}
		drawFindings(p, &c.File, " in "+escape.Line(triageview.Clip(c.Path, 60)))
	}
	if len(notable) > detailed {
		p.Heading("%d more members have findings; --format json has all", len(notable)-detailed)
	}
}
