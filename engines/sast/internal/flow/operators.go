package flow

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

func (f *frame) binary(e *ir.Expr, a, b *value) *value {
	switch e.Name {
	case "==":
		return f.equals(a, b)
	case "<", "<=", ">", ">=":
		return order(e.Name, a, b)
	case "in":
		return f.contains(b, a)
	case "instanceof":
		return unknown
	}
	if a.kind == aNumber && b.kind == aNumber {
		return arithmetic(e.Name, a.number, b.number)
	}
	switch {
	case e.Name == "+" && f.gather(a, listOnly) == nil && f.gather(b, listOnly) == nil:
		return f.concat(a, b)
	case e.Name == "+":
		return f.allocate(site{at: e}, f.extended(e, f.extended(e, &object{shape: aList}, a), b))
	case f.module.file.Language != ir.Python:
		return unknown
	case e.Name == "mod":
		if o := f.only(b); o != nil && o.isList() && o.rest == nil {
			return f.format(e, a, o.items, nil)
		}
		return f.format(e, a, []*value{b}, b)
	case e.Name == "|" && f.gather(a, recordOnly) != nil:
		return f.allocate(site{at: e}, f.extended(e, f.extended(e, &object{}, a), b))
	case e.Name == "/" || e.Name == "|" || e.Name == "*": // of paths, maps and texts
		return &value{flows: marked(addFlows(f.flowsIn(a), f.flowsIn(b)), 0, model.Normalised), api: cmp.Or(a.api, b.api)}
	}
	return unknown
}

func listOnly(o *object) *value {
	if o.isList() && o.class == nil && !o.builder {
		return unknown
	}
	return nil
}

func arithmetic(operator string, a, b float64) *value {
	const exact = 1 << 31 // past it, the languages differ
	var n float64
	switch operator {
	case "+":
		n = a + b
	case "-":
		n = a - b
	case "*":
		n = a * b
	case "**":
		n = math.Pow(a, b)
	case "/", "quo":
		if n = a / b; operator == "quo" && a == math.Trunc(a) && b == math.Trunc(b) {
			n = math.Trunc(n)
		}
	case "//":
		n = math.Floor(a / b)
	case "%":
		n = math.Mod(a, b)
	case "mod":
		n = a - b*math.Floor(a/b)
	case "&":
		n = float64(int64(a) & int64(b))
	case "|":
		n = float64(int64(a) | int64(b))
	case "^":
		n = float64(int64(a) ^ int64(b))
	case "<<":
		n = a * math.Pow(2, b)
	case ">>":
		n = math.Floor(a / math.Pow(2, b))
	default:
		return unknown
	}
	if math.IsNaN(n) || math.Abs(n) >= exact {
		return unknown
	}
	return numberValue(n)
}

func holds(operator string, comparison int) bool {
	return comparison < 0 && operator[0] == '<' || comparison > 0 && operator[0] == '>' || comparison == 0 && strings.HasSuffix(operator, "=")
}

func order(operator string, a, b *value) *value {
	switch {
	case a.kind == aNumber && b.kind == aNumber:
		return boolValue(holds(operator, cmp.Compare(a.number, b.number)))
	case a.kind == aText && b.kind == aText:
		return boolValue(holds(operator, cmp.Compare(a.text, b.text)))
	case a.proof == nil || !a.proof.position || b.kind != aNumber:
		return unknown
	}
	// An index is compared so as to learn whether something was found.
	missing, first, later := holds(operator, cmp.Compare(-1, b.number)), holds(operator, cmp.Compare(0, b.number)), holds(operator, 1)
	switch {
	case missing && !first && !later:
		return proving(a.proof.ifFalse, a.proof.ifTrue)
	case !missing && first && later:
		return proving(a.proof.ifTrue, a.proof.ifFalse)
	}
	return unknown
}

// concat joins texts. Input that follows a complete host name can no longer choose the host.
func (f *frame) concat(parts ...*value) *value {
	var text strings.Builder
	var flows []flow
	kind, others := aText, len(parts) > 1
	for _, p := range parts {
		p = f.built(p)
		if in := f.flowsIn(p); len(in) > 0 {
			var add model.Marks
			if fixesHost(text.String()) {
				add = f.urlRules
			} else if text.String() == "/" {
				add = model.Rooted
			}
			if others {
				in = marked(in, add|model.Embedded, ofShape|model.Structured)
			}
			flows = addFlows(flows, in)
		}
		spelled := p.String()
		if !p.exact() {
			if kind = aPartial; p.kind != aPartial {
				spelled = hole
			}
		}
		if room := maxText - text.Len(); len(spelled) > room {
			kind, spelled = aPartial, spelled[:max(room, 0)]+hole
		}
		if spelled != hole || !strings.HasSuffix(text.String(), hole) {
			text.WriteString(spelled)
		}
	}
	if kind == aPartial && text.String() == hole {
		return holding(flows)
	}
	return &value{constant: constant{kind: kind, text: text.String()}, flows: flows}
}

// built returns the text in a builder. Any other value stays as it is.
func (f *frame) built(v *value) *value {
	o := f.only(v)
	if o == nil || !o.builder {
		return v
	}
	parts := make([]*value, 0, len(o.items)+1)
	for _, item := range append(slices.Clip(o.items), o.rest) {
		switch {
		case item == nil:
		case item == o.rest || item.hasObjects():
			parts = append(parts, holding(f.flowsIn(item)))
		default:
			parts = append(parts, item)
		}
	}
	return f.concat(parts...)
}

// fixesHost reports whether a URL that begins so has its host settled, whatever follows.
func fixesHost(start string) bool {
	start = strings.TrimPrefix(start, "redirect:")
	if scheme, rest, absolute := strings.Cut(start, "//"); absolute && !strings.ContainsAny(scheme, "/?#") {
		return strings.IndexAny(rest, "/?#") > 0
	}
	return start != "/" && strings.ContainsAny(start, "/?#")
}

// slice evaluates v[from:to], where a bound may be null, and to may be nil.
func (f *frame) slice(at *ir.Expr, v, from, to *value) *value {
	v = f.built(v)
	if o := f.only(v); o != nil && o.isList() {
		cut := o.shuffled()
		if start, end, ok := bounds(from, to, len(o.items)); ok && o.rest == nil {
			cut = &object{shape: aList, items: o.items[start:end:end]}
		}
		return f.allocate(site{at: at, n: 2}, cut)
	}
	known, _, _ := strings.Cut(v.text, hole)
	start, end, ok := bounds(from, to, len(known))
	if ok && v.kind == aText || ok && v.kind == aPartial && to != nil && to.kind == aNumber && to.number == float64(end) && from.number >= 0 {
		return textValue(known[start:end])
	}
	// To drop a character at each end, as of quotes, leaves the same input to be checked.
	if ok && from.number <= 1 && (to == nil || to.kind == aNull || to.number == -1) {
		return holding(marked(f.flowsIn(v), 0, ofShape))
	}
	return holding(f.part(f.flowsIn(v), keyHash(at, from)+1))
}

func bounds(from, to *value, length int) (start, end int, ok bool) {
	bound := func(v *value, otherwise int) (int, bool) {
		if v == nil || v.kind == aNull {
			return otherwise, true
		}
		i, ok := v.index()
		if i < 0 {
			i += length
		}
		return min(max(i, 0), length), ok
	}
	start, startKnown := bound(from, 0)
	end, endKnown := bound(to, length)
	return start, max(start, end), startKnown && endKnown
}
