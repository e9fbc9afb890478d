package syntax

import "iter"

// Tree is a parsed file. It never changes, so any number of goroutines may read it.
type Tree struct {
	Language Language
	Source   string
	Root     *Node

	grammar *grammar
}

// Errors lists the outermost error nodes and the missing ones, in order.
func (t *Tree) Errors() []*Node {
	var found []*Node
	t.Root.Walk(func(n *Node) bool {
		if n.IsError() || n.IsMissing() {
			found = append(found, n)
			return false
		}
		return n.HasError()
	})
	return found
}

// Node is one node of a [Tree]. Every method takes a nil node for an empty one, so that
// look-ups chain without checks.
type Node struct {
	tree     *Tree
	children []*Node
	record
}

// record is a node as flatten.c writes it.
type record struct {
	start, end, line, endLine uint32
	count                     uint32 // of children
	kind, field               uint16
	flags                     uint32
}

const (
	flagNamed = 1 << iota
	flagMissing
	flagHasError
	flagExtra

	errorKind = 0xffff
)

func (n *Node) data() *record {
	if n == nil {
		return &record{}
	}
	return &n.record
}

// Kind is the grammar's name for the node. That of a keyword or an operator is its text.
func (n *Node) Kind() string {
	switch {
	case n == nil:
		return ""
	case int(n.kind) >= len(n.tree.grammar.kinds):
		return "ERROR"
	}
	return n.tree.grammar.kinds[n.kind]
}

// Field is the name that the node has in its parent, or "".
func (n *Node) Field() string {
	if n == nil {
		return ""
	}
	return n.tree.grammar.fields[n.field]
}

// Text is the source that the node covers.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.tree.Source[n.start:n.end]
}

// Start is the offset of the node's first byte.
func (n *Node) Start() int { return int(n.data().start) }

// End is the offset after its last byte.
func (n *Node) End() int { return int(n.data().end) }

// Line is where the node starts, from 1.
func (n *Node) Line() int { return int(n.data().line) }

// EndLine is the line of its last byte.
func (n *Node) EndLine() int { return int(n.data().endLine) }

// IsNamed is false for keywords and punctuation.
func (n *Node) IsNamed() bool { return n.data().flags&flagNamed != 0 }

// IsExtra reports a node that may stand anywhere, such as a comment.
func (n *Node) IsExtra() bool { return n.data().flags&flagExtra != 0 && !n.IsError() }

// IsError reports text that the grammar could not place.
func (n *Node) IsError() bool { return n.data().kind == errorKind }

// IsMissing reports a token that the parser supplied in order to go on.
func (n *Node) IsMissing() bool { return n.data().flags&flagMissing != 0 }

// HasError reports an error or a missing token at or below the node.
func (n *Node) HasError() bool { return n.data().flags&flagHasError != 0 }

// Children are all the children, with punctuation and comments. Do not change the slice.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.children
}

// Named yields the named children, without comments.
func (n *Node) Named() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, c := range n.Children() {
			if c.IsNamed() && !c.IsExtra() && !yield(c) {
				return
			}
		}
	}
}

// Nth returns the named child at index i, without comments, or nil.
func (n *Node) Nth(i int) *Node {
	for c := range n.Named() {
		if i--; i < 0 {
			return c
		}
	}
	return nil
}

// Child returns the first child in a field, or nil.
func (n *Node) Child(field string) *Node {
	for _, c := range n.Children() {
		if c.field != 0 && c.Field() == field {
			return c
		}
	}
	return nil
}

// All returns every child in a field.
func (n *Node) All(field string) []*Node {
	var all []*Node
	for _, c := range n.Children() {
		if c.field != 0 && c.Field() == field {
			all = append(all, c)
		}
	}
	return all
}

// OfKind returns the first child of a kind, or nil.
func (n *Node) OfKind(kind string) *Node {
	for _, c := range n.Children() {
		if c.Kind() == kind {
			return c
		}
	}
	return nil
}

// Walk visits the node and, wherever visit returns true, its children.
func (n *Node) Walk(visit func(*Node) bool) {
	if n != nil && visit(n) {
		for _, c := range n.children {
			c.Walk(visit)
		}
	}
}
