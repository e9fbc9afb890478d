package ir

// Expr is an expression or a statement. Its [Op] says what the other fields mean.
type Expr struct {
	Op    Op
	Depth uint8
	Line  int32
	Index int32
	Name  string
	Args  []*Expr
}

// Op is an operation. In the comments, a, b and c are the Args.
type Op uint8

// The operations.
const (
	Opaque Op = iota // evaluates its Args, and gives a value that holds none of them
	Mix              // a value made of its Args in some way

	String // Name
	Number // Name
	Bool   // Name
	Null
	Regex // the pattern Name; Index is 1 if it matches repeatedly

	Local    // variable Index of the function Depth levels out, called Name
	TopLevel // Name, at the top of this file or wherever the language looks next
	Member   // Name in the enclosing classes, else as TopLevel; a is the receiver, if any
	Import   // the module Name
	Closure  // the file's Funcs[Index]
	ClassRef // the file's Classes[Index]
	Super    // a, seen as its base class
	Caught   // the exception being handled

	Field   // a.Name
	Index   // a[b]
	Slice   // a[b:c], where a bound may be Null
	Element // any element of a; with Name "key", any key; with "iterated" or "each", the keys of a map
	Filled  // whether a has any element
	Result  // result number Index of a call a; with Name "error", a library's holds no input
	Address // &a
	Deref   // *a

	List    // [Args...]; with Name "results", the results of a function
	Map     // {Args...}, each a Pair or a Spread
	Pair    // a: b
	Collect // any number of a, in any order
	Spread  // *a, or with Name "**", **a
	Keyword // the argument Name=a

	Call     // a(rest...); with Name "tagged", a template whose tag, if a library's, escapes it
	New      // new a(rest...); with Name "zero", Go's zero value; with "literal", the List or Map b as an a
	Decorate // a(b), or b if a is not the project's

	Concat  // the text of all Args
	Binary  // a Name b; besides the usual operators, "in", "quo" (truncating) and "mod" (flooring)
	Not     // !a
	And     // a && b
	Or      // a || b; with Name "??", b only if a is null
	Cond    // a ? b : c
	Cast    // a, declared to be of type b
	Default // a, or b if no argument was given for it
	Seq     // all Args, giving the last

	Assign // a = b
	Delete // removes the Field or Index a
	Assume // goes on only if a holds
	Return // a
	Yield  // a
	Throw  // a
)

// IsFixed reports whether e is a literal, a definition or something imported.
func (e *Expr) IsFixed() bool {
	switch e.Op {
	case String, Number, Bool, Regex, Import, Closure, ClassRef:
		return true
	case Field:
		return (e.Args[0].Op == Import || e.Args[0].Op == Field) && e.Args[0].IsFixed()
	}
	return false
}
