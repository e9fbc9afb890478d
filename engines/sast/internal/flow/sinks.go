package flow

import (
	"path"
	"slices"
	"strings"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// hit is input at a sink.
type hit struct {
	sinkAt
	flow flow
}

type sinkAt struct {
	rule       *model.Rule
	fn         *ir.Func
	line       int32
	verb, name string
}

// findingKey gives each function that brings input to a sink its own finding there.
type findingKey struct {
	rule   *model.Rule
	file   *ir.File
	line   int32
	source *ir.Func
}

func (f *frame) sink(c *call, api *model.API) {
	if f.state.dead || len(api.Args) > 0 && !f.tainted {
		return
	}
	at := sinkAt{api.Sink, f.fn.Func, c.at.Line, "reaches", spelled(c)}
	if c.returned {
		at.verb = "is returned by"
	}
	if len(api.Args) == 0 {
		if !f.detached {
			f.report(at, flow{}, c.literal)
		}
		return
	}
	for _, in := range f.exposed(f.operands(c, api.Args), api.Form) {
		f.reach(hit{at, in})
	}
}

// exposed returns the input in the part of a sink's arguments that matters.
func (f *frame) exposed(args []argument, form model.Form) []flow {
	if form == model.Argv {
		return f.commandFlows(args)
	}
	var flows []flow
	for _, arg := range args {
		if form == model.Anywhere {
			flows = addFlows(flows, f.flowsIn(arg.value))
			continue
		}
		v := f.built(arg.value)
		flows = addFlows(flows, v.flows)
		f.gather(v, func(o *object) *value {
			if o.isList() {
				first := f.built(orUnknown(o.at(numberValue(0))))
				flows = addFlows(flows, first.flows)
			}
			for _, name := range []string{"sql", "text", "query"} {
				if form == model.Query {
					flows = addFlows(flows, f.flowsIn(o.get(name)))
				}
			}
			return nil
		})
	}
	return flows
}

// commandFlows returns the input that can choose what a list of words runs: in the program,
// in what an interpreter runs, and after a shell's -c.
func (f *frame) commandFlows(args []argument) []flow {
	const most = 16
	commands := [][]*value{nil}
	for _, arg := range args {
		var longer [][]*value
		for _, words := range f.wordLists(arg.value) {
			for _, start := range commands {
				longer = append(longer, slices.Concat(start, words))
			}
		}
		commands = longer[:min(len(longer), most)]
	}
	var flows []flow
	for _, words := range commands {
		flows = addFlows(flows, f.wordFlows(words))
	}
	return flows
}

// wordLists returns the lists of words that v may be.
func (f *frame) wordLists(v *value) [][]*value {
	var lists [][]*value
	f.gather(v, func(o *object) *value {
		words := slices.Clip(o.items)
		if rest := o.rest; !o.isList() || o.builder {
			words = []*value{holding(f.flowsIn(o.element()))}
		} else if rest != nil {
			words = append(words, rest, rest)
		}
		lists = append(lists, words)
		return nil
	})
	if len(lists) == 0 || len(v.flows) > 0 {
		lists = append(lists, []*value{{constant: v.constant, flows: v.flows}})
	}
	return lists
}

func (f *frame) wordFlows(words []*value) []flow {
	var flows []flow
	runs, interpreter := false, false
	for i, word := range words {
		if i == 0 { // a program's own user may choose what it runs
			flows = lacking(f.flowsIn(word), notRemote)
		} else if runs || interpreter && !slices.ContainsFunc(word.spellings(), isOption) && isInterpreter(words[i-1]) {
			flows = addFlows(flows, f.flowsIn(word))
		}
		runs = runs || (interpreter || i > 0 && words[0].spellings() == nil) && slices.ContainsFunc(word.spellings(), isRunOption)
		interpreter = interpreter || isInterpreter(word)
	}
	return flows
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }

func isRunOption(word string) bool {
	return slices.Contains([]string{"-c", "-lc", "-ec", "-e", "-r", "/c", "/k", "-command", "--eval"}, strings.ToLower(word))
}

func isInterpreter(word *value) bool {
	return slices.ContainsFunc(word.spellings(), func(program string) bool {
		name := strings.TrimRight(strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(program, `\`, "/"))), ".exe"), "0123456789.")
		return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "csh", "cmd", "powershell", "pwsh", "python", "node", "perl", "ruby", "php"}, name)
	})
}

// reach reports a hit, or keeps it for the callers if the input is theirs.
func (f *frame) reach(h hit) {
	switch {
	case f.state.dead || f.harmless(h.rule, h.flow.marks):
	case h.flow.id.slot == 0:
		f.report(h.sinkAt, h.flow, "")
	case len(f.hits) < 256 && !slices.ContainsFunc(f.hits, func(old hit) bool { return old.sinkAt == h.sinkAt && old.flow.id == h.flow.id }):
		f.hits = append(f.hits, h)
	}
}

func (a *analysis) harmless(rule *model.Rule, marks model.Marks) bool {
	has := func(all model.Marks) bool { return marks&all == all }
	return has(rule.Mark) ||
		!rule.Local && marks&notRemote != 0 ||
		rule.Structured && !has(model.Structured) ||
		rule.Mark&a.urlRules != 0 && has(model.Rooted|model.NotDoubled) ||
		has(model.Quoted|model.Unquoted) && rule.CWE == 95 // one string literal
}

// report records a finding. Of two with one key, that with the more remote input stays.
func (a *analysis) report(at sinkAt, in flow, secret string) {
	key := findingKey{rule: at.rule, file: at.fn.File, line: at.line}
	if in.trace != nil {
		key.source = in.trace.first().fn
	}
	i, seen := a.seen[key]
	if !seen {
		i, a.result.Findings = len(a.result.Findings), append(a.result.Findings, Finding{})
		a.seen[key] = i
	} else if in.marks&notRemote >= a.result.Findings[i].Origin&notRemote {
		return
	}
	a.result.Findings[i] = Finding{
		Rule: at.rule, Trace: in.trace.flatten(), Origin: in.marks, Secret: secret,
		Sink: Step{Path: at.fn.File.Path, Function: at.fn.Name, Line: int(at.line), Verb: at.verb, Name: at.name},
	}
}
