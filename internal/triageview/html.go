package triageview

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"glovebox/engines/triage/report"
	"glovebox/internal/call"
	"glovebox/internal/escape"
)

//go:embed page.html
var pageSource string

// The bounds on a page, so that a browser can open it.
const (
	mostDetailed = 200 // files with a part of their own
	mostRows     = 500 // in each of its tables
)

type htmlPage struct {
	Meta    call.Meta
	Title   string
	Listed  []listed
	Details []detail
}

// listed is a row of the overview. Anchor is 0 if the file has no part of its own.
type listed struct {
	*report.File
	Depth, Anchor int
}

type detail struct {
	listed
	Within string
	Facts  [][]string
	Chart  *chart
	Tables []table
}

type table struct {
	Title   string
	Columns []string
	Rows    [][]string
	More    int
}

// HTML writes one page that loads nothing and runs nothing, the most suspicious file first.
func HTML(w io.Writer, meta call.Meta, trees []*report.Tree) error {
	page := htmlPage{Meta: meta, Title: fmt.Sprintf("%d files", len(trees))}
	if len(trees) == 1 {
		page.Title = trees[0].Path
	}
	for _, tree := range ranked(trees) {
		page.add(listed{File: &tree.File}, "", true)
		for i := range tree.Children {
			c := &tree.Children[i]
			page.add(listed{File: &c.File, Depth: c.Depth}, tree.Path, c.Assessment.Score > 0 || len(c.IOCs) > 0 || c.Shortcut != nil || len(tree.Children) <= 20)
		}
	}
	functions := template.FuncMap{"text": escape.Line, "lines": escape.Block, "level": Level,
		"indent": func(depth int) string {
			return strings.Repeat("\u2003", max(depth-1, 0)) + strings.Repeat("└ ", min(depth, 1))
		}}
	t, err := template.New("page").Funcs(functions).Parse(pageSource)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}

func ranked(trees []*report.Tree) []*report.Tree {
	return slices.SortedFunc(slices.Values(trees), func(a, b *report.Tree) int {
		return cmp.Or(b.Assessment.Score-a.Assessment.Score, cmp.Compare(a.Path, b.Path))
	})
}

func (p *htmlPage) add(row listed, within string, detailed bool) {
	if f := row.File; detailed && len(p.Details) < mostDetailed {
		row.Anchor = len(p.Details) + 1
		d := detail{listed: row, Within: within, Facts: Facts(f), Chart: newChart(f)}
		for _, t := range Document(f) {
			d.addTable(t.Title, t.Rows)
		}
		d.addTable("Signatures", Signatures(f))
		d.addTable("Capabilities", Capabilities(f))
		d.addTable("YARA matches", Matches(f))
		d.addTable("Indicators (defanged)", Indicators(f))
		d.addTable("Sections", Sections(f))
		d.addTable("Imports worth a look", Imports(f))
		p.Details = append(p.Details, d)
	}
	p.Listed = append(p.Listed, row)
}

func (d *detail) addTable(title string, rows [][]string) {
	if n := len(rows) - 1; n > 0 {
		d.Tables = append(d.Tables, table{title, rows[0], rows[1 : 1+min(n, mostRows)], max(n-mostRows, 0)})
	}
}

// The plot's size in the units of its view box. Entropy 8 is at y = 0.
const (
	plotWidth  = 1000.0
	plotHeight = 160.0
)

type chart struct {
	Points    string
	Threshold float64 // its y
	Bands     []band
	Ticks     []tick
}

type band struct {
	X, Width           float64
	Class, Label, Note string
}

type tick struct {
	X             float64
	Label, Anchor string
}

func newChart(f *report.File) *chart {
	e := f.Entropy
	if len(e.Curve) == 0 || f.Size == 0 {
		return nil
	}
	x := func(off int64) float64 {
		return float64(int(plotWidth*10*float64(min(off, f.Size))/float64(f.Size))) / 10
	}
	y := func(entropy float64) float64 { return plotHeight * (1 - entropy/8) }
	var points strings.Builder
	for i, entropy := range e.Curve {
		fmt.Fprintf(&points, "%g,%.1f %g,%.1f ", x(int64(i)*e.Step), y(entropy), x(int64(i+1)*e.Step), y(entropy))
	}
	c := &chart{Points: points.String(), Threshold: y(e.Threshold)}
	for i, anchor := range []string{"start", "middle", "middle", "middle", "end"} {
		off := f.Size * int64(i) / 4
		c.Ticks = append(c.Ticks, tick{x(off), hex(off), anchor})
	}
	regions := slices.Clone(f.Sections)
	if len(regions) == 0 {
		regions = slices.Clone(f.Segments)
	}
	if o := f.Identity.Overlay; o != nil {
		regions = append(regions, report.Section{Name: "overlay", Offset: o.Offset, Size: o.Size, Entropy: o.Entropy})
	}
	for _, s := range regions {
		const glyph = 7.5
		b := band{X: x(s.Offset), Width: x(s.Offset+s.Size) - x(s.Offset), Class: either(s.WX, "wx", either(strings.HasSuffix(s.Perms, "x"), "code", "data"))}
		name := escape.Line(cmp.Or(s.LongName, s.Name))
		if b.Note = fmt.Sprintf("%s %s at %#x, %d bytes, entropy %.2f", name, s.Perms, s.Offset, s.Size, s.Entropy); glyph*float64(len(name)+1) < b.Width {
			b.Label = name
		}
		if b.Width > 0 {
			c.Bands = append(c.Bands, b)
		}
	}
	return c
}
