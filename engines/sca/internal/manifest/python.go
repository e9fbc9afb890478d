package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"glovebox/engines/sca/internal/doc"
)

func isRequirements(name string) bool {
	base := path.Base(name)
	return path.Ext(base) == ".txt" && (strings.Contains(base, "requirements") || strings.HasPrefix(base, "constraints") || path.Base(path.Dir(name)) == "requirements")
}

var (
	// requirement is PEP 508 up to its markers and pip's options.
	requirement = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*\(?\s*((?:[<>@]|[=!~]=)[^;)]*?)?\s*\)?\s*(?:;.*|\s--.*)?$`)
	})
	inclusion = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:--requirement|--constraint|-r|-c)[\s=]*["']?([^"']+)`)
	})
	// archive finds a name and a version in a wheel's address, and a name in a repository's.
	archive = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|/)([\w.]+)-(\d[\w.!+]*)-[^/]*\.whl\b|[#&]egg=([\w.-]+)`)
	})
)

func requirements(f *file) error {
	f.requirementLines(map[string]bool{f.path: true})
	return nil
}

func (f *file) requirementLines(included map[string]bool) {
	var joined strings.Builder
	number, first := 0, 1
	for line := range strings.Lines(f.text + "\n\n") { // which also ends a last line that is continued
		number++
		line, continued := strings.CutSuffix(withoutComment(line), `\`)
		if joined.WriteString(line); !continued {
			f.requirementLine(strings.TrimSpace(joined.String()), first, included)
			joined.Reset()
			first = number + 1
		}
	}
}

func withoutComment(line string) string {
	for i, c := range line {
		if c == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
			return strings.TrimRight(line[:i], " \t\\")
		}
	}
	return strings.TrimRight(line, " \t\r\n")
}

func (f *file) requirementLine(line string, number int, included map[string]bool) {
	if !strings.HasPrefix(line, "-") {
		f.requirement(line, number)
	} else if m := inclusion().FindStringSubmatch(line); m != nil {
		f.include(strings.ReplaceAll(strings.TrimSpace(m[1]), `\`, "/"), number, included)
	} else if strings.HasPrefix(line, "-e") || strings.HasPrefix(line, "--editable") {
		if _, target, _ := strings.Cut(strings.Replace(line, "=", " ", strings.Count(line, "--editable=")), " "); strings.Contains(target, "://") {
			f.requirement(strings.TrimSpace(target), number)
		}
	}
}

func (f *file) include(target string, number int, included map[string]bool) {
	const most = 1000
	name := path.Join(path.Dir(f.path), target)
	if included[name] {
		return
	}
	included[name] = true
	other, err := f.open(name, f.format, f.scope)
	if path.IsAbs(target) || strings.Contains(target, "://") || len(included) > most {
		err = errors.New("it lies outside the project, or too many files are included")
	}
	if err != nil {
		f.skip(f.path, fmt.Sprintf("the file that line %d includes was not read: %v", number, err))
		return
	}
	other.requirementLines(included)
}

// requirement reads one. A folder is the project's own code; an archive or a repository is not.
func (f *file) requirement(text string, line int) {
	if text == "" {
		return
	}
	d := Dependency{Line: line}
	m, wheel := requirement().FindStringSubmatch(text), archive().FindStringSubmatch(text)
	switch {
	case wheel != nil && !strings.Contains(text, "file:"), wheel != nil && wheel[2] != "":
		d.Name, d.Version = cmp.Or(wheel[1], wheel[3]), wheel[2]
	case m != nil && strings.HasPrefix(m[2], "@"): // the address may hold a token, so it is not kept
		d.Name, d.local = m[1], strings.Contains(m[2], "file:")
	case m != nil:
		d.Name, d.Constraint = m[1], strings.Join(strings.Fields(m[2]), "")
		d.Version = pythonPin(d.Constraint)
	case strings.HasPrefix(text, "file:"), !strings.Contains(text, "://") && (text[0] == '.' || strings.ContainsAny(text, `/\`)):
	default:
		f.notUnderstood(line)
	}
	f.add(d)
}

// pythonPin returns the one version that a constraint allows, or "".
func pythonPin(constraint string) string {
	for clause := range strings.SplitSeq(constraint, ",") {
		if version := strings.TrimLeft(clause, "="); strings.HasPrefix(clause, "==") && !strings.ContainsAny(version, "*${<>=") {
			return version
		}
	}
	return ""
}

func pyproject(f *file) error {
	root, err := doc.TOML(f.text)
	lists := slices.Concat([]*doc.Node{root.Get("project", "dependencies"), root.Get("tool", "uv", "dev-dependencies")},
		root.All("project", "optional-dependencies"), root.All("dependency-groups"), root.All("tool", "pdm", "dev-dependencies"))
	for _, list := range lists {
		for _, item := range list.All() {
			f.requirement(strings.TrimSpace(strings.TrimPrefix(item.Text(), "-e ")), item.Line)
		}
	}
	f.add(Dependency{Name: root.Text("project", "name"), local: true}) // its extras may name it

	poetry := root.Get("tool", "poetry")
	entries := slices.Concat(poetry.All("dependencies"), poetry.All("dev-dependencies"))
	for _, group := range poetry.All("group") {
		entries = append(entries, group.All("dependencies")...)
	}
	for _, entry := range entries {
		if entry.Key != "python" {
			f.poetryDependency(entry.Key, entry)
		}
	}
	return err
}

// poetryDependency reads a constraint, a table that holds one, or a list of such tables.
func (f *file) poetryDependency(name string, entry *doc.Node) {
	if choices := entry.All(); len(choices) > 0 && choices[0].Key == "" {
		for _, choice := range choices {
			f.poetryDependency(name, choice)
		}
		return
	}
	constraint := strings.ReplaceAll(cmp.Or(entry.Text(), entry.Text("version")), " ", "")
	d := Dependency{Name: name, Constraint: constraint, Line: entry.Line, local: entry.Get("path") != nil}
	if bare := strings.TrimLeft(constraint, "="); bare != "" && bare[0] >= '0' && bare[0] <= '9' && !strings.ContainsAny(bare, "|,") {
		d.Version = pythonPin("==" + bare)
	}
	f.add(d)
}

// pythonLock reads the lock file of Poetry, uv or PDM.
func pythonLock(f *file) error {
	return f.packageTables(func(p *doc.Node) bool {
		source := p.Get("source")
		return source.Text("type") == "directory" || cmp.Or(source.Get("editable"), source.Get("virtual"), source.Get("directory")) != nil
	})
}

func pipfileLock(f *file) error {
	root, err := doc.JSON(f.text)
	for _, category := range root.All() {
		for _, p := range category.All() {
			if category.Key != "_meta" {
				f.add(Dependency{Name: p.Key, Version: pythonPin(p.Text("version")), Line: p.Line, local: p.Get("path") != nil})
			}
		}
	}
	return err
}
