// Package regex answers questions about the regular expressions of the scanned code. It
// reads them with Go's parser, so one that uses look-around or back-references gets no answer.
package regex

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// Pattern is a parsed expression.
type Pattern struct{ re *syntax.Regexp }

// Parse reads an expression of Python, JavaScript, Java or Go.
func Parse(source string) (Pattern, bool) {
	const longest = 2000
	if len(source) > longest {
		return Pattern{}, false
	}
	source = strings.NewReplacer(`\\`, `\\`, `\Z`, `\z`, `\p{Alnum}`, `[[:alnum:]]`, `\p{Alpha}`, `[[:alpha:]]`, `\p{Digit}`, `\d`).Replace(source)
	re, err := syntax.Parse(source, syntax.Perl)
	return Pattern{re}, err == nil
}

// Anchors reports whether every match begins at the start, and ends at the end, of the text.
func (p Pattern) Anchors() (start, end bool) {
	return anchored(p.re, syntax.OpBeginText, 0), anchored(p.re, syntax.OpEndText, -1)
}

func anchored(re *syntax.Regexp, anchor syntax.Op, side int) bool {
	switch re.Op {
	case syntax.OpConcat, syntax.OpCapture:
		return anchored(re.Sub[(len(re.Sub)+side)%len(re.Sub)], anchor, side)
	case syntax.OpAlternate:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !anchored(sub, anchor, side) })
	}
	return re.Op == anchor
}

// Prefix returns the text that every match begins with, taking each optional part as present.
func (p Pattern) Prefix() string {
	var b strings.Builder
	prefix(p.re, &b)
	return b.String()
}

func prefix(re *syntax.Regexp, b *strings.Builder) (whole bool) {
	switch re.Op {
	case syntax.OpLiteral:
		b.WriteString(string(re.Rune))
		return true
	case syntax.OpConcat, syntax.OpCapture, syntax.OpQuest:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !prefix(sub, b) })
	}
	return re.Op == syntax.OpBeginText
}

// Admits reports whether a match can contain r.
func (p Pattern) Admits(r rune) bool { return admits(p.re, r) }

func admits(re *syntax.Regexp, r rune) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return true
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, r) || re.Flags&syntax.FoldCase != 0 && slices.Contains(re.Rune, unicode.ToUpper(r))
	case syntax.OpCharClass:
		for i := 0; i < len(re.Rune); i += 2 {
			if re.Rune[i] <= r && r <= re.Rune[i+1] {
				return true
			}
		}
	}
	return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return admits(sub, r) })
}

// Finds reports whether the pattern matches somewhere in any text that contains part.
func (p Pattern) Finds(part string) bool { return finds(p.re, part) }

func finds(re *syntax.Regexp, part string) bool {
	switch re.Op {
	case syntax.OpCharClass:
		return strings.ContainsFunc(part, func(r rune) bool { return admits(re, r) })
	case syntax.OpLiteral:
		return strings.Contains(part, string(re.Rune))
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return finds(sub, part) })
	}
	return false
}

// Backtracks reports whether a text can be split among the rounds of some repetition in
// exponentially many ways, as it can for (a+)+, (\w+\s?)* and (a|aa)+.
func (p Pattern) Backtracks() bool { return backtracks(p.re) }

func backtracks(re *syntax.Regexp) bool {
	return unbounded(re) && ambiguous(re.Sub[0]) || slices.ContainsFunc(re.Sub, backtracks)
}

func unbounded(re *syntax.Regexp) bool {
	return re.Op == syntax.OpStar || re.Op == syntax.OpPlus || re.Op == syntax.OpRepeat && re.Max < 0
}

// ambiguous reports whether one round of body can match what two rounds match.
func ambiguous(body *syntax.Regexp) bool {
	switch body.Op {
	case syntax.OpCapture, syntax.OpQuest, syntax.OpAlternate:
		return slices.ContainsFunc(body.Sub, ambiguous)
	case syntax.OpConcat:
		required := slices.DeleteFunc(slices.Clone(body.Sub), optional)
		switch {
		case len(required) == 0:
			return slices.ContainsFunc(body.Sub, ambiguous)
		case len(required) == 1 && ambiguous(required[0]):
			return true
		}
		// As in (a.*)+ and (a|aa)+: a loose part can swallow what the others need.
		return slices.ContainsFunc(body.Sub, func(loose *syntax.Regexp) bool {
			return (unbounded(loose) && single(loose.Sub[0]) || doubles(loose, required)) &&
				!slices.ContainsFunc(required, func(other *syntax.Regexp) bool { return !overlaps(loose, other) })
		})
	}
	return unbounded(body)
}

func single(re *syntax.Regexp) bool {
	return len(re.Sub) == 0 && (re.Op != syntax.OpLiteral || len(re.Rune) == 1)
}

// doubles recognises a(?:|a), which is how the parser writes a|aa, and aa?.
func doubles(loose *syntax.Regexp, required []*syntax.Regexp) bool {
	return len(required) == 1 && (loose.Op == syntax.OpAlternate || loose.Op == syntax.OpQuest) &&
		optional(loose) && slices.ContainsFunc(loose.Sub, required[0].Equal)
}

// overlaps reports whether other can match a text made only of what loose admits.
func overlaps(loose, other *syntax.Regexp) bool {
	switch other.Op {
	case syntax.OpLiteral:
		return !slices.ContainsFunc(other.Rune, func(r rune) bool { return !admits(loose, r) })
	case syntax.OpConcat:
		return !slices.ContainsFunc(other.Sub, func(sub *syntax.Regexp) bool { return !optional(sub) && !overlaps(loose, sub) })
	}
	for r := rune(0); r < unicode.MaxASCII && len(other.Sub) == 0; r++ {
		if admits(loose, r) && admits(other, r) {
			return true
		}
	}
	return slices.ContainsFunc(other.Sub, func(sub *syntax.Regexp) bool { return overlaps(loose, sub) })
}

func optional(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpStar, syntax.OpQuest, syntax.OpEmptyMatch:
		return true
	case syntax.OpRepeat:
		return re.Min == 0
	case syntax.OpCapture, syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, optional)
	}
	return false
}
