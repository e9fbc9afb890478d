package firewall

import (
	"fmt"
	"slices"
	"strings"
)

const filter = "filter"

// ipTables is the part of go-iptables that we use.
type ipTables interface {
	ListChains(table string) ([]string, error)
	List(table, chain string) ([]string, error)
	NewChain(table, chain string) error
	Insert(table, chain string, position int, spec ...string) error
	DeleteById(table, chain string, position int) error
	Delete(table, chain string, spec ...string) error
	DeleteChain(table, chain string) error
}

// table is one family's filter table.
type table struct {
	ipTables
	family family
}

// state is the rules in our chains and in those that hook them, as iptables -S has them.
// A chain that does not exist has no key.
type state map[string][]string

func (t table) read() (state, error) {
	names, err := t.ListChains(filter)
	if err != nil {
		return nil, err
	}
	s := state{}
	for _, name := range names {
		if !strings.HasPrefix(name, "GLOVEBOX-") && !slices.Contains(hookChains, name) {
			continue
		}
		listed, err := t.List(filter, name)
		if err != nil {
			return nil, err
		}
		s[name] = slices.DeleteFunc(listed, func(l string) bool { return !strings.HasPrefix(l, "-A ") })
	}
	return s, nil
}

// sync makes the kernel enforce rules. It removes only lines whose id is in ours, and
// lines with no id at all: the rest were applied from another state directory.
//
// It adds before it removes, and fills a chain before hooking it in, so that no packet
// slips through meanwhile and stopping at any point is safe.
func (t table) sync(rules []Rule, ours []string) error {
	s, err := t.read()
	if err != nil {
		return err
	}
	chains := wanted(t.family, rules)
	if slices.ContainsFunc(rules, t.family.needs) {
		if err := t.install(s, chains); err != nil {
			return err
		}
	}
	for _, c := range slices.Backward(chains) {
		if err := t.prune(s, c, ours); err != nil {
			return err
		}
	}
	return t.removeEmpty(s, chains)
}

func (t table) install(s state, chains []chain) error {
	for _, c := range chains {
		if _, exists := s[c.name]; !exists && len(c.lines) > 0 {
			if err := t.NewChain(filter, c.name); err != nil {
				return err
			}
		}
		position := 0
		for _, l := range c.lines {
			if i := slices.IndexFunc(s[c.name][position:], l.is); i >= 0 {
				position += i + 1
				continue
			}
			if err := t.insert(s, c.name, position, l); err != nil {
				return err
			}
			position++
		}
	}
	for _, name := range hookChains {
		if _, exists := s[name]; exists && !s.hookedFirst(name) {
			if err := t.hook(s, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t table) insert(s state, chain string, position int, l line) error {
	if err := t.Insert(filter, chain, position+1, l.spec()...); err != nil {
		return err
	}
	s[chain] = slices.Insert(s[chain], position, "-A "+chain+" "+strings.Join(l.spec(), " "))
	return nil
}

// hook puts our jumps first in chain. The chain is not ours, and others may be changing it,
// so displaced jumps are deleted by their content and never by their position. That deletes
// the first match, so they go before the new ones come.
func (t table) hook(s state, chain string) error {
	if err := t.unhook(s, chain); err != nil {
		return err
	}
	for i, l := range hooks(chain) {
		if err := t.insert(s, chain, i, l); err != nil {
			return err
		}
	}
	return nil
}

func (t table) unhook(s state, chain string) error {
	for _, l := range hooks(chain) {
		for i := slices.IndexFunc(s[chain], l.is); i >= 0; i = slices.IndexFunc(s[chain], l.is) {
			if err := t.Delete(filter, chain, l.spec()...); err != nil {
				return err
			}
			s[chain] = slices.Delete(s[chain], i, i+1)
		}
	}
	return nil
}

// hookedFirst reports whether nothing comes before our jumps in chain.
func (s state) hookedFirst(chain string) bool {
	listed := s[chain]
	if chain == "FORWARD" && len(listed) > 0 && strings.HasSuffix(listed[0], "FORWARD -j DOCKER-USER") {
		return s.hookedFirst("DOCKER-USER") && slices.ContainsFunc(listed, hooks(chain)[0].is)
	}
	want := hooks(chain)
	return len(listed) >= len(want) && slices.EqualFunc(want, listed[:len(want)], line.is)
}

// prune removes from a chain of ours what is not wanted there.
func (t table) prune(s state, c chain, ours []string) error {
	next := 0
	for i := 0; i < len(s[c.name]); {
		listed := s[c.name][i]
		switch id := idOf(listed); {
		case next < len(c.lines) && c.lines[next].is(listed):
			next++
			i++
		case id != "" && !slices.Contains(ours, id):
			i++
		default:
			if err := t.DeleteById(filter, c.name, i+1); err != nil {
				return err
			}
			s[c.name] = slices.Delete(s[c.name], i, i+1)
		}
	}
	return nil
}

func (t table) removeEmpty(s state, chains []chain) error {
	inUse := len(s[sides[0].chain])+len(s[sides[1].chain]) > 0
	for _, name := range hookChains {
		if !inUse {
			if err := t.unhook(s, name); err != nil {
				return err
			}
		}
	}
	for _, c := range slices.Backward(chains) {
		hooked := inUse && (c.name == sides[0].chain || c.name == sides[1].chain)
		if listed, exists := s[c.name]; exists && len(listed) == 0 && !hooked {
			if err := t.DeleteChain(filter, c.name); err != nil {
				return err
			}
		}
	}
	return nil
}

// compare returns the ids of the rules that the kernel does not enforce as meant, and
// each difference in words. Lines whose id is in known are not remarked on.
func (t table) compare(rules []Rule, known []string) (broken, drift []string, err error) {
	s, err := t.read()
	if err != nil {
		return nil, nil, err
	}
	differs := func(id, format string, args ...any) {
		broken = append(broken, id)
		if message := fmt.Sprintf("IPv%d: ", t.family) + fmt.Sprintf(format, args...); !slices.Contains(drift, message) {
			drift = append(drift, message)
		}
	}
	allDiffer := func(format string, args ...any) {
		for _, r := range rules {
			if t.family.needs(r) {
				differs(r.ID, format, args...)
			}
		}
	}
	for _, c := range wanted(t.family, rules) {
		for _, l := range c.lines {
			if !slices.ContainsFunc(s[c.name], l.is) {
				differs(l.id, "rule %s is missing from the kernel", l.id)
			}
		}
		for _, listed := range s[c.name] {
			if id := idOf(listed); id == "" {
				allDiffer("somebody else added this to our chain: %s", listed)
			} else if !slices.Contains(known, id) {
				differs(id, "rule %s is in the kernel, but not in this state directory's records", id)
			}
		}
	}
	for _, name := range hookChains {
		if _, exists := s[name]; exists && !s.hookedFirst(name) {
			allDiffer("our chains do not come first in %s", name)
		}
	}
	return broken, drift, nil
}
