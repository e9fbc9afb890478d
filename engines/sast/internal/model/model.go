// Package model holds what the scanner knows of weaknesses and libraries. All of it is YAML:
// the files in data, and a project's own in the same format, which docs/scanning.md describes.
package model

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

//go:embed data/*.yaml
var data embed.FS

// Set is every rule and library. It does not change once it is loaded.
type Set struct {
	Rules     []*Rule
	libraries map[string]*Library
}

// document is one model file.
type document struct {
	Language words            `yaml:"language"`
	Rules    []*Rule          `yaml:"rules"`
	Types    map[string]words `yaml:"types"`
	APIs     []spec           `yaml:"apis"`
	Entries  []*Entry         `yaml:"entries"`
	Patterns []*Pattern       `yaml:"patterns"`
}

var builtin = sync.OnceValues(func() (*Set, error) { return load(nil) })

// Load returns the built-in models with a project's own, whose UTF-8 content is given by name.
func Load(extra map[string]string) (*Set, error) {
	if len(extra) == 0 {
		return builtin()
	}
	return load(extra)
}

func load(extra map[string]string) (*Set, error) {
	s := &Set{libraries: map[string]*Library{}}
	for _, language := range []string{"python", "javascript", "go", "java", "c", "rust"} {
		s.libraries[language] = newLibrary()
	}
	names, _ := fs.Glob(data, "data/*-*.yaml") // the pattern is well formed
	for _, name := range append([]string{"data/rules.yaml", "data/common.yaml"}, names...) {
		content, err := data.ReadFile(name)
		if err == nil {
			err = s.add(content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if err := s.add([]byte(extra[name])); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, l := range s.libraries {
		l.root.finish()
	}
	return s, nil
}

func (s *Set) add(content []byte) error {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	for {
		var d document
		if err := decoder.Decode(&d); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errors.New(strings.Join(strings.Fields(err.Error()), " "))
		}
		if err := s.addDocument(&d); err != nil {
			return err
		}
	}
}

func (s *Set) addDocument(d *document) error {
	if slices.Contains(d.Rules, nil) || slices.Contains(d.Entries, nil) || slices.Contains(d.Patterns, nil) {
		return errors.New("a list has an empty item")
	}
	for _, r := range d.Rules {
		if err := s.addRule(r); err != nil {
			return fmt.Errorf("rule %q: %w", r.ID, err)
		}
	}
	if len(d.Language) == 0 && len(d.APIs)+len(d.Types)+len(d.Entries)+len(d.Patterns) > 0 {
		return errors.New("it names no language")
	}
	for _, language := range d.Language {
		l := s.Library(language)
		if l == nil {
			return fmt.Errorf("unknown language %q; use python, javascript, go, java, c or rust", language)
		}
		if err := s.extend(l, d); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) extend(l *Library, d *document) error {
	for _, names := range slices.Sorted(maps.Keys(d.Types)) {
		for _, name := range expand(names) {
			for _, super := range d.Types[names] {
				n := l.root.make(name)
				n.supers = append(n.supers, l.root.make(super))
			}
		}
	}
	for _, spec := range d.APIs {
		api, err := s.compile(l, spec)
		if err != nil {
			return fmt.Errorf("%.60q: %w", spec.Match, err)
		}
		for _, name := range expand(spec.Match) {
			n := l.root.make(name)
			n.APIs = append(n.APIs, api)
			if member, ok := strings.CutSuffix(name[strings.LastIndex(name, ".")+1:], "="); ok {
				l.Assigned[member] = true
			}
		}
	}
	for _, e := range d.Entries {
		var err error
		if e.Marks, err = sourceMarks(e.Source); err != nil {
			return err
		}
	}
	for _, p := range d.Patterns {
		if p.Rule = s.Rule(p.RuleID); p.Rule == nil {
			return s.unknownRule(p.RuleID)
		}
	}
	l.Entries, l.Patterns = append(l.Entries, d.Entries...), append(l.Patterns, d.Patterns...)
	return nil
}

// Library returns the models of a language, or nil.
func (s *Set) Library(language string) *Library {
	switch language = strings.ToLower(language); language {
	case "typescript", "tsx":
		language = "javascript"
	case "cpp":
		language = "c"
	}
	return s.libraries[language]
}

// Entry says how a framework calls a function. It applies if all that it asks for matches.
type Entry struct {
	Imports    Regexp `yaml:"imports"`    // one of the file's
	Path       Regexp `yaml:"path"`       // the file's
	Class      Regexp `yaml:"class"`      // its bases and annotations, as written
	Name       Regexp `yaml:"name"`       // the function's
	Decorator  Regexp `yaml:"decorator"`  // the name of one
	Unless     Regexp `yaml:"unless"`     // the arguments of any
	Parameters Regexp `yaml:"parameters"` // their names, joined by commas

	Types  words  `yaml:"types"`  // of the parameters in order; "_" leaves one as it is
	Input  Regexp `yaml:"input"`  // the parameters, as written, that carry the request
	Except Regexp `yaml:"except"` // those that do not, all the same
	Source string `yaml:"source"` // the kind of that input
	Marks  Marks  `yaml:"-"`
	// Route is set if the decorator's first argument is a URL rule with <int:name> parts.
	Route bool `yaml:"route"`
	// Result names an API that is given each returned value, and whether the function
	// neither calls nor throws.
	Result string `yaml:"result"`
}

// Pattern is a call that is a weakness by its text alone.
type Pattern struct {
	Call      Regexp `yaml:"call"`
	Arguments Regexp `yaml:"arguments"` // as written, without the parentheses
	RuleID    string `yaml:"rule"`
	Rule      *Rule  `yaml:"-"`
}
