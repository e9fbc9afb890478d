// Package chunk cuts a file into the pieces that a search finds: each definition, and
// windows of the lines between them. Every byte belongs to one piece, the innermost.
package chunk

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/syntax"
)

// The kinds of chunk.
const (
	Function = "function"
	Method   = "method"
	Class    = "class" // or any other type
	Text     = "text"
)

// window is how many lines a chunk of text has at most.
const window = 40

// Chunk is a definition or a window. Lines count from 1.
type Chunk struct {
	Kind       string
	Symbol     string // with what it is defined in: Class.method
	Start, End int
	Local      bool   // it is defined inside a function
	Signature  string // of a class, with those of its methods
	Doc        string
	Body       string // without the definitions inside it
}

// Split returns a file's chunks. What cannot be parsed is still cut into windows.
func Split(ctx context.Context, name, source string) []Chunk {
	s := &splitter{source: source}
	var taken []span
	if tree := parse(ctx, name, source); tree != nil {
		s.language = tree.Language
		taken = s.within(tree.Root, scope{class: -1})
	}
	at, line := 0, 1
	for _, t := range append(taken, span{len(source), len(source)}) {
		s.windows(source[at:t.start], line)
		line += strings.Count(source[at:t.end], "\n")
		at = t.end
	}
	return s.chunks
}

func parse(ctx context.Context, name, source string) *syntax.Tree {
	language := syntax.Detect(name)
	if path.Ext(name) == ".h" { // which may be C++, whose grammar reads C's headers too
		language = syntax.CPP
	}
	if language == "" {
		return nil
	}
	tree, _ := syntax.Parse(ctx, language, source)
	return tree
}

type splitter struct {
	source   string
	language syntax.Language
	chunks   []Chunk
}

// span is a range of bytes.
type span struct{ start, end int }

// scope is what a definition lies in.
type scope struct {
	name   string
	member bool // of a type
	local  bool
	class  int // the chunk of that type, or -1
}

// within adds the definitions below n, and returns the bytes that the outermost take.
func (s *splitter) within(n *syntax.Node, in scope) (taken []span) {
	siblings := n.Children()
	for i, child := range siblings {
		if len(child.Children()) == 0 {
			continue
		}
		switch d, ok := define(child); {
		case !ok:
			taken = append(taken, s.within(child, in)...)
		case d.kind == "": // it only names the type whose methods follow
			taken = append(taken, s.within(child, scope{name: d.name, member: true, local: in.local, class: -1})...)
		default:
			taken = append(taken, s.add(child, d, in, commentStart(siblings[:i], child)))
		}
	}
	return taken
}

func (s *splitter) add(n *syntax.Node, d definition, in scope, from int) span {
	const longestSymbol, longestOutline = 300, 4000
	c := Chunk{Kind: d.kind, Symbol: fmt.Sprintf("%.*s", longestSymbol, strings.TrimPrefix(in.name+"."+d.name, ".")),
		Start: n.Line(), End: n.EndLine(), Local: in.local, Signature: s.signature(n, d), Doc: s.source[from:n.Start()]}
	if s.language == syntax.Python {
		c.Doc = d.body.Nth(0).OfKind("string").Text() + "\n" + c.Doc
	}
	if c.Kind == Function && (in.member || d.member) {
		c.Kind = Method
	}
	if in.class >= 0 && len(s.chunks[in.class].Signature) < longestOutline {
		s.chunks[in.class].Signature += "\n    " + c.Signature
	}
	place, inner := len(s.chunks), scope{name: c.Symbol, local: true, class: -1}
	if s.chunks = append(s.chunks, c); d.kind == Class {
		inner = scope{name: c.Symbol, member: true, local: in.local, class: place}
	}
	var body strings.Builder
	at := n.Start()
	for _, t := range append(s.within(d.body, inner), span{n.End(), n.End()}) {
		body.WriteString(s.source[at:t.start])
		at = t.end
	}
	s.chunks[place].Body = body.String()
	return span{from, n.End()}
}

// signature is a definition up to its body, on one line.
func (s *splitter) signature(n *syntax.Node, d definition) string {
	const longest = 300
	start := n.Start()
	if n.Kind() == "decorated_definition" {
		start = n.Child("definition").Start()
	}
	text, _, _ := strings.Cut(s.source[start:n.End()], "\n")
	if d.body != nil {
		text = s.source[start:d.body.Start()]
		if comment := strings.Index(strings.ReplaceAll(text, "\r", "\n"), ":\n"); s.language == syntax.Python && comment >= 0 { // comments may follow
			text = text[:comment+1]
		}
	}
	return fmt.Sprintf("%.*s", longest, strings.TrimSuffix(strings.Join(strings.Fields(text[:min(len(text), 8*longest)]), " "), " {"))
}

// commentStart returns where the comments and attributes directly above n begin.
func commentStart(before []*syntax.Node, n *syntax.Node) int {
	for _, above := range slices.Backward(before) {
		if !strings.HasSuffix(above.Kind(), "comment") && above.Kind() != "attribute_item" || above.EndLine() < n.Line()-1 {
			break
		}
		n = above
	}
	return n.Start()
}

// windows cuts a text that starts on the given line. Each starts and ends with a line that has words.
func (s *splitter) windows(text string, line int) {
	open, start, at := false, 0, 0
	for row := range strings.Lines(text) {
		if strings.Trim(row, " \t\r\n{}()[];,") != "" {
			if !open || line-s.chunks[len(s.chunks)-1].Start >= window {
				s.chunks, open, start = append(s.chunks, Chunk{Kind: Text, Start: line}), true, at
			}
			c := &s.chunks[len(s.chunks)-1]
			c.End, c.Body = line, text[start:at+len(row)]
		}
		at += len(row)
		line++
	}
}
