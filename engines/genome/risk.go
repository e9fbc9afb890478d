package genome

import (
	"path"
	"slices"
	"strings"
)

// Risk is how much care a change to the project needs. It is no verdict on its code.
type Risk struct {
	Level   string   `json:"level" enum:"low,medium,high"`
	Reasons []string `json:"reasons"`
}

func (s *survey) risk(g Genome) Risk {
	servers := slices.DeleteFunc(slices.Clone(g.Frameworks), func(name string) bool { return name == "React" })
	secret := first(s.files, func(name string) bool {
		return path.Base(name) == ".env" || slices.Contains([]string{".key", ".p12", ".pfx"}, path.Ext(name)) || path.Base(name) == "id_rsa"
	})
	program := first(s.files, func(name string) bool {
		return slices.Contains([]string{".exe", ".dll", ".scr", ".elf", ".apk", ".msi"}, strings.ToLower(path.Ext(name)))
	})
	unlocked := first(s.manifests, func(name string) bool {
		locks := map[string][]string{
			"package.json": {"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"}, "Cargo.toml": {"Cargo.lock"},
			"pyproject.toml": {"poetry.lock", "uv.lock", "pdm.lock", "requirements.txt"}, "Pipfile": {"Pipfile.lock"},
		}[path.Base(name)]
		return locks != nil && !s.has(path.Dir(name), locks...)
	})
	var r Risk
	for _, factor := range []struct {
		holds  bool
		reason string
	}{
		{g.Git.Restricted, "the branch " + g.Git.Branch + " is restricted"},
		{g.Git.State == Dirty, "there are uncommitted changes"},
		{!g.Git.Repository && len(g.Languages) > 0, "there is no repository to undo a change from"},
		{len(g.TestRunners) == 0 && len(g.Languages) > 0, "no tests were found"},
		{len(servers) > 0, "it takes requests from the network, through " + strings.Join(servers, " and ")},
		{slices.Contains(g.Languages, "C") || slices.Contains(g.Languages, "C++"), "C and C++ are not memory-safe"},
		{unlocked != "", unlocked + " has no lock file"},
		{secret != "", secret + " may hold credentials"},
		{program != "", program + " is a program: triage it, and do not run it"},
	} {
		if factor.holds {
			r.Reasons = append(r.Reasons, factor.reason)
		}
	}
	r.Level = []string{"low", "medium", "medium", "high"}[min(len(r.Reasons), 3)]
	return r
}

// first returns the first of names that matches, or "".
func first(names []string, matches func(string) bool) string {
	if i := slices.IndexFunc(names, matches); i >= 0 {
		return names[i]
	}
	return ""
}
