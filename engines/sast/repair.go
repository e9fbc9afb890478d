package sast

import (
	"context"
	"strings"

	"glovebox/engines/internal/syntax"
)

// repaired keeps a syntax error from taking the code around it along. One open bracket can
// make the parser give up on the rest of a file, so lines in and before an error are blanked in
// turn, and the best tree is kept. Offsets and lines stay as they were.
func repaired(ctx context.Context, tree *syntax.Tree) *syntax.Tree {
	const rounds, effort = 4, 4 << 20 // effort is in bytes parsed
	left := effort
	for range rounds {
		best, least := tree, damage(tree)
		lines := strings.SplitAfter(tree.Source, "\n")
		for _, i := range suspects(tree, lines) {
			if left -= len(tree.Source); left < 0 || least == 0 {
				break
			}
			text := strings.Join(lines[:i], "") + blanked(lines[i], tree.Language) + strings.Join(lines[i+1:], "")
			if other, err := syntax.Parse(ctx, tree.Language, text); err == nil && damage(other) < least {
				best, least = other, damage(other)
			}
		}
		if best == tree {
			break
		}
		tree = best
	}
	return tree
}

// damage counts the lines of errors that reach past one line. Any other is harmless.
func damage(tree *syntax.Tree) int {
	lines := 0
	for _, bad := range tree.Errors() {
		lines += bad.EndLine() - bad.Line()
		if tree.Language == syntax.Python && bad.IsError() { // where it also joins or splits blocks
			lines++
		}
	}
	return lines
}

// suspects lists the indexes of lines that may be at fault: first those with an odd number of
// brackets or quotes near the worst error, and then its ends.
func suspects(tree *syntax.Tree, lines []string) []int {
	if damage(tree) == 0 {
		return nil
	}
	var worst *syntax.Node
	for _, bad := range tree.Errors() {
		if worst == nil || bad.EndLine()-bad.Line() > worst.EndLine()-worst.Line() {
			worst = bad
		}
	}
	const before, most = 3, 24
	var found []int
	for i := max(worst.Line()-1-before, 0); i < min(worst.EndLine(), len(lines)) && len(found) < most; i++ {
		count := func(s string) int { return strings.Count(lines[i], s) }
		if count("(") != count(")") || count("[") != count("]") || count(`"`)%2 == 1 || count("'")%2 == 1 || count("`")%2 == 1 ||
			tree.Language == syntax.Python && count("{") != count("}") {
			found = append(found, i)
		}
	}
	return append(found, min(worst.Line(), len(lines))-1, min(worst.EndLine(), len(lines))-1)
}

// blanked keeps of a line only its part in the structure of blocks.
func blanked(line string, language syntax.Language) string {
	out := []byte(line)
	for i, c := range out {
		if !strings.ContainsRune("\t\r\n", rune(c)) && (language == syntax.Python || c != '{' && c != '}') {
			out[i] = ' '
		}
	}
	if code := strings.TrimSpace(line); language == syntax.Python && code != "" {
		stand := "0"
		if strings.HasSuffix(code, ":") && len(code) >= len("if x:") {
			stand = "if x:"
		}
		copy(out[strings.Index(line, code):], stand)
	}
	return string(out)
}
