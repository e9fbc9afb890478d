// Package doc reads JSON, TOML, YAML and XML into one kind of tree, which knows its lines.
package doc

import (
	"fmt"
	"slices"
)

// maxDepth bounds nesting, so that a tree can be walked by recursion.
const maxDepth = 200

var errTooDeep = fmt.Errorf("it is nested more than %d levels deep", maxDepth)

// Node is a value. Its methods take nil for an absent one, so that look-ups chain.
type Node struct {
	Key  string // its name in its parent; "" in a list
	Line int

	text     string
	children []*Node
	byKey    map[string]*Node // only where there are many
}

// Get follows keys downward.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		n = n.child(key)
	}
	return n
}

// Text returns the scalar that keys lead to, or "".
func (n *Node) Text(keys ...string) string {
	if n = n.Get(keys...); n != nil {
		return n.text
	}
	return ""
}

// All returns the members of the object or list that keys lead to, in the file's order.
func (n *Node) All(keys ...string) []*Node {
	if n = n.Get(keys...); n != nil {
		return n.children
	}
	return nil
}

func (n *Node) child(key string) *Node {
	const many = 32
	switch {
	case n == nil:
		return nil
	case n.byKey == nil && len(n.children) > many:
		n.byKey = make(map[string]*Node, len(n.children))
		for _, c := range slices.Backward(n.children) {
			n.byKey[c.Key] = c
		}
	}
	if n.byKey != nil {
		return n.byKey[key]
	}
	if i := slices.IndexFunc(n.children, func(c *Node) bool { return c.Key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (n *Node) add(key string, line int) *Node {
	c := &Node{Key: key, Line: line}
	n.children = append(n.children, c)
	if n.byKey != nil && n.byKey[key] == nil {
		n.byKey[key] = c
	}
	return c
}
