package model

import (
	"slices"
	"strings"
)

// Library is the models of one language: a tree of names.
type Library struct {
	Any      *Node           // "*": members that mean the same on a value of any type
	Builtin  *Node           // "builtin": names that need no import
	Foreign  *Node           // stands for whatever belongs to a library and has no model
	Assigned map[string]bool // the names that have a model of assignment to them
	Entries  []*Entry
	Patterns []*Pattern

	root *Node
}

func newLibrary() *Library {
	root := &Node{}
	return &Library{root: root, Any: root.make("*"), Builtin: root.make("builtin"), Foreign: &Node{}, Assigned: map[string]bool{}}
}

// Find returns the node with a dotted name, or nil.
func (l *Library) Find(name string) *Node {
	n := l.root
	for _, part := range split(name) {
		n = n.Member(part)
	}
	return n
}

// Node is a module, a type, a function or an attribute. A type and its instances share one.
type Node struct {
	Name string
	APIs []*API
	// Stateful is set if its members read or change settings, so an instance needs identity.
	Stateful bool
	// Yields is set if input can be read from an instance.
	Yields bool

	members map[string]*Node
	supers  []*Node
}

// Member returns a member, its own or an inherited one, or nil. The node may be nil.
func (n *Node) Member(name string) *Node {
	if n == nil {
		return nil
	}
	return n.members[name]
}

// IsType reports whether the node has members.
func (n *Node) IsType() bool { return n != nil && len(n.members) > 0 }

// Is reports whether the node is other, or inherits from it.
func (n *Node) Is(other *Node) bool {
	return n != nil && (n == other || slices.Contains(n.supers, other))
}

func (n *Node) make(name string) *Node {
	for _, part := range split(name) {
		if n.members[part] == nil {
			if n.members == nil {
				n.members = map[string]*Node{}
			}
			n.members[part] = &Node{Name: strings.TrimPrefix(n.Name+"."+part, ".")}
		}
		n = n.members[part]
	}
	return n
}

// split cuts a name at the dots after its last slash: "github.com/a/b.T.M" has three parts.
func split(name string) []string {
	slash := strings.LastIndex(name, "/") + 1
	parts := strings.Split(name[slash:], ".")
	parts[0] = name[:slash] + parts[0]
	return parts
}

// finish gives every node below n what it inherits, so that a look-up takes one step.
func (n *Node) finish() {
	all := []*Node{n}
	for i := 0; i < len(all); i++ {
		for _, m := range all[i].members {
			all = append(all, m)
		}
	}
	done := map[*Node]bool{}
	for _, m := range all {
		m.inherit(done)
	}
	for _, m := range all {
		for _, member := range m.members {
			m.Yields = m.Yields || slices.ContainsFunc(member.APIs, func(a *API) bool { return a.Source })
			m.Stateful = m.Stateful || slices.ContainsFunc(member.APIs, func(a *API) bool { return len(a.Sets) > 0 })
		}
	}
}

func (n *Node) inherit(done map[*Node]bool) {
	if done[n] {
		return
	}
	done[n] = true
	for _, super := range n.supers { // the direct ones: range does not see those appended
		super.inherit(done)
		n.supers = append(n.supers, super.supers...)
		if len(n.APIs) == 0 {
			n.APIs = super.APIs
		}
		for name, m := range super.members {
			if n.members == nil {
				n.members = map[string]*Node{}
			}
			if n.members[name] == nil {
				n.members[name] = m
			}
		}
	}
}
