package code

import "strings"

// indentationFaults follows Python's tokenizer, since the grammar takes any indentation.
func indentationFaults(text string) (faults []Fault) {
	levels, opens := []string{""}, 0 // opens is the line whose colon wants a block
	for _, s := range pythonStatements(text) {
		top, message := levels[len(levels)-1], ""
		switch deeper := len(s.indent) > len(top); {
		case !strings.HasPrefix(s.indent, top) && !strings.HasPrefix(top, s.indent):
			message = "tabs and spaces are mixed in the indentation"
		case deeper:
			if levels = append(levels, s.indent); opens == 0 {
				message = "unexpected indent"
			}
		case opens != 0:
			message = "an indented block is expected"
		}
		for len(levels[len(levels)-1]) > len(s.indent) {
			levels = levels[:len(levels)-1]
		}
		if message == "" && levels[len(levels)-1] != s.indent {
			levels, message = append(levels, s.indent), "the indentation matches no outer level"
		}
		if message != "" {
			faults = append(faults, Fault{s.line, message})
		}
		if opens = 0; s.last == ':' {
			opens = s.line
		}
	}
	if opens != 0 {
		faults = append(faults, Fault{opens, "an indented block is expected"})
	}
	return faults
}

// statement is one logical line.
type statement struct {
	line   int
	indent string
	last   byte // the last that is neither space nor comment
}

func pythonStatements(text string) (all []statement) {
	line, lineStart, depth, within := 1, 0, 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '\n':
			if depth > 0 && startsStatement(text[i+1:]) { // a bracket left open must not hide the rest
				depth = 0
			}
			line, lineStart, within = line+1, i+1, within && (depth > 0 || all[len(all)-1].last == '\\')
		case '\f':
			lineStart = i + 1
		case ' ', '\t':
		case '#':
			i += strings.IndexByte(text[i:], '\n') - 1
		default:
			if !within {
				all, within = append(all, statement{line: line, indent: text[lineStart:i]}), true
			}
			switch all[len(all)-1].last = c; c {
			case '(', '[', '{':
				depth++
			case ')', ']', '}':
				depth = max(depth-1, 0)
			case '"', '\'':
				end := pythonStringEnd(text, i)
				line, i = line+strings.Count(text[i:end], "\n"), end-1
			}
		}
	}
	return all
}

func startsStatement(text string) bool {
	text = strings.TrimLeft(text, " \t")
	end := strings.IndexAny(text, " :\n")
	return end > 0 && oneOf(text[:end], "def", "class", "import", "return", "pass", "raise", "try", "while", "with")
}

// pythonStringEnd returns the offset after the string whose quote is at start. In the braces of
// a formatted one, other strings may stand, with any quote.
func pythonStringEnd(text string, start int) int {
	quote := text[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text[start:], triple) {
		quote = triple
	}
	word := start
	for word > 0 && isWordByte(text[word-1]) {
		word--
	}
	formatted, braces := oneOf(strings.ToLower(text[word:start]), "f", "fr", "rf", "t", "tr", "rt"), 0
	for i := start + len(quote); i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && (!formatted || text[i+1] != '{'), formatted && braces == 0 && strings.HasPrefix(text[i:], "{{"):
			i++
		case formatted && c == '{':
			braces++
		case braces > 0 && c == '}':
			braces--
		case braces > 0 && braces < 8 && (c == '"' || c == '\'') && !strings.ContainsRune(":<>^", rune(text[i-1])):
			i = pythonStringEnd(text, i) - 1
		case strings.HasPrefix(text[i:], quote):
			return i + len(quote)
		case c == '\n' && len(quote) == 1 && braces == 0: // unterminated, which the grammar reports
			return i
		}
	}
	return len(text)
}
