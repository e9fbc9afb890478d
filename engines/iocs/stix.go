package iocs

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"glovebox/engines/internal/advice"
)

type stixObject struct {
	Type        string            `json:"type"`
	Pattern     string            `json:"pattern"`
	PatternType string            `json:"pattern_type"`
	Revoked     bool              `json:"revoked"`
	Value       string            `json:"value"`
	Hashes      map[string]string `json:"hashes"`
	Objects     []stixObject      `json:"objects"`
}

// readJSON takes a STIX bundle, a list of STIX objects, or a list of indicators.
func (t *table) readJSON(content string) error {
	var plain []string
	if json.Unmarshal([]byte(content), &plain) == nil {
		for _, indicator := range plain {
			t.take(indicator, t.list.Add(indicator))
		}
		return nil
	}
	var top stixObject
	var into any = &top
	if content[0] == '[' {
		into = &top.Objects
	}
	if err := json.Unmarshal([]byte(content), into); err != nil {
		return advice.Errorf("export the bundle again, or give one indicator a line", "it starts as JSON, but is no STIX bundle: %w", err)
	}
	for _, o := range append(top.Objects, top) {
		t.readObject(o)
	}
	return nil
}

var comparison = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\w-]+:([\w.'\[\]*-]+)\s*(=|!=|(?:NOT\s+)?[A-Z]+)\s*(\([^)]*\)|'(?:[^'\\]|\\.)*')`)
})

func (t *table) readObject(o stixObject) {
	switch {
	case o.Revoked:
	case o.Type == "indicator":
		t.take(o.Pattern, (o.PatternType == "" || o.PatternType == "stix") && t.readPattern(o.Pattern))
	case slices.Contains([]string{"ipv4-addr", "ipv6-addr", "domain-name", "url"}, o.Type):
		t.take(o.Value, t.list.Add(o.Value))
	case o.Type == "file":
		for _, sum := range o.Hashes {
			t.begun = t.list.Add(sum) || t.begun
		}
	}
}

// readPattern takes each value that a pattern says is equal to, or within, something.
func (t *table) readPattern(pattern string) (added bool) {
	for _, m := range comparison().FindAllStringSubmatch(pattern, -1) {
		property, operator := m[1], m[2]
		for i, value := range strings.Split(m[3], "'") {
			named := strings.HasSuffix(property, "value") || strings.Contains(property, "hashes") || strings.HasPrefix(value, "/")
			if i%2 == 1 && named && slices.Contains([]string{"=", "IN", "ISSUBSET"}, operator) {
				added = t.list.Add(value) || added
			}
		}
	}
	return added
}

func (t *table) take(what string, understood bool) {
	if t.begun = t.begun || understood; !understood {
		t.skipped = append(t.skipped, Skipped{Text: fmt.Sprintf("%.200s", what)})
	}
}
