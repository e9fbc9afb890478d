// Package code answers the gates' questions about one version of one file.
package code

import (
	"context"
	"slices"
	"strings"

	"glovebox/engines/internal/syntax"
)

// File is one version of a file.
type File struct {
	Name string
	Text string
	// Language is "" for a file that has no grammar here. Dialects count as their family:
	// TypeScript as JavaScript, and C++ as C.
	Language syntax.Language

	tree     *syntax.Tree
	root     *syntax.Node // nil without a grammar
	lines    []string
	bindings map[string]string // what each imported or aliased name stands for
	imports  []Mention
}

// Mention is a name at a line.
type Mention struct {
	Name string
	Line int
}

// Parse reads text, whose lines end in LF.
func Parse(ctx context.Context, name, text string) (f *File, err error) {
	f = &File{Name: name, Text: text, Language: syntax.Detect(name), lines: strings.Split(text, "\n"), bindings: map[string]string{}}
	if f.Language == "" {
		return f, nil
	}
	if strings.HasSuffix(name, ".h") && slices.ContainsFunc([]string{"::", "template", "namespace ", "\nclass "}, func(sign string) bool { return strings.Contains(text, sign) }) {
		f.Language = syntax.CPP
	}
	if f.tree, err = syntax.Parse(ctx, f.Language, maskNewSyntax(f.Language, text)); err != nil {
		return nil, err
	}
	switch f.root = f.tree.Root; f.Language {
	case syntax.TypeScript, syntax.TSX:
		f.Language = syntax.JavaScript
	case syntax.CPP:
		f.Language = syntax.PlainC
	}
	f.bind()
	return f, nil
}

// Line returns a line's text without the space around it, or "".
func (f *File) Line(number int) string {
	if number < 1 || number > len(f.lines) {
		return ""
	}
	return strings.TrimSpace(f.lines[number-1])
}

// walk visits every named node, with those above it, the nearest last.
func (f *File) walk(visit func(n *syntax.Node, above []*syntax.Node)) {
	var above []*syntax.Node
	var descend func(*syntax.Node)
	descend = func(n *syntax.Node) {
		visit(n, above)
		above = append(above, n)
		for child := range n.Named() {
			descend(child)
		}
		above = above[:len(above)-1]
	}
	if f.root != nil {
		descend(f.root)
	}
}

// ancestor returns the node that many levels up, or nil.
func ancestor(above []*syntax.Node, levels int) *syntax.Node {
	if levels > len(above) {
		return nil
	}
	return above[len(above)-levels]
}

func is(n *syntax.Node, kinds ...string) bool { return slices.Contains(kinds, n.Kind()) }

func oneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }

func lastPart(qualified string) string { return qualified[strings.LastIndexByte(qualified, '.')+1:] }

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// HasWord reports whether word stands in text with no letter, digit or underscore beside it.
func HasWord(text, word string) bool {
	for from := 0; word != ""; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || !isWordByte(text[start-1])) && (end == len(text) || !isWordByte(text[end])) {
			return true
		}
		from = end
	}
	return false
}
