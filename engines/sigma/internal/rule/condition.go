package rule

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// parser reads a condition. From the loosest binding: or, and, not, "of", brackets.
type parser struct {
	words    []string
	searches map[string]node
}

func parseCondition(text string, searches map[string]node) (node, error) {
	const mostWords = 1000 // which bounds the recursion too
	p := parser{strings.Fields(strings.NewReplacer("(", " ( ", ")", " ) ").Replace(text)), searches}
	switch {
	case strings.Contains(text, "|"):
		return nil, errors.New("aggregation is not supported")
	case len(p.words) > mostWords:
		return nil, errors.New("it is too long")
	}
	n, err := p.or()
	if err == nil && len(p.words) > 0 {
		err = fmt.Errorf("unexpected %.40q", p.words[0])
	}
	return n, err
}

func (p *parser) accept(word string) bool {
	if len(p.words) == 0 || !strings.EqualFold(p.words[0], word) {
		return false
	}
	p.words = p.words[1:]
	return true
}

func (p *parser) next() (word string) {
	if len(p.words) > 0 {
		word, p.words = p.words[0], p.words[1:]
	}
	return word
}

func (p *parser) or() (node, error) {
	parts, err := p.list("or", p.and)
	return anyOf(parts), err
}

func (p *parser) and() (node, error) {
	parts, err := p.list("and", p.term)
	return allOf(parts), err
}

func (p *parser) list(separator string, item func() (node, error)) (parts []node, err error) {
	for more := true; more; more = p.accept(separator) {
		part, err := item()
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

func (p *parser) term() (node, error) {
	switch {
	case p.accept("not"):
		n, err := p.term()
		return not{n}, err
	case p.accept("("):
		n, err := p.or()
		if err == nil && !p.accept(")") {
			err = errors.New("a bracket is not closed")
		}
		return n, err
	}
	word := p.next()
	if p.accept("of") {
		return p.quantified(strings.ToLower(word), p.next())
	}
	if n, ok := p.searches[word]; ok {
		return n, nil
	}
	return nil, fmt.Errorf("no search is named %.40q", word)
}

func (p *parser) quantified(quantity, pattern string) (node, error) {
	var parts []node
	for _, name := range slices.Sorted(maps.Keys(p.searches)) {
		if matched, _ := path.Match(pattern, name); matched || pattern == "them" && !strings.HasPrefix(name, "_") {
			parts = append(parts, p.searches[name])
		}
	}
	switch {
	case len(parts) == 0:
		return nil, fmt.Errorf("no search matches %.40q", pattern)
	case quantity == "all":
		return allOf(parts), nil
	case quantity == "1" || quantity == "any":
		return anyOf(parts), nil
	}
	return nil, fmt.Errorf("%.20q of is not supported", quantity)
}
