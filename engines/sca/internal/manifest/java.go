package manifest

import (
	"cmp"
	"errors"
	"path"
	"strings"

	"glovebox/engines/sca/internal/doc"
)

func gradleLock(f *file) error {
	number := 0
	for line := range strings.Lines(f.text) {
		number++
		coordinates, _, _ := strings.Cut(strings.TrimSpace(line), "=")
		switch parts := strings.Split(coordinates, ":"); {
		case coordinates == "" || coordinates[0] == '#' || coordinates == "empty":
		case len(parts) == 3:
			f.add(Dependency{Name: parts[0] + ":" + parts[1], Version: parts[2], Line: number})
		default:
			f.notUnderstood(number)
		}
	}
	return nil
}

// project is a POM, with its parent if that lies in the tree.
type project struct {
	*doc.Node
	parent *project
}

func pom(f *file) error {
	p, err := f.project()
	if err != nil {
		return err
	}
	managed := map[string]string{}
	for from := p; from != nil; from = from.parent {
		for _, d := range from.All("dependencyManagement", "dependencies") {
			managed[p.name(d)] = cmp.Or(managed[p.name(d)], d.Text("version"))
		}
	}
	for _, section := range append([]*doc.Node{p.Node}, p.All("profiles")...) {
		for _, d := range section.All("dependencies") {
			f.add(p.dependency(d, cmp.Or(d.Text("version"), managed[p.name(d)])))
		}
		// What is managed and not asked for is there to pin an indirect dependency.
		for _, d := range section.All("dependencyManagement", "dependencies") {
			f.add(p.dependency(d, d.Text("version")))
		}
	}
	return nil
}

func (f *file) project() (*project, error) {
	root, err := doc.XML(f.text)
	p := &project{Node: root.Get("project")}
	if p.Node == nil {
		return nil, cmp.Or(err, errors.New("it has no project element"))
	}
	f.poms[f.path] = nil // so that a ring of parents ends
	if declared := p.Get("parent"); declared != nil {
		name := path.Join(path.Dir(f.path), strings.ReplaceAll(cmp.Or(declared.Text("relativePath"), ".."), `\`, "/"))
		if path.Ext(name) != ".xml" {
			name = path.Join(name, "pom.xml")
		}
		if parent := f.projectAt(name); parent != nil && parent.Text("artifactId") == declared.Text("artifactId") {
			p.parent = parent
		}
	}
	f.poms[f.path] = p
	return p, nil
}

// projectAt returns nil for a parent that only a repository has. What it sets stays unknown.
func (f *file) projectAt(name string) *project {
	p, known := f.poms[name]
	if !known {
		if other, err := f.open(name, f.format, f.scope); err == nil {
			p, _ = other.project()
		}
	}
	return p
}

func (p *project) name(d *doc.Node) string {
	return p.expand(d.Text("groupId") + ":" + d.Text("artifactId"))
}

func (p *project) dependency(d *doc.Node, version string) Dependency {
	found := Dependency{Name: p.name(d), Line: cmp.Or(d.Get("artifactId"), d).Line, Constraint: p.expand(version)}
	// A module of the same build has the project's own group and version.
	found.local = strings.HasPrefix(found.Name, p.property("project.groupId")+":") && found.Constraint == p.expand("${project.version}")
	exact := found.Constraint
	if strings.HasPrefix(exact, "[") && strings.HasSuffix(exact, "]") {
		exact = exact[1 : len(exact)-1]
	}
	if !strings.ContainsAny(exact, "$[(,") && exact != "LATEST" && exact != "RELEASE" {
		found.Version = exact
	}
	return found
}

// expand replaces each ${property} that it can, within bounds that end a ring of them.
func (p *project) expand(text string) string {
	const mostSteps, longest = 20, 1000
	for range mostSteps {
		before, rest, _ := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		value := p.property(name)
		if !closed || value == "" || len(text)+len(value) > longest {
			break
		}
		text = before + value + after
	}
	return text
}

func (p *project) property(name string) string {
	if field, ok := strings.CutPrefix(name, "project."); ok {
		keys := strings.Split(field, ".")
		if value := cmp.Or(p.Text(keys...), p.Get("parent").Text(keys...)); value != "" {
			return value
		}
	}
	for from := p; from != nil; from = from.parent {
		if value := from.Text("properties", name); value != "" {
			return value
		}
	}
	return ""
}
