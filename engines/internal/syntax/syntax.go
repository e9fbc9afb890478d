// Package syntax parses source code with tree-sitter into plain Go trees. Start at [Parse].
//
// The grammars are no judge of validity: they accept Python's indentation errors and
// reject some new syntax.
package syntax

// #include "flatten.h"
import "C"

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	c "github.com/tree-sitter/tree-sitter-c/bindings/go"
	cpp "github.com/tree-sitter/tree-sitter-cpp/bindings/go"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
	java "github.com/tree-sitter/tree-sitter-java/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	rust "github.com/tree-sitter/tree-sitter-rust/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// The limits of one parse.
const (
	MaxSize  = 16 << 20 // bytes
	MaxDepth = 1000     // levels of the tree, so that walking it by recursion is safe
	MaxTime  = 10 * time.Second
)

// What a parse past a limit returns.
var (
	ErrTooLarge = errors.New("too large to parse")
	ErrTooDeep  = errors.New("nested too deeply to parse")
	ErrTooSlow  = errors.New("too slow to parse")
)

// Parse reads UTF-8 source. Syntax errors are in the tree, not in the error. It is safe
// for concurrent use.
func Parse(ctx context.Context, language Language, source string) (*Tree, error) {
	load, ok := grammars()[language]
	switch {
	case !ok:
		return nil, fmt.Errorf("no grammar for %q", language)
	case len(source) > MaxSize:
		return nil, ErrTooLarge
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	limit := MaxTime
	if deadline, ok := ctx.Deadline(); ok {
		limit = max(min(limit, time.Until(deadline)), time.Millisecond)
	}
	t := &Tree{Language: language, Source: source, grammar: load()}
	text := (*C.char)(unsafe.Pointer(unsafe.StringData(source)))
	flat := C.glovebox_flatten(t.grammar.language, text, C.uint32_t(len(source)), MaxDepth, C.uint64_t(limit.Microseconds()))
	defer C.free(unsafe.Pointer(flat.records))
	switch flat.status {
	case C.FLAT_TOO_SLOW:
		return nil, ErrTooSlow
	case C.FLAT_TOO_DEEP:
		return nil, ErrTooDeep
	case C.FLAT_FAILED:
		return nil, ErrTooLarge
	}
	t.build(unsafe.Slice((*record)(unsafe.Pointer(flat.records)), flat.count))
	return t, nil
}

// build links records in preorder into a tree, in two allocations.
func (t *Tree) build(records []record) {
	nodes, links := make([]Node, len(records)), make([]*Node, len(records))
	var open []*Node // those that still lack children
	for i, r := range records {
		n := &nodes[i]
		n.tree, n.record = t, r
		if last := len(open) - 1; last >= 0 {
			parent := open[last]
			if parent.children = append(parent.children, n); len(parent.children) == int(parent.count) {
				open = open[:last]
			}
		}
		if r.count > 0 {
			n.children, links = links[:0:r.count], links[r.count:]
			open = append(open, n)
		}
	}
	t.Root = &nodes[0]
}

// grammar is a language with its names, by number.
type grammar struct {
	language      unsafe.Pointer
	kinds, fields []string
}

var grammars = sync.OnceValue(func() map[Language]func() *grammar {
	C.ts_set_allocator(nil, nil, nil, nil) // the binding sends each malloc through Go
	return map[Language]func() *grammar{
		Python:     lazily(python.Language),
		JavaScript: lazily(javascript.Language),
		TypeScript: lazily(typescript.LanguageTypescript),
		TSX:        lazily(typescript.LanguageTSX),
		Go:         lazily(golang.Language),
		Java:       lazily(java.Language),
		PlainC:     lazily(c.Language),
		CPP:        lazily(cpp.Language),
		Rust:       lazily(rust.Language),
	}
})

func lazily(load func() unsafe.Pointer) func() *grammar {
	return sync.OnceValue(func() *grammar {
		g := &grammar{language: load(), fields: []string{""}}
		language := sitter.NewLanguage(g.language)
		for id := range language.NodeKindCount() {
			g.kinds = append(g.kinds, language.NodeKindForId(uint16(id)))
		}
		for id := range language.FieldCount() {
			g.fields = append(g.fields, language.FieldNameForId(uint16(id+1)))
		}
		return g
	})
}
