// Package ecosystem holds each package registry's rules for names and versions.
package ecosystem

import (
	"cmp"
	"strings"

	"deps.dev/util/semver"
	gosemver "golang.org/x/mod/semver"
)

// The ecosystems, as OSV names them.
const (
	PyPI   = "PyPI"
	NPM    = "npm"
	Go     = "Go"
	Crates = "crates.io"
	Maven  = "Maven"
)

// All lists the ecosystems.
func All() []string { return []string{PyPI, NPM, Go, Crates, Maven} }

// Named returns the ecosystem that people call name, or "".
func Named(name string) string {
	return map[string]string{
		"pypi": PyPI, "python": PyPI, "pip": PyPI, "npm": NPM, "node": NPM, "go": Go, "golang": Go,
		"crates.io": Crates, "crates": Crates, "cargo": Crates, "rust": Crates, "maven": Maven, "java": Maven, "gradle": Maven,
	}[strings.ToLower(strings.TrimSpace(name))]
}

// Key returns the spelling of a package's name that all its spellings share.
func Key(ecosystem, name string) string {
	switch ecosystem {
	case PyPI:
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' }), "-")
	case Crates: // the registry allows only one of these
		return strings.ReplaceAll(strings.ToLower(name), "_", "-")
	}
	return name
}

// Order compares the versions of one ecosystem, and remembers those that it has parsed.
// It is not safe for concurrent use.
type Order struct {
	ecosystem string
	parsed    map[string]*semver.Version
}

// OrderOf returns an ecosystem's own order.
func OrderOf(ecosystem string) *Order { return &Order{ecosystem, map[string]*semver.Version{}} }

// Compare orders two versions. Registries hold some that break their own rules, and those
// are ordered by their runs of digits and letters.
func (o *Order) Compare(a, b string) int {
	if a == b {
		return 0
	}
	if o.ecosystem == PyPI || o.ecosystem == Maven {
		if x, y := o.parse(a), o.parse(b); x != nil && y != nil {
			return x.Compare(y)
		}
	} else if x, y := "v"+strings.TrimPrefix(a, "v"), "v"+strings.TrimPrefix(b, "v"); gosemver.IsValid(x) && gosemver.IsValid(y) {
		return gosemver.Compare(x, y)
	}
	return loosely(strings.ToLower(a), strings.ToLower(b))
}

func (o *Order) parse(version string) *semver.Version {
	const mostKept = 100_000
	v, known := o.parsed[version]
	if known {
		return v
	}
	system, text := semver.Maven, version
	if o.ecosystem == PyPI {
		system = semver.PyPI
		text, _, _ = strings.Cut(strings.ToLower(version), "+") // a local build has its release's faults
	}
	v, err := system.Parse(text)
	if err != nil || v.IsWildcard() {
		v = nil
	}
	if len(o.parsed) >= mostKept {
		clear(o.parsed)
	}
	o.parsed[version] = v
	return v
}

// loosely takes letters for a pre-release: 1.0beta, 1.0, 1.0.1.
func loosely(a, b string) int {
	a, b = strings.TrimPrefix(a, "v"), strings.TrimPrefix(b, "v")
	for a != "" || b != "" {
		var x, y run
		x, a = nextRun(a)
		y, b = nextRun(b)
		if c := cmp.Or(cmp.Compare(x.digits, y.digits), cmp.Compare(x.text, y.text)); c != 0 {
			return c
		}
	}
	return 0
}

// run is a number without its leading zeros, or a word, which has -1 digits.
type run struct {
	text   string
	digits int
}

func nextRun(version string) (run, string) {
	const digits, separators = "0123456789", ".-_+"
	version = strings.TrimLeft(version, separators)
	if rest := strings.TrimLeft(version, digits); rest != version || version == "" {
		number := strings.TrimLeft(version[:len(version)-len(rest)], "0")
		return run{number, len(number)}, rest
	}
	end := strings.IndexAny(version+".", digits+separators)
	return run{version[:end], -1}, version[end:]
}
