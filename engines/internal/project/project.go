// Package project finds the test suites of a source tree, and what runs each. It reads
// files and runs nothing. Paths are slash-separated and relative to the tree.
package project

import (
	"cmp"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Language is one whose tests are recognised.
type Language string

// The languages.
const (
	Python     Language = "python"
	Go         Language = "go"
	JavaScript Language = "javascript" // and TypeScript
	Rust       Language = "rust"
)

// Suite is the tests that one command runs.
type Suite struct {
	Language Language
	Runner   Runner
	Root     string   // the folder of the nearest manifest, else the tree's top
	Files    []string // the test files; for Rust, the manifests
}

// manifests mark the root of a project.
var manifests = map[Language][]string{
	Python:     {"pyproject.toml", "pytest.ini", "setup.cfg", "setup.py", "tox.ini", "requirements.txt"},
	Go:         {"go.mod"},
	JavaScript: {"package.json"},
	Rust:       {"Cargo.toml"},
}

// LanguageOf goes by a file's name, and returns "" for any other.
func LanguageOf(name string) Language {
	switch path.Ext(name) {
	case ".py":
		return Python
	case ".go":
		return Go
	case ".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx":
		return JavaScript
	case ".rs":
		return Rust
	}
	return ""
}

// SuiteOf returns the suite of one file that [LanguageOf] knows, whatever it is called.
func SuiteOf(fsys fs.FS, file string) Suite {
	language := LanguageOf(file)
	s := Suite{Language: language, Root: rootOf(fsys, path.Dir(file), language), Files: []string{file}}
	s.Runner = RunnerOf(fsys, s)
	return s
}

// Suites returns the suites under dir: those nearest the top first, then the larger.
// Folders that cannot be read are passed over.
func Suites(fsys fs.FS, dir string) []Suite {
	var suites []Suite
	_ = fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && name != dir && foreign(fsys, name) {
			return fs.SkipDir
		}
		if language := TestLanguage(name); language != "" && entry.Type().IsRegular() {
			suites = addFile(suites, Suite{Language: language, Root: rootOf(fsys, path.Dir(name), language), Files: []string{name}})
		}
		return nil
	})
	for i := range suites {
		suites[i].Runner = RunnerOf(fsys, suites[i])
	}
	slices.SortStableFunc(suites, func(a, b Suite) int { return cmp.Or(rank(fsys, a)-rank(fsys, b), len(b.Files)-len(a.Files)) })
	return withoutMembers(fsys, suites)
}

// IsRoot reports whether dir holds a manifest of any language.
func IsRoot(fsys fs.FS, dir string) bool {
	for _, names := range manifests {
		if hasAny(fsys, dir, names...) {
			return true
		}
	}
	return false
}

// IsVirtualenv reports whether dir is a Python virtual environment.
func IsVirtualenv(fsys fs.FS, dir string) bool { return hasAny(fsys, dir, "pyvenv.cfg") }

// Upward lists dir and the folders above it, to the tree's top.
func Upward(dir string) []string {
	if dir == "." {
		return []string{dir}
	}
	return append([]string{dir}, Upward(path.Dir(dir))...)
}

// Head returns the start of a regular file, or "" if there is none to read.
func Head(fsys fs.FS, name string) string {
	const most = 1 << 20
	if info, err := fs.Stat(fsys, name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := fsys.Open(name)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, most))
	return strings.TrimPrefix(string(text), "\ufeff")
}

func addFile(suites []Suite, one Suite) []Suite {
	i := slices.IndexFunc(suites, func(s Suite) bool { return s.Language == one.Language && s.Root == one.Root })
	if i < 0 {
		return append(suites, one)
	}
	suites[i].Files = append(suites[i].Files, one.Files...)
	return suites
}

// rank puts stray tests, which no manifest claims, after any project's.
func rank(fsys fs.FS, s Suite) int {
	const stray = 1 << 16
	if !hasAny(fsys, s.Root, manifests[s.Language]...) {
		return stray
	}
	return len(Upward(s.Root))
}

// withoutMembers drops the crates that the Cargo workspace above them runs.
func withoutMembers(fsys fs.FS, suites []Suite) []Suite {
	return slices.DeleteFunc(slices.Clone(suites), func(s Suite) bool {
		return s.Language == Rust && slices.ContainsFunc(suites, func(above Suite) bool {
			return above.Language == Rust && slices.Contains(Upward(s.Root)[1:], above.Root) &&
				strings.Contains(Head(fsys, path.Join(above.Root, "Cargo.toml")), "[workspace")
		})
	})
}

// foreign folders hold other people's code, fixtures or output.
func foreign(fsys fs.FS, dir string) bool {
	name := path.Base(dir)
	return name[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "testdata", "dist", "__pycache__", "site-packages"}, name) ||
		hasAny(fsys, dir, "pyvenv.cfg", "CACHEDIR.TAG")
}

// TestLanguage returns the language of a file that is named as a test, or "".
func TestLanguage(name string) Language {
	base, language := path.Base(name), LanguageOf(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	dirs := strings.Split(path.Dir(name), "/")
	var is bool
	switch language {
	case Python:
		is = strings.HasPrefix(stem, "test") || strings.HasSuffix(stem, "_test")
	case Go:
		is = strings.HasSuffix(stem, "_test")
	case JavaScript:
		last := stem[strings.LastIndexAny(stem, "._-")+1:]
		is = last == "test" || last == "spec" || strings.HasPrefix(stem, "test-") || slices.Contains(dirs, "__tests__") || slices.Contains(dirs, "test")
	case Rust:
		is = dirs[len(dirs)-1] == "tests"
	default:
		is, language = base == "Cargo.toml", Rust
	}
	if !is {
		return ""
	}
	return language
}

func rootOf(fsys fs.FS, dir string, language Language) string {
	return RootOf(dir, language, func(name string) bool { return hasAny(fsys, ".", name) })
}

// RootOf returns the folder of the language's nearest manifest at or above dir, else the top.
func RootOf(dir string, language Language, exists func(name string) bool) string {
	for _, dir := range Upward(dir) {
		if slices.ContainsFunc(manifests[language], func(name string) bool { return exists(path.Join(dir, name)) }) {
			return dir
		}
	}
	return "."
}

func hasAny(fsys fs.FS, dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := fs.Stat(fsys, path.Join(dir, name))
		return err == nil
	})
}
