package cli

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"text/tabwriter"

	"glovebox/internal/escape"
)

// page is a terminal view being drawn. Every value that passes through it is escaped,
// so a view cannot forget to.
type page struct{ w io.Writer }

// Line prints one line. Only format may hold control characters.
func (p *page) Line(format string, args ...any) {
	for i, arg := range args {
		if v := reflect.ValueOf(arg); !v.IsValid() || !v.CanInt() && !v.CanUint() && !v.CanFloat() {
			args[i] = escape.Line(fmt.Sprint(arg))
		}
	}
	fmt.Fprintf(p.w, format+"\n", args...)
}

// Heading starts a section.
func (p *page) Heading(format string, args ...any) { p.Line("\n"+format, args...) }

// Block prints text of many lines, such as a tool's output, and ends the last one.
func (p *page) Block(text string) {
	if text != "" {
		fmt.Fprintln(p.w, escape.Block(strings.TrimSuffix(text, "\n")))
	}
}

// Table prints rows in aligned columns, each row after indent.
func (p *page) Table(indent string, rows [][]string) {
	var b strings.Builder
	t := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = escape.Line(cell)
		}
		fmt.Fprintln(t, strings.Join(cells, "\t"))
	}
	_ = t.Flush() // a strings.Builder does not fail
	for line := range strings.Lines(b.String()) {
		fmt.Fprintln(p.w, indent+strings.TrimRight(line, " \n"))
	}
}
