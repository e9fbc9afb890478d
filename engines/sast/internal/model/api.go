package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// spec is an API as it is written.
type spec struct {
	Match string `yaml:"match"`
	When  lines  `yaml:"when"`
	Read  bool   `yaml:"read"`

	Source string `yaml:"source"`
	Sink   string `yaml:"sink"`
	Args   words  `yaml:"args"`
	Form   string `yaml:"form"`

	From     words  `yaml:"from"`
	Into     words  `yaml:"into"`
	Whole    bool   `yaml:"whole"`
	Cleans   words  `yaml:"cleans"`
	Restores words  `yaml:"restores"`
	Checks   words  `yaml:"checks"`
	Ensures  words  `yaml:"ensures"`
	Returns  string `yaml:"returns"`
	Callback words  `yaml:"callback"`

	Does Action            `yaml:"does"`
	Sets map[string]string `yaml:"sets"`
	Has  map[string]string `yaml:"has"`
}

// API is what a call of a function does, or the reading of an attribute, if When holds.
// An assignment to x.name is a call of "name=", and one to x[k] a call of "[]=".
type API struct {
	When []Condition
	Read bool // it is an attribute; a source may be either

	Source bool
	Sink   *Rule
	Args   []Operand // what the sink, the check or the action takes
	Form   Form

	From     []Operand // what reaches the result; nil for the receiver and all arguments
	Into     []Operand // what receives that too
	Whole    bool      // the result is the input in another form: a check of one holds for both
	Adds     Marks     // to the result
	Removes  Marks
	Checks   Marks // what holds of Args if the result is true
	Ensures  Marks // what holds of Args if the call does not fail
	Returns  *Node
	Callback []*Node // the types of the parameters of a function that it is given

	Does Action
	Sets []Setting // on the receiver
	Has  []Setting // on the result
}

// Merge adds what another API of the same call does. Where they differ, the other wins.
func (a *API) Merge(other *API) {
	a.Source, a.Whole, a.Sink = a.Source || other.Source, a.Whole || other.Whole, cmp.Or(other.Sink, a.Sink)
	a.Adds, a.Removes, a.Checks, a.Ensures = a.Adds|other.Adds, a.Removes|other.Removes, a.Checks|other.Checks, a.Ensures|other.Ensures
	a.Returns, a.Does = cmp.Or(other.Returns, a.Returns), cmp.Or(other.Does, a.Does)
	if other.Does != "" || a.Does == "" && other.Checks|other.Ensures != 0 {
		a.Args = other.Args
	}
	if other.From != nil {
		a.From = other.From
	}
	if other.Callback != nil {
		a.Callback = other.Callback
	}
	a.Into, a.Sets, a.Has = append(a.Into, other.Into...), append(a.Sets, other.Sets...), append(a.Has, other.Has...)
}

// Form says which part of a sink's argument matters.
type Form string

// The forms.
const (
	Anywhere Form = ""      // any part, at any depth
	Body     Form = "body"  // a text, or the first of a list: a map is sent as JSON
	Argv     Form = "argv"  // the program, or what a shell would run
	Query    Form = "query" // a text, the first of a list, or a map's "sql", "text" or "query"
)

// Action is a behaviour that the analysis has built in. Args are its operands.
type Action string

// actions maps each action to its usual operands.
func actions() map[Action]string {
	return map[Action]string{
		"": "0",
		// Lists, maps and builders.
		"list": "*", "range": "0", "zip": "*", "put-new": "this 0 1", "next": "this", "reverse": "this",
		"builder": "0", "copy": "0", "map": "*", "append": "this *", "appended": "0 1+", "extend": "this *", "prepend": "this *",
		"insert": "this 0 1", "put": "this 0 1", "get": "this 0 1", "first": "this", "last": "this", "element": "this",
		"pop": "this 0", "shift": "this", "remove": "this 0", "discard": "this 0", "clear": "this", "shuffle": "this",
		"keys": "this", "values": "this", "entries": "this", "section-get": "this 0 1", "section-put": "this 0 1 2",
		// Text.
		"text": "this", "concat": "this *", "join": "this 0", "format": "0 1+", "slice": "this 0 1", "length": "this",
		"upper": "this", "lower": "this", "trim": "this", "split": "this 0", "replace": "this 0 1",
		"replace-first": "this 0 1", "substitute": "this 0 1", "number": "0",
		// Tests.
		"equals": "this 0", "contains": "this 0", "index": "this 0", "starts": "this 0", "ends": "this 0", "within": "this 0",
		"search": "0 1", "match": "0 1", "fullmatch": "0 1", "typeof": "0",
		"all": "this 0", "any": "this 0", "not-a-number": "0", "instance": "0 1",
		// Others.
		"same": "this", "derive": "this", "error": "*", "exit": "0", "property": "this 0 1", "route": "this",
		"call": "this 1+", "apply": "this 1", "attribute": "0 1", "promise": "0",
		"bind": "this 1+", "emit": "this 0", "recover": "this", "transform": "this",
		"then": "this", "host": "this", "compile": "0", "contains-any": "0 1", "temp-dir": "0", "path": "*",
	}
}

// Setting gives a field the value of an operand, or a constant.
type Setting struct {
	Field string
	Value Operand
}

func (s *Set) compile(l *Library, in spec) (*API, error) {
	usual, known := actions()[in.Does]
	switch {
	case strings.TrimSpace(in.Match) == "":
		return nil, errors.New("it has no match")
	case !known:
		return nil, fmt.Errorf("unknown action %q", in.Does)
	case !slices.Contains([]Form{Anywhere, Body, Argv, Query}, Form(in.Form)):
		return nil, fmt.Errorf("unknown form %q; use body, argv or query", in.Form)
	}
	if in.Args == nil {
		in.Args = strings.Fields(usual)
	}
	api := &API{Read: in.Read, Form: Form(in.Form), Whole: in.Whole, Does: in.Does, Source: in.Source != ""}
	var errs [12]error
	api.Args, errs[0] = operands(in.Args)
	api.From, errs[1] = operands(in.From)
	api.Into, errs[2] = operands(in.Into)
	api.Adds, errs[3] = s.marks(in.Cleans)
	api.Removes, errs[4] = s.marks(in.Restores)
	api.Checks, errs[5] = s.marks(in.Checks)
	api.Ensures, errs[6] = s.marks(in.Ensures)
	api.Sets, errs[7] = settings(in.Sets)
	api.Has, errs[8] = settings(in.Has)
	api.When, errs[9] = l.conditions(in.When)
	origin, err := sourceMarks(in.Source)
	api.Adds, errs[10] = api.Adds|origin, err
	if api.Sink = s.Rule(in.Sink); api.Sink == nil && in.Sink != "" {
		errs[11] = s.unknownRule(in.Sink)
	}
	if in.Returns != "" {
		api.Returns = l.root.make(in.Returns)
	}
	for _, name := range in.Callback {
		api.Callback = append(api.Callback, l.root.make(name))
	}
	return api, cmp.Or(errs[:]...)
}

func sourceMarks(kind string) (Marks, error) {
	marks, ok := map[string]Marks{"": 0, "remote": 0, "structured": Structured, "user": FromUser, "environment": FromEnvironment}[kind]
	if !ok {
		return 0, fmt.Errorf("unknown source %q; use remote, structured, user or environment", kind)
	}
	return marks, nil
}

func settings(written map[string]string) ([]Setting, error) {
	var all []Setting
	for _, field := range slices.Sorted(maps.Keys(written)) {
		value, err := operand(written[field])
		if err != nil {
			return nil, err
		}
		all = append(all, Setting{field, value})
	}
	return all, nil
}
