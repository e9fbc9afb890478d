package model

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// lines is a list of texts, or one alone.
type lines []string

func (l *lines) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind == yaml.ScalarNode {
		*l = lines{n.Value}
		return nil
	}
	return n.Decode((*[]string)(l))
}

// words is a list of texts, or one with spaces between them.
type words []string

func (w *words) UnmarshalYAML(n *yaml.Node) error {
	var l lines
	err := l.UnmarshalYAML(n)
	*w = strings.Fields(strings.Join(l, " "))
	return err
}

// Regexp is a regular expression that may be left out.
type Regexp struct{ re *regexp.Regexp }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (r *Regexp) UnmarshalYAML(n *yaml.Node) error {
	if err := r.compile(n.Value); err != nil {
		return fmt.Errorf("line %d: %w", n.Line, err)
	}
	return nil
}

func (r *Regexp) compile(pattern string) (err error) {
	r.re, err = regexp.Compile(pattern)
	return err
}

// IsSet reports whether the expression was given.
func (r Regexp) IsSet() bool { return r.re != nil }

// Matches reports whether it was given and matches.
func (r Regexp) Matches(s string) bool { return r.re != nil && r.re.MatchString(s) }

// Allows reports whether it was left out or matches.
func (r Regexp) Allows(s string) bool { return r.re == nil || r.re.MatchString(s) }

// expand lists the names in "a.{b,c} d", as a shell would. Spaces may follow a comma.
func expand(written string) []string {
	var names []string
	for pattern := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(strings.Fields(written), " "), ", ", ",")) {
		names = expandOne(names, pattern)
	}
	return names
}

func expandOne(names []string, pattern string) []string {
	const most = 10_000
	before, rest, opened := strings.Cut(pattern, "{")
	choices, after, closed := strings.Cut(rest, "}")
	if !opened || !closed {
		return append(names, pattern)
	}
	for choice := range strings.SplitSeq(choices, ",") {
		if len(names) < most {
			names = expandOne(names, before+choice+after)
		}
	}
	return names
}
