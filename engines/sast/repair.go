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
			text := strings.Join(lines[:i], "") + blanked(lines[i], tree.Language, opensNothing(lines, i)) + strings.Join(lines[i+1:], "")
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

// faults lists the errors, and the unclosed strings that Java's grammar lets run on.
func faults(tree *syntax.Tree) []*syntax.Node {
	found := tree.Errors()
	tree.Root.Walk(func(n *syntax.Node) bool {
		if n.Kind() == "string_literal" && n.EndLine() > n.Line() && !strings.HasPrefix(n.Text(), `"""`) {
			found = append(found, n)
		}
		return tree.Language == syntax.Java
	})
	return found
}

// damage counts the lines of errors that reach past one line, and the blocks left open. Any
// other error is harmless, and its line may be new syntax that matters.
func damage(tree *syntax.Tree) int {
	lines := 0
	for _, bad := range faults(tree) {
		lines += bad.EndLine() - bad.Line()
		if bad.IsMissing() && bad.Kind() == "}" {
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
	for _, bad := range faults(tree) {
		if worst == nil || bad.EndLine()-bad.Line() > worst.EndLine()-worst.Line() {
			worst = bad
		}
	}
	const before, most = 3, 24
	var found []int
	for i := range lines {
		if opensNothing(lines, i) && len(found) < before {
			found = append(found, i)
		}
	}
	for i := max(worst.Line()-1-before, 0); i < min(worst.EndLine(), len(lines)) && len(found) < most; i++ {
		count := func(s string) int { return strings.Count(lines[i], s) }
		if count("(") != count(")") || count("[") != count("]") || count(`"`)%2 == 1 || count("'")%2 == 1 || count("`")%2 == 1 ||
			tree.Language == syntax.Python && count("{") != count("}") {
			found = append(found, i)
		}
	}
	return append(found, min(worst.Line(), len(lines))-1, min(worst.EndLine(), len(lines))-1)
}

// opensNothing reports whether a line opens a brace, and the next closes an outer one.
func opensNothing(lines []string, i int) bool {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	return i+1 < len(lines) && strings.HasSuffix(strings.TrimSpace(lines[i]), "{") && strings.HasSuffix(strings.TrimSpace(lines[i+1]), "}") &&
		indent(lines[i+1]) < indent(lines[i])
}

// blanked keeps of a line only its part in the structure of blocks, unless that is at fault.
func blanked(line string, language syntax.Language, braces bool) string {
	out := []byte(line)
	for i, c := range out {
		if !strings.ContainsRune("\t\r\n", rune(c)) && (braces || language == syntax.Python || c != '{' && c != '}') {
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
