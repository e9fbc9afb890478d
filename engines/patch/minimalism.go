package patch

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/project"
	"glovebox/engines/internal/sources"
	"glovebox/engines/internal/syntax"
	"glovebox/engines/patch/internal/code"
)

func (v *review) minimalism(ctx context.Context) (Gate, error) {
	unused, err := v.unusedDefinitions(ctx)
	if err != nil {
		return Gate{}, err
	}
	if len(unused) > 0 {
		return reject(unused[0].Line, "nothing in the project or its tests uses the new %.80s; drop it, or add its caller or its test first", unused[0].Name), nil
	}
	had := map[string]bool{}
	for _, imported := range v.old.Imports() {
		had[replaceableBy(v.old.Language, imported.Name).module] = true
	}
	for _, imported := range v.new.Imports() {
		if r := replaceableBy(v.new.Language, imported.Name); r.module != "" && !had[r.module] && !v.projectHas(r) {
			return reject(imported.Line, "%s would be a new dependency; the standard library does that with %s", r.module, r.instead), nil
		}
	}
	return pass("nothing unused, and no needless dependency"), nil
}

// unusedDefinitions lists the new ones whose names stand nowhere else. Any mention in another
// file counts, because a false rejection costs more than a missed one.
func (v *review) unusedDefinitions(ctx context.Context) ([]code.Definition, error) {
	had := map[string]bool{}
	for _, d := range v.old.Definitions() {
		had[d.Name] = true
	}
	const mostJudged = 500 // far past what the cap lets through
	unused := slices.DeleteFunc(v.new.Definitions(), func(d code.Definition) bool { return had[d.Name] || d.Reachable })
	if unused = slices.DeleteFunc(unused[:min(len(unused), mostJudged)], v.new.Uses); len(unused) == 0 {
		return nil, nil
	}
	files, _, err := sources.Walk(ctx, v.Project, sources.Options{ExcludeDirs: v.Scan.ExcludeDirs, Hidden: v.Scan.Hidden, Want: mayUseCode})
	for i := 0; i < len(files) && len(unused) > 0 && err == nil; i++ {
		if data, readErr := sources.Read(v.Project, files[i].Path); readErr == nil && files[i].Path != v.Name {
			text := sources.Decode(data)
			unused = slices.DeleteFunc(unused, func(d code.Definition) bool { return code.HasWord(text, d.Name) })
		}
		err = ctx.Err()
	}
	return unused, err
}

// mayUseCode takes source, templates, scripts and the files that name entry points.
func mayUseCode(name string) bool {
	return syntax.Detect(name) != "" ||
		slices.Contains([]string{".toml", ".cfg", ".ini", ".yml", ".yaml", ".json", ".xml", ".html", ".jsp", ".vue", ".svelte", ".j2", ".tmpl", ".sh", ".s", ".kt"}, path.Ext(name))
}

// projectHas reports whether a manifest above the file names the package, or the project has a
// module of that name itself.
func (v *review) projectHas(r replaceable) bool {
	for _, dir := range project.Upward(path.Dir(v.Name)) {
		entries, _ := fs.ReadDir(v.Project, dir) // a new file's folder may not exist yet
		nested, _ := fs.Glob(v.Project, path.Join(dir, "requirements", "*.txt"))
		for _, e := range entries {
			if strings.TrimSuffix(e.Name(), ".py") == r.module {
				return true
			}
			if isManifest(e.Name()) && e.Type().IsRegular() {
				nested = append(nested, path.Join(dir, e.Name()))
			}
		}
		if slices.ContainsFunc(nested, func(manifest string) bool { return v.names(manifest, r.distribution()) }) {
			return true
		}
	}
	return false
}

func isManifest(name string) bool {
	return strings.Contains(name, "requirements") && (path.Ext(name) == ".txt" || path.Ext(name) == ".in") || slices.Contains([]string{"pyproject.toml", "setup.py",
		"setup.cfg", "Pipfile", "environment.yml", "package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"}, name)
}

// names takes "requests-mock" for another package than "requests".
func (v *review) names(manifest, distribution string) bool {
	data, _ := sources.Read(v.Project, manifest) // what cannot be read names nothing
	fold := strings.NewReplacer("-", "_")
	for line := range strings.Lines(strings.ToLower(sources.Decode(data))) {
		if line, _, _ = strings.Cut(line, "#"); code.HasWord(fold.Replace(line), fold.Replace(strings.ToLower(distribution))) {
			return true
		}
	}
	return false
}
