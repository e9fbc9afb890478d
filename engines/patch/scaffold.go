package patch

import (
	"cmp"
	"embed"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"text/template"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/project"
)

//go:embed scaffolds
var scaffolds embed.FS

// IsTestFile reports whether a path is named as the test runners expect a test to be.
func IsTestFile(name string) bool {
	base := path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	inFolder := func(folder string) bool { return strings.Contains("/"+name, "/"+folder+"/") }
	switch project.LanguageOf(name) {
	case project.Python:
		return strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test")
	case project.Go:
		return strings.HasSuffix(stem, "_test")
	case project.JavaScript:
		return strings.HasSuffix(stem, ".test") || strings.HasSuffix(stem, ".spec") || strings.HasSuffix(stem, "_test") || inFolder("__tests__") || inFolder("test")
	case project.Rust:
		return path.Base(path.Dir(name)) == "tests"
	}
	return false
}

// probe is a harmless input for one kind of weakness. A response that holds Tell shows it.
type probe struct {
	words             string // by which people name the kind
	Kind, Input, Tell string
}

func probeFor(vulnerability string) probe {
	named := strings.FieldsFunc(strings.ToLower(vulnerability), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	for _, p := range []probe{
		{"nosql 943", "NoSQL injection", `{"$ne": null}`, "a record of another user"},
		{"sql sqli 89", "SQL injection", "' OR '1'='1", "a record of another user"},
		{"command cmd shell rce 78", "command injection", "x; echo $((6000+42))", "6042"},
		{"path traversal lfi 22", "path traversal", "../outside.txt", "the content of outside.txt"},
		{"xss scripting 79", "cross-site scripting", "<script>x</script>", "<script>"},
		{"template ssti 1336", "template injection", "{{6000+42}}", "6042"},
		{"eval code 94 95", "code injection", "6000+42", "6042"},
		{"xxe xml 611", "an external entity", `<!DOCTYPE a [<!ENTITY e SYSTEM "outside.txt">]><a>&e;</a>`, "the content of outside.txt"},
		{"ssrf forgery 918", "request forgery", "http://internal.invalid/", "internal.invalid"},
		{"redirect 601", "an open redirect", "//elsewhere.invalid/", "elsewhere.invalid"},
		{"ldap 90", "LDAP injection", "*)(uid=*", "an entry of another user"},
		{"xpath 643", "XPath injection", "' or '1'='1", "a node of another user"},
	} {
		for _, word := range named {
			if strings.Contains(" "+p.words+" ", " "+word+" ") {
				return p
			}
		}
	}
	return probe{"", "the weakness", "the input that shows it", "what only a vulnerable response holds"}
}

// Scaffold returns a test for the file at name that skips until it is filled in.
func Scaffold(fsys fs.FS, name, vulnerability string) (string, error) {
	kind := string(project.LanguageOf(name))
	if project.SuiteOf(fsys, name).Runner == project.Jest {
		kind = "jest"
	}
	t, err := template.ParseFS(scaffolds, "scaffolds/"+kind+".tmpl")
	if err != nil {
		return "", advice.Errorf("pass test_code", "there is no scaffold for %q: %w", name, err)
	}
	modules := !strings.HasSuffix(name, ".cjs") && (path.Ext(name) != ".js" || strings.Contains(project.Head(fsys, "package.json"), `"module"`))
	stem := strings.TrimSuffix(strings.TrimSuffix(path.Base(name), path.Ext(name)), "_test")
	var text strings.Builder
	err = t.Execute(&text, struct {
		probe
		Package, Name string
		Modules       bool
	}{probeFor(vulnerability), goPackage(fsys, path.Dir(name)), regexp.MustCompile(`\W`).ReplaceAllString(stem, "_"), modules})
	return text.String(), err
}

func goPackage(fsys fs.FS, dir string) (name string) {
	siblings, _ := fs.Glob(fsys, path.Join(dir, "*.go"))
	for _, file := range siblings {
		if m := regexp.MustCompile(`(?m)^package (\w+)`).FindStringSubmatch(project.Head(fsys, file)); m != nil {
			name = cmp.Or(name, m[1])
		}
	}
	return cmp.Or(name, "main")
}
