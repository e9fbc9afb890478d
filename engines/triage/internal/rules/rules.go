// Package rules turns what a file imports, says and is into named capabilities.
//
// Rules are TOML, described by schema.json. Each carries a case that it must match and
// one that it must not, and a rule that fails either is refused.
package rules

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"glovebox/engines/triage/internal/scan"
)

// Rule is one capability and the evidence that it takes.
type Rule struct {
	ID       string
	Name     string // completes "has the means to"
	Attack   string
	Severity string
	Formats  []string // empty for any
	Needs    []Need   // all of them
	Unless   *Need

	// Matches and Misses are imagined files, as lists of "api:", "text:" and "trait:" facts.
	Matches, Misses []string
}

// Need is met by Count of its alternatives, or by one.
type Need struct {
	API, Text, Trait []string
	Count            int
}

// severities are in rising order.
var severities = []string{"info", "low", "medium", "high", "critical"}

// Traits lists the facts of structure that the readers report.
var Traits = []string{"writable-code", "entry-outside-code", "tls-callback", "overlay", "dotnet", "embedded-program", "no-section-table",
	"false-header", "executable-stack", "shared-library", "kernel-module", "wrong-checksum", "url", "hidden-indicator", "public-address"}

//go:embed builtin/*.toml
var builtin embed.FS

// Builtin returns the rules that come with the program, which a test has checked.
var Builtin = sync.OnceValue(func() (all []Rule) {
	names, _ := fs.Glob(builtin, "builtin/*.toml") // the pattern is valid
	for _, name := range names {
		text, _ := builtin.ReadFile(name) // it was just listed
		rules, err := decode(string(text))
		if err != nil {
			panic(fmt.Sprintf("%s: %v", name, err))
		}
		all = append(all, rules...)
	}
	return all
})

// Parse reads and checks one file of rules.
func Parse(text string) ([]Rule, error) {
	rules, err := decode(text)
	if err == nil && len(rules) == 0 {
		err = errors.New("it has no [[rule]] table")
	}
	if err != nil {
		return nil, err
	}
	for i, r := range rules {
		if err := r.Check(); err != nil {
			return nil, fmt.Errorf("rule %d (%.60s): %w", i+1, r.ID, err)
		}
	}
	return rules, nil
}

func decode(text string) ([]Rule, error) {
	var file struct{ Rule []Rule }
	meta, err := toml.Decode(text, &file)
	if unknown := meta.Undecoded(); err == nil && len(unknown) > 0 {
		err = fmt.Errorf("unknown key %.60q", unknown[0].String())
	}
	for i := range file.Rule {
		r := &file.Rule[i]
		r.Severity, r.Attack = strings.ToLower(r.Severity), strings.ToUpper(r.Attack)
		for j, format := range r.Formats {
			r.Formats[j] = strings.ToLower(format)
		}
	}
	return file.Rule, err
}

var technique = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^T\d{4}(\.\d{3})?$`) })

// Check reports the first fault in r, which includes failing its own cases.
func (r Rule) Check() error {
	switch {
	case r.ID == "" || r.Name == "" || len(r.Needs) == 0:
		return errors.New("id, name and needs are required")
	case !technique().MatchString(r.Attack):
		return fmt.Errorf("attack is %.20q, not a technique such as T1055 or T1055.012", r.Attack)
	case !slices.Contains(severities, r.Severity):
		return fmt.Errorf("severity is %.20q, not one of %s", r.Severity, strings.Join(severities, ", "))
	case len(r.Matches) == 0 || len(r.Misses) == 0:
		return errors.New("matches and misses are required: a case that the rule must match, and one that it must not")
	}
	for _, format := range r.Formats {
		if known := "pe elf macho dex class apk jar script text unknown"; !slices.Contains(strings.Fields(known), format) {
			return fmt.Errorf("the format %.20q is not one of %s", format, known)
		}
	}
	for _, n := range r.all() {
		if err := n.check(); err != nil {
			return err
		}
	}
	return cmp.Or(r.try(r.Matches, true), r.try(r.Misses, false))
}

func (r Rule) all() []Need {
	if r.Unless == nil {
		return r.Needs
	}
	return append(slices.Clip(r.Needs), *r.Unless)
}

func (n Need) check() error {
	if size := len(n.API) + len(n.Text) + len(n.Trait); size < max(n.Count, 1) || n.Count < 0 {
		return fmt.Errorf("a need has %d alternatives in api, text and trait, and asks for %d", size, cmp.Or(n.Count, 1))
	}
	for _, text := range n.Text {
		if len(text) < scan.MinPhrase || strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) {
			return fmt.Errorf("the text %.60q is not %d or more printable ASCII characters", text, scan.MinPhrase)
		}
	}
	for _, trait := range n.Trait {
		if !slices.Contains(Traits, trait) {
			return fmt.Errorf("the trait %.40q is not one of %s", trait, strings.Join(Traits, ", "))
		}
	}
	return nil
}

// try runs r on an imagined file.
func (r Rule) try(facts []string, want bool) error {
	seen := Observed{}
	for _, fact := range facts {
		switch kind, value, _ := strings.Cut(fact, ":"); kind {
		case kindAPI:
			seen.API(value, 0)
		case kindTrait:
			seen.Trait(value, 0)
		case kindText:
			seen.Text(Phrases([]Rule{r}), value, 0)
		default:
			return fmt.Errorf("the fact %.60q does not start with api:, text: or trait:", fact) //nolint:staticcheck // the colon is part of a name
		}
	}
	switch _, got := r.match(seen); {
	case want && !got:
		return errors.New("it does not match its own matches case")
	case got && !want:
		return errors.New("it matches its own misses case")
	}
	return nil
}
