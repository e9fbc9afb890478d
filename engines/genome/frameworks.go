package genome

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// frameworks goes by what manifests ask for, and by what the usual entry points import.
func (s *survey) frameworks() (found []string) {
	const mostEntryPoints = 4
	entryPoints := slices.DeleteFunc(slices.Clone(s.files), func(name string) bool {
		return !slices.Contains([]string{"app.py", "main.py", "server.py", "manage.py", "wsgi.py", "asgi.py"}, path.Base(name))
	})
	var used []string
	for _, name := range slices.Concat(s.manifests, entryPoints[:min(len(entryPoints), mostEntryPoints)]) {
		used = append(used, s.dependencies(name)...)
	}
	for _, framework := range [][2]string{
		{"FastAPI", "python:fastapi"}, {"Django", "python:django"}, {"Flask", "python:flask"},
		{"Express", "npm:express"}, {"Next.js", "npm:next"}, {"React", "npm:react"}, {"Spring Boot", "java:spring-boot"},
	} {
		if slices.Contains(used, framework[1]) {
			found = append(found, framework[0])
		}
	}
	return found
}

// dependencies lists, as kind:name, what a file seems to ask for.
func (s *survey) dependencies(name string) (names []string) {
	switch base := path.Base(name); {
	case base == "package.json":
		for _, section := range gjson.GetMany(s.text(name), "dependencies", "devDependencies", "peerDependencies") {
			for key := range section.ForEach {
				names = append(names, "npm:"+key.Str)
			}
		}
	case manifestLanguages()[base] == "Java" && strings.Contains(s.text(name), "org.springframework.boot"):
		names = append(names, "java:spring-boot")
	case manifestLanguages()[base] == "Python" || path.Ext(base) == ".py":
		for line := range strings.Lines(strings.ToLower(s.text(name))) {
			names = append(names, pythonNames(strings.TrimSpace(line), path.Ext(base) == ".py" && base != "setup.py")...)
		}
	}
	return names
}

// pythonNames returns what a line imports, or in a manifest what it or a string in it starts with.
func pythonNames(line string, program bool) (names []string) {
	line, _, _ = strings.Cut(line, "#")
	starts := strings.FieldsFunc(line, func(r rune) bool { return r == '"' || r == '\'' })
	if keyword, module, _ := strings.Cut(line, " "); program && (keyword == "import" || keyword == "from") {
		starts = []string{module}
	} else if program || strings.HasPrefix(line, "description") || strings.HasPrefix(line, "keywords") {
		return nil
	}
	for _, start := range starts {
		end := strings.IndexFunc(start+" ", func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' })
		names = append(names, "python:"+start[:end])
	}
	return names
}
