package flow

import (
	"strconv"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// eval returns the value of e, never nil, and applies its effects to the state.
func (f *frame) eval(e *ir.Expr) *value {
	f.steps++
	f.nesting++
	if f.work++; f.work > maxWork || f.nesting > maxNesting {
		panic(errTooComplex)
	}
	v := f.evalOp(e)
	f.nesting--
	return v
}

func (f *frame) evalOp(e *ir.Expr) *value {
	switch e.Op {
	case ir.String, ir.Number, ir.Bool, ir.Null, ir.Regex:
		return f.literal(e)
	case ir.Local:
		return f.unboxed(f.local(e))
	case ir.TopLevel:
		return f.unboxed(f.topLevel(e, e.Name))
	case ir.Member:
		return f.bareName(e)
	case ir.Import:
		return f.imported(f.module, e.Name)
	case ir.Closure:
		return f.closure(e, f.module.file.Funcs[e.Index])
	case ir.ClassRef:
		return f.classValue(e)
	case ir.Caught:
		return orUnknown(f.raised)
	case ir.Field:
		return f.unboxed(f.member(e, f.eval(e.Args[0]), e.Name))
	case ir.Index:
		return f.index(e, f.eval(e.Args[0]), f.eval(e.Args[1]))
	case ir.Slice:
		return f.slice(e, f.eval(e.Args[0]), f.eval(e.Args[1]), f.eval(e.Args[2]))
	case ir.Element:
		return f.element(e, f.eval(e.Args[0]), e.Name)
	case ir.Result:
		return f.nthResult(e, f.eval(e.Args[0]))
	case ir.Address:
		return f.address(e)
	case ir.Filled:
		return f.filled(f.eval(e.Args[0]))
	case ir.Deref:
		return f.dereference(f.eval(e.Args[0]))
	case ir.Super, ir.Spread, ir.Keyword:
		return f.unboxed(f.eval(e.Args[0]))
	case ir.List:
		return f.list(e)
	case ir.Map:
		return f.record(e, nil)
	case ir.Collect:
		return f.allocate(site{at: e}, &object{shape: aList, rest: f.perhaps(func() *value { return f.eval(e.Args[0]) })})
	case ir.Call, ir.New:
		return f.call(e)
	case ir.Decorate:
		return f.decorate(e)
	case ir.Concat:
		return f.concat(f.evalAll(e.Args)...)
	case ir.Binary:
		return f.binary(e, f.eval(e.Args[0]), f.eval(e.Args[1]))
	case ir.Not:
		return not(f.eval(e.Args[0]))
	case ir.And, ir.Or:
		return f.logical(e)
	case ir.Cond:
		return f.conditional(e)
	case ir.Cast:
		return f.cast(site{at: e}, f.eval(e.Args[0]), f.eval(e.Args[1]))
	case ir.Default:
		if given := f.local(e.Args[0]); given != omitted {
			return given
		}
		return f.eval(e.Args[1])
	case ir.Assign:
		return f.assignment(e)
	case ir.Delete, ir.Assume, ir.Return, ir.Yield, ir.Throw:
		f.statement(e)
		return unknown
	}
	return f.combined(e)
}

func (f *frame) evalAll(list []*ir.Expr) []*value {
	values := make([]*value, len(list))
	for i, e := range list {
		values[i] = f.eval(e)
	}
	return values
}

// combined evaluates Seq, Opaque and Mix.
func (f *frame) combined(e *ir.Expr) *value {
	var flows []flow
	last := unknown
	for _, arg := range e.Args {
		if last = f.eval(arg); e.Op == ir.Mix {
			flows = addFlows(flows, f.flowsIn(last))
		}
	}
	if e.Op == ir.Seq {
		return last
	}
	return holding(flows)
}

func (f *frame) statement(e *ir.Expr) {
	switch operand := e.Args[0]; e.Op {
	case ir.Return:
		f.returnStatement(e)
	case ir.Assume:
		f.assume(f.eval(operand), true)
	case ir.Yield:
		f.yield(f.eval(operand))
	case ir.Throw:
		f.raise(f.flowsIn(f.eval(operand)))
		f.fail()
	case ir.Delete:
		switch operand.Op {
		case ir.Index:
			f.take(e, f.eval(operand.Args[0]), f.eval(operand.Args[1]))
		case ir.Field:
			f.take(e, f.eval(operand.Args[0]), textValue(operand.Name))
		}
	}
}

func (f *frame) literal(e *ir.Expr) *value {
	switch e.Op {
	case ir.String:
		return textValue(e.Name)
	case ir.Bool:
		return boolValue(e.Name == "true")
	case ir.Null:
		return nullValue()
	case ir.Regex:
		return f.library(&call{at: e, name: "RegExp", args: []argument{{value: &value{constant: constant{aPattern, e.Name, float64(e.Index)}}}}},
			f.module.library.Builtin.Member("RegExp"))
	}
	if n, err := strconv.ParseFloat(e.Name, 64); err == nil {
		return numberValue(n)
	}
	return unknown
}

func not(v *value) *value {
	if truth, known := v.truth(); known {
		return boolValue(!truth)
	}
	return proving(v.implied(false), v.implied(true))
}

// logical evaluates And and Or. The right side runs only if the left does not decide.
func (f *frame) logical(e *ir.Expr) *value {
	left, goesOn := f.eval(e.Args[0]), e.Op == ir.And
	if e.Name == "??" && left.exact() && left.kind != aNull {
		return left
	}
	if truth, known := left.truth(); known && truth != goesOn {
		return left
	} else if known {
		return f.eval(e.Args[1])
	}
	result := f.either(2, func(i int) *value {
		f.assume(left, (i == 1) == goesOn)
		if i == 1 {
			return f.vouching(withImplied(f.eval(e.Args[1])))
		}
		if !goesOn && (len(left.flows)+len(left.refs) > 0 || left.api != nil || left.kind != anything) {
			return f.vouching(left)
		}
		decided := boolValue(!goesOn)
		if !goesOn {
			decided.constant = constant{kind: aTruth}
		}
		return f.vouching(decided)
	})
	if len(result.flows) > 0 && result.proof == nil { // it may be false for the other side's sake
		result = result.clone()
		result.proof = &proof{}
	}
	return result
}

// withImplied spells out what a value's falsehood implies, so that it survives a join.
func withImplied(v *value) *value {
	if len(v.flows) == 0 {
		return v
	}
	v = v.clone()
	v.proof = &proof{ifTrue: v.implied(true), ifFalse: v.implied(false)}
	return v
}

func (f *frame) conditional(e *ir.Expr) *value {
	cond := f.eval(e.Args[0])
	return f.either(2, func(i int) *value {
		if f.assume(cond, i == 0); f.state.dead {
			return nil
		}
		return f.vouching(f.eval(e.Args[1+i]))
	})
}

func (f *frame) list(e *ir.Expr) *value {
	o, at := &object{shape: aList}, site{at: e}
	if e.Name == "results" { // of every return statement
		o.shape, at = aResults, site{callee: f.fn}
	}
	for _, arg := range e.Args {
		switch v := f.eval(arg); {
		case arg.Op == ir.Spread:
			o = f.extended(e, o, v)
		case o.shape == aResults:
			o.items = append(o.items, f.vouching(v))
		case o.rest == nil && len(o.items) < maxItems:
			o.items = append(o.items, v)
		default:
			o.rest = join(o.rest, v)
		}
	}
	return f.allocate(at, o)
}

// record evaluates a Map. Each entry with a constant key is also a setting of that name, on a
// value of the given type if it has one.
func (f *frame) record(e *ir.Expr, of *model.Node) *value {
	o := &object{}
	for _, entry := range e.Args {
		if entry.Op != ir.Pair {
			o = f.extended(e, o, f.eval(entry))
			continue
		}
		key, v := f.eval(entry.Args[0]), f.eval(entry.Args[1])
		if key.kind == aText {
			v = f.setting(entry, &value{api: of}, key.text, v)
		}
		if key.exact() && len(o.fields) >= maxFields {
			o.rest = join(o.rest, v)
		} else {
			o = f.withEntry(o, key, v)
		}
	}
	return f.allocate(site{at: e}, o)
}

func (f *frame) nthResult(e *ir.Expr, v *value) *value {
	n := int(e.Index)
	var result *value
	rest := v.clone()
	rest.refs = nil
	for _, r := range v.refs {
		if o := f.state.heap.at(r); o != nil && o.shape == aResults {
			result = join(result, o.at(numberValue(float64(n))))
		} else {
			rest.refs = append(rest.refs, r)
		}
	}
	switch {
	case result != nil && len(rest.refs)+len(rest.flows) == 0 && rest.api == nil:
		return result
	case n == 0:
		return join(result, rest)
	}
	other := &value{}
	if e.Name != "error" {
		other.flows = f.part(v.flows, uint32(n))
	}
	if v.proof != nil {
		other.proof = &proof{ifFalse: v.proof.ifNoError}
	}
	return join(result, other)
}

// cast applies a declared type to a value whose own type is not known.
func (f *frame) cast(at site, v, declared *value) *value {
	if c := f.classIn(declared); c != nil {
		switch {
		case c.Alias != nil && !c.resolving:
			c.resolving = true
			v = f.cast(at, v, f.in(c.module, nil, c.Alias))
			c.resolving = false
		case c.Alias == nil && len(v.refs) == 0 && !v.exact() && !v.api.IsType():
			return f.allocate(at, &object{class: c, open: true, rest: nilIfClean(v)})
		}
		return v
	}
	node := declared.api
	if node == nil {
		return v
	}
	for _, api := range node.APIs {
		if len(v.flows) > 0 && len(api.When) == 0 && !api.Source {
			v = v.withFlows(marked(v.flows, api.Adds&model.Safe, 0))
		}
	}
	if !node.IsType() || v.api.IsType() && (v.api == node || !node.Is(v.api)) {
		return v
	}
	if node.Stateful && len(v.refs)+len(v.flows) == 0 {
		v = f.allocate(at, &object{open: true})
	}
	v = v.clone()
	v.api = node
	return v
}

func nilIfClean(v *value) *value {
	if len(v.flows) == 0 {
		return nil
	}
	return holding(v.flows)
}
