package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"
)

// Rule is one weakness.
type Rule struct {
	ID     string `yaml:"id"`
	CWE    int    `yaml:"cwe"`
	Title  string `yaml:"title"`
	Fix    string `yaml:"fix"`
	OWASP  string `yaml:"owasp"`
	Top25  int    `yaml:"top25"`
	CVSS31 string `yaml:"cvss31"`
	CVSS40 string `yaml:"cvss40"`
	// Local is set if what the program's own user supplies counts as input too.
	Local bool `yaml:"local"`
	// Structured is set if only parsed data, and no plain string, can do the harm.
	Structured bool `yaml:"structured"`
	// HarmlessWithout lists sets of texts. Input that lacks all texts of one set is safe.
	HarmlessWithout []words `yaml:"harmless_without"`

	Mark Marks `yaml:"-"`
}

// Marks are what is known of a piece of input: one bit for each rule that it is safe for, and
// the facts below.
type Marks uint64

// The marks that are no rule's.
const (
	Safe Marks = 1<<maxRules - 1 // for every rule

	FromUser        Marks = 1 << (maxRules + iota) // an argument or standard input
	FromEnvironment                                // a variable of the environment
	Structured                                     // may be a map or a list, not only a string
	Normalised                                     // a path with no ".." left in it
	Rooted                                         // begins with "/"
	NotDoubled                                     // does not begin with "//"
	Quoted                                         // begins with a quote
	Unquoted                                       // has no quote inside
	Character                                      // taken one element at a time
	Embedded                                       // one part of a longer text
	Host                                           // stands for the URL that a host name was taken from

	maxRules = 50
)

// Rule returns the rule with this ID, or nil.
func (s *Set) Rule(id string) *Rule {
	if i := slices.IndexFunc(s.Rules, func(r *Rule) bool { return r.ID == id }); i >= 0 {
		return s.Rules[i]
	}
	return nil
}

func (s *Set) unknownRule(id string) error {
	var ids []string
	for _, r := range s.Rules {
		ids = append(ids, r.ID)
	}
	return fmt.Errorf("unknown rule %q; the rules are %s", id, strings.Join(ids, ", "))
}

func (s *Set) addRule(r *Rule) error {
	switch {
	case r.ID == "" || r.CWE <= 0 || r.Title == "" || r.Fix == "":
		return errors.New("it needs an id, a cwe, a title and a fix")
	case s.Rule(r.ID) != nil:
		return errors.New("it is defined already")
	case len(s.Rules) == maxRules:
		return fmt.Errorf("there can be at most %d rules", maxRules)
	}
	if _, err := cvss31.ParseVector("CVSS:3.1/" + r.CVSS31); err != nil {
		return fmt.Errorf("cvss31: %w", err)
	}
	if _, err := cvss40.ParseVector("CVSS:4.0/" + r.CVSS40); err != nil {
		return fmt.Errorf("cvss40: %w", err)
	}
	r.Mark = 1 << len(s.Rules)
	s.Rules = append(s.Rules, r)
	return nil
}

// Without returns the rules that input is safe for, given which texts it cannot contain.
func (s *Set) Without(lacks func(text string) bool) Marks {
	var marks Marks
	for _, r := range s.Rules {
		for _, texts := range r.HarmlessWithout {
			if !slices.ContainsFunc(texts, func(t string) bool { return !lacks(t) }) {
				marks |= r.Mark
			}
		}
	}
	if lacks("'") {
		marks |= Unquoted
	}
	return marks
}

func (s *Set) marks(names words) (Marks, error) {
	var marks Marks
	for _, name := range names {
		switch r := s.Rule(name); {
		case r != nil:
			marks |= r.Mark
		case name == "all":
			marks |= Safe
		case name == "structured":
			marks |= Structured
		case name == "normalised":
			marks |= Normalised
		default:
			return 0, s.unknownRule(name)
		}
	}
	return marks, nil
}

// Score returns the rule's vector and base score in CVSS "3.1" or "4.0". Input that is not
// from the network makes the attack a local one.
func (r *Rule) Score(version string, origin Marks) (vector string, score float64) {
	adjust := strings.NewReplacer()
	switch {
	case origin&FromEnvironment != 0:
		adjust = strings.NewReplacer("AV:N", "AV:L", "AC:L", "AC:H", "PR:N", "PR:H", "VI:H", "VI:L", "VA:H", "VA:L")
	case origin&FromUser != 0:
		adjust = strings.NewReplacer("AV:N", "AV:L", "PR:N", "PR:L")
	}
	if version == "4.0" {
		v, _ := cvss40.ParseVector("CVSS:4.0/" + adjust.Replace(r.CVSS40)) // checked when the rule was added
		return v.Vector(), v.Score()
	}
	v, _ := cvss31.ParseVector("CVSS:3.1/" + adjust.Replace(r.CVSS31))
	return v.Vector(), v.BaseScore()
}
