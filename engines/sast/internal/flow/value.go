package flow

import (
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/sast/internal/model"
)

// value is what is known of a value. It never changes once it is shared. A nil one is no
// value at all: joining it adds nothing.
type value struct {
	constant
	flows []flow      // the input that it holds itself, apart from what its objects hold
	refs  []ref       // the objects and definitions that it may be
	api   *model.Node // the part of a library that it is, or is an instance of
	proof *proof      // what its truth says about input
}

// unknown is a value of which nothing is known, and which holds no input.
var unknown = &value{}

// constant is what is known of a value's content.
type constant struct {
	kind   kind
	text   string
	number float64
}

type kind uint8

const (
	anything kind = iota
	aText
	aNumber
	aBool // its number is 0 or 1
	aNull
	aTruth   // something true, such as an error
	aPartial // a text with a hole for each unknown part
	aChoice  // one of a few texts
	aName    // a library's member called text, which may be a constant
	aStruct  // of Go, and no pointer to it: to assign it copies it
	aPattern // a regular expression; its number is 1 if it matches repeatedly
)

const (
	hole      = "\x00"
	separator = "\x01" // between the texts of a choice

	maxText    = 400
	maxChoices = 4
	maxRefs    = 8
)

func textValue(s string) *value { return &value{constant: constant{kind: aText, text: s}} }

func numberValue(n float64) *value { return &value{constant: constant{kind: aNumber, number: n}} }

func boolValue(b bool) *value {
	v := &value{constant: constant{kind: aBool}}
	if b {
		v.number = 1
	}
	return v
}

func nullValue() *value { return &value{constant: constant{kind: aNull}} }

func refValue(r ref) *value { return &value{refs: []ref{r}} }

// holding is a value of which only its input is known.
func holding(flows []flow) *value {
	if len(flows) == 0 {
		return unknown
	}
	return &value{flows: flows}
}

func orUnknown(v *value) *value {
	if v == nil {
		return unknown
	}
	return v
}

func (v *value) clone() *value {
	c := *v
	return &c
}

func (v *value) withFlows(flows []flow) *value {
	if len(flows) == 0 && len(v.flows) == 0 {
		return v
	}
	v = v.clone()
	v.flows = flows
	return v
}

func (v *value) hasObjects() bool { return slices.ContainsFunc(v.refs, ref.isObject) }

// exact reports whether the whole content is known.
func (c constant) exact() bool { return c.kind >= aText && c.kind <= aNull }

// truth returns how a condition on the value comes out, if that is known.
func (c constant) truth() (truth, known bool) {
	switch c.kind {
	case aText:
		return c.text != "", true
	case aNumber, aBool, aNull:
		return c.number != 0, true
	}
	return true, c.kind == aTruth
}

// String spells an exact constant as a key or as part of a text.
func (c constant) String() string {
	switch c.kind {
	case aNumber:
		return strconv.FormatFloat(c.number, 'f', -1, 64)
	case aBool:
		return strconv.FormatBool(c.number != 0)
	case aNull:
		return "null"
	}
	return c.text
}

// spellings lists the texts that the value may be, as far as any are known.
func (c constant) spellings() []string {
	if c.kind == anything || c.kind == aTruth || c.kind == aStruct {
		return nil
	}
	return strings.Split(c.String(), separator)
}

func (c constant) index() (int, bool) { return int(c.number), c.kind == aNumber }

// doubted is the value, given that other code may have changed it. A text stays as a possibility.
func (v *value) doubted() *value {
	if !v.exact() && v.kind != aTruth {
		return v
	}
	v = v.clone()
	if v.kind == aText {
		v.kind = aChoice
	} else {
		v.constant = constant{}
	}
	return v
}

// join returns a value that may be a or b. It is a itself if b adds nothing.
func join(a, b *value) *value {
	switch {
	case a == b || b == nil:
		return a
	case a == nil:
		return b
	}
	j := value{constant: joinConstants(a.constant, b.constant), flows: addFlows(a.flows, b.flows), refs: a.refs, api: a.api, proof: joinProofs(a, b)}
	for _, r := range b.refs {
		if len(j.refs) < maxRefs && !slices.Contains(j.refs, r) {
			j.refs = append(slices.Clip(j.refs), r)
		}
	}
	if j.api == nil || !j.api.IsType() && b.api.IsType() {
		j.api = b.api
	}
	if j.constant == a.constant && len(j.flows) == len(a.flows) && len(j.refs) == len(a.refs) && j.api == a.api && j.proof == a.proof {
		return a
	}
	return j.clone()
}

func joinConstants(a, b constant) constant {
	textual := func(c constant) bool { return c.kind == aText || c.kind == aChoice || c.kind == aName }
	switch {
	case a == b:
		return a
	case textual(a) && textual(b):
		all := a.spellings()
		for _, s := range b.spellings() {
			if !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
		if len(all) <= maxChoices {
			return constant{kind: aChoice, text: strings.Join(all, separator)}
		}
	case a.kind == aPartial && (b.kind == aPartial || b.kind == aText), a.kind == aText && b.kind == aPartial:
		n := 0
		for n < min(len(a.text), len(b.text)) && a.text[n] == b.text[n] {
			n++
		}
		return constant{kind: aPartial, text: strings.TrimSuffix(a.text[:n], hole) + hole}
	}
	return constant{}
}
