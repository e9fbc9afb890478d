package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Operand names a part of a call: "this", "0", "-1", "1+", "*", "true", "false", a keyword, or
// the first there is of several, as in "0|url". Each may go on with ".field" or "()".
type Operand []Choice

// Choice is one alternative of an [Operand].
type Choice struct {
	Kind     ChoiceKind
	Position int
	Keyword  string
	Fields   []string
	Called   bool
}

// ChoiceKind says where a [Choice] starts.
type ChoiceKind uint8

// The kinds of choice.
const (
	Receiver ChoiceKind = iota
	Position
	Onward // Position and all after it, with the keyword arguments
	Keyword
	Boolean // the constant that Keyword spells
)

// operands parses a list. "none" is the empty one, which is not nil.
func operands(written words) ([]Operand, error) {
	if slices.Equal(written, words{"none"}) {
		return []Operand{}, nil
	}
	var all []Operand
	for _, w := range written {
		o, err := operand(w)
		if err != nil {
			return nil, err
		}
		all = append(all, o)
	}
	return all, nil
}

func operand(written string) (Operand, error) {
	var o Operand
	for choice := range strings.SplitSeq(written, "|") {
		choice, called := strings.CutSuffix(choice, "()")
		path := strings.Split(choice, ".")
		c := Choice{Kind: Keyword, Keyword: path[0], Fields: path[1:], Called: called}
		number, onward := strings.CutSuffix(strings.Replace(path[0], "*", "0+", 1), "+")
		position, err := strconv.Atoi(number)
		switch {
		case slices.Contains(path, "") || onward && (err != nil || position < 0):
			return nil, fmt.Errorf("%q is no operand; use this, a position from 0, or a keyword", written)
		case path[0] == "this":
			c.Kind = Receiver
		case path[0] == "true" || path[0] == "false":
			c.Kind = Boolean
		case onward:
			c.Kind, c.Position = Onward, position
		case err == nil:
			c.Kind, c.Position = Position, position
		}
		o = append(o, c)
	}
	return o, nil
}

// Condition is a test of an operand: "0 ~ md5", "0 !~ sha", "shell is on", "1 not map", or
// "0 : net/http.ResponseWriter" for its type.
type Condition struct {
	Operand Operand
	Negated bool
	Text    Regexp
	Type    *Node
	Quality Quality
}

// Quality is something that a value can be.
type Quality string

// The qualities.
const (
	On           Quality = "on"  // a true constant
	Off          Quality = "off" // a false constant, or certainly absent
	Absent       Quality = "absent"
	Tainted      Quality = "tainted"
	IsMap        Quality = "map"
	IsRooted     Quality = "rooted" // its input begins with a slash
	IsList       Quality = "list"
	IsFunction   Quality = "function"
	Literal      Quality = "literal" // a constant text that is not empty
	Backtracking Quality = "backtracking"
)

func (l *Library) conditions(written lines) ([]Condition, error) {
	var all []Condition
	for _, line := range written {
		subject, rest, _ := strings.Cut(line, " ")
		test, value, _ := strings.Cut(rest, " ")
		o, err := operand(subject)
		if err != nil {
			return nil, err
		}
		c := Condition{Operand: o, Negated: test == "!~" || test == "not" || test == "!:"}
		switch test {
		case "~", "!~":
			err = c.Text.compile("(?i)" + value)
		case ":", "!:":
			c.Type = l.root.make(value)
		default:
			c.Quality = Quality(value)
			known := []Quality{On, Off, Absent, Tainted, IsRooted, IsMap, IsList, IsFunction, Literal, Backtracking}
			if test != "is" && test != "not" || !slices.Contains(known, c.Quality) {
				err = fmt.Errorf("%q is no condition; after the operand put ~ PATTERN, : TYPE, or is and one of %v", line, known)
			}
		}
		if err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}
