package sources

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// ignores are the .gitignore rules in force in a folder. The last that matches decides.
type ignores []ignore

type ignore struct {
	dir              string   // of the file that holds it, with a final slash; "" at the top
	parts            []string // the pattern, split at slashes
	negated, dirOnly bool
}

// ignoresAbove gathers the rules of the folders that contain dir.
func ignoresAbove(fsys fs.FS, dir string) ignores {
	if dir == "." {
		return nil
	}
	return ignoresAbove(fsys, path.Dir(dir)).with(fsys, path.Dir(dir))
}

// with adds the rules of dir's own file. Like git, it reads none through a symlink.
func (rules ignores) with(fsys fs.FS, dir string) ignores {
	name := path.Join(dir, ".gitignore")
	if info, err := fs.Lstat(fsys, name); err != nil || !info.Mode().IsRegular() || info.Size() > MaxSize {
		return rules
	}
	data, _ := Read(fsys, name) // without its rules, more is seen and not less
	rules = slices.Clip(rules)
	for line := range strings.Lines(Decode(data)) {
		if rule, ok := parseIgnore(line); ok {
			rule.dir = strings.TrimSuffix(name, ".gitignore")
			rules = append(rules, rule)
		}
	}
	return rules
}

func parseIgnore(line string) (rule ignore, ok bool) {
	line = strings.TrimRight(line, " \r\n")
	if strings.HasSuffix(line, `\`) {
		line += " "
	}
	if line == "" || line[0] == '#' {
		return rule, false
	}
	line, rule.negated = strings.CutPrefix(line, "!")
	line, rule.dirOnly = strings.CutSuffix(line, "/")
	if !strings.Contains(line, "/") {
		line = "**/" + line
	}
	if strings.HasSuffix(line, "/**") { // what is inside, and not the folder itself
		line += "/*"
	}
	rule.parts = strings.Split(strings.ReplaceAll(strings.TrimPrefix(line, "/"), "[!", "[^"), "/")
	return rule, true
}

func (rules ignores) match(name string, isDir bool) bool {
	for _, rule := range slices.Backward(rules) {
		if (isDir || !rule.dirOnly) && matchParts(rule.parts, strings.Split(name[len(rule.dir):], "/")) {
			return !rule.negated
		}
	}
	return false
}

// matchParts goes back only to the latest "**", so that no pattern takes exponential time.
func matchParts(pattern, name []string) bool {
	p, star, resume := 0, -1, 0
	for n := 0; n < len(name); {
		switch {
		case p < len(pattern) && pattern[p] == "**":
			star, resume = p, n
			p++
		case p < len(pattern) && matchPart(pattern[p], name[n]):
			p++
			n++
		case star >= 0:
			resume++
			p, n = star+1, resume
		default:
			return false
		}
	}
	return p == len(pattern)
}

func matchPart(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // as in git, a faulty pattern matches nothing
	return ok
}
