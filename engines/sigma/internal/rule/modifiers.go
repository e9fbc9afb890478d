package rule

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// modifiers are those that follow a field's name.
type modifiers []string

func (m modifiers) has(names ...string) bool {
	return slices.ContainsFunc(m, func(name string) bool { return slices.Contains(names, name) })
}

var (
	placements  = []string{"contains", "startswith", "endswith"}
	encodings   = []string{"base64", "base64offset", "wide", "utf16", "utf16le", "utf16be", "windash"}
	comparisons = []string{"lt", "lte", "gt", "gte"}
)

// check refuses what is unknown, and a combination in which a modifier would go unheeded.
func (m modifiers) check() error {
	allowed := slices.Concat(placements, encodings, []string{"cased"})
	switch {
	case m.has("re"):
		allowed = []string{"re", "i", "m", "s"}
	case m.has("fieldref"):
		allowed = append([]string{"fieldref"}, placements...)
	case m.has("cidr", "exists") || m.has(comparisons...):
		allowed = []string{m[slices.IndexFunc(m, func(name string) bool { return name != "all" && name != "neq" })]}
	}
	for _, name := range m {
		if name != "all" && name != "neq" && !slices.Contains(allowed, name) {
			return fmt.Errorf("the modifier %.40q is not supported here", name)
		}
	}
	return nil
}

// field compiles one "Name|modifier: values" entry. Keywords have no name.
func (c *compiler) field(key string, values *yaml.Node) (node, error) {
	words := strings.Split(strings.ToLower(key), "|")
	name, m := words[0], modifiers(words[1:])
	if err := m.check(); err != nil {
		return nil, err
	}
	if name == "" && !m.has(placements...) && !m.has("re") {
		m = append(m, "contains")
	}
	var parts []node
	for _, item := range items(values) {
		if item = resolve(item); item.Kind != yaml.ScalarNode || name == "<<" {
			return nil, fmt.Errorf("%.60q holds something other than plain values", key)
		}
		if c.budget--; c.budget < 0 {
			return nil, errors.New("it has too many values")
		}
		part, err := m.compile(name, item)
		if err != nil {
			return nil, fmt.Errorf("%.60s: %w", key, err)
		}
		parts = append(parts, part)
	}
	var n node = anyOf(parts)
	switch {
	case len(parts) == 0:
		return nil, fmt.Errorf("%.60q has no value", key)
	case m.has("all"):
		n = allOf(parts)
	}
	if m.has("neq") {
		n = not{n}
	}
	return n, nil
}

func (m modifiers) compile(name string, item *yaml.Node) (node, error) {
	value := item.Value
	on := func(passes func(string, *Event) bool) *test { return &test{field: name, cased: true, passes: passes} }
	switch {
	case item.Tag == "!!null":
		return not{on(func(v string, _ *Event) bool { return v != "" })}, nil
	case m.has("exists"):
		present := on(func(string, *Event) bool { return true })
		if wanted, err := strconv.ParseBool(value); err != nil || !wanted {
			return not{present}, err
		}
		return present, nil
	case m.has("re"):
		flags := slices.DeleteFunc(slices.Clone(m), func(name string) bool { return len(name) > 1 })
		re, err := regexp.Compile("(?" + strings.Join(flags, "") + ":" + value + ")")
		return on(func(v string, _ *Event) bool { return re.MatchString(v) }), err
	case m.has("cidr"):
		network, err := netip.ParsePrefix(value)
		return on(func(v string, _ *Event) bool {
			a, err := netip.ParseAddr(v)
			return err == nil && network.Contains(a.Unmap())
		}), err
	case m.has(comparisons...):
		bound, err := strconv.ParseFloat(value, 64)
		holds := [3]bool{m.has("lt", "lte"), m.has("lte", "gte"), m.has("gt", "gte")}
		return on(func(v string, _ *Event) bool {
			n, err := strconv.ParseFloat(v, 64)
			return err == nil && holds[cmp.Compare(n, bound)+1]
		}), err
	case m.has("fieldref"):
		other, related := strings.ToLower(value), relation(m.has("contains", "endswith"), m.has("contains", "startswith"))
		return on(func(v string, e *Event) bool { return e.Get(other) != "" && related(v, e.Get(other)) }), nil
	}
	return m.compileText(name, value)
}
