// Package lexical reads from a syntax tree what needs no data flow: secrets, suppressing
// comments, and calls as they are written.
package lexical

import (
	"strconv"
	"strings"

	"glovebox/engines/internal/syntax"
)

// Facts are what one file says.
type Facts struct {
	Secrets      []Secret
	Suppressions []Suppression
	Calls        []Call          // only in C, C++ and Rust
	Capitalised  map[string]bool // only in Java, where such a name may be another file's class
}

// Call is a call as it is written.
type Call struct {
	Line                int
	Function, Arguments string
}

// Marker begins a comment that suppresses findings.
const Marker = "glovebox:ignore"

// Suppression is such a comment.
type Suppression struct {
	Line int    // that it holds for: its own, or the next if it stands alone
	Text string // after the marker
}

// Read gathers the facts of a file.
func Read(tree *syntax.Tree) Facts {
	r := reader{tree: tree, Facts: Facts{Capitalised: map[string]bool{}}}
	r.visit(tree.Root, nil, nil)
	return r.Facts
}

type reader struct {
	Facts
	tree *syntax.Tree
}

func (r *reader) visit(n, parent, grandparent *syntax.Node) {
	switch n.Kind() {
	case "string", "string_literal", "interpreted_string_literal", "raw_string_literal", "template_string":
		if parent.Kind() == "expression_list" || parent.Kind() == "literal_element" {
			parent = grandparent
		}
		r.literal(n, parent, n.Text())
	case "preproc_arg":
		if quoted, err := strconv.QuotedPrefix(n.Text()); err == nil {
			r.literal(n, parent, quoted)
		}
	case "comment", "line_comment", "block_comment":
		r.comment(n)
	case "identifier", "type_identifier":
		if name := n.Text(); r.tree.Language == syntax.Java && name != "" && name[0] >= 'A' && name[0] <= 'Z' {
			r.Capitalised[name] = true
		}
	case "call_expression":
		if l := r.tree.Language; l == syntax.PlainC || l == syntax.CPP || l == syntax.Rust {
			list := n.Child("arguments")
			r.Calls = append(r.Calls, Call{list.Line(), n.Child("function").Text(), strings.TrimSuffix(strings.TrimPrefix(list.Text(), "("), ")")})
		}
	}
	for _, c := range n.Children() {
		if c.IsNamed() {
			r.visit(c, n, parent)
		}
	}
}

func (r *reader) comment(n *syntax.Node) {
	_, text, found := strings.Cut(n.Text(), Marker)
	if !found {
		return
	}
	line, before := n.Line(), r.tree.Source[:n.Start()]
	if strings.Trim(before[strings.LastIndexByte(before, '\n')+1:], " \t{") == "" {
		line = n.EndLine() + 1
	}
	r.Suppressions = append(r.Suppressions, Suppression{line, strings.TrimSuffix(text, "*/")})
}
