package manifest

import (
	"cmp"
	"go/version"
	"path"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// The names that Go's advisories give to what is no module.
const (
	stdlib    = "stdlib"
	toolchain = "toolchain"
)

func goMod(f *file) error {
	mod, err := modfile.Parse(path.Base(f.path), []byte(f.text), nil)
	if err != nil {
		return err
	}
	replaced := map[module.Version]*modfile.Replace{}
	for _, r := range mod.Replace {
		replaced[r.Old] = r
	}
	required := map[string]bool{}
	for _, r := range mod.Require {
		used, line := r.Mod, r.Syntax.Start.Line
		if by := cmp.Or(replaced[used], replaced[module.Version{Path: used.Path}]); by != nil {
			used, line = by.New, by.Syntax.Start.Line
		}
		required[r.Mod.Path], required[used.Path] = true, true
		f.add(Dependency{Name: used.Path, Version: strings.TrimPrefix(used.Version, "v"), Line: line, local: used.Version == ""})
	}
	switch t := mod.Toolchain; {
	case t != nil && goRelease(t.Name) != "":
		f.add(Dependency{Name: stdlib, Version: goRelease(t.Name), Line: t.Syntax.Start.Line})
		f.add(Dependency{Name: toolchain, Version: goRelease(t.Name), Line: t.Syntax.Start.Line})
	case mod.Go != nil:
		f.add(Dependency{Name: stdlib, Version: goRelease("go" + mod.Go.Version), Line: mod.Go.Syntax.Start.Line,
			Doubt: "the go line is only a minimum; add a toolchain line, or audit the built program"})
	}
	if mod.Go != nil && version.Compare("go"+mod.Go.Version, "go1.17") < 0 {
		f.goSum(required)
	}
	return nil
}

// goSum adds the indirect dependencies, which go.mod leaves out before Go 1.17.
func (f *file) goSum(required map[string]bool) {
	sums, err := f.open(path.Join(path.Dir(f.path), "go.sum"), f.format, f.scope)
	if err != nil {
		return // a module with no dependencies has none
	}
	number := 0
	for line := range strings.Lines(sums.text) {
		number++
		if words := strings.Fields(line); len(words) == 3 && !required[words[0]] && !strings.HasSuffix(words[1], "/go.mod") {
			sums.add(Dependency{Name: words[0], Version: strings.TrimPrefix(words[1], "v"), Line: number,
				Doubt: "go.sum may list versions that are not built; run `go mod tidy -go=1.17`"})
		}
	}
}

// goRelease turns go1.21, go1.21rc2 or "go1.21.3 X:boringcrypto" into the SemVer of Go's advisories, or "".
func goRelease(name string) string {
	name = name[:strings.IndexAny(name+" ", " -")]
	if !version.IsValid(name) {
		return ""
	}
	number, pre := name[len("go"):], ""
	for _, stage := range []string{"beta", "rc"} {
		if before, n, ok := strings.Cut(number, stage); ok {
			number, pre = before, "-"+stage+"."+n
		}
	}
	return number + strings.Repeat(".0", max(2-strings.Count(number, "."), 0)) + pre
}
