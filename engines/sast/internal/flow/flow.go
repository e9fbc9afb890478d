// Package flow follows input through lowered code.
//
// It interprets each function over abstract values: constants, objects with fields and
// positions, and the input that each may hold. A call is answered by a summary of the callee
// for the shape of its arguments, in which the caller's input is only a numbered slot. So one
// summary serves every call of that shape, and no two calls mix. Summaries of recursive
// functions, and whatever reads globals and fields that hold input, are iterated to a fixed
// point.
//
// Start at [Analyse]; then read frame.go, eval.go, call.go and summary.go.
package flow

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// Project is what is analysed.
type Project struct {
	Files  []*ir.File
	Models *model.Set
	// Roots are the paths of the files whose functions are started from.
	Roots map[string]bool
	// Properties are the settings in .properties files, by the file's path.
	Properties       map[string]map[string]string
	SourceParameters []string
}

// Finding is a sink that is reached.
type Finding struct {
	Rule   *model.Rule
	Sink   Step
	Trace  []Step      // from the source; empty if the rule needs none
	Origin model.Marks // of the input
	Secret string      // the literal that makes it a finding, if one does
}

// Step is a place on a trace: the value there "Verb Name".
type Step struct {
	Path, Function string
	Line           int
	Verb, Name     string
}

// Result is what an analysis found.
type Result struct {
	Findings []Finding
	// Unfinished gives, by path, why a file was not followed to the end.
	Unfinished map[string]string
}

// analysis is one run over a project. It is not safe for concurrent use.
type analysis struct {
	program
	project       *Project
	models        *model.Set
	result        Result
	seen          map[findingKey]int // index into the findings
	seed          maphash.Seed
	touched       map[string]*global // by key
	helpers       map[string]bool    // see [analysis.isHelper]
	propertyFiles []string

	urlRules, pathRule, structureRules model.Marks

	steps     int // taken for the current root
	allowance int
	nesting   int
	depth     int          // of calls
	pending   int          // modules and classes that are being initialised
	tentative []summaryKey // that have seen what is being initialised
	solved    []summaryKey // with input, from the current root
	grown     []*cell
}

// The limits of an analysis.
const (
	maxWork    = 2_000_000 // expressions in one run of one function
	maxNesting = 20_000    // of expressions, through all calls
	maxDepth   = 300       // of calls; one past it is taken to return all that it was given
	maxRounds  = 4         // of analysis, as input reaches globals and fields
	maxCallers = 3         // levels above their readers that are analysed again
)

var errTooComplex = errors.New("too complex")

// Each root earns steps by its size. While more are spent than earned, as where input is
// everywhere in a large program, budgets have no reserve. That keeps the cost linear.
const allowance, maxAllowance = 8, 2_000_000

// Analyse starts from every function, and from the top of every file.
func Analyse(ctx context.Context, p *Project) (Result, error) {
	a := &analysis{project: p, models: p.Models, allowance: maxAllowance, seen: map[findingKey]int{}, result: Result{Unfinished: map[string]string{}}}
	a.seed, a.touched, a.propertyFiles = maphash.MakeSeed(), map[string]*global{}, slices.Sorted(maps.Keys(p.Properties))
	a.urlRules = a.models.Rule("ssrf").Mark | a.models.Rule("open-redirect").Mark
	a.pathRule = a.models.Rule("path-traversal").Mark
	for _, r := range a.models.Rules {
		if r.Structured {
			a.structureRules |= r.Mark
		}
	}
	a.link()
	roots := a.roots()
	for range maxRounds {
		for _, fn := range roots {
			if fn.done {
				continue
			}
			if ctx.Err() != nil {
				return Result{}, ctx.Err()
			}
			a.start(fn)
		}
		a.invalidate()
	}
	return a.result, nil
}

func (a *analysis) roots() []*function {
	var roots []*function
	for _, m := range a.modules {
		if !a.project.Roots[m.file.Path] {
			continue
		}
		roots = append(roots, a.function(m.file.Init))
		for _, fn := range m.file.Funcs {
			if fn.Parent == nil && len(fn.Blocks) > 0 {
				roots = append(roots, a.function(fn))
			}
		}
	}
	return roots
}

// start analyses one root.
func (a *analysis) start(fn *function) {
	fn.done, a.allowance = true, min(a.allowance-a.steps, maxAllowance)
	a.guarded(fn, func(f *frame) {
		f.root(target{fn: fn})
		f.publish()
	})
}

// guarded runs some work for fn in a frame of its own. A limit, or a fault of ours, costs that
// work and not the scan.
func (a *analysis) guarded(fn *function, work func(*frame)) {
	defer func() {
		if fault := recover(); fault != nil {
			a.result.Unfinished[fn.File.Path] = fmt.Sprintf("%s on line %d was not followed to its end: %v", fn.Name, fn.Line, fault)
		}
	}()
	a.steps, a.nesting, a.depth, a.pending, a.solved = 0, 0, 0, 0, a.solved[:0]
	work(a.newFrame(a.function(fn.File.Init), newBudget(fn)))
}

// invalidate forgets what was learned of the functions that read a cell which has since
// grown, and of their callers a few levels up.
func (a *analysis) invalidate() {
	var level []*function
	for _, c := range a.grown {
		level = slices.AppendSeq(level, maps.Keys(c.readers))
	}
	a.grown = nil
	seen := map[*function]bool{}
	for range maxCallers + 1 {
		var next []*function
		for _, fn := range level {
			for ; fn != nil && !seen[fn]; fn = a.functions[fn.Parent] { // a closure is run by its parent
				seen[fn], fn.done, fn.summaries, fn.solves = true, false, nil, 0
				next = slices.AppendSeq(next, maps.Keys(fn.callers))
			}
		}
		level = next
	}
}

// initialising runs the top of a file or a constructor. Summaries that look at its results
// before it has ended are kept only so long.
func (a *analysis) initialising(run func()) {
	a.pending++
	run()
	if a.pending--; a.pending == 0 {
		a.tentative = forget(a.tentative, 0)
	}
}
