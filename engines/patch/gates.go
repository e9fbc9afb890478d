package patch

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"glovebox/engines/internal/advice"
	"glovebox/engines/patch/internal/code"
	"glovebox/engines/sast"
)

// Gate is one gate's verdict.
type Gate struct {
	Name   string `json:"name" enum:"syntax,minimalism,diff_cap,no_regression,no_deletion,committer"`
	Passed bool   `json:"passed"`
	Reason string `json:"reason" help:"Of a rejection: what is wrong, and what to do."`
	Line   int    `json:"line,omitempty" help:"In the patched file."`
	// Unchecked is set if the gate passed without being able to look.
	Unchecked bool `json:"-"`
}

func pass(format string, args ...any) Gate {
	return Gate{Passed: true, Reason: fmt.Sprintf(format, args...)}
}

func reject(line int, format string, args ...any) Gate {
	return Gate{Line: line, Reason: fmt.Sprintf("line %d: ", line) + fmt.Sprintf(format, args...)}
}

// Reviewer holds a project, and the settings of the gates that read it.
type Reviewer struct {
	Project fs.FS
	Scanner *sast.Scanner
	// Scan says what of the project is seen, and how. Under, Overlay and Focus are not used.
	Scan sast.Options

	DiffCap, NewFileCap    int
	Minimalism, NoDeletion bool // whether those gates are on
}

// review is one proposal being reviewed.
type review struct {
	*Reviewer
	*Proposal
	old, new *code.File
}

// Review returns the verdicts of the five gates that read code, in order. All are asked, so
// that one answer names all that must change.
func (r *Reviewer) Review(ctx context.Context, p *Proposal) (gates []Gate, err error) {
	v, err := newReview(ctx, r, p)
	if err != nil {
		return nil, err
	}
	for _, g := range []struct {
		name string
		on   bool
		ask  func(context.Context) (Gate, error)
	}{
		{"syntax", true, v.syntax},
		{"minimalism", r.Minimalism, v.minimalism},
		{"diff_cap", true, v.diffCap},
		{"no_regression", true, v.noRegression},
		{"no_deletion", r.NoDeletion, v.noDeletion},
	} {
		verdict := pass("the project's settings switch it off")
		if g.on {
			if verdict, err = g.ask(ctx); err != nil {
				return nil, fmt.Errorf("the %s gate: %w", g.name, err)
			}
		}
		verdict.Name = g.name
		gates = append(gates, verdict)
	}
	return gates, nil
}

// Syntax asks the syntax gate alone.
func Syntax(ctx context.Context, p *Proposal) (Gate, error) {
	v, err := newReview(ctx, nil, p)
	if err != nil {
		return Gate{}, err
	}
	return v.syntax(ctx)
}

func newReview(ctx context.Context, r *Reviewer, p *Proposal) (v *review, err error) {
	v = &review{Reviewer: r, Proposal: p}
	if v.old, err = code.Parse(ctx, p.Name, p.before); err == nil {
		v.new, err = code.Parse(ctx, p.Name, p.after)
	}
	if err != nil {
		return nil, advice.Errorf("the gates cannot judge it, so edit it by hand", "read %q: %w", p.Name, err)
	}
	return v, nil
}

// syntax lets a file that was broken stay so, as long as the patch adds nothing to it.
func (v *review) syntax(context.Context) (Gate, error) {
	after, checked := v.new.Faults(v.old)
	if !checked {
		return pass("this kind of file has no syntax check"), nil
	}
	var before []code.Fault
	if v.before != "" {
		before, _ = v.old.Faults(v.old)
	}
	known := map[string]int{}
	for _, fault := range before {
		known[v.old.Line(fault.Line)]++
	}
	fresh := slices.DeleteFunc(slices.Clone(after), func(fault code.Fault) bool {
		known[v.new.Line(fault.Line)]--
		return known[v.new.Line(fault.Line)] >= 0
	})
	// With no more faults than before, one that is elsewhere was only hidden by another, and
	// one in a changed line is the old one if that line was changed.
	i := slices.IndexFunc(fresh, func(fault code.Fault) bool { return v.touches(fault.Line) })
	if len(after) <= len(before) && (i < 0 || slices.ContainsFunc(before, func(fault code.Fault) bool { return v.replaces(fault.Line) })) {
		return pass("no new syntax error"), nil
	}
	fault := fresh[max(i, 0)]
	return reject(fault.Line, "%.200s; correct the syntax", fault.Message), nil
}

// replaces reports whether a line, from 1, of the old text was removed or changed.
func (p *Proposal) replaces(line int) bool {
	for _, c := range p.changes {
		if line > c.Old && line <= c.Old+c.Removed {
			return true
		}
	}
	return false
}

func (v *review) diffCap(context.Context) (Gate, error) {
	limit, changed := v.DiffCap, v.Added+v.Removed
	if v.original == nil {
		limit = v.NewFileCap
	}
	if changed <= limit {
		return pass("changed lines: %d, of at most %d", changed, limit), nil
	}
	return reject(v.changes[0].New+1, "the patch changes %d lines (%d added, %d removed), and the limit is %d; change only what the fix needs, or split it into steps",
		changed, v.Added, v.Removed, limit), nil
}

// noDeletion counts by function, so that a deletion which was there may move or be mended.
func (v *review) noDeletion(context.Context) (Gate, error) {
	surplus, after := map[string]int{}, v.new.Deletions()
	for _, d := range v.old.Deletions() {
		surplus[d.Name]--
	}
	for _, d := range after {
		surplus[d.Name]++
	}
	if after = slices.DeleteFunc(after, func(d code.Mention) bool { return surplus[d.Name] <= 0 }); len(after) == 0 {
		return pass("nothing new removes files"), nil
	}
	d := after[max(slices.IndexFunc(after, func(d code.Mention) bool { return v.touches(d.Line) }), 0)]
	return reject(d.Line, "%s removes files; leave them, move them aside, or use a temporary folder that cleans up after itself", d.Name), nil
}
