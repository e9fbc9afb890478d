package cli

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/triage/report"
	"glovebox/internal/escape"
	"glovebox/internal/triageview"
)

// drawChildren draws the tree, and then the findings in its most notable members.
func drawChildren(p *page, t *report.Tree) {
	if len(t.Children) == 0 {
		return
	}
	shown := worthShowing(t)
	hidden := len(t.Children) - len(shown)
	p.Heading("Contents (%d)", len(t.Children))
	rows := [][]string{{"NAME", "FORMAT", "SIZE", "ASSESSMENT", "REF"}}
	for i, c := range shown {
		format := c.Format
		if c.Origin.UnlockedBy == report.MailPassword {
			format += " (password from the mail)"
		}
		rows = append(rows, []string{branch(shown, i) + triageview.Clip(c.Path, 60), format, strconv.FormatInt(c.Size, 10), triageview.Level(c.Assessment.Level), c.Ref})
	}
	if len(rows) > 1 {
		p.Table("  ", rows)
	}
	if hidden > 0 {
		p.Line("  %d are not shown; --format json has all", hidden)
	}
	drawMembers(p, t)
}

// worthShowing leaves out a document's plumbing, and of a long list all that has no score.
// A child's score is its parent's too, so the tree stays joined.
func worthShowing(t *report.Tree) []report.Child {
	formats := map[string]string{}
	for _, f := range t.All() {
		formats[f.Ref] = f.Format
	}
	parents := map[string]bool{}
	for _, c := range t.Children {
		parents[c.Parent] = true
	}
	shown := slices.DeleteFunc(slices.Clone(t.Children), func(c report.Child) bool {
		inDocument := formats[c.Parent] == "ooxml" || formats[c.Parent] == "odf"
		return inDocument && c.Assessment.Score == 0 && !parents[c.Ref] && (c.Size == 0 || slices.Contains([]string{".xml", ".rels", ".rdf", ""}, path.Ext(c.Path)))
	})
	if len(shown) > shownRows {
		shown = slices.DeleteFunc(shown, func(c report.Child) bool { return c.Assessment.Score == 0 })
	}
	return shown[:min(len(shown), shownRows)]
}

// branch draws the lines that lead to children[i].
func branch(children []report.Child, i int) string {
	var lines strings.Builder
	for depth := 2; depth <= children[i].Depth; depth++ {
		later := children[i+1:]
		next := slices.IndexFunc(later, func(c report.Child) bool { return c.Depth <= depth })
		goesOn, own := next >= 0 && later[next].Depth == depth, depth == children[i].Depth
		switch {
		case own && goesOn:
			lines.WriteString("├─ ")
		case own:
			lines.WriteString("└─ ")
		case goesOn:
			lines.WriteString("│  ")
		default:
			lines.WriteString("   ")
		}
	}
	return lines.String()
}

func drawMembers(p *page, t *report.Tree) {
	const detailed = 10
	notable := slices.DeleteFunc(slices.Clone(t.Children), func(c report.Child) bool {
		return c.Assessment.Score+len(c.IOCs)+len(c.Capabilities)+len(c.Signatures) == 0 && c.Shortcut == nil
	})
	slices.SortStableFunc(notable, func(a, b report.Child) int { return b.Assessment.Score - a.Assessment.Score })
	drawn := slices.Clone(t.Links) // a mail has its body's links too
	for _, c := range notable[:min(len(notable), detailed)] {
		if reasons := c.Assessment.Reasons; len(reasons) > 1 { // the first is already among its parent's
			p.Heading("%s: %s", c.Path, triageview.Level(c.Assessment.Level))
			for _, reason := range reasons {
				p.Line("  - %s", reason)
			}
		}
		c.Links = slices.DeleteFunc(slices.Clone(c.Links), func(l report.Link) bool { return slices.Contains(drawn, l) })
		drawn = append(drawn, c.Links...)
		drawFindings(p, &c.File, " in "+escape.Line(triageview.Clip(c.Path, 60)))
	}
	if len(notable) > detailed {
		p.Heading("%d more members have findings; --format json has all", len(notable)-detailed)
	}
}
