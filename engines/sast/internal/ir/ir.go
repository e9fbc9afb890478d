// Package ir is the one form that every language is lowered to: functions that are graphs
// of blocks, whose statements are expression trees.
//
// A [File] depends on nothing but its own path and text, and never changes once it is made,
// so scans share it.
package ir

// Language is a family of grammars that share their models and their modules.
type Language string

// The languages with data flow.
const (
	Python     Language = "python"
	JavaScript Language = "javascript" // and TypeScript
	Go         Language = "go"
	Java       Language = "java"
)

// File is a lowered source file.
type File struct {
	Path     string
	Language Language
	Package  string // in Go and Java

	Init    *Func   // the statements outside any function
	Funcs   []*Func // all the others, at any depth
	Classes []*Class
	Globals map[string]*Global // a static field is there as "Class.field"

	Imports []string // as written
	Stars   []string // those whose every name is taken over

	// The names of fields that are assigned outside a constructor: through the receiver, and
	// through anything else. What such a field starts as is no constant.
	OwnWrites, OtherWrites map[string]bool
}

// The globals that hold a JavaScript module's exports.
const (
	ModuleExports = "module.exports"
	ExportPrefix  = "exports."
)

// Global is a name at the top of a file.
type Global struct {
	// Fixed is its only value, if that is known without running anything: see [Expr.IsFixed].
	Fixed    *Expr
	Type     *Expr
	Declared bool // the top of this file assigns to it
	Rebound  bool // a function does
}

// Class is a class, a struct, an interface or an enum.
type Class struct {
	Name      string // "Outer.Inner" if it is nested
	File      *File
	Outer     *Class
	Bases     []*Expr
	Notes     string           // its bases and decorators, as written
	Fields    map[string]*Expr // instance fields, with their types or nil
	Order     []string         // the fields that positional arguments fill, lacking a constructor
	Methods   []*Func
	Interface bool
	Alias     *Expr // what a Go type that is no struct stands for
}

// The methods that make an instance, in the order they run.
const (
	FieldsMethod = "<fields>"
	Constructor  = "<init>"
)

// OuterField is where an instance of an inner class keeps the instance around it.
const OuterField = "<outer>"

// Func is a function, a method or a lambda.
type Func struct {
	Name   string
	Line   int32
	File   *File
	Class  *Class // the nearest that contains it
	Parent *Func  // whose variables it can see, or nil

	Kind       FuncKind
	Owner      string // the type that a Go method belongs to, which may be in another file
	Arity      [2]int // of a Go method: how many parameters and results it has
	Receiver   int32  // the variable for this or self, or -1
	Params     []Param
	Returns    *Expr // the declared type of its first result
	Decorators []Decorator

	Vars   []Var
	Free   []Capture // the outer variables that it, or a function in it, uses
	Nests  bool      // it contains functions that can see its variables
	Blocks []*Block  // the entry first; none if the function is abstract
	Size   int       // expressions
}

// Walk visits every expression of the function once, without those of its inner functions.
func (f *Func) Walk(visit func(*Expr)) {
	seen := map[*Expr]bool{nil: true} // as in a += b, an expression may be used twice
	var walk func(...*Expr)
	walk = func(list ...*Expr) {
		for _, e := range list {
			if !seen[e] {
				seen[e] = true
				visit(e)
				walk(e.Args...)
			}
		}
	}
	for _, b := range f.Blocks {
		walk(b.Stmts...)
		walk(b.Cond)
	}
}

// FuncKind says how a function takes its receiver.
type FuncKind uint8

// The kinds of function.
const (
	Plain FuncKind = iota
	Method
	StaticMethod
	ClassMethod
	Getter
)

// Param is a parameter other than the receiver.
type Param struct {
	Name  string
	Var   int32
	Kind  ParamKind
	Notes string // its annotations, type and default, as written
}

// ParamKind says which arguments a parameter takes.
type ParamKind uint8

// The kinds of parameter.
const (
	Single ParamKind = iota
	Rest
	Keywords
)

// Decorator is a decorator or an annotation, as written.
type Decorator struct{ Name, Args string }

// Var is a local variable. Its name is unique in its function.
type Var struct {
	Name     string
	Type     *Expr
	Captured bool // an inner function uses it
	Rebound  bool // an inner function assigns to it
}

// Capture is a variable of the function Depth levels further out.
type Capture struct {
	Depth uint8
	Name  string
}

// Block is a run of statements. Control goes on to Next, or to Else if Cond is false. With
// no Next the function ends. Blocks are numbered in source order.
type Block struct {
	Index      int
	Stmts      []*Expr
	Cond       *Expr
	Next, Else *Block
	Handler    *Block // where an exception goes, or nil
}
