package genome

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/project"
	"glovebox/engines/internal/sources"
	"glovebox/engines/internal/syntax"
)

// The bounds of a survey, which make its cost the same for any size of project.
const (
	mostFolders   = 32
	mostEntries   = 400
	mostInFolder  = 100
	mostManifests = 16
)

// survey is the top of a tree.
type survey struct {
	fsys      fs.FS
	files     []string // the shallowest first
	seen      map[string]bool
	manifests []string
	texts     map[string]string
	sampled   bool
}

// manifestLanguages says which files declare a project, and of what language if that is certain.
func manifestLanguages() map[string]string {
	return map[string]string{
		"pyproject.toml": "Python", "requirements.txt": "Python", "requirements-dev.txt": "Python", "setup.py": "Python", "Pipfile": "Python",
		"package.json": "JavaScript", "tsconfig.json": "TypeScript", "go.mod": "Go", "Cargo.toml": "Rust",
		"pom.xml": "Java", "build.gradle": "Java", "build.gradle.kts": "Java", "CMakeLists.txt": "", "Makefile": "",
	}
}

func newSurvey(fsys fs.FS, o Options) *survey {
	s := &survey{fsys: fsys, seen: map[string]bool{}, texts: map[string]string{}}
	queue := []string{"."}
	for read := 0; len(queue) > 0 && read < mostFolders && len(s.seen) < mostEntries; read++ {
		dir := queue[0]
		queue = append(queue[1:], s.list(dir, o)...)
		slices.SortStableFunc(queue, func(a, b string) int { return distance(a) - distance(b) })
	}
	s.sampled = s.sampled || len(queue) > 0
	declares := manifestLanguages()
	for _, name := range s.files {
		if _, ok := declares[path.Base(name)]; ok && len(s.manifests) < mostManifests {
			s.manifests = append(s.manifests, name)
		}
	}
	return s
}

// distance orders folders: by depth, and those where code and tests usually are before the rest.
func distance(dir string) (d int) {
	for part := range strings.SplitSeq(dir, "/") {
		if d++; !slices.Contains([]string{"src", "lib", "app", "cmd", "test", "tests", "__tests__", "backend", "frontend", "main"}, part) {
			d += 2
		}
	}
	return d
}

// list takes in the files of a folder, and returns its folders.
func (s *survey) list(dir string, o Options) (folders []string) {
	entries := s.entries(dir)
	if dir != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "pyvenv.cfg" || e.Name() == "CACHEDIR.TAG" }) {
		return nil // an environment, or a build's output
	}
	for _, e := range entries {
		switch name := path.Join(dir, e.Name()); {
		case s.seen[name], o.Hidden != nil && o.Hidden(name):
		case e.Type().IsRegular():
			s.files, s.seen[name] = append(s.files, name), true
		case e.IsDir() && e.Name()[0] != '.' && e.Name() != "testdata" && !sources.Excluded(o.ExcludeDirs, name):
			folders, s.seen[name] = append(folders, name), true
		}
	}
	return folders
}

// entries returns the start of a folder. Of a crowded one it also asks for what matters by name.
func (s *survey) entries(dir string) (entries []fs.DirEntry) {
	f, err := s.fsys.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	if folder, ok := f.(fs.ReadDirFile); ok {
		entries, _ = folder.ReadDir(mostInFolder) // what came before an error will do
	}
	if len(entries) == mostInFolder {
		s.sampled = true
		for _, name := range slices.AppendSeq([]string{"src", "test", "tests", ".env", "pyvenv.cfg"}, maps.Keys(manifestLanguages())) {
			if info, err := fs.Lstat(s.fsys, path.Join(dir, name)); err == nil {
				entries = append(entries, fs.FileInfoToDirEntry(info))
			}
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return entries
}

// text returns the start of a file, however it was saved.
func (s *survey) text(name string) string {
	if _, read := s.texts[name]; !read && s.seen[name] {
		s.texts[name] = sources.Decode([]byte(project.Head(s.fsys, name)))
	}
	return s.texts[name]
}

// has reports whether dir, or a folder above it, holds one of the files.
func (s *survey) has(dir string, names ...string) bool {
	return slices.ContainsFunc(project.Upward(dir), func(dir string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return s.seen[path.Join(dir, name)] })
	})
}

// LanguageOf returns the language of a source file as a [Genome] names it, or "".
func LanguageOf(name string) string {
	switch language := syntax.Detect(name); language {
	case syntax.JavaScript:
		return "JavaScript"
	case syntax.TypeScript, syntax.TSX:
		return "TypeScript"
	case syntax.CPP:
		return "C++"
	case "":
		return ""
	default:
		return strings.ToUpper(string(language[:1])) + string(language[1:])
	}
}

func (s *survey) languages() []string {
	count, headers := map[string]int{}, 0
	for _, name := range s.files {
		if path.Ext(name) == ".h" { // which C and C++ share
			headers++
		} else {
			count[LanguageOf(name)]++
		}
	}
	if headers > 0 && count["C++"] == 0 {
		count["C"] += headers
	}
	declares := manifestLanguages()
	for _, name := range s.manifests {
		if path.Base(name) != "package.json" || count["TypeScript"] == 0 && !s.has(path.Dir(name), "tsconfig.json") {
			count[declares[path.Base(name)]] += 3 // its code may lie deeper than the survey went
		}
	}
	delete(count, "")
	return slices.SortedFunc(maps.Keys(count), func(a, b string) int { return cmp.Or(count[b]-count[a], cmp.Compare(a, b)) })
}
