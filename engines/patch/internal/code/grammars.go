package code

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"glovebox/engines/internal/syntax"
)

// This file makes up for what the grammars get wrong.

// newSyntax matches valid code that a grammar rejects. The rest parses with group 1 blanked out.
var newSyntax = sync.OnceValue(func() map[syntax.Language][]*regexp.Regexp {
	compile := func(patterns ...string) (all []*regexp.Regexp) {
		for _, pattern := range patterns {
			all = append(all, regexp.MustCompile(pattern))
		}
		return all
	}
	typeScript := compile(`\bexport\s+(type)\s+\*`, `[<,]\s*((?:in |out )+)[A-Z]\w*\s*(?:[,>=]|extends)`, `(?m)^\s*export\b.*\bfrom\s*["'].*["']\s*(with\s*\{.*\})`)
	const name = `[A-Z][A-Z0-9]*_[A-Z0-9_]+` // of a macro that stands for an attribute, or for nothing
	macros := compile(`(?m)^[ \t]*(`+name+`)[ \t]*(?://.*)?$`, `(?:class|struct) +(`+name+`(?:\([^()\n]*\))?) +\w+ *(?:final *)?[:{]`,
		`(?m)^[ \t]*(?:static |inline )*(`+name+`) +\w[\w:<>]*[ *&]+\w`, `(?m)\w\([^()\n]*\)(?: const)?\s+(`+name+`(?:\([^()\n]*\))?) \{$`)
	return map[syntax.Language][]*regexp.Regexp{
		syntax.PlainC:     macros,
		syntax.CPP:        macros,
		syntax.Python:     compile(`(?m)^\s*(?:(?:async +)?def|class|type) +\w+(\[(?:[^\[\]\n]|\[[^\n]*?\])*=(?:[^\[\]\n]|\[[^\n]*?\])*\])\s*[(:=]`),
		syntax.TypeScript: typeScript,
		syntax.TSX:        typeScript,
		syntax.JavaScript: typeScript[2:],
		syntax.Rust:       compile(`\b(unsafe) extern\s+(?:"\w+"\s*)?\{`, `(?m)^\s*(?:pub )?(safe) (?:fn|static) `),
	}
})

func maskNewSyntax(language syntax.Language, text string) string {
	masked := []byte(text)
	for _, pattern := range newSyntax()[language] {
		for _, m := range pattern.FindAllStringSubmatchIndex(text, -1) {
			copy(masked[m[2]:m[3]], strings.Repeat(" ", m[3]-m[2]))
		}
	}
	return string(masked)
}

var macro = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^#|\\$|^extern "C"|\b(?:__\w+|_?[A-Z][A-Z0-9_]{2,})\b(?:\s*\(|\s+[\w*])|^(?:(?:static|inline|template\s*<.*>)\s*)*[A-Z][A-Z0-9_]{2,}$|\)\s*(?:const\s+)?[A-Z][A-Z0-9_]{2,}\b|\b__\w+|\bva_arg\b|\w*(?:for_?each|_each)\w*\s*\(`)
})

// mayBeMacro excuses a fault of C or C++ beside something that only the preprocessor can read.
func (f *File) mayBeMacro(fault Fault) bool {
	splitsStatement := func(line string) bool { return strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "#include") }
	before := f.Line(fault.Line - 1)
	return macro().MatchString(f.Line(fault.Line)) || splitsStatement(before) || splitsStatement(f.Line(fault.Line+1)) ||
		before != "" && !strings.ContainsAny(before[len(before)-1:], ";{}") && macro().MatchString(before) && before[0] != '#'
}

// bracketFaults counts brackets, which no macro excuses. Of a conditional's branches, the first counts.
func (f *File) bracketFaults() (faults []Fault) {
	var open []*syntax.Node
	f.root.Walk(func(n *syntax.Node) bool {
		switch kind := n.Kind(); {
		case n.IsMissing() || faults != nil:
		case oneOf(kind, "(", "[", "{"):
			open = append(open, n)
		case !oneOf(kind, ")", "]", "}"):
		case len(open) > 0 && strings.Contains("()[]{}", open[len(open)-1].Kind()+kind):
			open = open[:len(open)-1]
		default:
			faults = append(faults, Fault{n.Line(), fmt.Sprintf("%q closes nothing", kind)})
		}
		return !is(n, "preproc_else", "preproc_elif")
	})
	if faults == nil && len(open) > 0 {
		faults = append(faults, Fault{open[len(open)-1].Line(), fmt.Sprintf("%q is never closed", open[len(open)-1].Kind())})
	}
	return faults
}
